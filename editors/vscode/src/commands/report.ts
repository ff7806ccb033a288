import * as vscode from 'vscode';
import type { Server } from '../server/server';
import { command, withRecording } from './command';

const MESSAGE_MS = 5000;

/** Copies the report of what is shown, with its filters and its baseline. */
export function reportCommand(server: Server): vscode.Disposable {
  return command('copyReport', async () => {
    await withRecording(server);
    const { markdown } = await server.request('report', {});
    await vscode.env.clipboard.writeText(markdown);
    vscode.window.setStatusBarMessage('profls: the report is on the clipboard, as Markdown.', MESSAGE_MS);
  });
}
