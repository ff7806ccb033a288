import * as vscode from 'vscode';
import { command, pick } from '../commands/command';
import type { TreeParams } from '../protocol';
import type { Request } from '../server/requests';
import type { Server } from '../server/server';
import { dotted } from '../text';
import { type Content, type FetchLevel, FIRST_ROWS, pathNodes } from './rows';
import { RowView } from './rowView';

type TreeShape = NonNullable<TreeParams['view']>;

export function showCallTree(server: Server): vscode.Disposable {
  let shape: TreeShape = 'top-down';
  const view = new RowView('profls.tree', server, (request) => loadTree(request, shape));

  const reshape = command('selectTree', async () => {
    await server.ready();
    shape = await pick<TreeShape>('Show the call tree', [
      { label: 'Top-down', description: 'from the entry points to what they call', value: 'top-down' },
      { label: 'Bottom-up', description: 'from where the work is done to its callers', value: 'bottom-up' },
      { label: 'Lifted', description: 'top-down, with shared functions taken out as roots', value: 'lifted' },
    ]);
    view.refresh();
    await vscode.commands.executeCommand('profls.tree.focus');
  });
  return vscode.Disposable.from(view, reshape);
}

async function loadTree(request: Request, shape: TreeShape): Promise<Content> {
  const fetch: FetchLevel = (path, limit) => request('tree', { view: shape, path, limit });
  const { rows, summary, notes, why_empty } = await fetch([], FIRST_ROWS);
  return { description: dotted(shape, summary), message: why_empty, notes, nodes: pathNodes(rows, fetch) };
}
