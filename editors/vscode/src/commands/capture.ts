// These commands only run `profls` as a task. It writes files, which the server then finds like any others.
import * as vscode from 'vscode';
import type { Server } from '../server/server';
import { ask, command, given } from './command';
import { chooseLogin } from './login';
import { programFor } from './program';
import { projectPython } from './python';

interface ProflsTask {
  name: string;
  folder: vscode.WorkspaceFolder;
  args: string[];
  env?: Record<string, string>;
}

export function captureCommands(server: Server, context: vscode.ExtensionContext): vscode.Disposable[] {
  return [
    command('record', () => runCurrentFile(server, 'record', 'Record')),
    command('compareWithHead', () => runCurrentFile(server, 'compare', 'Compare with HEAD')),
    command('pull', () => pull(server, context)),
  ];
}

async function runCurrentFile(
  server: Server,
  subcommand: 'record' | 'compare',
  taskName: string,
): Promise<void> {
  requireTrust();
  const document = vscode.window.activeTextEditor?.document;
  const folder = document && vscode.workspace.getWorkspaceFolder(document.uri);
  if (!document || !folder) throw new Error(`Open the workspace file that you want to ${subcommand}.`);
  const program = await programFor(document, folder.uri.fsPath, () => projectPython(folder));
  if (document.isDirty) {
    const isSaved = await document.save();
    if (!isSaved) return;
  }
  await runTask(server, { name: taskName, folder, args: [subcommand, '--', ...program] });
}

async function pull(server: Server, context: vscode.ExtensionContext): Promise<void> {
  requireTrust();
  const folder = await chooseFolder();
  const url = await askAndRemember(context.workspaceState, 'pull.url', {
    prompt: "The address of a Go program's /debug/pprof, or of a Pyroscope or Parca server.",
    placeHolder: 'http://localhost:6060/debug/pprof/profile?seconds=10',
    validateInput: faultIn,
  });
  const queryFlags = url.includes('/debug/pprof') ? [] : await askForQuery(context.workspaceState);
  const env = await chooseLogin(context.secrets, new URL(url).origin);
  await runTask(server, { name: 'Pull', folder, args: ['pull', url, ...queryFlags], env });
}

function requireTrust(): void {
  if (!vscode.workspace.isTrusted) throw new Error('This needs a trusted workspace.');
}

/** Returns the flags for `profls pull`. */
async function askForQuery(answers: vscode.Memento): Promise<string[]> {
  const query = await askAndRemember(answers, 'pull.query', {
    prompt: 'The query, if the server needs one.',
    placeHolder: 'process_cpu:cpu:nanoseconds:cpu:nanoseconds{service_name="api"}',
  });
  if (!query) return [];
  const since = await askAndRemember(answers, 'pull.since', { prompt: 'How far back to go.', value: '1h' });
  return since ? ['--query', query, '--since', since] : ['--query', query];
}

/** Offers the previous answer to the same question. */
async function askAndRemember(answers: vscode.Memento, key: string, options: vscode.InputBoxOptions) {
  const value = answers.get(key, options.value);
  const answer = (await ask({ ...options, title: 'Pull Profile', value })).trim();
  await answers.update(key, answer);
  return answer;
}

async function runTask(server: Server, { name, folder, args, env }: ProflsTask): Promise<void> {
  const profls = await server.start();
  const options = { cwd: folder.uri.fsPath, env };
  const execution = new vscode.ProcessExecution(profls.command, [...profls.args, ...args], options);
  const task = new vscode.Task({ type: 'profls' }, folder, name, 'profls', execution, []);
  task.presentationOptions = { clear: true, echo: false, showReuseMessage: false };
  await vscode.tasks.executeTask(task);
}

async function chooseFolder(): Promise<vscode.WorkspaceFolder> {
  const [first, ...others] = vscode.workspace.workspaceFolders ?? [];
  if (!first) throw new Error('Open a folder to keep the profile in.');
  if (others.length === 0) return first;
  return given(await vscode.window.showWorkspaceFolderPick());
}

function faultIn(address: string): string | undefined {
  if (!/^\s*https?:\/\//.test(address) || !URL.canParse(address)) return 'Give an http or https address.';
  const { username, password } = new URL(address);
  if (username || password) return 'Leave the login out: it is asked for next, and kept secret.';
  return undefined;
}
