import assert from 'node:assert/strict';
import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { programsNamed } from '../../src/system';
import { eventually } from './eventually';

const QUIET = {
  'workbench.startupEditor': 'none',
  'workbench.tips.enabled': false,
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'chat.disableAIFeatures': true,
  'telemetry.telemetryLevel': 'off',
  'update.mode': 'none',
  'extensions.autoCheckUpdates': false,
  'extensions.ignoreRecommendations': true,
  'typescript.disableAutomaticTypeAcquisition': true,
  'git.enabled': false,
  'files.autoSave': 'off',
  'editor.autoIndent': 'none',
  'editor.minimap.enabled': false,
  'security.workspace.trust.startupPrompt': 'always',
  // So that the tests can read the terminal.
  'terminal.integrated.gpuAcceleration': 'off',
  'window.autoDetectColorScheme': true,
  'editor.cursorBlinking': 'solid',
  'workbench.reduceMotion': 'on',
  'window.title': 'profls',
};

const BROUGHT_BY_THE_EXTENSION = ['profls', 'py-spy'];

export function program(name: string): string {
  const [found] = programsNamed(name, process.env, []);
  assert.ok(found, `${name} is not on PATH`);
  return found;
}

/** A code-server on loopback that has the .vsix and no profls, with all its state in `home`. */
export class CodeServer {
  readonly storage: string;
  private process: ChildProcess | undefined;

  constructor(private readonly home: string) {
    this.storage = path.join(home, 'data/User/globalStorage/profls.profls');
  }

  /** Returns its host and port. The folders of `firstOnPath` go before all others on its PATH. */
  async start(firstOnPath: string[]): Promise<string> {
    this.configure({});
    this.askForTrust(false);
    const config = path.join(this.home, 'config.yaml');
    fs.writeFileSync(config, 'auth: none\n');
    const folders = ['--user-data-dir', `${this.home}/data`, '--extensions-dir', `${this.home}/extensions`];
    const common = ['--config', config, ...folders];
    const env = {
      ...process.env,
      PATH: [...firstOnPath, ...this.pathWithoutProfls()].join(path.delimiter),
      EXTENSIONS_GALLERY: '{}',
      XDG_DATA_HOME: this.home,
      PROFLS_CACHE: path.join(this.home, 'cache'),
      // Each window starts a process for its extensions, which then need not be compiled again.
      NODE_COMPILE_CACHE: path.join(this.home, 'compiled'),
      // Or it would take PATH from a login shell.
      VSCODE_CLI: '1',
    };
    execFileSync(program('code-server'), [...common, '--install-extension', 'profls.vsix'], { env });

    const off = ['telemetry', 'update-check', 'proxy', 'getting-started-override'];
    const args = [...common, '--bind-addr', '127.0.0.1:0', ...off.map((name) => `--disable-${name}`)];
    this.process = spawn(program('code-server'), args, {
      env,
      detached: true,
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    let output = '';
    for (const stream of [this.process.stdout, this.process.stderr])
      stream?.on('data', (text) => (output += text));
    return eventually(() => output.match(/listening on http:\/\/([\d.:]+)/)?.[1] ?? assert.fail(output), 60);
  }

  /** The machine's settings, as opposed to the workspace's. */
  configure(settings: Record<string, unknown>): void {
    this.writeSettings('Machine', settings);
  }

  /** It holds for the next window that is opened. */
  askForTrust(isAsked: boolean): void {
    this.writeSettings('User', { ...QUIET, 'security.workspace.trust.enabled': isAsked });
  }

  /** Removes the server that the extension may have installed for another scenario. */
  forgetInstallation(): void {
    fs.rmSync(this.storage, { recursive: true, force: true });
  }

  async stop(): Promise<void> {
    if (!this.process?.pid || this.process.exitCode !== null) return;
    process.kill(-this.process.pid, 'SIGKILL');
    await once(this.process, 'exit');
  }

  private writeSettings(level: 'User' | 'Machine', values: Record<string, unknown>): void {
    fs.mkdirSync(path.join(this.home, 'data', level), { recursive: true });
    fs.writeFileSync(path.join(this.home, 'data', level, 'settings.json'), JSON.stringify(values));
  }

  /** code-server's own folder is first, for its node. uv lies beside a profls, and so is linked instead. */
  private pathWithoutProfls(): string[] {
    const links = path.join(this.home, 'bin');
    fs.mkdirSync(links);
    fs.symlinkSync(program('uv'), path.join(links, 'uv'));
    const inherited = (process.env.PATH ?? '').split(path.delimiter);
    const clean = inherited.filter(
      (folder) => !BROUGHT_BY_THE_EXTENSION.some((name) => fs.existsSync(path.join(folder, name))),
    );
    return [path.dirname(program('code-server')), links, ...clean];
  }
}
