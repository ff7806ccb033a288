import * as vscode from 'vscode';
import { isCancelled } from '../server/requests';
import type { Server } from '../server/server';
import { messageOf } from '../text';
import { command } from './command';

const REPORT = vscode.Uri.parse('profls-doctor:profls doctor.txt');

/** The commands for when something is wrong. The doctor's report is a read-only document that keeps up to date. */
export function doctorCommands(server: Server): vscode.Disposable[] {
  const changed = new vscode.EventEmitter<vscode.Uri>();
  return [
    changed,
    server.onDidChangeStatus(() => changed.fire(REPORT)),
    vscode.workspace.registerTextDocumentContentProvider(REPORT.scheme, {
      onDidChange: changed.event,
      provideTextDocumentContent: (_uri, token) => reportText(server, token),
    }),
    command('doctor', async () => {
      await server.ready();
      changed.fire(REPORT);
      await vscode.window.showTextDocument(REPORT);
    }),
    command('showLog', () => server.log.show()),
    command('restart', () => server.restart()),
  ];
}

/** VS Code cancels the token when it asks for a newer report, and then ignores this one. */
async function reportText(server: Server, token: vscode.CancellationToken): Promise<string> {
  try {
    const { text } = await server.request('doctor', {}, token);
    return text;
  } catch (error) {
    return isCancelled(error) ? '' : messageOf(error);
  }
}
