// Goes between seconds and pixels, and writes times.
import type { TimeSpan } from './messages';

/** A chart cannot be zoomed further, since samples are timed to the nanosecond. */
const SHORTEST_SECONDS = 1e-6;
const MOST_DECIMALS = 9;
const PIXELS_BETWEEN_TICKS = 90;
const STEPS_OF_A_DECADE = [1, 2, 5, 10];

export interface Tick {
  x: number;
  label: string;
}

/** A span of time, laid over a width in pixels. */
export class Axis {
  readonly secondsPerPixel: number;

  constructor(
    readonly span: TimeSpan,
    readonly width: number,
  ) {
    this.secondsPerPixel = (span.end - span.start) / width;
  }

  x(seconds: number): number {
    return (seconds - this.span.start) / this.secondsPerPixel;
  }

  /** A pixel beyond either edge means that edge. */
  secondsAt(x: number): number {
    return this.span.start + clamped(x, 0, this.width) * this.secondsPerPixel;
  }

  ticks(): Tick[] {
    const least = PIXELS_BETWEEN_TICKS * this.secondsPerPixel;
    const decade = 10 ** Math.floor(Math.log10(least));
    const step = decade * (STEPS_OF_A_DECADE.find((each) => each * decade >= least) ?? 1);
    const ticks = [];
    for (let number = Math.ceil(this.span.start / step); number * step < this.span.end; number++) {
      ticks.push({ x: this.x(number * step), label: `${(number * step).toFixed(decimalsFor(step))} s` });
    }
    return ticks;
  }

  /**
   * The range between two pixels as the selection takes it, with no more digits than a pixel can tell.
   * At the right edge it has no end, so that it includes the last sample.
   */
  rangeBetween(left: number, right: number): string {
    const text = (x: number) => {
      const fixed = this.secondsAt(x).toFixed(decimalsFor(this.secondsPerPixel));
      return fixed.includes('.') ? fixed.replace(/\.?0+$/, '') : fixed;
    };
    return `${text(left)}:${right >= this.width ? '' : text(right)}`;
  }
}

/** `factor` times as long, while the moment `fixed` stays where it is. */
export function zoomed(span: TimeSpan, factor: number, fixed: number): TimeSpan {
  const possible = Math.max(factor, SHORTEST_SECONDS / (span.end - span.start));
  return { start: fixed - (fixed - span.start) * possible, end: fixed + (span.end - fixed) * possible };
}

/** Moved, and shortened if it must be, to lie within the bounds. */
export function within(span: TimeSpan, bounds: TimeSpan): TimeSpan {
  const length = span.end - span.start;
  if (length >= bounds.end - bounds.start) return bounds;
  const start = clamped(span.start, bounds.start, bounds.end - length);
  return { start, end: start + length };
}

export function isSameSpan(one: TimeSpan, other: TimeSpan): boolean {
  return one.start === other.start && one.end === other.end;
}

export function clamped(value: number, least: number, most: number): number {
  return Math.min(Math.max(value, least), most);
}

/** As many as tell two times apart that differ by this much. */
function decimalsFor(seconds: number): number {
  const rounding = 1e-9;
  return clamped(Math.ceil(-Math.log10(seconds) - rounding), 0, MOST_DECIMALS);
}
