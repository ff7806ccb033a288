// Runs in the webview. The flame chart's zoom and pan. What it has is redrawn at once, until the server sends more.
import { ROW_HEIGHT_PX } from '../pages/canvas';
import { element } from '../pages/elements';
import type { Chart } from '../protocol';
import { Axis, clamped, isSameSpan, within, zoomed } from './axis';
import { drawChart, FIRST_ROW_PX, includes } from './chartPicture';
import { send } from './host';
import type { ChartPoint, TimeSpan } from './messages';
import type { Position, Tooltip } from './tooltip';

const ZOOM_STEP = 2;
const WHEEL_PIXELS_FOR_A_STEP = 150;
const KEY_PRESSES_ACROSS = 20;
/** So many rows below those in view are fetched too, so that a little scrolling shows no gap. */
const SPARE_ROWS = 8;
/** A shorter drag is a click. */
const SHORTEST_DRAG_PX = 4;

interface Drag {
  from: Position;
  span: TimeSpan;
  scrollTop: number;
  hasMoved: boolean;
}

export class FlameChart {
  private readonly box = element('chart');
  private readonly canvas = element('calls');
  private chart: Chart | undefined;
  /** The selected range, or the whole run. */
  private bounds: TimeSpan = { start: 0, end: 1 };
  private span = this.bounds;
  private recording = '';
  /** The thread that the user chose. The server shows another if the selection leaves it nothing. */
  private chosenThread: string | null = null;
  private chosenDepth: number | undefined;
  private drag: Drag | undefined;
  /** When the request that is under way was sent. Only one is, so that a fast wheel cannot build up a queue. */
  private askedAt: number | undefined;
  private mustAskAgain = false;
  private askedDepth = 0;

  constructor(
    private readonly tooltip: Tooltip,
    private readonly onChange: (chart: Chart | undefined, zoom: TimeSpan | undefined) => void,
  ) {
    this.canvas.addEventListener('pointerdown', (event) => this.press(event));
    this.canvas.addEventListener('pointermove', (event) => this.move(event));
    this.canvas.addEventListener('pointerup', (event) => this.release(event));
    this.canvas.addEventListener('pointerleave', () => tooltip.hide());
    this.canvas.addEventListener('dblclick', (event) => this.zoomToCall(this.pointAt(event)));
    this.box.addEventListener('wheel', (event) => this.turnWheel(event), { passive: false });
    this.box.addEventListener('keydown', (event) => this.type(event));
    this.box.addEventListener('scroll', () => this.draw());
    this.box.addEventListener('blur', () => this.chooseDepth(undefined));
    element('zoom-in').onclick = () => this.zoomBy(1 / ZOOM_STEP);
    element('zoom-out').onclick = () => this.zoomBy(ZOOM_STEP);
    element('zoom-reset').onclick = () => this.zoomTo(this.bounds);
  }

  /** The figures have changed. The zoom stays, unless they are of another time. */
  refresh(recording: string, bounds: TimeSpan): void {
    if (recording !== this.recording) this.chart = undefined;
    if (recording !== this.recording || !isSameSpan(bounds, this.bounds)) this.span = bounds;
    this.recording = recording;
    this.bounds = bounds;
    this.ask();
    this.draw();
  }

  showThread(name: string): void {
    this.chosenThread = name;
    this.ask();
  }

  receive(chart: Chart | null, isRepeat: boolean): void {
    const askedAt = this.askedAt;
    this.chart = chart ?? undefined;
    if (!isRepeat) {
      this.askedAt = undefined;
      if (this.mustAskAgain) this.ask();
    }
    this.draw();
    if (!isRepeat) performance.measure('chart', { start: askedAt });
  }

  zoomTo(span: TimeSpan): void {
    const next = within(span, this.bounds);
    if (next.end <= next.start || isSameSpan(next, this.span)) return;
    this.span = next;
    this.tooltip.hide();
    this.ask();
    this.draw();
  }

  draw(): void {
    const { clientWidth, clientHeight: height, scrollTop } = this.box;
    if (!clientWidth) return;
    if (this.chart && this.depthInView > this.askedDepth) this.ask();
    const isZoomed = !isSameSpan(this.span, this.bounds);
    element<HTMLButtonElement>('zoom-reset').disabled = !isZoomed;
    element('chart-extent').style.height = `${FIRST_ROW_PX + (this.chart?.depth ?? 0) * ROW_HEIGHT_PX}px`;
    this.canvas.hidden = !this.chart;
    if (this.chart)
      drawChart(this.chart, { axis: this.axis, height, scrollTop, chosenDepth: this.chosenDepth });
    this.onChange(this.chart, isZoomed ? this.span : undefined);
  }

  private get axis(): Axis {
    return new Axis(this.span, this.box.clientWidth);
  }

  private get middle(): number {
    return (this.span.start + this.span.end) / 2;
  }

  private get depthInView(): number {
    return Math.ceil((this.box.scrollTop + this.box.clientHeight) / ROW_HEIGHT_PX);
  }

  private ask(): void {
    this.mustAskAgain = this.askedAt !== undefined;
    if (this.mustAskAgain || !this.box.clientWidth) return;
    this.askedAt = performance.now();
    this.askedDepth = this.depthInView + SPARE_ROWS;
    const size = { pixels: this.box.clientWidth, depth: this.askedDepth };
    send({ action: 'chart', ...this.span, ...size, track: this.chosenThread });
  }

  private zoomBy(factor: number, fixed = this.middle): void {
    this.zoomTo(zoomed(this.span, factor, fixed));
  }

  private zoomToCall(point: ChartPoint): void {
    if (this.isOnCall(point)) send({ action: 'zoomToCall', point });
    else this.zoomBy(1 / ZOOM_STEP, point.at);
  }

  private pan(from: TimeSpan, pixels: number): void {
    const seconds = pixels * this.axis.secondsPerPixel;
    this.zoomTo({ start: from.start + seconds, end: from.end + seconds });
  }

  private press(event: PointerEvent): void {
    if (event.button !== 0) return;
    this.canvas.setPointerCapture(event.pointerId);
    this.drag = { from: event, span: this.span, scrollTop: this.box.scrollTop, hasMoved: false };
    this.chooseDepth(undefined);
  }

  private move(event: PointerEvent): void {
    const drag = event.buttons ? this.drag : undefined;
    if (!drag) {
      this.describe(this.pointAt(event), event);
      return;
    }
    const across = drag.from.clientX - event.clientX;
    const down = drag.from.clientY - event.clientY;
    drag.hasMoved ||= Math.hypot(across, down) >= SHORTEST_DRAG_PX;
    if (!drag.hasMoved) return;
    this.box.scrollTop = drag.scrollTop + down;
    this.pan(drag.span, across);
  }

  private release(event: PointerEvent): void {
    const point = this.pointAt(event);
    const isClick = this.drag && !this.drag.hasMoved;
    this.drag = undefined;
    if (isClick && this.isOnCall(point)) send({ action: 'reveal', point });
  }

  /** The wheel alone scrolls through the depths. A pinch arrives as the wheel with Ctrl. */
  private turnWheel(event: WheelEvent): void {
    if (event.ctrlKey || event.metaKey) {
      this.zoomBy(ZOOM_STEP ** (event.deltaY / WHEEL_PIXELS_FOR_A_STEP), this.pointAt(event).at);
    } else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      this.pan(this.span, event.deltaX || event.deltaY);
    } else {
      this.tooltip.hide();
      return;
    }
    event.preventDefault();
  }

  private type(event: KeyboardEvent): void {
    const step = this.axis.width / KEY_PRESSES_ACROSS;
    const actions: Record<string, () => void> = {
      '+': () => this.zoomBy(1 / ZOOM_STEP),
      '=': () => this.zoomBy(1 / ZOOM_STEP),
      '-': () => this.zoomBy(ZOOM_STEP),
      '0': () => this.zoomTo(this.bounds),
      ArrowLeft: () => this.pan(this.span, -step),
      ArrowRight: () => this.pan(this.span, step),
      ArrowUp: () => this.chooseDepth((this.chosenDepth ?? 1) - 1),
      ArrowDown: () => this.chooseDepth((this.chosenDepth ?? -1) + 1),
      Enter: () => send({ action: 'reveal', point: this.pointOf(this.middle, this.chosenDepth ?? 0) }),
    };
    const action = actions[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
    if (this.chosenDepth === undefined) return;
    const { left, top, width } = this.canvas.getBoundingClientRect();
    const rowBottom = FIRST_ROW_PX + (this.chosenDepth + 1) * ROW_HEIGHT_PX - this.box.scrollTop;
    const position = { clientX: left + width / 2, clientY: top + rowBottom - ROW_HEIGHT_PX / 2 };
    this.tooltip.describe(this.pointOf(this.middle, this.chosenDepth), position);
  }

  private chooseDepth(depth: number | undefined): void {
    if (depth === undefined && this.chosenDepth === undefined) return;
    this.chosenDepth = depth === undefined ? undefined : clamped(depth, 0, (this.chart?.depth ?? 1) - 1);
    this.tooltip.hide();
    if (this.chosenDepth !== undefined) {
      const top = this.chosenDepth * ROW_HEIGHT_PX;
      const least = FIRST_ROW_PX + top + ROW_HEIGHT_PX - this.box.clientHeight;
      this.box.scrollTop = clamped(this.box.scrollTop, least, top);
    }
    this.draw();
  }

  private describe(point: ChartPoint, position: Position): void {
    const isOnCall = this.isOnCall(point);
    const crowded = this.chart?.rows[point.depth]?.crowded;
    this.canvas.style.cursor = isOnCall ? 'pointer' : '';
    if (isOnCall) this.tooltip.describe(point, position);
    else if (crowded && includes(crowded, point.at)) {
      this.tooltip.show(['These calls are too short to draw. Zoom in to see them.'], position);
    } else this.tooltip.hide();
  }

  private isOnCall({ at, depth }: ChartPoint): boolean {
    const row = this.chart?.rows[depth];
    return row !== undefined && includes(row.calls, at);
  }

  private pointAt({ clientX, clientY }: Position): ChartPoint {
    const { left, top } = this.canvas.getBoundingClientRect();
    const belowRuler = clientY - top - FIRST_ROW_PX;
    const depth = belowRuler < 0 ? -1 : Math.floor((belowRuler + this.box.scrollTop) / ROW_HEIGHT_PX);
    return this.pointOf(this.axis.secondsAt(clientX - left), depth);
  }

  private pointOf(at: number, depth: number): ChartPoint {
    return { track: this.chart?.thread ?? null, at, depth };
  }
}
