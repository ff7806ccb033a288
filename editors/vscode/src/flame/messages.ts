// The messages between the flame graph's view, in the extension host, and its page.
import type { Row } from '../protocol';

export interface Picture {
  /** Names the figures that the rows' ids belong to. */
  generation: number;
  /** From the root, which stands for the whole profile, to the frame that is zoomed to. */
  trail: Row[];
  /** What lies below the end of the trail. */
  rows: Row[];
  notes: string[];
  compared: boolean;
}

export type ToPage = { picture: Picture } | { problem: string };

export type Zoom = Pick<Picture, 'generation' | 'trail'>;

export type FromPage = { action: 'ready' } | ({ action: 'zoom' | 'focus' } & Zoom);

/** The frame that a trail is zoomed to. A trail of the root alone is not zoomed. */
export function zoomedFrame(trail: Row[]): Row | undefined {
  return trail.length > 1 ? trail.at(-1) : undefined;
}
