// The messages between the timeline's view, in the extension host, and its page. Times are seconds from the first sample.
import type { Chart, Tracks } from '../protocol';

export interface TimeSpan {
  start: number;
  end: number;
}

/** A point of the flame chart. */
export interface ChartPoint {
  track: string | null;
  at: number;
  depth: number;
}

/** A stretch of one track. `time` is as the selection takes it. */
export interface TrackPoint {
  /** The thread and the time in words. */
  title: string;
  thread: string | null;
  time: string;
}

export type FromPage =
  | { action: 'tracks'; pixels: number }
  | ({ action: 'chart'; pixels: number; depth: number; track: string | null } & TimeSpan)
  | { action: 'select'; change: { time?: string | null; thread?: string | null } }
  | { action: 'record' }
  | { action: 'describe'; point: ChartPoint | TrackPoint; ticket: number }
  | { action: 'reveal' | 'zoomToCall'; point: ChartPoint };

export type ToPage =
  | { event: 'tracks'; tracks: Tracks }
  /** `chart` is null if the request failed. With `isRepeat`, it only adds names to the one before. */
  | { event: 'chart'; chart: Chart | null; isRepeat: boolean }
  /** `recordable` names the program that can be recorded with times, if their lack is the problem. */
  | { event: 'problem'; problem: string; recordable?: string }
  | { event: 'description'; lines: string[]; ticket: number }
  | { event: 'zoom'; span: TimeSpan };
