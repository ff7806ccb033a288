import * as vscode from 'vscode';
import { command, showingErrors, withRecording } from '../commands/command';
import { pickFunction, subjectIn } from '../commands/navigation';
import { revealRow } from '../editor/reveal';
import { loadPage } from '../pages/html';
import type { FlameParams, FlameSearchParams, FunctionIdentity } from '../protocol';
import { isCancelled, ViewRequests } from '../server/requests';
import type { Server } from '../server/server';
import { subjectOf } from '../subject';
import { messageOf } from '../text';
import type { RowNode } from '../views/rows';
import { BODY } from './body';
import type { FromPage, Problem, ToPage } from './messages';
import { pictureOf } from './place';

/** Naming frames can take the reading of hundreds of files. After this long, recorded names are shown meanwhile. */
const WAIT_FOR_NAMES_MS = 200;

export function showFlameGraph(server: Server, extension: vscode.Uri): vscode.Disposable {
  const provider = new FlameView(server, extension);
  return vscode.Disposable.from(
    vscode.window.registerWebviewViewProvider('profls.flame', provider),
    server.onDidChangeFigures(() => provider.post({ event: 'newFigures' })),
    command('showFlameGraph', async () => {
      await server.ready();
      await vscode.commands.executeCommand('profls.flame.focus');
    }),
    // A view passes its node, and the editor's menu a Uri or nothing.
    command('showSandwich', async (from?: RowNode | vscode.Uri) => {
      await withRecording(server);
      const subject = subjectIn(from);
      const found = subject ? (await server.request('identify', subject)).functions : [];
      await provider.showSandwich(found.length > 0 ? found : await chooseFunction(server));
    }),
  );
}

async function chooseFunction(server: Server): Promise<FunctionIdentity[]> {
  const chosen = await pickFunction('Show the sandwich of', new ViewRequests(server).current());
  return (await server.request('identify', subjectOf(chosen))).functions;
}

/** Lives in the bottom panel, so that the source of a clicked frame shows above it. */
class FlameView implements vscode.WebviewViewProvider {
  private view: vscode.WebviewView | undefined;
  /** VS Code throws a hidden page away, and a page that is still loading would miss a message. */
  private isPageReady = false;
  /** Says which figures and frames the page was last sent. */
  private drawn: string | undefined;
  private subjectToShow: FunctionIdentity[] | undefined;
  private readonly drawing: ViewRequests;
  private readonly searching: ViewRequests;

  constructor(
    private readonly server: Server,
    private readonly extension: vscode.Uri,
  ) {
    this.drawing = new ViewRequests(server);
    this.searching = new ViewRequests(server);
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    this.view = view;
    this.isPageReady = false;
    view.onDidDispose(() => {
      this.view = undefined;
    });
    view.onDidChangeVisibility(() => {
      if (!view.visible) this.isPageReady = false;
    });
    loadPage(view.webview, this.extension, 'flame', BODY);
    view.webview.onDidReceiveMessage(showingErrors((message: FromPage) => this.receive(message)));
  }

  async showSandwich(subject: FunctionIdentity[]): Promise<void> {
    this.subjectToShow = subject;
    await vscode.commands.executeCommand('profls.flame.focus');
    if (this.isPageReady) this.sendSubject();
  }

  post(message: ToPage): void {
    if (this.view?.visible) void this.view.webview.postMessage(message);
  }

  private async receive(message: FromPage): Promise<void> {
    switch (message.action) {
      case 'ready':
        this.isPageReady = true;
        this.drawn = undefined;
        this.sendSubject();
        return this.post({ event: 'newFigures' });
      case 'draw':
        return this.draw(message.params);
      case 'search':
        return this.search(message.params);
      case 'reveal':
        return revealRow(this.server, message.target, { preserveFocus: message.preserveFocus });
      case 'focus':
        return this.server.select({ focus_path: message.path });
      case 'chooseSubject':
        return this.showSandwich(await chooseFunction(this.server));
    }
  }

  private sendSubject(): void {
    if (this.subjectToShow) this.post({ event: 'subject', subject: this.subjectToShow });
    this.subjectToShow = undefined;
  }

  private async draw(params: FlameParams): Promise<void> {
    const request = this.drawing.renew();
    const wanted = `${this.server.status?.generation} ${pictureOf(params)}`;
    const meanwhile = setTimeout(async () => {
      // After an edit, the same frames are on the screen already, and their names must not flicker.
      if (this.drawn === wanted) return;
      // A failure is left to the other request, which fails too.
      const answer = await request('flame', { ...params, read_source: false }).catch(() => undefined);
      if (answer && this.drawn !== wanted) this.post({ event: 'flame', params, answer });
    }, WAIT_FOR_NAMES_MS);
    try {
      this.post({ event: 'flame', params, answer: await this.orProblem(() => request('flame', params)) });
      this.drawn = wanted;
    } finally {
      clearTimeout(meanwhile);
    }
  }

  private async search(params: FlameSearchParams): Promise<void> {
    const request = this.searching.renew();
    if (!params.text) return;
    this.post({ event: 'found', params, answer: await this.orProblem(() => request('flameSearch', params)) });
  }

  private async orProblem<Answer>(ask: () => Promise<Answer>): Promise<Answer | Problem> {
    const { status } = this.server;
    if (!status?.recording) return { problem: status?.problem ?? 'No profile is shown.' };
    try {
      return await ask();
    } catch (error) {
      if (isCancelled(error)) throw error;
      return { problem: messageOf(error) };
    }
  }
}
