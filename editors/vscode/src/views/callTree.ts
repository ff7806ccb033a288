import * as vscode from 'vscode';
import { command, pick } from '../commands/command';
import type { TreeShape } from '../protocol';
import type { Server } from '../server/server';
import { dotted } from '../text';
import { type Fetch, FIRST_ROWS, pathNodes, RowView } from './rowView';

export function showCallTree(server: Server): vscode.Disposable {
  let shape: TreeShape = 'top-down';
  const view = new RowView('profls.tree', server, async () => {
    const view = shape;
    const fetch: Fetch = (path, limit) => server.request('tree', { view, path, limit });
    const { rows, summary, notes } = await fetch([], FIRST_ROWS);
    return { description: dotted(view, summary), notes, nodes: pathNodes(rows, fetch) };
  });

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
