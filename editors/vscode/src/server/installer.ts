import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { lock } from 'proper-lockfile';
import { messageOf } from '../text';
import { isExecutable, programsNamed, pythonIn } from './paths';

const PYTHONS = ['python3', 'python', 'python3.14', 'python3.13', 'python3.12', 'python3.11'];
/** The version that uv downloads when the machine has no Python that will do. */
const DOWNLOADED_PYTHON = '3.13';
/** This file is written last in a new environment, and again at each use. */
const MARKER = 'profls-installed';
const KEEP_UNUSED_MS = 30 * 24 * 3600 * 1000;
const STALE_LOCK_MS = 30_000;
const LOCK_RETRY_MS = 500;
const HASH_DIGITS = 12;
const OR_SET_PATH = 'Or install profls yourself, and set profls.server.path.';

export interface Site {
  /** Holds the wheel and its requirements. */
  bundle: string;
  /** Holds the environments, one for each bundle. */
  storage: string;
  workspaceFolders: string[];
  env: NodeJS.ProcessEnv;
  log(text: string): void;
}

interface InstallStep {
  title: string;
  command: string[];
  /** What the user is told if the step fails. */
  remedy: string;
}

/** Builds the private Python environment from which the bundled server runs. */
export class Installer {
  readonly python: string;
  private readonly folder: string;
  private readonly wheel: string;
  private readonly requirements: string;

  constructor(private readonly site: Site) {
    const wheel = fs.readdirSync(site.bundle).find((name) => name.endsWith('.whl'));
    this.wheel = path.join(site.bundle, wheel ?? 'profls.whl');
    this.requirements = path.join(site.bundle, 'requirements.txt');
    const hash = createHash('sha256');
    for (const file of [this.wheel, this.requirements]) hash.update(fs.readFileSync(file));
    this.folder = path.join(site.storage, `env-${hash.digest('hex').slice(0, HASH_DIGITS)}`);
    this.python = pythonIn(this.folder);
  }

  /** If the environment is ready, marks it as in use and returns true. It is not ready once its Python is gone. */
  claim(): boolean {
    const marker = path.join(this.folder, MARKER);
    if (!fs.existsSync(marker) || !isExecutable(this.python)) return false;
    fs.writeFileSync(marker, new Date().toISOString());
    return true;
  }

  async install(report: (step: string) => void, signal: AbortSignal): Promise<void> {
    fs.mkdirSync(this.site.storage, { recursive: true });
    const release = await this.takeTurn(report, signal);
    try {
      if (this.claim()) return;
      await fs.promises.rm(this.folder, { recursive: true, force: true });
      await this.build(report, signal);
      fs.writeFileSync(path.join(this.folder, MARKER), '');
      await this.removeUnused().catch((error) => this.site.log(messageOf(error)));
    } finally {
      await release().catch((error) => this.site.log(messageOf(error)));
    }
  }

  /** Locks the storage, which all editor windows share. The lock of a window that was closed goes stale by itself. */
  private async takeTurn(report: (step: string) => void, signal: AbortSignal): Promise<() => Promise<void>> {
    const onCompromised = (error: Error) => this.site.log(error.message);
    for (;;) {
      signal.throwIfAborted();
      try {
        return await lock(this.site.storage, { stale: STALE_LOCK_MS, onCompromised });
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== 'ELOCKED') throw error;
        report('waiting for another window');
        await sleep(LOCK_RETRY_MS);
      }
    }
  }

  private async build(report: (step: string) => void, signal: AbortSignal): Promise<void> {
    for (const step of this.steps(await this.findPython(signal))) {
      report(step.title);
      try {
        await this.run(step.command, signal);
      } catch (error) {
        this.site.log(messageOf(error));
        throw new Error(`${step.remedy} ${OR_SET_PATH}`);
      }
    }
  }

  /** Uses uv if there is one, and otherwise venv and pip. */
  private steps(basePython: string | undefined): InstallStep[] {
    const [uv] = this.programs('uv');
    let create: string[];
    let install: string[];
    if (uv) {
      create = [uv, 'venv', '--no-project', '--python', basePython ?? DOWNLOADED_PYTHON, this.folder];
      install = [uv, 'pip', 'install', '--python', this.python, '--compile-bytecode'];
    } else if (basePython) {
      create = [basePython, '-I', '-m', 'venv', this.folder];
      install = [this.python, '-I', '-m', 'pip', 'install', '--no-input'];
    } else {
      throw new Error(`It needs Python 3.11 or later, or uv, on PATH: install either. ${OR_SET_PATH}`);
    }
    return [
      {
        title: 'creating a Python environment',
        command: create,
        remedy:
          'No Python environment could be made. Install uv, or Python 3.11 or later with venv (Debian: python3-venv).',
      },
      {
        title: 'downloading its libraries',
        command: [...install, '--only-binary', ':all:', '--require-hashes', '-r', this.requirements],
        remedy:
          'Its libraries could not be installed. Check that this machine reaches PyPI or your package index.',
      },
      {
        title: 'installing',
        // The wheel is given by its path, because on an index its name may be someone else's.
        command: [...install, '--no-deps', this.wheel],
        remedy: 'Its wheel could not be installed.',
      },
    ];
  }

  private async findPython(signal: AbortSignal): Promise<string | undefined> {
    const probe = 'import sys; sys.exit(sys.version_info < (3, 11))';
    for (const python of PYTHONS.flatMap((name) => this.programs(name))) {
      try {
        await this.run([python, '-I', '-c', probe], signal);
        return python;
      } catch {
        signal.throwIfAborted();
      }
    }
    return undefined;
  }

  /** An older version's environment may still serve a window that is open, so it is kept for 30 days. */
  private async removeUnused(): Promise<void> {
    for (const name of fs.readdirSync(this.site.storage).filter((name) => name.startsWith('env-'))) {
      const folder = path.join(this.site.storage, name);
      const used = fs.statSync(path.join(folder, MARKER), { throwIfNoEntry: false })?.mtimeMs ?? 0;
      if (Date.now() - used > KEEP_UNUSED_MS) await fs.promises.rm(folder, { recursive: true, force: true });
    }
  }

  private programs(name: string): string[] {
    return programsNamed(name, this.site.env, this.site.workspaceFolders);
  }

  private async run([program = '', ...args]: string[], signal: AbortSignal): Promise<void> {
    this.site.log([program, ...args].join(' '));
    await promisify(execFile)(program, args, { cwd: this.site.storage, env: this.site.env, signal });
  }
}
