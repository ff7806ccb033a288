import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { promisify } from 'node:util';
import { program } from './codeServer';

const FIXTURES = '../../fixtures';

/** The frames of one sample, outermost first. */
type Stack = { name: string; line: number }[];

/** A share is shown with one decimal, so it may be off by half a tenth. */
export function assertShare(shown: string | undefined, recorded: number): void {
  assert.ok(Math.abs(Number(shown) - recorded) < 0.051, `shown ${shown}%, recorded ${recorded}%`);
}

export function fixture(name: string): Buffer {
  return fs.readFileSync(path.join(FIXTURES, name));
}

/** One scenario's folder. It starts with programs in Python, JavaScript and Go, and without profiles. */
export class Workspace {
  readonly root: string;
  /** This folder is on the editor's PATH, and holds programs that the extension must never run. */
  readonly bin: string;
  /** This file exists once anything has run a program or module that the workspace planted. */
  readonly tripwire: string;

  constructor(private readonly parent: string) {
    this.root = path.join(parent, 'wordstats');
    this.bin = this.path('bin');
    this.tripwire = path.join(parent, 'tripped');
  }

  create(): void {
    fs.cpSync('test/programs', this.root, { recursive: true });
    for (const name of ['wordstats.py', 'spelling.py']) this.write(name, fixture(`demo/${name}`));
    this.write('notes.txt', 'notes\n');
    // VS Code can miss a change to its settings in a folder that appeared a moment before.
    this.configure({});
    this.write('numpy.py', `open(${JSON.stringify(this.tripwire)}, "w")\n`);
    for (const name of ['profls', 'uv', 'python'])
      this.write(`bin/${name}`, `#!/bin/sh\n: > ${this.tripwire}\n`);
  }

  destroy(): void {
    fs.rmSync(this.parent, { recursive: true, force: true, maxRetries: 5 });
  }

  path(name: string): string {
    return path.join(this.root, name);
  }

  write(name: string, content: string | Buffer): void {
    fs.mkdirSync(path.dirname(this.path(name)), { recursive: true });
    fs.writeFileSync(this.path(name), content, { mode: 0o755 });
  }

  remove(name: string): void {
    fs.rmSync(this.path(name));
  }

  configure(settings: Record<string, unknown>): void {
    this.write('.vscode/settings.json', JSON.stringify(settings));
  }

  async exec(name: string, ...args: string[]): Promise<string> {
    const { stdout } = await promisify(execFile)(program(name), args, { cwd: this.root });
    return stdout;
  }

  /** The percentage of the samples in runs/before.json whose stack passes `test`, counted without profls. */
  recordedShare(test: (stack: Stack) => boolean): number {
    const { shared, profiles } = JSON.parse(fs.readFileSync(this.path('runs/before.json'), 'utf8'));
    const stacks = (profiles[0].samples as number[][]).filter((stack) => stack.length > 0);
    const passing = stacks.filter((stack) => test(stack.map((frame) => shared.frames[frame])));
    return (100 * passing.length) / stacks.length;
  }

  /** Records wordstats.py with py-spy. */
  async recordPython(output: string): Promise<void> {
    fs.mkdirSync(path.dirname(this.path(output)), { recursive: true });
    // A version manager's shim is a shell script, which py-spy cannot sample.
    const python = (await this.exec('python3', '-c', 'import sys; print(sys.executable)')).trim();
    const record = ['record', '--format', 'speedscope', '--output', output];
    await this.exec('py-spy', ...record, '--', python, '-B', 'wordstats.py').catch((error) => {
      // py-spy may lose a race with its child's exit, after it has written the profile.
      if (!error.stdout?.includes('Wrote speedscope file')) throw error;
    });
  }
}
