import * as vscode from 'vscode';
import type { Location, PlaceParams, Row } from '../protocol';
import { isCancelled, type Request, ViewRequests } from '../server/requests';
import type { Server } from '../server/server';
import type { Subject } from '../subject';
import { nameOf } from '../text';
import { type Content, type FetchLevel, FIRST_ROWS, pathNodes, type RowNode } from './rows';
import { RowView } from './rowView';

export type Direction = 'callers' | 'callees';

/** A function that has no source is looked for among this many of the heaviest. */
const MAX_ROWS_SEARCHED = 500;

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
    const calls = pathNodes(table.rows, fetch);
    const root: RowNode = { row: table.subject, expanded: true };
    const content: Content = {
      description: `of ${nameOf(table.subject)}`,
      notes: table.notes,
      nodes: [root],
    };
    if (calls.length > 0) root.children = async () => calls;
    else content.message = `No ${direction} were recorded.`;
    return content;
  }

  /** Finds the shown function in today's figures. Its name alone will not do, as several functions may share it. */
  private async subjectNow(
    request: Request,
    { row, generation }: ShownFunction,
  ): Promise<Subject | undefined> {
    if (row.id && generation === this.server.status?.generation) return { id: row.id };
    if (row.location) {
      const place = await nearestDefinition(request, nameOf(row), row.location);
      if (place) return place;
    }
    const { rows } = await request('top', { by: 'function', sort: 'total', limit: MAX_ROWS_SEARCHED });
    const same = rows.find(
      (each) => each.name === row.name && each.file === row.file && each.line === row.line,
    );
    return same?.id ? { id: same.id } : undefined;
  }
}

/** Edits move lines, so this takes the function of that name that is nearest to where it was. */
async function nearestDefinition(
  request: Request,
  name: string,
  was: Location,
): Promise<PlaceParams | undefined> {
  const { start } = was.range;
  const { functions } = await request('annotations', { uri: was.uri });
  // The server counts lines from 1, and a position counts them from 0.
  const lines = functions.filter((each) => each.name === name).map((each) => each.line - 1);
  const distance = (line: number) => Math.abs(line - start.line);
  const [nearest] = lines.sort((a, b) => distance(a) - distance(b));
  if (nearest === undefined) return undefined;
  return { uri: was.uri, position: { line: nearest, character: start.character } };
}
