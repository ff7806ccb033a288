// Runs in a webview. Draws the boxes of the flame graph and of the flame chart.
import type { Palette } from './palette';

export const ROW_HEIGHT_PX = 20;
const GAP_PX = 1;
const PADDING_PX = 4;
/** A narrower box has no room for even a few letters. */
const NARROWEST_LABEL_PX = 24;

/** In CSS pixels. Its height is one row. */
export interface Box {
  left: number;
  top: number;
  width: number;
  color: string | CanvasPattern;
  label: string;
  /** For a box that is too narrow for the label. */
  shortLabel?: string;
}

/** Empties a canvas and gives it this size. Drawing is then in CSS pixels, and sharp on a dense screen. */
export function clearCanvas(
  canvas: HTMLCanvasElement,
  width: number,
  height: number,
  palette: Palette,
): CanvasRenderingContext2D {
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  canvas.style.width = `${width}px`;
  canvas.style.height = `${height}px`;
  const pen = canvas.getContext('2d') as CanvasRenderingContext2D;
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = palette.font;
  pen.textBaseline = 'middle';
  return pen;
}

export function drawBox(pen: CanvasRenderingContext2D, box: Box, palette: Palette): void {
  const hasRoomForGap = box.width > 2 * GAP_PX;
  pen.fillStyle = box.color;
  pen.fillRect(box.left, box.top, hasRoomForGap ? box.width - GAP_PX : box.width, ROW_HEIGHT_PX - GAP_PX);
  if (box.width < NARROWEST_LABEL_PX) return;
  pen.fillStyle = palette.color('label');
  const room = box.width - 2 * PADDING_PX;
  const fits = pen.measureText(box.label).width <= room;
  const label = fits ? box.label : shortened(pen, box.shortLabel ?? box.label, room);
  pen.fillText(label, box.left + PADDING_PX, box.top + ROW_HEIGHT_PX / 2);
}

/** The text, or as much of its start as fits with an ellipsis. */
export function shortened(pen: CanvasRenderingContext2D, text: string, room: number): string {
  const fullWidth = pen.measureText(text).width;
  if (fullWidth <= room) return text;
  let length = Math.floor((text.length * room) / fullWidth);
  while (length > 0 && pen.measureText(`${text.slice(0, length)}…`).width > room) length -= 1;
  return length > 0 ? `${text.slice(0, length)}…` : '';
}
