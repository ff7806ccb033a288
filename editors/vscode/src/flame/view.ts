import * as vscode from 'vscode';
import { command } from '../commands/command';
import { revealRow } from '../editor/reveal';
import { loadPage } from '../pages/html';
import type { Row, Table } from '../protocol';
import { isCancelled, type Request, ViewRequests } from '../server/requests';
import type { Server } from '../server/server';
import { literal, messageOf } from '../text';
import { type FromPage, type Picture, type ToPage, type Zoom, zoomedFrame } from './messages';

/** About two pixels of a wide window. Narrower and deeper frames are fetched by zooming in. */
const MIN_SHARE = 0.002;
const DEPTH = 100;
const BODY = `
  <header>
    <input id="search" type="search" placeholder="Search functions" aria-label="Search functions">
    <button id="reset" disabled>Reset Zoom</button>
    <button id="focus" disabled title="Count only the samples that pass through this function, everywhere">Focus Annotations</button>
    <span id="details" role="status"></span>
    <span id="legend" hidden><i class="less"></i>less <i class="more"></i>more than the baseline</span>
  </header>
  <main id="graph"></main>
  <p id="notes"></p>`;

export function showFlameGraph(server: Server, extension: vscode.Uri): vscode.Disposable {
  const provider = new FlameView(server, extension);
  return vscode.Disposable.from(
    vscode.window.registerWebviewViewProvider('profls.flame', provider),
    server.onDidChangeFigures(() => provider.update()),
    command('showFlameGraph', async () => {
      await server.ready();
      await vscode.commands.executeCommand('profls.flame.focus');
    }),
  );
}

/** Lives in the bottom panel, so that the source of a clicked frame shows above it. */
class FlameView implements vscode.WebviewViewProvider {
  private view: vscode.WebviewView | undefined;
  private zoom: Zoom | undefined;
  private readonly requests: ViewRequests;

  constructor(
    private readonly server: Server,
    private readonly extension: vscode.Uri,
  ) {
    this.requests = new ViewRequests(server);
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    this.view = view;
    view.onDidDispose(() => {
      this.view = undefined;
    });
    loadPage(view.webview, this.extension, 'flame', BODY);
    view.webview.onDidReceiveMessage(async (message: FromPage) => {
      try {
        await this.receive(message);
      } catch (error) {
        vscode.window.showWarningMessage(literal(messageOf(error)));
      }
    });
  }

  /** VS Code throws a hidden page away. The page asks for its picture when it is back. */
  async update(): Promise<void> {
    const request = this.requests.renew();
    if (!this.view?.visible) return;
    let message: ToPage;
    try {
      message = { picture: await this.fetch(request) };
    } catch (error) {
      if (isCancelled(error)) return;
      message = { problem: messageOf(error) };
    }
    await this.view?.webview.postMessage(message);
  }

  private async receive(message: FromPage): Promise<void> {
    if (message.action === 'ready' || message.generation !== this.server.status?.generation) {
      await this.update();
      return;
    }
    const frame = zoomedFrame(message.trail);
    if (message.action === 'focus') {
      await this.server.select({ focus: frame ? exactPattern(frame.name) : null });
      return;
    }
    this.zoom = message;
    const work = [this.update()];
    if (frame) work.push(revealRow(this.server, frame, { preserveFocus: true }));
    await Promise.all(work);
  }

  private async fetch(request: Request): Promise<Picture> {
    const { status } = this.server;
    if (!status?.recording) throw new Error(status?.problem ?? 'No profile.');
    const { generation } = status;
    const trail = this.zoom?.generation === generation ? this.zoom.trail : [];
    // The root is ours, and has no id.
    const path = trail.map((row) => row.id).filter((id) => id != null);
    const table = await request('tree', { view: 'top-down', path, depth: DEPTH, min_share: MIN_SHARE });
    return {
      generation,
      trail: zoomedFrame(trail) ? trail : [rootRow(table)],
      rows: table.rows,
      notes: table.notes,
      compared: Boolean(status.baseline),
    };
  }
}

/** The frame that stands for the whole profile. */
function rootRow({ summary, total }: Table): Row {
  return {
    name: 'all',
    label: summary,
    total,
    share: 1,
    self: null,
    self_share: null,
    file: null,
    line: null,
  };
}

/** A regular expression that matches this name and no other. */
function exactPattern(name: string): string {
  const escaped = name.replace(/[^\w\s]/gu, '\\$&');
  return `^${escaped}$`;
}
