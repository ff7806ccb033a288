// Commands that lead the user to the cost.
import * as vscode from 'vscode';
import { cursor, isAtCursor } from '../editor/cursor';
import { revealRow, type Target } from '../editor/reveal';
import type { Row } from '../protocol';
import { type Request, ViewRequests } from '../server/requests';
import type { Server } from '../server/server';
import { type Subject, subjectOf } from '../subject';
import { dotted, literal, nameOf } from '../text';
import type { CallsView, Direction } from '../views/calls';
import { ALL_ROWS, type RowNode } from '../views/rows';
import { type Choice, command, pick, withRecording } from './command';
import { followHotPath } from './hotPath';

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
    const chosen = await pickFunction(`Show the ${direction} of`, request);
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
    command('reveal', (target: Target) => revealRow(server, target, { preserveFocus: true })),
  ];
}

export function subjectIn(...[from, line = 0, character = 0]: CallsArguments): Subject | undefined {
  if (typeof from === 'string') return { uri: from, position: { line, character } };
  if (from && 'row' in from) return subjectOf(from.row);
  const here = cursor();
  return here && { ...here, at_cursor: true };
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

/** Offers the heaviest functions, and the others on request. */
export async function pickFunction(title: string, request: Request, limit = MAX_ROWS): Promise<Row> {
  const { rows } = await request('top', { by: 'function', sort: 'self', limit });
  const choices: Choice<Row | undefined>[] = rows.map(choiceOf);
  if (limit !== ALL_ROWS && rows.length === limit)
    choices.push({ label: 'Lighter functions…', alwaysShow: true, value: undefined });
  return (await pick(title, choices)) ?? pickFunction(title, request, ALL_ROWS);
}

function choiceOf(row: Row): Choice<Row> {
  return { label: nameOf(row), description: dotted(row.label, row.short_place), value: row };
}
