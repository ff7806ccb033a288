// Runs in the webview. The part of the graph that is in the window: it scrolls, draws, and finds what is pointed at.
import { clearCanvas, drawBox, ROW_HEIGHT_PX } from '../pages/canvas';
import { element } from '../pages/elements';
import { Palette } from '../pages/palette';
import type { Frame, Graph } from './graph';
import { Layout, type Tile } from './layout';
import { Looks } from './looks';

/** Beside a sandwich, for the words "callers" and "callees". */
const MARGIN_PX = 20;
const CAPTION_GAP_PX = 6;
const UNDERLINE_PX = 2;
const NARROWEST_OUTLINE_PX = 4;

export interface Emphasis {
  selected: Frame;
  hovered: Tile | undefined;
  search: string;
}

/** The canvas is only as large as the window, and stays in it. A tall element behind it gives the scroll bar. */
export class Surface {
  readonly layout: Layout;
  private readonly scroller = element('graph');
  private readonly canvas = element<HTMLCanvasElement>('canvas');
  /** Where the element that scrolls begins, in pixels from the root's row. */
  private start = 0;

  constructor(readonly graph: Graph) {
    this.layout = new Layout(graph);
  }

  /** How far the top of the window lies below the root's row, in pixels. */
  get top(): number {
    return this.start + this.scroller.scrollTop;
  }

  /** Adds empty room if the graph has become too short for that, so that nothing moves under the pointer. */
  scrollTo(wanted: number | undefined): void {
    const height = this.scroller.clientHeight;
    const first = this.layout.firstRow * ROW_HEIGHT_PX;
    const end = (this.layout.lastRow + 1) * ROW_HEIGHT_PX;
    let top = wanted ?? Math.max(first, Math.round((ROW_HEIGHT_PX - height) / 2));
    if (top > end - ROW_HEIGHT_PX) top = Math.max(first, end - height);
    if (top + height < first + ROW_HEIGHT_PX) top = first;
    this.start = Math.min(first, top);
    element('extent').style.height = `${Math.max(end, top + height) - this.start}px`;
    this.scroller.scrollTop = top - this.start;
  }

  /** As little as it takes. */
  scrollIntoView(frame: Frame): void {
    const tile = this.layout.tileOf(frame);
    if (!tile) return;
    const tileTop = tile.row * ROW_HEIGHT_PX;
    const leastTop = tileTop + ROW_HEIGHT_PX - this.scroller.clientHeight;
    this.scrollTo(Math.min(Math.max(this.top, leastTop), tileTop));
  }

  tileUnder({ clientX, clientY }: MouseEvent): Tile | undefined {
    const canvas = this.canvas.getBoundingClientRect();
    const row = Math.floor((this.top + clientY - canvas.top) / ROW_HEIGHT_PX);
    return this.layout.tileAt(row, (clientX - canvas.left - this.margin) / this.width);
  }

  draw({ selected, hovered, search }: Emphasis): void {
    const { clientWidth, clientHeight } = this.scroller;
    const palette = new Palette();
    const looks = new Looks(this.graph, palette, search);
    const pen = clearCanvas(this.canvas, clientWidth, clientHeight, palette);
    const { top, width, margin } = this;
    const hoveredFunction = hovered?.kind === 'omitted' ? undefined : hovered?.frame.function;
    pen.strokeStyle = palette.color('label');

    for (let row = Math.floor(top / ROW_HEIGHT_PX); row * ROW_HEIGHT_PX < top + clientHeight; row++) {
      for (const tile of this.layout.row(row)) {
        const box = {
          left: margin + tile.left * width,
          top: row * ROW_HEIGHT_PX - top,
          width: tile.width * width,
        };
        drawBox(pen, { ...box, color: looks.fill(tile), ...looks.labels(tile) }, palette);
        if (tile.kind === 'omitted') continue;
        const innerWidth = Math.max(box.width - 1, 1);
        if (looks.isMatch(tile.frame)) {
          pen.fillStyle = palette.color('label');
          pen.fillRect(box.left, box.top + ROW_HEIGHT_PX - 1 - UNDERLINE_PX, innerWidth, UNDERLINE_PX);
        }
        if (hoveredFunction && tile.frame.function === hoveredFunction)
          pen.strokeRect(box.left + 0.5, box.top + 0.5, innerWidth - 1, ROW_HEIGHT_PX - 2);
      }
    }
    if (margin) this.drawCaptions(pen, palette);
    this.outline(selected);
  }

  private get margin(): number {
    return this.graph.parts.length > 1 ? MARGIN_PX : 0;
  }

  private get width(): number {
    return this.scroller.clientWidth - this.margin;
  }

  private drawCaptions(pen: CanvasRenderingContext2D, palette: Palette): void {
    // The pen is turned, so that x runs upwards from the top of the root's row.
    pen.translate(MARGIN_PX / 2, -this.top);
    pen.rotate(-Math.PI / 2);
    pen.fillStyle = palette.color('vscode-foreground');
    if (this.layout.firstRow < 0) pen.fillText('callers', CAPTION_GAP_PX, 0);
    pen.textAlign = 'right';
    if (this.layout.lastRow > 0) pen.fillText('callees', -ROW_HEIGHT_PX - CAPTION_GAP_PX, 0);
  }

  /** The outline is an element, so that a screen magnifier can follow it. */
  private outline(frame: Frame): void {
    const tile = this.layout.tileOf(frame);
    const outline = element('selected');
    outline.hidden = !tile;
    if (!tile) return;
    outline.style.left = `${this.margin + tile.left * this.width}px`;
    outline.style.top = `${tile.row * ROW_HEIGHT_PX - this.start}px`;
    outline.style.width = `${Math.max(tile.width * this.width - 1, NARROWEST_OUTLINE_PX)}px`;
    outline.style.height = `${ROW_HEIGHT_PX - 1}px`;
  }
}
