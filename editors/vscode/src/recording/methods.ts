// The ways to record. Each is known by its flags, which is how the server's advice names it.
import { pick } from '../commands/command';

export interface Method {
  label: string;
  detail: string;
  mode: string;
  /** All of these are Python's. */
  profiler?: string;
}

export const CPU: Method = { label: 'CPU time', detail: 'Where the program computes.', mode: 'cpu' };

export const WALL: Method = {
  label: 'Wall time',
  detail: 'Time on the clock, with sleeps, locks, reads and awaits.',
  mode: 'wall',
};
export const WALL_FROM_INSIDE: Method = {
  label: 'Wall time, from inside',
  detail: 'For a timeline, or for a Python that py-spy cannot read.',
  mode: 'wall',
  profiler: 'inside',
};

export const METHODS: Method[] = [
  CPU,
  WALL,
  { label: 'Memory', detail: 'Where the program allocates.', mode: 'memory' },
  {
    label: 'Every call',
    detail: 'By function and not by line. It suits a run that is too short to sample.',
    mode: 'cpu',
    profiler: 'cprofile',
  },
  WALL_FROM_INSIDE,
];

export function flagOf({ mode, profiler }: Method): string {
  return profiler ? `--profiler ${profiler}` : `--mode ${mode}`;
}

/** Asks only if there is a choice. */
export async function chooseMethod(what: string, offered: Method[]): Promise<Method> {
  const [first = CPU, ...others] = offered;
  if (others.length === 0) return first;
  const choices = offered.map((method) => ({
    label: method.label,
    description: flagOf(method),
    detail: method.detail,
    value: method,
  }));
  return pick(`Record ${what}`, choices);
}
