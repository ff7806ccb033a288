import * as vscode from 'vscode';
import { command, pick } from '../commands/command';
import type { Row, TopParams } from '../protocol';
import type { Request } from '../server/requests';
import type { Server } from '../server/server';
import { dotted } from '../text';
import type { Content, RowNode } from './rows';
import { RowView } from './rowView';

type Grouping = NonNullable<TopParams['by']>;

const MAX_ROWS = 100;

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

async function loadHotSpots(request: Request, by: Grouping): Promise<Content> {
  const { rows, summary, notes } = await request('top', { by, sort: 'self', limit: MAX_ROWS });
  const nodes = rows.map((row) => (by === 'module' ? moduleNode(request, row) : { row }));
  return { description: dotted(`by ${by}`, summary), notes, nodes };
}

/** A module expands into its functions. */
function moduleNode(request: Request, module: Row): RowNode {
  const children = async () => {
    const table = await request('top', {
      by: 'function',
      module: module.name,
      sort: 'self',
      limit: MAX_ROWS,
    });
    return table.rows.map((row) => ({ row }));
  };
  return { row: module, children };
}
