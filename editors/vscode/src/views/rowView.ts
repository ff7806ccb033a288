import * as vscode from 'vscode';
import type { Target } from '../editor/reveal';
import type { CallSite, Row } from '../protocol';
import type { Server } from '../server/server';
import { dotted, literal, nameOf } from '../text';
import { type Content, type GroupNode, type Load, RowLoader, type RowNode, type TreeNode } from './rows';

type Entry = TreeNode | { note: string } | { notes: string[] };

/** More would push the figures out of a view of the usual height, so they are folded into one row. */
const MOST_NOTE_ROWS = 2;

const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;

/** A side bar view of the server's rows, in the server's order. VS Code loads it only while it is visible. */
export class RowView implements vscode.TreeDataProvider<Entry>, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  readonly tree: vscode.TreeView<Entry>;
  private readonly loader: RowLoader;
  private readonly listener: vscode.Disposable;

  constructor(id: string, server: Server, load: Load) {
    this.loader = new RowLoader(server, async (request) =>
      server.hasFigures ? load(request) : { message: 'No profile.', nodes: [] },
    );
    this.tree = vscode.window.createTreeView(id, { treeDataProvider: this });
    this.listener = vscode.Disposable.from(
      server.onDidChangeFigures(() => this.refresh()),
      // Rows know their cells by number, and adding or moving a cell changes the numbers.
      vscode.workspace.onDidChangeNotebookDocument(({ contentChanges }) => {
        if (contentChanges.length > 0 && server.hasFigures) this.refresh();
      }),
    );
  }

  /** Cancels whatever the view is loading. Its rows cannot be expanded again until `refresh` is called. */
  cancel(): void {
    this.loader.cancel();
  }

  refresh(): void {
    this.cancel();
    this.changed.fire(undefined);
  }

  async getChildren(parent?: Entry): Promise<Entry[]> {
    if (parent && 'note' in parent) return [];
    if (parent && 'notes' in parent) return parent.notes.map((note) => ({ note }));
    if (parent) {
      const content = await this.loader.below(parent);
      if (content.message) this.showHeading(content);
      return content.nodes;
    }
    const content = await this.loader.firstLevel();
    this.showHeading(content);
    const notes = content.notes ?? [];
    const noteRows = notes.length > MOST_NOTE_ROWS ? [{ notes }] : notes.map((note) => ({ note }));
    return [...noteRows, ...content.nodes];
  }

  getTreeItem(entry: Entry): vscode.TreeItem {
    if ('note' in entry) return noteItem(entry.note);
    if ('notes' in entry) return notesItem(entry.notes);
    if ('row' in entry) return rowItem(entry);
    return 'site' in entry ? siteItem(entry.site) : groupItem(entry);
  }

  dispose(): void {
    this.cancel();
    vscode.Disposable.from(this.listener, this.tree, this.changed).dispose();
  }

  private showHeading({ description, message }: Content): void {
    this.tree.description = description;
    this.tree.message = message === undefined ? undefined : literal(message);
  }
}

function noteItem(note: string): vscode.TreeItem {
  return { label: '', description: note, tooltip: note, iconPath: new vscode.ThemeIcon('info') };
}

function notesItem(notes: string[]): vscode.TreeItem {
  return {
    label: `${notes.length} notes`,
    description: notes[0],
    tooltip: notes.join('\n'),
    collapsibleState: Collapsed,
  };
}

function rowItem({ row, children, expanded }: RowNode): vscode.TreeItem {
  // Rows of files, modules and types have no id.
  const isFunction = row.id != null;
  const item: vscode.TreeItem = {
    label: nameOf(row),
    // A narrow side bar cuts off the end, so the share and the place come before the rest.
    description: dotted(row.share_label, row.short_place, row.amount_label),
    tooltip: [row.name, row.label, row.place ?? row.file, onlyCallOf(row)].filter(Boolean).join('\n'),
    collapsibleState: None,
  };
  // While no row has both an arrow and an icon, VS Code puts the two in one column, which leaves more room for text.
  if (children) item.collapsibleState = expanded ? Expanded : Collapsed;
  else item.iconPath = iconOf(row);
  if (isFunction) item.contextValue = 'profls.function';
  if (isFunction || row.location)
    item.command = { command: 'profls.reveal', title: 'Open', arguments: [row] };
  return item;
}

function onlyCallOf({ call_sites: [site, ...others] = [] }: Row): string | undefined {
  return site && others.length === 0 ? `Called at ${site.short_place}` : undefined;
}

function siteItem({ short_place, label, caller, location }: CallSite): vscode.TreeItem {
  const target: Target = { name: caller, location };
  return {
    label: short_place,
    description: label,
    tooltip: `The call at ${short_place}, in ${caller}\n${label}`,
    iconPath: new vscode.ThemeIcon('arrow-small-right'),
    command: { command: 'profls.reveal', title: 'Open', arguments: [target] },
  };
}

function groupItem({ title, description }: GroupNode): vscode.TreeItem {
  return { label: title, description, collapsibleState: Collapsed };
}

function iconOf({ location, id }: Row): vscode.ThemeIcon {
  if (id == null) return new vscode.ThemeIcon('symbol-module');
  const file = location && vscode.Uri.parse(location.notebook ?? location.uri);
  const isInWorkspace = file && vscode.workspace.getWorkspaceFolder(file);
  if (isInWorkspace) return new vscode.ThemeIcon('symbol-function', new vscode.ThemeColor('profls.heatMark'));
  return new vscode.ThemeIcon('library');
}
