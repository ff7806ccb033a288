import * as vscode from 'vscode';
import { command, pick } from '../commands/command';
import type { Row, TopParams } from '../protocol';
import type { Request } from '../server/requests';
import type { Server } from '../server/server';
import { dotted } from '../text';
import {
  ALL_ROWS,
  type Content,
  FIRST_ROWS,
  levelNodes,
  MOST_PARTS_SHOWN_AT_FIRST,
  type RowNode,
} from './rows';
import { RowView } from './rowView';

type Grouping = NonNullable<TopParams['by']>;

export function showHotSpots(server: Server): vscode.Disposable {
  let by: Grouping = 'function';
  const view = new RowView('profls.hotSpots', server, (request) => loadHotSpots(request, by));

  const regroup = command('groupHotSpots', async () => {
    await server.ready();
    by = await pick<Grouping>('Group hot spots by', [
      { label: 'Function', value: 'function' },
      { label: 'Line', value: 'line' },
      { label: 'Module', value: 'module' },
    ]);
    view.refresh();
    await vscode.commands.executeCommand('profls.hotSpots.focus');
  });
  return vscode.Disposable.from(view, regroup);
}

async function loadHotSpots(request: Request, by: Grouping, module?: string): Promise<Content> {
  const fetch = (limit: number) => request('top', { by, module, sort: 'self', limit });
  const { rows, summary, notes, why_empty } = await fetch(FIRST_ROWS);
  const nodeOf = (row: Row) => (by === 'module' ? moduleNode(request, row) : functionNode(request, row));
  const nodes = levelNodes(rows, () => fetch(ALL_ROWS), nodeOf);
  return { description: dotted(`self, by ${by}`, summary), message: why_empty, notes, nodes };
}

/** A module expands into its functions. */
function moduleNode(request: Request, row: Row): RowNode {
  return { row, children: async () => (await loadHotSpots(request, 'function', row.name)).nodes };
}

/** A row that adds up several functions of one name has each of them below it. */
function functionNode(request: Request, row: Row): RowNode {
  const { id, definitions } = row;
  if (!definitions || id == null) return { row };
  const children = async () => (await request('definitions', { id })).rows.map((each) => ({ row: each }));
  return { row, children, expanded: definitions <= MOST_PARTS_SHOWN_AT_FIRST };
}
