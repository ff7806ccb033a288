// Where the user is in the flame graph. It names frames by their functions' identities, and so outlasts the figures.
import type { FlameParams, FrameAddress, FunctionIdentity } from '../protocol';

export type View = NonNullable<FlameParams['view']>;

export interface PlaceInView {
  /** At most one for each part. A zoom is kept while its frame is missing, because the frame may come back. */
  zooms: FrameAddress[];
  selected?: FrameAddress;
  /** How far the top of the window lies below the root's row, in pixels. It is negative among callers. */
  top?: number;
}

export interface Place {
  view: View;
  inViews: Record<View, PlaceInView>;
  /** The function of the sandwich. */
  subject: FunctionIdentity[];
  search: string;
}

export function startingPlace(): Place {
  const inViews = { 'top-down': { zooms: [] }, 'bottom-up': { zooms: [] }, sandwich: { zooms: [] } };
  return { view: 'top-down', inViews, subject: [], search: '' };
}

/** The keys of a request that say which graph is meant. */
export function graphOf({ view, subject }: Place): Pick<FlameParams, 'view' | 'subject'> {
  return view === 'sandwich' ? { view, subject } : { view };
}

/** Identities and addresses come from the server, whose keys are always in one order. */
export function isSame(one: unknown, other: unknown): boolean {
  return JSON.stringify(one) === JSON.stringify(other);
}

/** A text that is equal for requests that give the same frames. */
export function pictureOf({ view, subject, zooms }: FlameParams): string {
  return JSON.stringify({ view, subject, zooms });
}
