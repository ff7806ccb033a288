import { setTimeout as sleep } from 'node:timers/promises';

const RETRY_MS = 60;

/** Retries `attempt` until it stops throwing; past the deadline, its last error is the failure. */
export async function eventually<Result>(
  attempt: () => Result | Promise<Result>,
  seconds = 20,
): Promise<Result> {
  const deadline = Date.now() + seconds * 1000;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(RETRY_MS);
    }
  }
}
