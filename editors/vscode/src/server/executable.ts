import { execFile } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import * as path from 'node:path';
import { promisify } from 'node:util';
import * as vscode from 'vscode';
import { environmentOutside, isExecutable, programsNamed } from '../system';
import { messageOf } from '../text';
import { Installer } from './installer';
import { selectedPython } from './pythonExtension';

/** How to run `profls`; a subcommand goes after `args`. */
export interface Executable {
  command: string;
  args: string[];
  /** For the server, which must pick up nothing from the workspace. */
  options: { cwd: string; env: NodeJS.ProcessEnv };
  /** Set for the bundled server, whose environment the extension may add to. */
  installer?: Installer;
}

const VERSION_TIMEOUT_MS = 30_000;
const PY_SPY_TIMEOUT_MS = 120_000;

/** Takes the setting, else `profls` on PATH, else the bundled server, which is installed if need be. */
export async function findExecutable(
  context: vscode.ExtensionContext,
  log: vscode.LogOutputChannel,
  mayDownloadPython: boolean,
): Promise<Executable> {
  const workspaceFolders = (vscode.workspace.workspaceFolders ?? []).map((folder) => folder.uri.fsPath);
  const env = environmentOutside(workspaceFolders);
  const options = { cwd: context.globalStorageUri.fsPath, env };
  mkdirSync(options.cwd, { recursive: true });

  const setting = vscode.workspace.getConfiguration('profls').get('server.path', '');
  const command = findProgram(setting || 'profls', env, workspaceFolders);
  if (command) {
    const executable = { command, args: [], options };
    await checkThatItRuns(executable, log);
    return executable;
  }
  if (setting) {
    throw new Error(
      `profls.server.path is "${setting}", which is no program. Give a full path, or clear it.`,
    );
  }

  const installer = new Installer({
    bundle: context.asAbsolutePath('dist/server'),
    storage: path.join(options.cwd, 'environments'),
    workspaceFolders,
    env,
    // A workspace's settings can choose that interpreter.
    editorsPython: async () => (vscode.workspace.isTrusted ? selectedPython() : undefined),
    mayDownloadPython,
    log: (text) => log.info(text),
  });
  if (!installer.claim()) {
    await installWithProgress(installer);
  } else if (installer.lacksPySpy()) {
    // The server does not wait for this, because the network may still be down.
    installer.retryPySpy(AbortSignal.timeout(PY_SPY_TIMEOUT_MS)).catch((error) => log.warn(messageOf(error)));
  }
  // Without -I, Python would import a numpy.py that lies in the current folder.
  return { command: installer.python, args: ['-I', '-m', 'profls'], options, installer };
}

/** `wanted` is a full path, which may start with `~`, or a name on PATH. */
function findProgram(wanted: string, env: NodeJS.ProcessEnv, workspaceFolders: string[]): string | undefined {
  const expanded = wanted.replace(/^~(?=[\\/])/, homedir());
  if (path.isAbsolute(expanded)) return isExecutable(expanded) ? expanded : undefined;
  return programsNamed(expanded, env, workspaceFolders)[0];
}

/** The language client would start a broken program five times over, with a message for each. */
async function checkThatItRuns(
  { command, options }: Executable,
  log: vscode.LogOutputChannel,
): Promise<void> {
  try {
    await promisify(execFile)(command, ['--version'], { ...options, timeout: VERSION_TIMEOUT_MS });
  } catch (error) {
    log.error(messageOf(error));
    throw new Error(`${command} does not run. Install it again, or set profls.server.path to one that does.`);
  }
}

async function installWithProgress(installer: Installer): Promise<void> {
  const options = {
    location: vscode.ProgressLocation.Notification,
    title: 'Setting up profls',
    cancellable: true,
  };
  await vscode.window.withProgress(options, async (progress, token) => {
    const abort = new AbortController();
    token.onCancellationRequested(() => abort.abort());
    try {
      await installer.install((message) => progress.report({ message }), abort.signal);
    } catch (error) {
      throw abort.signal.aborted ? new vscode.CancellationError() : error;
    }
  });
}
