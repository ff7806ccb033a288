// Runs in the webview. The tracks of the whole run, on which the pointer and the keyboard mark a range.
import { element } from '../pages/elements';
import type { Track, Tracks } from '../protocol';
import { dotted } from '../text';
import { Axis, clamped } from './axis';
import { send } from './host';
import type { TimeSpan } from './messages';
import type { Position, Tooltip } from './tooltip';
import { drawRunRuler, drawTracks, listNames, markCharted, trackHeight } from './tracksPicture';

/** A shorter drag is a click. */
const SHORTEST_DRAG_PX = 4;
const HOVERED_WIDTH_PX = 8;
const KEY_PRESSES_ACROSS = 50;

export class Overview {
  private readonly plot = element('plot');
  private shown: Tracks | undefined;
  private zoom: TimeSpan | undefined;
  private charted: string | null = null;
  /** In pixels: where the pointer or the keyboard is, and where the range that is being marked began. */
  private caret = 0;
  private anchor: number | undefined;

  constructor(
    private readonly tooltip: Tooltip,
    private readonly chartThread: (name: string) => void,
  ) {
    for (const surface of [this.plot, element('run-ruler')]) {
      surface.addEventListener('pointerdown', (event) => this.press(event, surface));
      surface.addEventListener('pointermove', (event) => this.move(event));
      surface.addEventListener('pointerup', (event) => this.release(event));
      surface.addEventListener('pointercancel', () => this.stopMarking());
      surface.addEventListener('pointerleave', () => tooltip.hide());
    }
    this.plot.addEventListener('keydown', (event) => this.type(event));
    this.plot.addEventListener('blur', () => this.stopMarking());
  }

  get width(): number {
    return this.plot.clientWidth;
  }

  show(tracks: Tracks): void {
    this.shown = tracks;
    listNames(tracks);
    markCharted(tracks, this.charted);
    this.draw();
  }

  /** What the flame chart shows. `zoom` is undefined if it shows all that it can. */
  markChart(thread: string | null, zoom: TimeSpan | undefined): void {
    this.charted = thread;
    this.zoom = zoom;
    if (!this.shown) return;
    markCharted(this.shown, thread);
    drawRunRuler(this.axis, zoom);
  }

  draw(): void {
    if (!this.shown || !this.width) return;
    drawTracks(this.shown, this.axis);
    drawRunRuler(this.axis, this.zoom);
    this.markRange();
  }

  /** Returns whether a range was being marked. */
  stopMarking(): boolean {
    if (this.anchor === undefined) return false;
    this.anchor = undefined;
    this.tooltip.hide();
    this.markRange();
    return true;
  }

  private get axis(): Axis {
    return new Axis({ start: 0, end: this.shown?.seconds ?? 1 }, this.width);
  }

  /** The left and the right edge of the range that is being marked. */
  private get marked(): [number, number] | undefined {
    if (this.anchor === undefined || Math.abs(this.caret - this.anchor) < SHORTEST_DRAG_PX) return undefined;
    return [Math.min(this.anchor, this.caret), Math.max(this.anchor, this.caret)];
  }

  private markRange(): void {
    const range = this.shown?.range;
    const edges = this.marked ?? (range ? [this.axis.x(range.start), this.axis.x(range.end)] : undefined);
    element('before').hidden = !edges;
    element('after').hidden = !edges;
    element('before').style.width = `${edges?.[0]}px`;
    element('after').style.left = `${edges?.[1]}px`;
  }

  private moveCaret(x: number): void {
    this.caret = clamped(x, 0, this.width);
    element('caret').style.left = `${Math.min(this.caret, this.width - 1)}px`;
  }

  private press(event: PointerEvent, surface: HTMLElement): void {
    if (event.button !== 0) return;
    if (surface !== this.plot) {
      event.preventDefault(); // The ruler takes no keys, and Escape must work after a drag on it.
      this.plot.focus({ preventScroll: true });
    }
    surface.setPointerCapture(event.pointerId);
    this.moveCaret(event.clientX - this.plot.getBoundingClientRect().left);
    this.anchor = this.caret;
  }

  private move(event: PointerEvent): void {
    if (!event.buttons) this.stopMarking();
    this.moveCaret(event.clientX - this.plot.getBoundingClientRect().left);
    this.describe(this.trackAt(event), event);
  }

  private release(event: PointerEvent): void {
    const track = this.trackAt(event);
    const isClick = this.anchor !== undefined && !this.marked;
    if (isClick && track?.threads === 1) this.chartThread(track.name);
    this.selectMarked();
  }

  private type(event: KeyboardEvent): void {
    const step = this.width / KEY_PRESSES_ACROSS;
    const targets: Record<string, number> = {
      ArrowLeft: this.caret - step,
      ArrowRight: this.caret + step,
      Home: 0,
      End: this.width,
    };
    const target = targets[event.key];
    if (target !== undefined) {
      this.anchor = event.shiftKey ? (this.anchor ?? this.caret) : undefined;
      this.moveCaret(target);
      this.markRange();
      const position = {
        clientX: this.plot.getBoundingClientRect().left + this.caret,
        clientY: element('run-ruler').getBoundingClientRect().bottom,
      };
      const charted = this.shown?.tracks.find(({ name }) => name === this.charted);
      this.describe(charted, position);
    } else if (event.key === 'ArrowUp' || event.key === 'ArrowDown') {
      this.chartNeighbour(event.key === 'ArrowUp' ? -1 : 1);
    } else if (event.key === 'Enter') {
      this.selectMarked();
    } else {
      return;
    }
    event.preventDefault();
  }

  private chartNeighbour(direction: number): void {
    const tracks = this.shown?.tracks ?? [];
    const number = tracks.findIndex(({ name }) => name === this.charted) + direction;
    const neighbour = tracks[number];
    if (neighbour?.threads !== 1) return;
    this.charted = neighbour.name;
    this.chartThread(neighbour.name);
    element('names').children[number]?.scrollIntoView({ block: 'nearest' });
  }

  /** The mark stays until the server's tracks bring their own. */
  private selectMarked(): void {
    const marked = this.marked;
    this.anchor = undefined;
    if (!marked) return;
    this.tooltip.hide();
    send({ action: 'select', change: { time: this.axis.rangeBetween(...marked) } });
  }

  private describe(track: Track | undefined, position: Position): void {
    const marked = this.marked;
    if (this.anchor !== undefined) this.markRange();
    if (marked) {
      this.tooltip.show([inWords(this.axis.rangeBetween(...marked))], position);
    } else if (track && (track.selectable || this.shown?.tracks.length === 1)) {
      // Whole bars, or a hover could fall between two samples of a thread that is busy.
      const barWidth = this.width / track.busy.length;
      const width = barWidth * Math.ceil(HOVERED_WIDTH_PX / barWidth);
      const left = Math.floor(Math.min(this.caret, this.width - 1) / width) * width;
      const time = this.axis.rangeBetween(left, left + width);
      const thread = track.selectable ? track.name : null;
      this.tooltip.describe({ title: dotted(thread, inWords(time)), thread, time }, position);
    } else {
      this.tooltip.hide();
    }
  }

  private trackAt(event: PointerEvent): Track | undefined {
    if (!this.shown || event.currentTarget !== this.plot) return undefined;
    const y = event.clientY - this.plot.getBoundingClientRect().top;
    return this.shown.tracks[Math.floor(y / trackHeight(this.shown))];
  }
}

function inWords(range: string): string {
  const [start, end] = range.split(':');
  return `${start} s to ${end ? `${end} s` : 'the end'}`;
}
