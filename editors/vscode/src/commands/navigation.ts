// Commands that lead the user to the cost.
import * as vscode from 'vscode';
import { cursor, isAtCursor } from '../editor/cursor';
import { revealRow } from '../editor/reveal';
import type { Row } from '../protocol';
import { type Request, ViewRequests } from '../server/requests';
import type { Server } from '../server/server';
import { type Subject, subjectOf } from '../subject';
import { dotted, literal, nameOf, placeOf } from '../text';
import type { CallsView, Direction } from '../views/calls';
import type { RowNode } from '../views/rows';
import { type Choice, command, pick, withRecording } from './command';

const MAX_ROWS = 100;
const MESSAGE_MS = 5000;

/** A lens passes a URI as text and a position. A view passes its node, and the editor's menu a Uri or nothing. */
type CallsArguments = [from?: string | RowNode | vscode.Uri, line?: number, character?: number];

export function navigationCommands(server: Server, calls: CallsView): vscode.Disposable[] {
  // These commands share one picker, so a newer one cancels the requests of an older one.
  const pickerRequests = new ViewRequests(server);

  const showCalls = async (direction: Direction, args: CallsArguments) => {
    await withRecording(server);
    const request = pickerRequests.renew();
    const subject = subjectIn(...args);
    if (subject && (await calls.show(direction, subject))) return;
    const { rows } = await request('top', { by: 'function', sort: 'self', limit: MAX_ROWS });
    const chosen = await pick(`Show the ${direction} of`, rows.map(choiceOf));
    await calls.show(direction, subjectOf(chosen));
  };

  return [
    command('showCallers', (...args: CallsArguments) => showCalls('callers', args)),
    command('showCallees', (...args: CallsArguments) => showCalls('callees', args)),
    command('swapToCallers', () => calls.turn('callers')),
    command('swapToCallees', () => calls.turn('callees')),
    command('goToHottestLine', () => goToHotLine(server, () => 0)),
    command('nextHotLine', () => goToHotLine(server, indexAfterCursor)),
    command('followHotPath', () => followHotPath(server, pickerRequests.renew())),
    command('reveal', (row: Row) => revealRow(server, row, { preserveFocus: true })),
  ];
}

function subjectIn(...[from, line = 0, character = 0]: CallsArguments): Subject | undefined {
  if (typeof from === 'string') return { uri: from, position: { line, character } };
  if (from && 'row' in from) return subjectOf(from.row);
  return cursor();
}

/** This request is never cancelled, because each press of "Next Hot Line" must move one step. */
async function goToHotLine(server: Server, chooseIndex: (rows: Row[]) => number): Promise<void> {
  await withRecording(server);
  const { rows } = await server.request('hotLines', { limit: MAX_ROWS });
  const index = chooseIndex(rows);
  const row = rows[index];
  if (!row) throw new Error('The profile has no line in this workspace. "profls: Doctor" says why.');
  await revealRow(server, row);
  vscode.window.setStatusBarMessage(literal(`Hot line ${index + 1}: ${row.label}`), MESSAGE_MS);
}

/** The first row comes after the last, and is also the answer when the cursor is on none of them. */
function indexAfterCursor(rows: Row[]): number {
  return (rows.findIndex(isAtCursor) + 1) % rows.length;
}

async function followHotPath(server: Server, request: Request): Promise<void> {
  await withRecording(server);
  const { rows } = await request('hotPath', (await functionAtCursor(request)) ?? {});
  const preview = (row: Row) => {
    if (row.location) void revealRow(server, row, { preserveFocus: true });
  };
  const chosen = await pick('The hot path, outermost call first', rows.map(choiceOf), preview);
  await revealRow(server, chosen);
}

async function functionAtCursor(request: Request): Promise<Subject | undefined> {
  const here = cursor();
  if (!here) return undefined;
  const { subject } = await request('callees', { ...here, limit: 1 });
  return subject ? subjectOf(subject) : undefined;
}

function choiceOf(row: Row): Choice<Row> {
  return { label: nameOf(row), description: dotted(row.label, placeOf(row)), value: row };
}
