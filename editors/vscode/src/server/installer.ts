import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { lock } from 'proper-lockfile';
import { hasGlibc, hasMusl, isExecutable, programIn, pythonIn } from '../system';
import { messageOf } from '../text';
import { basePython, findUv } from './basePython';
import { runOn, type Site } from './site';

/** This file is written last in a new environment, and again at each use. */
const MARKER = 'profls-installed';
const KEEP_UNUSED_MS = 30 * 24 * 3600 * 1000;
const STALE_LOCK_MS = 30_000;
const LOCK_RETRY_MS = 500;
const HASH_DIGITS = 12;
const OR_SET_PATH = 'You can also install profls yourself, and set profls.server.path.';

interface InstallStep {
  title: string;
  command: string[];
  /** What the user is told if the step fails, before the program's own reason. */
  failure: string;
}

/** Builds the private Python environment from which the bundled server runs. */
export class Installer {
  readonly python: string;
  private readonly folder: string;
  private readonly wheel: string;
  private readonly requirements: string;
  private readonly pySpyRequirements: string;

  constructor(private readonly site: Site) {
    const wheel = fs.readdirSync(site.bundle).find((name) => name.endsWith('.whl'));
    this.wheel = path.join(site.bundle, wheel ?? 'profls.whl');
    this.requirements = path.join(site.bundle, hasGlibc() ? 'requirements-glibc.txt' : 'requirements.txt');
    this.pySpyRequirements = path.join(site.bundle, 'requirements-py-spy.txt');
    const hash = createHash('sha256');
    for (const file of [this.wheel, this.requirements, this.pySpyRequirements]) {
      hash.update(fs.readFileSync(file));
    }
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
      await this.addPySpy(report, signal);
      fs.writeFileSync(path.join(this.folder, MARKER), '');
      await this.removeUnused().catch((error) => this.site.log(messageOf(error)));
    } finally {
      await release().catch((error) => this.site.log(messageOf(error)));
    }
  }

  /** Whether py-spy has a wheel for this system, and yet is missing. The network may have failed at the install. */
  lacksPySpy(): boolean {
    return !isExecutable(programIn(path.dirname(this.python), 'py-spy')) && !hasMusl();
  }

  async retryPySpy(signal: AbortSignal): Promise<void> {
    const report = (step: string) => this.site.log(step);
    const release = await this.takeTurn(report, signal);
    try {
      await this.addPySpy(report, signal);
    } finally {
      await release();
    }
  }

  async addMemray(signal: AbortSignal): Promise<void> {
    const release = await this.takeTurn((step) => this.site.log(step), signal);
    try {
      await runOn(
        this.site,
        this.installLocked(path.join(this.site.bundle, 'requirements-memray.txt')),
        signal,
      );
    } finally {
      await release();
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
    for (const step of this.steps(await basePython(this.site, report, signal))) {
      report(step.title);
      try {
        await runOn(this.site, step.command, signal);
      } catch (error) {
        throw new Error(`${step.failure}: "${messageOf(error)}". ${OR_SET_PATH}`);
      }
    }
  }

  /** py-spy gives Python its lines. All else works without it, so a failure is only logged. */
  private async addPySpy(report: (step: string) => void, signal: AbortSignal): Promise<void> {
    if (!this.lacksPySpy()) return;
    report('downloading py-spy');
    try {
      await runOn(this.site, this.installLocked(this.pySpyRequirements), signal);
    } catch {
      this.site.log('py-spy could not be installed. That is tried again when the server next starts.');
    }
  }

  /** Uses uv if there is one, and otherwise venv and pip. */
  private steps(base: string): InstallStep[] {
    const uv = findUv(this.site);
    const create = uv
      ? [uv, 'venv', '--no-project', '--python', base, this.folder]
      : [base, '-I', '-m', 'venv', this.folder];
    return [
      {
        title: 'creating a Python environment',
        command: create,
        failure: 'No Python environment could be made',
      },
      {
        title: 'downloading its libraries',
        command: this.installLocked(this.requirements),
        failure: 'Its libraries could not be installed',
      },
      {
        title: 'installing',
        // The wheel is given by its path, because on an index its name may be someone else's.
        command: [...this.installCommand(), '--no-deps', this.wheel],
        failure: 'Its wheel could not be installed',
      },
    ];
  }

  private installLocked(requirements: string): string[] {
    return [...this.installCommand(), '--only-binary', ':all:', '--require-hashes', '-r', requirements];
  }

  private installCommand(): string[] {
    const uv = findUv(this.site);
    if (uv) return [uv, 'pip', 'install', '--python', this.python, '--compile-bytecode'];
    return [this.python, '-I', '-m', 'pip', 'install', '--no-input', '--disable-pip-version-check'];
  }

  /** An older version's environment may still serve a window that is open, so it is kept for 30 days. */
  private async removeUnused(): Promise<void> {
    for (const name of fs.readdirSync(this.site.storage).filter((name) => name.startsWith('env-'))) {
      const folder = path.join(this.site.storage, name);
      const used = fs.statSync(path.join(folder, MARKER), { throwIfNoEntry: false })?.mtimeMs ?? 0;
      if (Date.now() - used > KEEP_UNUSED_MS) await fs.promises.rm(folder, { recursive: true, force: true });
    }
  }
}
