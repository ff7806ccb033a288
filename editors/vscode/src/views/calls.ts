import * as vscode from 'vscode';
import type { PlaceParams, Row } from '../protocol';
import { isCancelled, type Request, ViewRequests } from '../server/requests';
import type { Server } from '../server/server';
import { type Subject, subjectOf } from '../subject';
import { nameOf } from '../text';
import {
  type Content,
  type FetchLevel,
  FIRST_ROWS,
  MOST_PARTS_SHOWN_AT_FIRST,
  pathNodes,
  type RowNode,
} from './rows';
import { RowView } from './rowView';

export type Direction = 'callers' | 'callees';

/** A function that has no source is looked for among this many of the heaviest. */
const MAX_ROWS_SEARCHED = 500;
const MAX_DEFINITIONS_TRIED = 8;

interface ShownFunction {
  row: Row;
  /** The generation of the figures that the row came from. Its id is valid only in that generation. */
  generation: number | undefined;
}

/** The callers or callees of one function. VS Code's own call hierarchy would re-sort them, and has no figures. */
export class CallsView implements vscode.Disposable {
  private readonly view: RowView;
  /** Apart from the view's requests, so that a change of the figures does not cancel the user's command. */
  private readonly lookUps: ViewRequests;
  private direction: Direction = 'callers';
  private shown: ShownFunction | undefined;

  constructor(private readonly server: Server) {
    this.view = new RowView('profls.calls', server, (request) => this.load(request));
    this.lookUps = new ViewRequests(server);
  }

  /** Returns false if the subject is no function with figures. A newer call cancels this one. */
  async show(direction: Direction, subject: Subject): Promise<boolean> {
    const generation = this.server.status?.generation;
    const row = await this.lookUp(direction, subject);
    if (!row) {
      this.view.refresh();
      return false;
    }
    this.shown = { row, generation };
    this.turn(direction);
    await vscode.commands.executeCommand('profls.calls.focus');
    return true;
  }

  turn(direction: Direction): void {
    this.direction = direction;
    this.view.tree.title = direction === 'callers' ? 'Callers' : 'Callees';
    vscode.commands.executeCommand('setContext', 'profls.direction', direction);
    this.view.refresh();
  }

  dispose(): void {
    this.view.dispose();
  }

  /** Cancels the view's requests first, or the look-up would wait behind the rows that it is about to replace. */
  private async lookUp(direction: Direction, subject: Subject): Promise<Row | null | undefined> {
    this.view.cancel();
    const request = this.lookUps.renew();
    try {
      const table = await request(direction, { ...subject, limit: 1 });
      return table.subject;
    } catch (error) {
      if (!isCancelled(error)) this.view.refresh();
      throw error;
    }
  }

  private async load(request: Request): Promise<Content> {
    const { direction, shown } = this;
    if (!shown) return { message: 'Click the callers in a lens, or run "profls: Show Callers".', nodes: [] };
    const notFound = { message: `${nameOf(shown.row)} was not found in what is shown now.`, nodes: [] };
    const subject = await this.subjectNow(request, shown);
    if (!subject) return notFound;
    const table = await request(direction, { ...subject, limit: FIRST_ROWS });
    if (!table.subject) return notFound;

    const fetch: FetchLevel = (path, limit) => request(direction, { ...subject, path, limit });
    const calls = pathNodes(table.rows, fetch, (node) => withCallSites(node, direction));
    const root: RowNode = { row: table.subject, expanded: true };
    const content: Content = {
      description: `of ${nameOf(table.subject)}`,
      notes: table.notes,
      nodes: [root],
    };
    if (calls.length > 0) root.children = async () => calls;
    else content.message = table.why_empty ?? `No ${direction} were recorded.`;
    return content;
  }

  /** Finds the shown function in today's figures. Its name alone will not do, as several functions may share it. */
  private async subjectNow(
    request: Request,
    { row, generation }: ShownFunction,
  ): Promise<Subject | undefined> {
    if (row.id && generation === this.server.status?.generation) return { id: row.id };
    for (const place of await definitionsNamedLike(request, row)) {
      const { subject } = await request('callees', { ...place, limit: 1 });
      if (subject && isSameFunction(subject, row)) return subjectOf(subject);
    }
    const { rows } = await request('top', { by: 'function', sort: 'total', limit: MAX_ROWS_SEARCHED });
    const same = rows.find(
      (each) => each.name === row.name && each.file === row.file && each.line === row.line,
    );
    return same?.id && isSameFunction(same, row) ? { id: same.id } : undefined;
  }
}

/** A row with several call sites has those below it, and the next level of calls after them. */
function withCallSites(node: RowNode, direction: Direction): RowNode {
  const { row, children: nextLevel } = node;
  const sites = row.call_sites ?? [];
  if (sites.length <= 1) return node;
  const further = nextLevel ? [{ title: `Its ${direction}`, children: nextLevel }] : [];
  const children = async () => [...sites.map((site) => ({ site })), ...further];
  return { row, children, expanded: sites.length <= MOST_PARTS_SHOWN_AT_FIRST };
}

/** Edits move lines, so these are the functions of the row's name in its file, the nearest to where it was first. */
async function definitionsNamedLike(request: Request, row: Row): Promise<PlaceParams[]> {
  if (!row.location || row.definitions) return [];
  const { uri, range } = row.location;
  const { functions } = await request('annotations', { uri });
  // The server counts lines from 1, and a position counts them from 0.
  const lines = functions.filter((each) => each.name === row.source_name).map((each) => each.line - 1);
  const distance = (line: number) => Math.abs(line - range.start.line);
  const nearest = lines.sort((a, b) => distance(a) - distance(b)).slice(0, MAX_DEFINITIONS_TRIED);
  return nearest.map((line) => ({ uri, position: { line, character: range.start.character } }));
}

/** A method is known by its class. A closure has no name of its own, so its recorded or its present line must agree. */
function isSameFunction(now: Row, before: Row): boolean {
  if (nameOf(now) !== nameOf(before)) return false;
  if (!/^[<(]/.test(nameOf(now))) return true;
  return now.short_place === before.short_place || (now.line != null && now.line === before.line);
}
