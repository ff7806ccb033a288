// What commands share. A prompt that is dismissed throws a cancellation, which ends the command quietly.
import * as vscode from 'vscode';
import type { Status } from '../protocol';
import { isCancelled } from '../server/requests';
import type { Server } from '../server/server';
import { literal, messageOf } from '../text';

export type Choice<Value> = vscode.QuickPickItem & { value: Value };

/** Registers `profls.NAME`. */
export function command<Args extends unknown[]>(
  name: string,
  run: (...args: Args) => unknown,
): vscode.Disposable {
  return vscode.commands.registerCommand(`profls.${name}`, showingErrors(run));
}

/** For whatever the user sets off. Errors are shown here, since VS Code would make links of a profile's text. */
export function showingErrors<Args extends unknown[]>(
  run: (...args: Args) => unknown,
): (...args: Args) => Promise<void> {
  return async (...args) => {
    try {
      await run(...args);
    } catch (error) {
      if (error instanceof vscode.CancellationError || isCancelled(error)) return;
      vscode.window.showWarningMessage(literal(`profls: ${messageOf(error)}`));
    }
  };
}

/** Lets the user choose. `preview` is called for each choice that the user moves to. */
export async function pick<Value>(
  title: string,
  choices: Choice<Value>[],
  preview?: (value: Value) => unknown,
): Promise<Value> {
  const items = choices.map((choice) => ({
    ...choice,
    label: literal(choice.label),
    description: choice.description && literal(choice.description),
    detail: choice.detail && literal(choice.detail),
  }));
  const onDidSelectItem = (item: unknown) => preview?.((item as Choice<Value>).value);
  const options = { title, matchOnDescription: true, matchOnDetail: true, onDidSelectItem };
  const chosen = given(await vscode.window.showQuickPick(items, options));
  return chosen.value;
}

export async function ask(options: vscode.InputBoxOptions): Promise<string> {
  return given(await vscode.window.showInputBox({ ignoreFocusOut: true, ...options }));
}

/** The answer to a prompt. If the user dismissed the prompt, this cancels the command. */
export function given<Value>(answer: Value | undefined): Value {
  if (answer === undefined) throw new vscode.CancellationError();
  return answer;
}

export function requireTrust(): void {
  if (!vscode.workspace.isTrusted) throw new Error('This needs a trusted workspace.');
}

/** The status, for a command that makes no sense without a recording. */
export async function withRecording(server: Server): Promise<Status> {
  const status = await server.ready();
  if (status.recording) return status;
  throw new Error(status.problem ?? 'No profile was found. Record one, or run "profls: Open Profile".');
}
