import * as vscode from 'vscode';
import type { Row } from '../protocol';
import { type Request, ViewRequests } from '../server/requests';
import type { Server } from '../server/server';

/** Badges in the Explorer: each file's own share of the profile as a bar, with the figure in its tooltip. */
export function showFileShares(server: Server): vscode.Disposable {
  const changed = new vscode.EventEmitter<undefined>();
  const requests = new ViewRequests(server);
  // VS Code asks about each file apart, and one request answers for all of them.
  let rowsByUri: Promise<Map<string, Row>> | undefined;

  return vscode.Disposable.from(
    changed,
    server.onDidChangeFigures(() => {
      requests.renew();
      rowsByUri = undefined;
      changed.fire(undefined);
    }),
    vscode.window.registerFileDecorationProvider({
      onDidChangeFileDecorations: changed.event,
      async provideFileDecoration(uri) {
        if (!server.showsFigures) return undefined;
        rowsByUri ??= fetchRows(server, requests.current());
        const row = (await rowsByUri).get(uri.toString());
        return row?.badge ? { badge: row.badge, tooltip: row.label } : undefined;
      },
    }),
  );
}

async function fetchRows(server: Server, request: Request): Promise<Map<string, Row>> {
  const rowsByUri = new Map<string, Row>();
  try {
    const { rows } = await request('files', {});
    for (const row of rows) {
      // VS Code and the server escape different characters in a URI.
      if (row.location) rowsByUri.set(vscode.Uri.parse(row.location.uri).toString(), row);
    }
  } catch (error) {
    server.logFailure(error);
  }
  return rowsByUri;
}
