// Runs in the webview. Draws the rows of the flame chart that are in view.
import { clearCanvas, drawBox, ROW_HEIGHT_PX } from '../pages/canvas';
import { element } from '../pages/elements';
import { Palette } from '../pages/palette';
import type { Chart, ChartFunction, Stretches } from '../protocol';
import type { Axis } from './axis';
import { drawGrid, drawRuler, RULER_HEIGHT_PX } from './ruler';

/** Where the outermost row begins, before any scrolling. */
export const FIRST_ROW_PX = RULER_HEIGHT_PX + 1;
const UNSAMPLED_OPACITY = 0.6;
const STRIPE_PERIOD_PX = 3;

type Kind = ChartFunction['kind'];

export interface ChartView {
  axis: Axis;
  height: number;
  scrollTop: number;
  /** The depth of the call that the keyboard is on. That call is the one in the middle. */
  chosenDepth: number | undefined;
}

interface Edges {
  left: number;
  width: number;
}

export function drawChart(chart: Chart, view: ChartView): void {
  const { axis, height, scrollTop } = view;
  const palette = new Palette();
  const pen = clearCanvas(element('calls'), axis.width, height, palette);
  drawGrid(pen, axis, height, palette);
  const colors = new Map<ChartFunction, string>();
  const stripes: Record<Kind, CanvasPattern> = {
    mine: stripesOf(palette.mix('red', 1 / 2, 'yellow')),
    library: stripesOf(palette.color('slate')),
    lit: stripesOf(palette.color('match')),
  };
  const topOf = (depth: number) => FIRST_ROW_PX + depth * ROW_HEIGHT_PX - scrollTop;
  for (const [depth, row] of chart.rows.entries()) {
    const top = topOf(depth);
    if (top + ROW_HEIGHT_PX < 0 || top > height) continue;
    forEachInView(row.crowded, axis, ({ left, width }, index) => {
      pen.fillStyle = stripes[row.crowded_kinds[index] as Kind];
      pen.fillRect(left, top, width, ROW_HEIGHT_PX - 1);
    });
    forEachInView(row.calls, axis, (edges, index) => {
      const called = chart.functions[row.functions[index] as number] as ChartFunction;
      const color = colors.get(called) ?? colorOf(called, palette);
      colors.set(called, color);
      drawBox(pen, { ...edges, top, color, label: called.short_name ?? '' }, palette);
    });
  }
  pen.globalAlpha = UNSAMPLED_OPACITY;
  pen.fillStyle = palette.color('vscode-panel-background');
  forEachInView(chart.unsampled, axis, ({ left, width }) => pen.fillRect(left, 0, width, height));
  pen.globalAlpha = 1;
  if (view.chosenDepth !== undefined)
    outlineMiddle(pen, chart, view.chosenDepth, topOf(view.chosenDepth), axis, palette);
  drawRuler(pen, axis, palette);
}

/** Whether one of the stretches includes this moment. */
export function includes({ starts, ends }: Stretches, seconds: number): boolean {
  return starts.some((start, index) => start <= seconds && seconds < (ends[index] as number));
}

function colorOf({ name, kind }: ChartFunction, palette: Palette): string {
  if (kind === 'lit') return palette.color('match');
  return kind === 'library' ? palette.ofLibrary(name) : palette.ofFunction(name);
}

/** For calls that are too short to draw, so that many of them do not look like one. */
function stripesOf(color: string): CanvasPattern {
  const pen = new OffscreenCanvas(STRIPE_PERIOD_PX, 1).getContext('2d') as OffscreenCanvasRenderingContext2D;
  pen.fillStyle = color;
  pen.fillRect(0, 0, STRIPE_PERIOD_PX - 1, 1);
  return pen.createPattern(pen.canvas, 'repeat') as CanvasPattern;
}

/** The edges are cut to the view, so that a long call's name stays in it. */
function forEachInView(
  { starts, ends }: Stretches,
  axis: Axis,
  draw: (edges: Edges, index: number) => void,
): void {
  for (const [index, start] of starts.entries()) {
    const left = Math.max(axis.x(start), 0);
    const right = Math.min(axis.x(ends[index] as number), axis.width);
    if (right > left) draw({ left, width: right - left }, index);
  }
}

function outlineMiddle(
  pen: CanvasRenderingContext2D,
  chart: Chart,
  depth: number,
  top: number,
  axis: Axis,
  palette: Palette,
): void {
  const middle = axis.width / 2;
  let outlined: Edges = { left: middle, width: 1 };
  forEachInView(chart.rows[depth]?.calls ?? { starts: [], ends: [] }, axis, (edges) => {
    if (edges.left <= middle && middle < edges.left + edges.width) outlined = edges;
  });
  pen.strokeStyle = palette.color('label');
  pen.lineWidth = 2;
  pen.strokeRect(outlined.left + 1, top + 1, outlined.width - 2, ROW_HEIGHT_PX - 3);
}
