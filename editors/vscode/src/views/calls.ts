import * as vscode from 'vscode';
import type { Direction, Location, Place, Row, Subject } from '../protocol';
import type { Server } from '../server/server';
import { nameOf } from '../text';
import { type Content, FIRST_ROWS, pathNodes, RowView } from './rowView';

/** The callers or callees of one function. VS Code's own call hierarchy would re-sort them, and has no figures. */
export class CallsView implements vscode.Disposable {
  private readonly view: RowView;
  private direction: Direction = 'callers';
  private shown: { row: Row; generation: number | undefined } | undefined;

  constructor(private readonly server: Server) {
    this.view = new RowView('profls.calls', server, () => this.load());
  }

  /** False where the subject is no function with figures. */
  async show(direction: Direction, subject: Subject): Promise<boolean> {
    const generation = this.server.status?.generation;
    const { subject: row } = await this.server.request(direction, { ...subject, limit: 1 });
    if (!row) return false;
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

  private async load(): Promise<Content> {
    const { direction, shown } = this;
    if (!shown) return { message: 'Click the callers in a lens, or run "profls: Show Callers".', nodes: [] };
    const { row } = shown;
    const id = shown.generation === this.server.status?.generation && row.id;
    const subject = id ? { id } : await this.findAgain(row);
    const table = subject && (await this.server.request(direction, { ...subject, limit: FIRST_ROWS }));
    if (!subject || !table?.subject)
      return { message: `${nameOf(row)} was not found in what is shown now.`, nodes: [] };

    const nodes = pathNodes(table.rows, (path, limit) =>
      this.server.request(direction, { ...subject, path, limit }),
    );
    return {
      description: `of ${nameOf(table.subject)}`,
      message: nodes.length > 0 ? undefined : `No ${direction} were recorded.`,
      notes: table.notes,
      nodes: [{ row: table.subject, expanded: true, children: nodes.length ? async () => nodes : undefined }],
    };
  }

  /** Ids end with their generation, and a name alone may mean several functions. */
  private async findAgain(row: Row): Promise<Subject | undefined> {
    const place = row.location && (await this.placeNow(nameOf(row), row.location));
    if (place) return place;
    const { rows } = await this.server.request('top', { by: 'function', sort: 'total', limit: 500 });
    const same = rows.find(
      ({ name, file, line }) => name === row.name && file === row.file && line === row.line,
    );
    return same?.id ? { id: same.id } : undefined;
  }

  /** Edits move lines: this is the nearest function of that name in the file. */
  private async placeNow(name: string, { uri, range: { start } }: Location): Promise<Place | undefined> {
    const { functions } = await this.server.request('annotations', { uri });
    const [line] = functions
      .filter((each) => each.name === name)
      .map((each) => each.line - 1)
      .sort((a, b) => Math.abs(a - start.line) - Math.abs(b - start.line));
    return line === undefined ? undefined : { uri, position: { line, character: start.character } };
  }
}
