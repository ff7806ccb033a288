// The machine on which the server is installed, and how a program is run there.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { programsNamed } from '../system';
import { messageOf } from '../text';

const LONGEST_REASON = 400;

export interface Site {
  /** Holds the wheel and its requirements. */
  bundle: string;
  /** Holds the environments, one for each bundle, and whatever was downloaded to make them. */
  storage: string;
  workspaceFolders: string[];
  env: NodeJS.ProcessEnv;
  /** A Python that the editor knows of, which need not be on PATH. */
  editorsPython(): Promise<string | undefined>;
  /** Whether the user has agreed to the download of a Python. */
  mayDownloadPython: boolean;
  log(text: string): void;
}

export function programsOn(site: Site, name: string): string[] {
  return programsNamed(name, site.env, site.workspaceFolders);
}

/** Returns the program's output. If it fails, the error's message is the program's own reason. */
export async function runOn(site: Site, command: string[], signal: AbortSignal, env = {}): Promise<string> {
  const [program = '', ...args] = command;
  site.log(command.join(' '));
  const options = { cwd: site.storage, env: { ...site.env, ...env }, signal };
  try {
    const running = promisify(execFile)(program, args, options);
    // Nobody could answer a question.
    running.child.stdin?.end();
    const { stdout } = await running;
    return stdout.trim();
  } catch (error) {
    site.log(messageOf(error));
    const { stdout, stderr } = error as { stdout?: string; stderr?: string };
    throw new Error(reasonIn(stderr || stdout || messageOf(error)));
  }
}

/** A long text keeps its start and its end, because pip tells of the network first and of its verdict last. */
function reasonIn(output: string): string {
  const text = output.replace(/\s+/g, ' ').trim();
  if (text.length <= LONGEST_REASON) return text;
  const half = LONGEST_REASON / 2;
  return `${text.slice(0, half)} … ${text.slice(-half)}`;
}
