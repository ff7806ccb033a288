// Runs in the webview. The server words what a tooltip says, so its text arrives a moment after the pointer.
import { element } from '../pages/elements';
import { clamped } from './axis';
import { send } from './host';
import type { ChartPoint, TrackPoint } from './messages';

/** The pointer must rest this long before the server is asked. */
const REST_MS = 60;
const DISTANCE_PX = 14;

/** In the window. */
export interface Position {
  clientX: number;
  clientY: number;
}

export class Tooltip {
  private readonly box = element('tooltip');
  /** Counts the questions, so that the answer to an earlier one is not shown. */
  private ticket = 0;
  private timer: ReturnType<typeof setTimeout> | undefined;
  private position: Position = { clientX: 0, clientY: 0 };

  describe(point: ChartPoint | TrackPoint, position: Position): void {
    this.hide();
    this.position = position;
    this.timer = setTimeout(() => send({ action: 'describe', point, ticket: this.ticket }), REST_MS);
  }

  receive(lines: string[], ticket: number): void {
    if (ticket === this.ticket) this.show(lines, this.position);
  }

  show(lines: string[], { clientX, clientY }: Position): void {
    this.hide();
    if (lines.length === 0) return;
    const rows = lines.map((line) => Object.assign(document.createElement('div'), { textContent: line }));
    this.box.replaceChildren(...rows);
    this.box.style.left = '0';
    this.box.hidden = false;
    const { offsetWidth: width, offsetHeight: height } = this.box;
    const fitsBelow = clientY + DISTANCE_PX + height <= innerHeight;
    const top = fitsBelow ? clientY + DISTANCE_PX : clientY - DISTANCE_PX - height;
    this.box.style.left = `${clamped(clientX + DISTANCE_PX, 0, innerWidth - width)}px`;
    this.box.style.top = `${Math.max(top, 0)}px`;
  }

  hide(): void {
    clearTimeout(this.timer);
    this.ticket += 1;
    this.box.hidden = true;
  }
}
