// Runs in the webview. Draws the tracks, and lists their names.
import { clearCanvas } from '../pages/canvas';
import { element } from '../pages/elements';
import { Palette } from '../pages/palette';
import type { Track, Tracks } from '../protocol';
import type { Axis } from './axis';
import { send } from './host';
import type { TimeSpan } from './messages';
import { drawGrid, drawRuler, RULER_HEIGHT_PX } from './ruler';

/** The server gives a bar's height from 0 to this. */
const FULL_BAR = 100;
const LOWEST_BAR_PX = 2;
const ROOM_ABOVE_BARS_PX = 3;
const LEFT_OUT_OPACITY = 0.3;
const ZOOM_MARK_PX = 3;
const FEW_TRACKS = 3;
const TRACK_HEIGHT_PX = { few: 30, many: 20 };

export function trackHeight({ tracks }: Tracks): number {
  return tracks.length <= FEW_TRACKS ? TRACK_HEIGHT_PX.few : TRACK_HEIGHT_PX.many;
}

export function drawTracks(shown: Tracks, axis: Axis): void {
  const palette = new Palette();
  const height = trackHeight(shown);
  const allHeight = height * shown.tracks.length;
  const pen = clearCanvas(element('tracks'), axis.width, allHeight, palette);
  drawGrid(pen, axis, allHeight, palette);
  for (const [number, track] of shown.tracks.entries()) {
    const floor = (number + 1) * height - 1;
    const fill = (heights: number[], color: string) => {
      pen.fillStyle = palette.color(color);
      pen.fill(outlineOf(heights, axis.width, floor, height - ROOM_ABOVE_BARS_PX));
    };
    pen.globalAlpha = track.left_out ? LEFT_OUT_OPACITY : 1;
    // The pale part stands on top of the solid one.
    const tops = track.lasting.map((lasting, span) => lasting + (track.busy[span] ?? 0));
    fill(tops, 'pale-bar');
    fill(track.busy, 'bar');
    fill(track.lit, 'lit-bar');
    pen.globalAlpha = 1;
    pen.fillStyle = palette.color('grid');
    pen.fillRect(0, floor, axis.width, 1);
  }
}

/** With a mark below the part of the run to which the flame chart is zoomed. */
export function drawRunRuler(axis: Axis, zoom: TimeSpan | undefined): void {
  const palette = new Palette();
  const pen = clearCanvas(element('run-ruler'), axis.width, RULER_HEIGHT_PX, palette);
  drawRuler(pen, axis, palette);
  if (!zoom) return;
  const left = axis.x(zoom.start);
  const width = Math.max(axis.x(zoom.end) - left, ZOOM_MARK_PX);
  pen.fillStyle = palette.color('vscode-focusBorder');
  pen.fillRect(left, RULER_HEIGHT_PX - ZOOM_MARK_PX, width, ZOOM_MARK_PX);
}

/** The buttons are reused, so that the one that was pressed keeps the keyboard. */
export function listNames(shown: Tracks): void {
  const list = element('names');
  list.style.setProperty('--track-height', `${trackHeight(shown)}px`);
  while (list.children.length > shown.tracks.length) list.lastChild?.remove();
  for (const [number, track] of shown.tracks.entries()) {
    const button = list.children[number] ?? list.appendChild(document.createElement('button'));
    describeButton(button as HTMLButtonElement, track, shown.thread);
  }
}

export function markCharted(shown: Tracks, charted: string | null): void {
  for (const [number, button] of [...element('names').children].entries()) {
    button.classList.toggle('charted', shown.tracks[number]?.name === charted);
  }
}

function describeButton(button: HTMLButtonElement, track: Track, selectedThread: string | null): void {
  const isSelected = track.selectable && selectedThread !== null && !track.left_out;
  const name = document.createElement('span');
  name.append(Object.assign(document.createElement('bdi'), { textContent: track.name }));
  button.replaceChildren(name, Object.assign(document.createElement('span'), { textContent: track.label }));
  const effect = isSelected ? 'Count all threads again' : 'Count only this thread';
  button.title = [track.name, `${track.label} in the whole run`, ...(track.selectable ? [effect] : [])].join(
    '\n',
  );
  button.ariaPressed = String(isSelected);
  button.ariaDisabled = String(!track.selectable);
  button.classList.toggle('left-out', track.left_out);
  button.onclick = () => {
    if (track.selectable) send({ action: 'select', change: { thread: isSelected ? null : track.name } });
  };
}

/** Bars of equal width that stand on `floor`, as one shape. */
function outlineOf(heights: number[], width: number, floor: number, fullHeight: number): Path2D {
  const outline = new Path2D();
  outline.moveTo(0, floor);
  let top = floor;
  for (const [span, height] of [...heights, 0].entries()) {
    const pixels = Math.round((Math.min(height, FULL_BAR) / FULL_BAR) * fullHeight);
    const nextTop = floor - (height > 0 ? Math.max(pixels, LOWEST_BAR_PX) : 0);
    if (nextTop === top) continue;
    const x = Math.round((span * width) / heights.length);
    outline.lineTo(x, top);
    outline.lineTo(x, nextTop);
    top = nextTop;
  }
  return outline;
}
