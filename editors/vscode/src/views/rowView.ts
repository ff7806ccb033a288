import * as vscode from 'vscode';
import type { Id, Row, Table } from '../protocol';
import type { Server } from '../server/server';
import { dotted, literal, messageOf, nameOf, placeOf } from '../text';

export interface RowNode {
  row: Row;
  /** Absent for a leaf. */
  children?: () => Promise<Node[]>;
  expanded?: boolean;
}

/** Stands for the lighter rows of a long level, until it is opened. */
interface RestNode {
  rest: () => Promise<RowNode[]>;
}

type Node = RowNode | RestNode;

export interface Content {
  /** Stands beside the view's title. */
  description?: string;
  /** Why there are no rows. */
  message?: string;
  /** They qualify the figures. Each gets a row, since a message would fill half the view. */
  notes?: string[];
  nodes: Node[];
}

type Entry = Node | { note: string };

/** A side bar view of the server's rows, in the server's order. VS Code loads it only while it is visible. */
export class RowView implements vscode.TreeDataProvider<Entry>, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  readonly tree: vscode.TreeView<Entry>;
  private readonly listener: vscode.Disposable;

  constructor(
    id: string,
    private readonly server: Server,
    private readonly load: () => Promise<Content>,
  ) {
    this.tree = vscode.window.createTreeView(id, { treeDataProvider: this });
    this.listener = server.onDidChangeFigures(() => this.refresh());
  }

  refresh(): void {
    this.changed.fire(undefined);
  }

  async getChildren(parent?: Node): Promise<Entry[]> {
    try {
      if (parent) return (await ('rest' in parent ? parent.rest() : parent.children?.())) ?? [];
      return this.present(this.server.hasFigures ? await this.load() : { message: 'No profile.', nodes: [] });
    } catch (error) {
      return this.present({ message: messageOf(error), nodes: [] });
    }
  }

  getTreeItem(entry: Entry): vscode.TreeItem {
    if ('note' in entry) {
      return {
        label: '',
        description: entry.note,
        tooltip: entry.note,
        iconPath: new vscode.ThemeIcon('info'),
      };
    }
    const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
    if ('rest' in entry) {
      return {
        label: 'Lighter rows',
        iconPath: new vscode.ThemeIcon('ellipsis'),
        collapsibleState: Collapsed,
      };
    }
    const { row, children, expanded } = entry;
    const hasId = row.id != null;
    return {
      label: nameOf(row),
      description: dotted(row.label, hasId && placeOf(row)),
      tooltip: [row.name, row.label, row.file].filter(Boolean).join('\n'),
      iconPath: iconOf(row),
      collapsibleState: children ? (expanded ? Expanded : Collapsed) : None,
      contextValue: hasId ? 'profls.function' : undefined,
      command:
        hasId || row.location ? { command: 'profls.reveal', title: 'Open', arguments: [row] } : undefined,
    };
  }

  dispose(): void {
    vscode.Disposable.from(this.listener, this.tree, this.changed).dispose();
  }

  private present({ description, message, notes = [], nodes }: Content): Entry[] {
    this.tree.description = description;
    this.tree.message = message && literal(message);
    return [...notes.map((note) => ({ note })), ...nodes];
  }
}

/** Asks for the heaviest `limit` rows below the node that these ids lead to; 0 is all of them. */
export type Fetch = (path: Id[], limit: number) => Promise<Table>;

/** A level can have thousands of rows, which take seconds to send. One more than is shown tells that there are others. */
export const FIRST_ROWS = 101;

/** Nodes whose children are fetched on demand. `rows` are the answer for `FIRST_ROWS`. */
export function pathNodes(rows: Row[], fetch: Fetch, path: Id[] = []): Node[] {
  const node = (row: Row): RowNode => {
    if (row.id == null || row.expandable === false) return { row };
    const below = [...path, row.id];
    return { row, children: async () => pathNodes((await fetch(below, FIRST_ROWS)).rows, fetch, below) };
  };
  if (rows.length < FIRST_ROWS) return rows.map(node);
  const shown = FIRST_ROWS - 1;
  const rest = async () => (await fetch(path, 0)).rows.slice(shown).map(node);
  return [...rows.slice(0, shown).map(node), { rest }];
}

function iconOf({ location, id }: Row): vscode.ThemeIcon {
  if (id == null) return new vscode.ThemeIcon('symbol-module');
  return location && vscode.workspace.getWorkspaceFolder(vscode.Uri.parse(location.uri))
    ? new vscode.ThemeIcon('symbol-function', new vscode.ThemeColor('profls.heatMark'))
    : new vscode.ThemeIcon('library');
}
