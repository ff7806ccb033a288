import type { Row } from './protocol';

/** How often a view that shows an age draws it again. */
export const AGE_REFRESH_MS = 30_000;

/**
 * VS Code reads `$(icon)` in pickers and the status bar, and `[links](command:…)` in messages, and has no
 * escape for the latter. A zero-width space keeps both as they were written.
 */
export function literal(text: string): string {
  return text.replace(/([$\]])\(/g, '$1\u200b(');
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function nameOf(row: Row): string {
  return row.short_name || row.source_name || row.name;
}

export function fileName(uri: string): string {
  return decodeURIComponent(uri.slice(uri.lastIndexOf('/') + 1));
}

/** What `record` and `pull` add to a profile's name. */
const TIME_AND_SUFFIX = /-\d{8}-\d{6}(?:-\d+)?(\.failed)?\..*$/;

/** A profile's name for a narrow place, which shows its age instead. */
export function withoutTime(name: string): string {
  return name.replace(TIME_AND_SUFFIX, '$1');
}

const MINUTE = 60;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
/** From this age on, a time is given as a date. */
const OLDEST_RELATIVE_AGE = 30 * DAY;
/** A time this many seconds in the future still counts as now, because clocks differ. */
const CLOCK_TOLERANCE = 5;
const EARLIEST_DATE = DAY;
const LATEST_DATE = 1e10;

/** How long ago a time was, in the same words as the server's `age` in profls/present/numbers.py. */
export function age(epochSeconds: number): string {
  const seconds = Date.now() / 1000 - epochSeconds;
  if (seconds < -CLOCK_TOLERANCE || seconds >= OLDEST_RELATIVE_AGE) return `on ${localDate(epochSeconds)}`;
  if (seconds >= DAY) return `${Math.floor(seconds / DAY)} d ago`;
  if (seconds >= HOUR) return `${Math.floor(seconds / HOUR)} h ago`;
  if (seconds >= MINUTE) return `${Math.floor(seconds / MINUTE)} min ago`;
  return 'just now';
}

/** As YYYY-MM-DD. A damaged profile can hold any time, so the time is first brought into a range that has dates. */
function localDate(epochSeconds: number): string {
  const date = new Date(1000 * Math.min(Math.max(epochSeconds, EARLIEST_DATE), LATEST_DATE));
  const month = String(date.getMonth() + 1).padStart(2, '0');
  const day = String(date.getDate()).padStart(2, '0');
  return `${date.getFullYear()}-${month}-${day}`;
}

/** Joins the parts with dots, leaving out the empty ones. */
export function dotted(...parts: (string | null | undefined)[]): string {
  return parts.filter(Boolean).join(' · ');
}
