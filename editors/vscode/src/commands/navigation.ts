import * as vscode from 'vscode';
import { revealRow } from '../editor/reveal';
import type { Direction, Place, Row, Subject } from '../protocol';
import { isSource } from '../server/client';
import type { Server } from '../server/server';
import { dotted, literal, nameOf, placeOf } from '../text';
import type { CallsView } from '../views/calls';
import type { RowNode } from '../views/rowView';
import { type Choice, command, pick, withRecording } from './command';

const LIMIT = 100;

export function navigationCommands(server: Server, calls: CallsView): vscode.Disposable[] {
  // A lens passes a URI as text and a position; a view's row, its node; the editor's menu, a Uri or nothing.
  const showCalls =
    (direction: Direction) =>
    async (from?: string | RowNode | vscode.Uri, line = 0, character = 0) => {
      await withRecording(server);
      let subject: Subject | undefined = cursor();
      if (typeof from === 'string') subject = { uri: from, position: { line, character } };
      else if (from && 'row' in from) subject = subjectOf(from.row);
      if (subject && (await calls.show(direction, subject))) return;
      const { rows } = await server.request('top', { by: 'function', sort: 'self', limit: LIMIT });
      await calls.show(direction, subjectOf(await pick(`Show the ${direction} of`, rows.map(choiceOf))));
    };

  const goToHotLine = async (choose: (rows: Row[]) => number) => {
    await withRecording(server);
    const { rows } = await server.request('hotLines', { limit: LIMIT });
    const index = choose(rows);
    const row = rows[index];
    if (!row) throw new Error('The profile has no line in this workspace. "profls: Doctor" says why.');
    await revealRow(server, row);
    vscode.window.setStatusBarMessage(literal(`Hot line ${index + 1}: ${row.label}`), 5000);
  };

  const followHotPath = async () => {
    await withRecording(server);
    const here = cursor();
    const subject = here && (await server.request('callees', { ...here, limit: 1 })).subject;
    const { rows } = await server.request('hotPath', subject ? subjectOf(subject) : {});
    const preview = (row: Row) => row.location && revealRow(server, row, true);
    await revealRow(server, await pick('The hot path, outermost call first', rows.map(choiceOf), preview));
  };

  return [
    command('showCallers', showCalls('callers')),
    command('showCallees', showCalls('callees')),
    command('swapToCallers', () => calls.turn('callers')),
    command('swapToCallees', () => calls.turn('callees')),
    command('goToHottestLine', () => goToHotLine(() => 0)),
    command('nextHotLine', () => goToHotLine((rows) => (rows.findIndex(isAtCursor) + 1) % rows.length)),
    command('followHotPath', followHotPath),
    command('reveal', (row: Row) => revealRow(server, row, true)),
  ];
}

export function cursor(): Place | undefined {
  const editor = vscode.window.activeTextEditor;
  if (!editor || !isSource(editor.document)) return undefined;
  const { line, character } = editor.selection.active;
  return { uri: editor.document.uri.toString(), position: { line, character } };
}

function isAtCursor({ location }: Row): boolean {
  const here = cursor();
  if (!location || !here) return false;
  return (
    vscode.Uri.parse(location.uri).toString() === here.uri && location.range.start.line === here.position.line
  );
}

function subjectOf(row: Row): Subject {
  return row.id == null ? { name: row.name } : { id: row.id };
}

function choiceOf(row: Row): Choice<Row> {
  return { label: nameOf(row), description: dotted(row.label, placeOf(row)), value: row };
}
