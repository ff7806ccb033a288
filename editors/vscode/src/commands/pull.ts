import * as vscode from 'vscode';
import { runTask } from '../recording/tasks';
import type { Server } from '../server/server';
import { ask, command, given, requireTrust } from './command';
import { chooseLogin } from './login';

export function pullCommand(server: Server, context: vscode.ExtensionContext): vscode.Disposable {
  return command('pull', () => pull(server, context));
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
  const args = ['pull', url, ...queryFlags];
  await runTask(await server.start(), { name: 'Pull', folder, args, cwd: folder.uri.fsPath, env });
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
