// Offers to install memray, which alone can read its captures, and is too large to install for everybody.
import * as vscode from 'vscode';
import type { ProfileStatus } from '../protocol';
import { fileName, literal, messageOf } from '../text';
import type { Server } from './server';

/** The server's error for such a file has these words, and then the command. */
export const NEEDS_MEMRAY = /only memray can read; install that with `(.+)`$/;
const INSTALL_TIMEOUT_MS = 600_000;

/** It asks once in each window. */
export function offerMemray(server: Server): vscode.Disposable {
  const listener = server.onDidChangeStatus(() => {
    const capture = server.status?.profiles.find(({ error }) => NEEDS_MEMRAY.test(error ?? ''));
    if (!capture) return;
    listener.dispose();
    offer(server, capture).catch((error) => {
      vscode.window.showErrorMessage(literal(`memray could not be installed: "${messageOf(error)}".`));
    });
  });
  return listener;
}

async function offer(server: Server, capture: ProfileStatus): Promise<void> {
  const { installer } = await server.start();
  const need = literal(`profls needs the library memray to read ${fileName(capture.uri)}.`);
  if (!installer) {
    // The environment of a server that the user installed is theirs to change.
    const command = NEEDS_MEMRAY.exec(capture.error ?? '')?.[1] ?? '';
    const advice = `${need} Run ${literal(command)}, and then "profls: Restart Server".`;
    if (await vscode.window.showInformationMessage(advice, 'Copy Command'))
      await vscode.env.clipboard.writeText(command);
    return;
  }
  if (!(await vscode.window.showInformationMessage(need, 'Install memray'))) return;
  const progress = { location: vscode.ProgressLocation.Notification, title: 'Installing memray' };
  await vscode.window.withProgress(progress, () =>
    installer.addMemray(AbortSignal.timeout(INSTALL_TIMEOUT_MS)),
  );
  await vscode.commands.executeCommand('profls.restart');
}
