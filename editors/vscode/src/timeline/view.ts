import * as vscode from 'vscode';
import { ask, command, showingErrors, withRecording } from '../commands/command';
import { cursor } from '../editor/cursor';
import { revealRow } from '../editor/reveal';
import { loadPage } from '../pages/html';
import type { ChartCall, ChartParams, PlaceParams } from '../protocol';
import type { Recorder, Recording } from '../recording/recorder';
import { recordingWithTimes } from '../recording/withTimes';
import { isCancelled, ViewRequests } from '../server/requests';
import type { Server } from '../server/server';
import { dotted, messageOf, nameOf } from '../text';
import { throttled } from '../throttle';
import type { ChartPoint, FromPage, ToPage, TrackPoint } from './messages';

/** While the cursor moves, the function around it is looked up at most this often. */
const CURSOR_REFRESH_MS = 150;
const FUNCTIONS_IN_A_HOVER = 3;
const BODY = `
  <header>
    <button id="whole-run" disabled title="Count all the time again (Escape)"></button>
    <button id="all-threads" disabled title="Count all threads again"></button>
    <span id="summary" role="status"></span>
    <span id="lit" hidden><i></i><span id="lit-name"></span></span>
  </header>
  <div id="problem" role="status" hidden><p id="cause"></p><button id="record"></button></div>
  <section id="overview">
    <div id="corner"></div>
    <canvas id="run-ruler"></canvas>
    <div id="names" role="group" aria-label="Threads, the busiest first"></div>
    <div id="plot" tabindex="0" role="application"
      aria-label="Tracks. Left and Right move. With Shift they mark a range, Enter selects it, and Escape undoes that. Up and Down choose the flame chart's thread.">
      <canvas id="tracks"></canvas>
      <div id="before" class="outside" hidden></div>
      <div id="after" class="outside" hidden></div>
      <div id="caret"></div>
    </div>
  </section>
  <section id="detail">
    <aside>
      <b>Flame chart</b>
      <div id="chart-title"></div>
      <div>
        <button id="zoom-in" title="Zoom in (+, or Ctrl and the wheel)" aria-label="Zoom in">+</button>
        <button id="zoom-out" title="Zoom out (-)" aria-label="Zoom out">−</button>
        <button id="zoom-reset" disabled title="Show all again (0)">Reset Zoom</button>
      </div>
    </aside>
    <div id="chart" tabindex="0" role="application"
      aria-label="Flame chart. Plus and Minus zoom, Left and Right pan, Up and Down choose a call, and Enter goes to its source.">
      <div id="chart-extent"><canvas id="calls"></canvas></div>
    </div>
  </section>
  <details id="small-print" hidden><summary id="notes"></summary></details>
  <div id="tooltip" role="status" hidden></div>`;

export function showTimeline(server: Server, recorder: Recorder, extension: vscode.Uri): vscode.Disposable {
  const provider = new TimelineView(server, recorder, extension);
  const followCursor = throttled(CURSOR_REFRESH_MS, () => provider.followCursor());
  // The page is kept while it is hidden, so that it keeps its zoom.
  const options = { webviewOptions: { retainContextWhenHidden: true } };
  return vscode.Disposable.from(
    vscode.window.registerWebviewViewProvider('profls.timeline', provider, options),
    server.onDidChangeFigures(() => provider.showNewFigures()),
    vscode.window.onDidChangeTextEditorSelection(followCursor),
    vscode.window.onDidChangeActiveTextEditor(followCursor),
    command('showTimeline', async () => {
      await server.ready();
      await vscode.commands.executeCommand('profls.timeline.focus');
    }),
    command('selectTime', async () => {
      const { selection } = await withRecording(server);
      const time = await ask({
        prompt: 'The time range, as START:END in seconds from the first sample. Either may be left out.',
        placeHolder: '1.5:2',
        value: selection.time ?? '',
      });
      await server.select({ time: time.trim() || null });
    }),
    command('selectWholeRun', () => server.select({ time: null })),
  );
}

/** Lives in the bottom panel, so that the source whose figures a range changes shows above it. */
class TimelineView implements vscode.WebviewViewProvider {
  private view: vscode.WebviewView | undefined;
  /** The width of the tracks. It is 0 until the page has said it. */
  private pixels = 0;
  private litPlace: PlaceParams | undefined;
  /** What the page offers to record, in place of a profile without times. */
  private offer: Recording | undefined;
  private isOfferTaken = false;
  private readonly tracksRequests: ViewRequests;
  private readonly chartRequests: ViewRequests;
  private readonly hoverRequests: ViewRequests;

  constructor(
    private readonly server: Server,
    private readonly recorder: Recorder,
    private readonly extension: vscode.Uri,
  ) {
    this.tracksRequests = new ViewRequests(server);
    this.chartRequests = new ViewRequests(server);
    this.hoverRequests = new ViewRequests(server);
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    this.view = view;
    this.pixels = 0;
    view.onDidDispose(() => {
      this.view = undefined;
    });
    view.onDidChangeVisibility(() => this.sendTracks());
    loadPage(view.webview, this.extension, 'timeline', BODY);
    view.webview.onDidReceiveMessage(showingErrors((message: FromPage) => this.receive(message)));
  }

  async showNewFigures(): Promise<void> {
    // The recording's terminal has taken this view's place in the panel.
    if (this.isOfferTaken && this.server.status?.recording?.has_times) {
      this.isOfferTaken = false;
      this.view?.show(true);
    }
    await this.sendTracks();
  }

  async followCursor(): Promise<void> {
    const here = cursor();
    const isSameLine =
      here?.uri === this.litPlace?.uri && here?.position.line === this.litPlace?.position.line;
    if (!isSameLine) await this.sendTracks();
  }

  /** The page then asks for the flame chart that goes with them. */
  async sendTracks(): Promise<void> {
    const request = this.tracksRequests.renew();
    if (!this.view?.visible || !this.pixels) return;
    this.litPlace = cursor();
    try {
      const { status } = this.server;
      if (!status?.recording) throw new Error(status?.problem ?? 'No profile is shown.');
      const tracks = await request('tracks', { pixels: this.pixels, cursor: this.litPlace });
      this.post({ event: 'tracks', tracks });
    } catch (error) {
      if (!isCancelled(error)) this.sendProblem(messageOf(error));
    }
  }

  private sendProblem(problem: string): void {
    const lacksTimes = this.server.status?.recording?.has_times === false;
    this.offer = lacksTimes ? recordingWithTimes(this.recorder.last) : undefined;
    this.post({ event: 'problem', problem, recordable: this.offer?.subject.name });
  }

  private post(message: ToPage): void {
    void this.view?.webview.postMessage(message);
  }

  private async receive(message: FromPage): Promise<void> {
    switch (message.action) {
      case 'tracks':
        this.pixels = message.pixels;
        return this.sendTracks();
      case 'chart': {
        const { start, end, pixels, depth, track } = message;
        return this.sendChart({ start, end, pixels, depth, track, cursor: this.litPlace });
      }
      case 'select':
        return this.select(message.change);
      case 'record':
        this.isOfferTaken = true;
        return this.offer && vscode.commands.executeCommand('profls.recordSubject', this.offer);
      case 'describe':
        return this.describe(message.point, message.ticket);
      case 'reveal': {
        const { call } = await this.server.request('chartCall', message.point);
        if (call)
          await revealRow(
            this.server,
            { name: call.short_name, location: call.location },
            { preserveFocus: true },
          );
        return;
      }
      case 'zoomToCall': {
        const { call } = await this.server.request('chartCall', message.point);
        if (call) this.post({ event: 'zoom', span: { start: call.start, end: call.end } });
      }
    }
  }

  private async select(change: { time?: string | null; thread?: string | null }): Promise<void> {
    try {
      await this.server.select(change);
    } catch (error) {
      await this.sendTracks(); // The page has already marked the range that was refused.
      throw error;
    }
  }

  /** A zoom must not wait for source files, so the names that need one follow in a second message. */
  private async sendChart(params: ChartParams): Promise<void> {
    const request = this.chartRequests.renew();
    const chart = await this.orNull(request('chart', { ...params, read_source: false }));
    this.post({ event: 'chart', chart, isRepeat: false });
    if (!chart?.lacks_names) return;
    const named = await this.orNull(request('chart', params));
    if (named) this.post({ event: 'chart', chart: named, isRepeat: true });
  }

  private async describe(point: ChartPoint | TrackPoint, ticket: number): Promise<void> {
    const request = this.hoverRequests.renew();
    const lines: string[] = [];
    if ('depth' in point) {
      const call = (await this.orNull(request('chartCall', point)))?.call;
      if (call) lines.push(call.short_name, call.label, dotted(recordedName(call), call.place));
    } else {
      const { title, thread, time } = point;
      const table = await this.orNull(request('top', { thread, time, limit: FUNCTIONS_IN_A_HOVER }));
      const rows = table?.rows.filter((row) => row.self).map((row) => dotted(nameOf(row), row.label));
      if (rows) lines.push(title, ...(rows.length > 0 ? rows : ['No sample began here.']));
    }
    this.post({ event: 'description', lines, ticket });
  }

  /** For what the user did not ask for in so many words. Where the figures have a problem, the tracks say so. */
  private orNull<Answer>(answer: Promise<Answer>): Promise<Answer | null> {
    return answer.catch((error) => {
      this.server.logFailure(error);
      return null;
    });
  }
}

/** Only if it says more than the source's name. */
function recordedName(call: ChartCall): string | undefined {
  return call.short_name.includes(call.name) ? undefined : call.name;
}
