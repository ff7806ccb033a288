// The running processes that can be recorded, as `profls processes` lists them.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { Executable } from '../server/executable';

const LISTING_TIMEOUT_MS = 60_000;
const LONGEST_LISTING_BYTES = 64 * 1024 * 1024;

export interface RunningProcess {
  pid: number;
  language: string;
  modes: string[];
  command: string[];
  folder: string;
}

/** Those that work in `folder` come first. */
export async function listProcesses(profls: Executable, folder: string): Promise<RunningProcess[]> {
  const options = {
    ...profls.options,
    cwd: folder,
    timeout: LISTING_TIMEOUT_MS,
    maxBuffer: LONGEST_LISTING_BYTES,
  };
  const { stdout } = await promisify(execFile)(
    profls.command,
    [...profls.args, 'processes', '--json'],
    options,
  );
  return JSON.parse(stdout).processes;
}

/** The same process, or else the one that took its place after a restart. A pid alone may be another's by now. */
export function successorOf(earlier: RunningProcess, running: RunningProcess[]): RunningProcess | undefined {
  const alike = running.filter(
    ({ command, folder }) => folder === earlier.folder && command.join('\0') === earlier.command.join('\0'),
  );
  return alike.find(({ pid }) => pid === earlier.pid) ?? (alike.length === 1 ? alike[0] : undefined);
}
