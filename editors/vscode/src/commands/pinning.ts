// Says so when a profile that the user pinned, or has just recorded, is not the one that the editor describes.
import * as vscode from 'vscode';
import { revealRow } from '../editor/reveal';
import type { ProfileStatus, SelectParams, Status } from '../protocol';
import type { Server } from '../server/server';
import { fileName, literal } from '../text';
import { command } from './command';

export async function pin(server: Server, selection: SelectParams): Promise<void> {
  await server.start();
  const { profiles } = await server.request('select', selection);
  const pinned = profiles.find((file) => file.pinned && file.shown);
  if (pinned && !pinned.active) void offerItsSource(server, pinned, 'is pinned');
}

export function announceRecordings(server: Server): vscode.Disposable {
  /** While a recording from this editor is awaited: when the newest profile before it was written. */
  let newestBefore: number | undefined;

  const check = () => {
    const status = server.status;
    if (newestBefore === undefined || !status || status.loading) return;
    const since = newestBefore;
    const made = status.profiles.find((file) => file.modified > since && file.shown);
    if (status.newer && status.newer.modified > since) void offerToUnpin(status.newer.name);
    else if (!made) return;
    else if (!made.active) void offerItsSource(server, made, 'was recorded');
    newestBefore = undefined;
  };

  return vscode.Disposable.from(
    vscode.tasks.onDidStartTask(({ execution }) => {
      if (execution.task.definition.type === 'profls') newestBefore = newestIn(server.status);
    }),
    server.onDidChangeStatus(check),
    command('showNewest', () => server.select({ profiles: null })),
  );
}

function newestIn(status: Status | undefined): number {
  return (status?.profiles ?? []).reduce((newest, file) => Math.max(newest, file.modified), 0);
}

async function offerToUnpin(name: string): Promise<void> {
  const message = literal(
    `profls: The new recording, ${name}, is not shown, because another profile is pinned.`,
  );
  if (await vscode.window.showWarningMessage(message, 'Unpin and Show It')) {
    await vscode.commands.executeCommand('profls.showNewest');
  }
}

async function offerItsSource(server: Server, { uri }: ProfileStatus, whatHappened: string): Promise<void> {
  const message = literal(
    `profls: ${fileName(uri)} ${whatHappened}. It is of another program than this file.`,
  );
  if (!(await vscode.window.showInformationMessage(message, 'Go to Its Hottest Line'))) return;
  server.describe(uri);
  try {
    const [hottest] = (await server.request('hotLines', { limit: 1 })).rows;
    if (hottest) await revealRow(server, hottest);
  } catch (error) {
    server.logFailure(error);
  }
}
