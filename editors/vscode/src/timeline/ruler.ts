// Runs in the webview.
import type { Palette } from '../pages/palette';
import type { Axis } from './axis';

export const RULER_HEIGHT_PX = 18;
const LABEL_INDENT_PX = 4;

/** Along the top of a canvas. */
export function drawRuler(pen: CanvasRenderingContext2D, axis: Axis, palette: Palette): void {
  pen.clearRect(0, 0, axis.width, RULER_HEIGHT_PX);
  pen.fillStyle = palette.color('rule');
  pen.fillRect(0, RULER_HEIGHT_PX - 1, axis.width, 1);
  for (const { x, label } of axis.ticks()) {
    pen.fillStyle = palette.color('rule');
    pen.fillRect(Math.round(x), 0, 1, RULER_HEIGHT_PX);
    pen.fillStyle = palette.color('vscode-foreground');
    const fits = x + LABEL_INDENT_PX + pen.measureText(label).width <= axis.width;
    if (fits) pen.fillText(label, x + LABEL_INDENT_PX, RULER_HEIGHT_PX / 2);
  }
}

/** Faint lines below the ruler's ticks. */
export function drawGrid(pen: CanvasRenderingContext2D, axis: Axis, height: number, palette: Palette): void {
  pen.fillStyle = palette.color('grid');
  for (const { x } of axis.ticks()) pen.fillRect(Math.round(x), 0, 1, height);
}
