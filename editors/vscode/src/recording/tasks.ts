// Runs `profls` as a task. It writes files, which the server then finds like any others.
import { createHash } from 'node:crypto';
import * as vscode from 'vscode';
import type { Executable } from '../server/executable';
import { literal } from '../text';

const LONGEST_NAME = 60;

export interface ProflsTask {
  name: string;
  folder: vscode.WorkspaceFolder;
  args: string[];
  cwd: string;
  env?: Record<string, string>;
}

/** VS Code tells tasks apart by their definitions. Were two alike, it would restart the first for the second. */
export function idOf({ cwd, args }: ProflsTask): string {
  return createHash('sha256')
    .update(JSON.stringify([cwd, args]))
    .digest('hex');
}

export async function runTask(profls: Executable, order: ProflsTask): Promise<void> {
  const { name, folder, args, cwd, env } = order;
  const execution = new vscode.ProcessExecution(profls.command, [...profls.args, ...args], { cwd, env });
  const label = literal(name.replace(/[\s\p{Cc}]+/gu, ' ').slice(0, LONGEST_NAME));
  const task = new vscode.Task({ type: 'profls', id: idOf(order) }, folder, label, 'profls', execution, []);
  task.presentationOptions = { clear: true, echo: false, showReuseMessage: false };
  await vscode.tasks.executeTask(task);
}
