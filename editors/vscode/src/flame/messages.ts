// The messages between the flame graph's view, in the extension host, and its page.
// The page owns the place in the graph and asks for what it needs. The view passes that on to the server.
import type {
  Flame,
  FlameFunction,
  FlameParams,
  FlameSearch,
  FlameSearchParams,
  FramePath,
  FunctionIdentity,
} from '../protocol';

export type FromPage =
  | { action: 'ready' }
  | { action: 'draw'; params: FlameParams }
  | { action: 'search'; params: FlameSearchParams }
  | { action: 'reveal'; target: FlameFunction; preserveFocus: boolean }
  | { action: 'focus'; path: FramePath }
  | { action: 'chooseSubject' };

/** An answer repeats its question, since the page may have moved on while the answer was on its way. */
export type ToPage =
  | { event: 'newFigures' }
  | { event: 'subject'; subject: FunctionIdentity[] }
  | { event: 'flame'; params: FlameParams; answer: Flame | Problem }
  | { event: 'found'; params: FlameSearchParams; answer: FlameSearch | Problem };

export interface Problem {
  problem: string;
}
