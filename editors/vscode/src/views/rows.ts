// What a side bar view of rows holds, and how it is loaded. Nothing here depends on VS Code.
import type { CallSite, Row, Table } from '../protocol';
import { isCancelled, type Request, type Requester, ViewRequests } from '../server/requests';
import { messageOf } from '../text';

export interface RowNode {
  row: Row;
  /** Absent for a leaf. */
  children?: () => Promise<TreeNode[]>;
  expanded?: boolean;
}

/** One of several lines on which a row's calls are made. */
export interface SiteNode {
  site: CallSite;
}

/** Stands for some rows, such as the lighter ones of a long level, until it is opened. */
export interface GroupNode {
  title: string;
  description?: string;
  children: () => Promise<TreeNode[]>;
}

export type TreeNode = RowNode | SiteNode | GroupNode;

export interface Content {
  /** Stands beside the view's title. */
  description?: string;
  /** Why there are no rows. */
  message?: string;
  /** Sentences that qualify the figures. Each gets a row, since a message would fill half the view. */
  notes?: string[];
  nodes: TreeNode[];
}

/** Loads a view's first level. The nodes that it returns fetch their children with the same `request`. */
export type Load = (request: Request) => Promise<Content>;

/** Loads the levels of a view. It turns a failure into a message, unless the failure is a cancellation. */
export class RowLoader {
  private readonly requests: ViewRequests;
  private latest: Content = { nodes: [] };

  constructor(
    server: Requester,
    private readonly load: Load,
  ) {
    this.requests = new ViewRequests(server);
  }

  /** Cancels what is being loaded, for the first level and for every row. */
  cancel(): void {
    this.requests.renew();
  }

  /** If it is cancelled, this returns the previous content, so that the view does not go blank meanwhile. */
  async firstLevel(): Promise<Content> {
    try {
      this.latest = await this.load(this.requests.current());
    } catch (error) {
      if (!isCancelled(error)) this.latest = { message: messageOf(error), nodes: [] };
    }
    return this.latest;
  }

  async below(parent: TreeNode): Promise<Content> {
    try {
      return { nodes: ('children' in parent && (await parent.children?.())) || [] };
    } catch (error) {
      return isCancelled(error) ? { nodes: [] } : { message: messageOf(error), nodes: [] };
    }
  }
}

/** Asks for the heaviest `limit` rows below the node that the ids of `path` lead to. */
export type FetchLevel = (path: string[], limit: number) => Promise<Table>;

/** A level can have thousands of rows, which take seconds to send, so it shows this many at first. */
const SHOWN_ROWS = 100;
/** One row more than is shown reveals whether there are others. */
export const FIRST_ROWS = SHOWN_ROWS + 1;
export const ALL_ROWS = 0;
/** A row that is made of more calls or definitions than this starts out folded. */
export const MOST_PARTS_SHOWN_AT_FIRST = 4;

/** `rows` are the heaviest `FIRST_ROWS` of a level. If it has more than are shown, a last node leads to those. */
export function levelNodes(
  rows: Row[],
  fetchAll: () => Promise<Table>,
  nodeOf: (row: Row) => TreeNode,
): TreeNode[] {
  const nodes = rows.slice(0, SHOWN_ROWS).map(nodeOf);
  if (rows.length <= SHOWN_ROWS) return nodes;
  const children = async () => (await fetchAll()).rows.slice(SHOWN_ROWS).map(nodeOf);
  return [...nodes, { title: 'Lighter rows', description: `after the first ${SHOWN_ROWS}`, children }];
}

/**
 * Makes nodes whose children are fetched on demand. `rows` are the answer to `fetch([], FIRST_ROWS)`.
 * `adapt` may change each node, at every level.
 */
export function pathNodes(rows: Row[], fetch: FetchLevel, adapt = (node: RowNode) => node): TreeNode[] {
  const nodesBelow = (path: string[], first: Row[]): TreeNode[] =>
    levelNodes(
      first,
      () => fetch(path, ALL_ROWS),
      (row) => adapt(nodeOf(row, path)),
    );

  const nodeOf = (row: Row, parentPath: string[]): RowNode => {
    if (row.id == null || row.expandable === false) return { row };
    const path = [...parentPath, row.id];
    return { row, children: async () => nodesBelow(path, (await fetch(path, FIRST_ROWS)).rows) };
  };
  return nodesBelow([], rows);
}
