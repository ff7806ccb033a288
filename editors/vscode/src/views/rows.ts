// What a side bar view of rows holds, and how it is loaded. Nothing here depends on VS Code.
import type { Row, Table } from '../protocol';
import { isCancelled, type Request, type Requester, ViewRequests } from '../server/requests';
import { messageOf } from '../text';

export interface RowNode {
  row: Row;
  /** Absent for a leaf. */
  children?: () => Promise<TreeNode[]>;
  expanded?: boolean;
}

/** Stands for the lighter rows of a long level, until it is opened. */
export interface RestNode {
  children: () => Promise<TreeNode[]>;
}

export type TreeNode = RowNode | RestNode;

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
      return { nodes: (await parent.children?.()) ?? [] };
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
const ALL_ROWS = 0;

/** Makes nodes whose children are fetched on demand. `rows` are the answer to `fetch(path, FIRST_ROWS)`. */
export function pathNodes(rows: Row[], fetch: FetchLevel, path: string[] = []): TreeNode[] {
  const nodes = rows.slice(0, SHOWN_ROWS).map((row) => pathNode(row, fetch, path));
  if (rows.length <= SHOWN_ROWS) return nodes;
  const lighterRows = async () => {
    const level = await fetch(path, ALL_ROWS);
    return level.rows.slice(SHOWN_ROWS).map((row) => pathNode(row, fetch, path));
  };
  return [...nodes, { children: lighterRows }];
}

function pathNode(row: Row, fetch: FetchLevel, parentPath: string[]): RowNode {
  if (row.id == null || row.expandable === false) return { row };
  const path = [...parentPath, row.id];
  const children = async () => {
    const level = await fetch(path, FIRST_ROWS);
    return pathNodes(level.rows, fetch, path);
  };
  return { row, children };
}
