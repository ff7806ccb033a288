import * as vscode from 'vscode';
import type { Location, Row } from '../protocol';
import type { Server } from '../server/server';
import { literal, nameOf } from '../text';

const MESSAGE_MS = 4000;

/** Jumps to a row's source. With `preserveFocus`, the list or graph that led there keeps the keyboard. */
export async function revealRow(server: Server, row: Row, { preserveFocus = false } = {}): Promise<void> {
  const location = await locationOf(server, row);
  if (!location) {
    vscode.window.setStatusBarMessage(literal(`No source was found for ${nameOf(row)}`), MESSAGE_MS);
    return;
  }
  const { line, character } = location.range.start;
  const selection = new vscode.Range(line, character, line, character);
  const uri = vscode.Uri.parse(location.notebook ?? location.uri);
  if (uri.path.toLowerCase().endsWith('.ipynb')) {
    await revealInNotebook(uri, location.cell, { selection, preserveFocus });
  } else {
    await vscode.window.showTextDocument(uri, { selection, preserveFocus });
  }
}

/** A cell has no URI until its notebook is open, so it is found by its number, which counts from 1. */
async function revealInNotebook(
  uri: vscode.Uri,
  cell: number | undefined,
  options: vscode.TextDocumentShowOptions,
): Promise<void> {
  const notebook = await vscode.workspace.openNotebookDocument(uri);
  // A tab that is opened by a cell alone would be named after that cell.
  await vscode.window.showNotebookDocument(notebook, { preserveFocus: options.preserveFocus });
  if (cell) await vscode.window.showTextDocument(notebook.cellAt(cell - 1).document, options);
}

/** The flame graph's rows come without locations, so the server is asked for the one that is wanted. */
async function locationOf(server: Server, row: Row): Promise<Location | null | undefined> {
  if (row.location || row.id == null) return row.location;
  const { location } = await server.request('locate', { id: row.id });
  return location;
}
