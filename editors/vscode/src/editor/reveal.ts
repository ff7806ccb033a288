import * as vscode from 'vscode';
import type { Location, Row } from '../protocol';
import type { Server } from '../server/server';
import { literal } from '../text';

const MESSAGE_MS = 4000;

/** What it takes to jump to a row, or to one of its calls. */
export type Target = Pick<Row, 'name' | 'source_name' | 'id' | 'location'>;

/** Jumps to a row's source. With `preserveFocus`, the list or graph that led there keeps the keyboard. */
export async function revealRow(server: Server, row: Target, { preserveFocus = false } = {}): Promise<void> {
  const location = await locationOf(server, row);
  if (!location) {
    vscode.window.setStatusBarMessage(
      literal(`No source was found for ${row.source_name ?? row.name}`),
      MESSAGE_MS,
    );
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

/** Returns a function that brings the editor back to its present file, selection and scroll position. */
export function rememberPosition(): () => Promise<void> {
  const editor = vscode.window.activeTextEditor;
  if (!editor) return async () => {};
  const { document, viewColumn, selections, visibleRanges } = editor;
  return async () => {
    const shown = await vscode.window.showTextDocument(document, viewColumn);
    shown.selections = selections;
    const [visible] = visibleRanges;
    if (visible) shown.revealRange(visible, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
  };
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
async function locationOf(server: Server, row: Target): Promise<Location | null | undefined> {
  if (row.location || row.id == null) return row.location;
  const { location } = await server.request('locate', { id: row.id });
  return location;
}
