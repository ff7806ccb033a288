// Follow Hot Path: a list of the path's lines, each of which the editor shows as the user moves to it.
import * as vscode from 'vscode';
import { cursor, isAtCursor } from '../editor/cursor';
import { rememberPosition, revealRow } from '../editor/reveal';
import type { Row } from '../protocol';
import type { Request } from '../server/requests';
import type { Server } from '../server/server';
import { dotted, literal, nameOf } from '../text';
import { type Choice, withRecording } from './command';

export async function followHotPath(server: Server, request: Request): Promise<void> {
  await withRecording(server);
  const here = cursor();
  const { rows, notes, why_empty } = await request('hotPath', here ? { ...here, at_cursor: true } : {});
  if (rows.length === 0) throw new Error(why_empty ?? 'No path was recorded through this function.');

  const goBack = rememberPosition();
  // An editor that is still opening must not end up above the one that is shown after it.
  let previews = Promise.resolve();
  const preview = (row: Row) => {
    if (!row.location) return;
    previews = previews
      .then(() => revealRow(server, row, { preserveFocus: true }))
      .catch((error) => server.logFailure(error));
  };
  const chosen = await pickStop(rows, notes, preview);
  await previews;
  if (chosen) await revealRow(server, chosen);
  else await goBack();
}

/** Starts on the cursor's line if the path has it. Returns nothing if the user dismisses the list. */
function pickStop(rows: Row[], notes: string[], preview: (row: Row) => void): Promise<Row | undefined> {
  const picker = vscode.window.createQuickPick<Choice<Row>>();
  picker.title = 'The hot path, outermost call first';
  picker.placeholder = 'Enter stays at a line, and Escape returns to where you were';
  if (notes.length > 0)
    picker.buttons = [{ iconPath: new vscode.ThemeIcon('info'), tooltip: notes.join('\n') }];
  picker.matchOnDescription = true;
  picker.items = rows.map((row) => ({
    label: literal(nameOf(row)),
    description: literal(dotted(row.label, row.short_place)),
    value: row,
  }));
  const start = picker.items.find(({ value }) => isAtCursor(value));
  if (start) picker.activeItems = [start];
  picker.onDidChangeActive(([active]) => active && preview(active.value));

  return new Promise((resolve) => {
    picker.onDidAccept(() => {
      resolve(picker.selectedItems[0]?.value);
      picker.hide();
    });
    picker.onDidHide(() => {
      resolve(undefined);
      picker.dispose();
    });
    picker.show();
  });
}
