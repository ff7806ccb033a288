// Runs in the webview. It joins the tracks, the flame chart and the words around them.
import { element } from '../pages/elements';
import { onThemeChange } from '../pages/palette';
import type { Chart, Tracks } from '../protocol';
import { dotted } from '../text';
import { throttled } from '../throttle';
import { FlameChart } from './chart';
import { send } from './host';
import type { TimeSpan, ToPage } from './messages';
import { Overview } from './overview';
import { Tooltip } from './tooltip';
import './page.css';

/** While the panel is being resized, new bars are asked for at most this often. */
const RESIZE_REFRESH_MS = 200;

const tooltip = new Tooltip();
const overview = new Overview(tooltip, (name) => chart.showThread(name));
const chart = new FlameChart(tooltip, describeChart);
let shown: Tracks | undefined;
let askedWidth = 0;
/** When the tracks were asked for. The benchmark reads the measures that are taken from such times. */
let askedAt: number | undefined;

function askForTracks(): void {
  if (!overview.width || overview.width === askedWidth) return;
  askedWidth = overview.width;
  askedAt = performance.now();
  send({ action: 'tracks', pixels: askedWidth });
}

function showTracks(tracks: Tracks): void {
  shown = tracks;
  showProblem(tracks.tracks.length > 0 ? '' : 'The filters leave no samples.');
  const hint = tracks.range ? undefined : 'drag to select a range';
  element('summary').textContent = dotted(tracks.recording, tracks.scale, hint);
  element('lit').hidden = !tracks.tracks.some((track) => track.lit.length > 0);
  element('lit-name').textContent = tracks.lit;
  showUndo('whole-run', tracks.range?.label);
  showUndo('all-threads', tracks.thread);
  overview.show(tracks);
  if (askedAt !== undefined) performance.measure('tracks', { start: askedAt });
  askedAt = undefined;
  const { range } = tracks;
  const hasLength = range && range.end > range.start;
  chart.refresh(tracks.recording, hasLength ? range : { start: 0, end: tracks.seconds });
}

/** A button that names a part of the selection, and takes it back. */
function showUndo(id: string, selected: string | null | undefined): void {
  const button = element<HTMLButtonElement>(id);
  button.disabled = !selected;
  button.textContent = `${selected} ✕`;
}

/** The pictures keep their room, so that the page knows its width when there is something to show again. */
function showProblem(problem: string, recordable?: string): void {
  element('cause').textContent = problem;
  element('record').textContent = `Record ${recordable} with Times`;
  element('record').hidden = !recordable;
  element('problem').hidden = !problem;
  document.body.classList.toggle('without-picture', Boolean(problem));
}

function describeChart(drawn: Chart | undefined, zoom: TimeSpan | undefined): void {
  const title = drawn && (drawn.thread === null ? 'No samples in this range' : drawn.thread);
  element('chart-title').textContent = title ?? '';
  overview.markChart(drawn?.thread ?? null, zoom);
  const notes = [...(shown?.notes ?? []), ...(drawn?.notes ?? [])];
  element('notes').textContent = notes.join(' ');
  element('small-print').hidden = notes.length === 0;
}

function receive(message: ToPage): void {
  switch (message.event) {
    case 'tracks':
      showTracks(message.tracks);
      break;
    case 'chart':
      chart.receive(message.chart, message.isRepeat);
      break;
    case 'description':
      tooltip.receive(message.lines, message.ticket);
      break;
    case 'zoom':
      chart.zoomTo(message.span);
      break;
    case 'problem':
      shown = undefined;
      showProblem(message.problem, message.recordable);
  }
}

/** Each press takes back one thing: the range that is being marked, the selected range, or the selected thread. */
function undo(): void {
  if (overview.stopMarking()) return;
  if (shown?.range) send({ action: 'select', change: { time: null } });
  else if (shown?.thread) send({ action: 'select', change: { thread: null } });
}

function draw(): void {
  overview.draw();
  chart.draw();
}

element('whole-run').onclick = () => send({ action: 'select', change: { time: null } });
element('all-threads').onclick = () => send({ action: 'select', change: { thread: null } });
element('record').onclick = () => send({ action: 'record' });
addEventListener('keydown', (event) => event.key === 'Escape' && undo());
addEventListener('message', (event: MessageEvent<ToPage>) => receive(event.data));
onThemeChange(draw);
const askSoon = throttled(RESIZE_REFRESH_MS, askForTracks);
new ResizeObserver(() => {
  draw();
  if (askedWidth) askSoon();
  else askForTracks();
}).observe(element('chart'));
