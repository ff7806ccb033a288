// The Selection view: all that the user has chosen, one row a part. The server words the parts.
import * as vscode from 'vscode';
import { command } from '../commands/command';
import type { SelectionPart, SelectParams, Status } from '../protocol';
import type { Server } from '../server/server';
import { dotted } from '../text';

/** Below the parts stands what they make of the whole run, if it is compared. */
type Entry = SelectionPart | { wholeChange: string };

const ICONS: Record<SelectionPart['kind'], string> = {
  profiles: 'pinned',
  baseline: 'git-compare',
  metric: 'dashboard',
  filter: 'filter',
  display: 'eye-closed',
};

export function showSelection(server: Server): vscode.Disposable {
  const changed = new vscode.EventEmitter<undefined>();
  const getChildren = () => entriesOf(server.status);
  const tree = vscode.window.createTreeView<Entry>('profls.selection', {
    treeDataProvider: { onDidChangeTreeData: changed.event, getChildren, getTreeItem },
  });
  return vscode.Disposable.from(
    changed,
    tree,
    server.onDidChangeStatus(() => changed.fire(undefined)),
    command('showSelection', async () => {
      const { parts } = await server.ready();
      if (parts.length === 0) throw new Error('Nothing is selected, so the newest profile is shown whole.');
      await vscode.commands.executeCommand('profls.selection.focus');
    }),
    command('removeChoice', (...parts: (SelectionPart | undefined)[]) => removeParts(server, parts)),
    command('clearSelection', () => server.select({ clear: true })),
  );
}

/** VS Code passes a row's command an undefined beside the row. */
export function removeParts(server: Server, parts: (SelectionPart | undefined)[]): Promise<void> {
  const removal: SelectParams = {};
  for (const part of parts) Object.assign(removal, part?.removal);
  return server.select(removal);
}

export function inWords({ title, text }: SelectionPart): string {
  return `${title.toLowerCase()} ${text}`.trim();
}

export function describePart({ title, text, note }: SelectionPart): string {
  return `${text ? `${title}: ${text}` : title}. ${note}`.trim();
}

function entriesOf(status: Status | undefined): Entry[] {
  if (!status) return [];
  return status.baseline ? [...status.parts, { wholeChange: status.baseline.summary }] : status.parts;
}

function getTreeItem(entry: Entry): vscode.TreeItem {
  if (!('wholeChange' in entry)) return partItem(entry);
  const text = entry.wholeChange;
  return { label: '', description: text, tooltip: text, iconPath: new vscode.ThemeIcon('info') };
}

function partItem(part: SelectionPart): vscode.TreeItem {
  const color = part.applies ? undefined : new vscode.ThemeColor('disabledForeground');
  return {
    id: part.key,
    contextValue: 'profls.part',
    label: part.title,
    description: dotted(part.applies ? undefined : 'not in use here', part.text),
    tooltip: describePart(part),
    iconPath: new vscode.ThemeIcon(ICONS[part.kind], color),
  };
}
