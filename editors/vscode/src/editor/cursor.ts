import * as vscode from 'vscode';
import type { PlaceParams, Row } from '../protocol';
import { isSource } from '../server/client';

/** Where the cursor is, if it is in a source file. */
export function cursor(): PlaceParams | undefined {
  const editor = vscode.window.activeTextEditor;
  if (!editor || !isSource(editor.document)) return undefined;
  const { line, character } = editor.selection.active;
  return { uri: editor.document.uri.toString(), position: { line, character } };
}

export function isAtCursor({ location }: Row): boolean {
  const here = cursor();
  if (!location || !here) return false;
  const isSameFile = vscode.Uri.parse(location.uri).toString() === here.uri;
  return isSameFile && location.range.start.line === here.position.line;
}
