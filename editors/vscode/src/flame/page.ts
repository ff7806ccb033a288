// Runs in the webview. It draws what it is sent, and adds up nothing: it never has the whole profile.
import flamegraph, { type Frame } from 'd3-flame-graph';
import { select } from 'd3-selection';
import { element } from '../pages/elements';
import type { Row } from '../protocol';
import { baseName, dotted, nameOf } from '../text';
import { type FromPage, type Picture, type ToPage, zoomedFrame } from './messages';
import './page.css';

declare function acquireVsCodeApi(): { postMessage(message: FromPage): void };

interface Box {
  name: string;
  value: number;
  children: Box[];
  /** Above the frame that is zoomed to, and so not drawn to scale. */
  fade?: boolean;
  row: Row;
}

const ROW_HEIGHT_PX = 20;
/** The smallest change gets this much of its colour, so that it differs from no change. */
const FAINTEST_CHANGE = 0.35;
const SHADES = 101;

const host = acquireVsCodeApi();
const graph = element('graph');
const search = element<HTMLInputElement>('search');
const reset = element<HTMLButtonElement>('reset');
const focus = element<HTMLButtonElement>('focus');
let picture: Picture | undefined;

window.addEventListener('message', ({ data }: MessageEvent<ToPage>) => {
  picture = 'picture' in data ? data.picture : undefined;
  element('notes').textContent = 'picture' in data ? data.picture.notes.join(' ') : data.problem;
  element('legend').hidden = !picture?.compared;
  const isZoomed = zoomedFrame(picture?.trail ?? []) !== undefined;
  reset.disabled = !isZoomed;
  focus.disabled = !isZoomed;
  draw();
});
window.addEventListener('resize', draw);
search.addEventListener('input', draw);
reset.addEventListener('click', () => send('zoom', []));
focus.addEventListener('click', () => send('focus', picture?.trail ?? []));
host.postMessage({ action: 'ready' });

function send(action: 'zoom' | 'focus', trail: Row[]): void {
  if (!picture) return;
  const withoutChildren = trail.map(({ children: _, ...row }) => row);
  host.postMessage({ action, generation: picture.generation, trail: withoutChildren });
}

function draw(): void {
  graph.replaceChildren();
  showDetails(null);
  if (!picture) return;
  const { compared } = picture;
  const chart = flamegraph<Box>()
    .width(graph.clientWidth)
    .cellHeight(ROW_HEIGHT_PX)
    .inverted(true)
    .transitionDuration(0)
    .label(({ data }) => describe(data.row))
    .color(({ data }) => colorOf(data, compared))
    .setDetailsHandler(showDetails)
    .onClick((frame) => send('zoom', trailTo(frame)));
  select(graph).datum(rootBox(picture)).call(chart);
}

/** Builds upwards: each frame of the trail holds the next, and the last holds the rows. */
function rootBox({ trail, rows }: Picture): Box | undefined {
  let boxes = rows.map(boxOf);
  for (const row of trail.toReversed()) {
    const isAboveZoom = row !== trail.at(-1);
    boxes = [{ ...boxOf(row), children: boxes, fade: isAboveZoom }];
  }
  return boxes[0];
}

function boxOf(row: Row): Box {
  return {
    name: nameOf(row),
    value: Math.abs(row.total ?? 0),
    children: row.children?.map(boxOf) ?? [],
    row,
  };
}

function trailTo(frame: Frame<Box>): Row[] {
  return frame
    .ancestors()
    .map(({ data }) => data.row)
    .reverse();
}

function describe(row: Row): string {
  return dotted(nameOf(row), row.label, row.place ?? baseName(row.file));
}

function showDetails(hovered: string | null): void {
  const zoomed = picture?.trail.at(-1);
  element('details').textContent = hovered ?? (zoomed ? describe(zoomed) : '');
}

/** The colours are the style sheet's, so that they follow the theme. */
function colorOf({ name, row }: Box, compared: boolean): string {
  const isMatch = search.value !== '' && name.toLowerCase().includes(search.value.toLowerCase());
  if (isMatch) return 'var(--match)';
  if (row.id == null || (compared && !row.change)) return 'var(--neutral)';
  if (row.change) {
    const strength = FAINTEST_CHANGE + (1 - FAINTEST_CHANGE) * Math.abs(row.change);
    return mix(row.change > 0 ? 'more' : 'less', strength, 'neutral');
  }
  return mix('red', shadeOf(name), 'yellow');
}

/** From 0 to 1, by a hash of the name, so that a function has one shade across the graph. */
function shadeOf(name: string): number {
  let hash = 0;
  for (const letter of name) hash = (hash * 31 + letter.charCodeAt(0)) % SHADES;
  return hash / (SHADES - 1);
}

/** Mixes two of the style sheet's colours. `part` is the share of the first, from 0 to 1. */
function mix(first: string, part: number, second: string): string {
  return `color-mix(in oklab, var(--${first}) ${Math.round(100 * part)}%, var(--${second}))`;
}
