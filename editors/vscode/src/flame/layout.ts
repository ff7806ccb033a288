// Where each frame goes, and which frame lies next to which.
import { type Frame, type Graph, type Part, wayTo } from './graph';

/** `left` and `width` are parts of the graph's width. The root is in row 0, and callers are in the rows below 0. */
export interface Tile {
  frame: Frame;
  row: number;
  left: number;
  width: number;
  /** A frame on the way to the zoomed one is not drawn to scale. `omitted` stands for unsent children of `frame`. */
  kind: 'frame' | 'way' | 'omitted';
}

export type Direction = 'up' | 'down' | 'left' | 'right';

/** Tiles that only touch may overlap by this much through rounding. */
const ROUNDING = 1e-9;

export class Layout {
  readonly firstRow: number;
  readonly lastRow: number;
  /** Each row is in order from the left. */
  private readonly rows = new Map<number, Tile[]>();
  private readonly tiles = new Map<Frame, Tile>();

  constructor(graph: Graph) {
    for (const part of graph.parts) this.addPart(part);
    // Each half of a sandwich has brought a root, and both are the one frame.
    const rootTile = this.tiles.get(graph.root) as Tile;
    this.rows.set(0, [rootTile]);
    for (const part of graph.parts) this.tiles.set(part.root, rootTile);
    this.firstRow = Math.min(...this.rows.keys());
    this.lastRow = Math.max(...this.rows.keys());
  }

  row(row: number): Tile[] {
    return this.rows.get(row) ?? [];
  }

  tileOf(frame: Frame): Tile | undefined {
    return this.tiles.get(frame);
  }

  tileAt(row: number, left: number): Tile | undefined {
    return this.row(row).find((tile) => tile.left <= left && left < tile.left + tile.width);
  }

  /** Up and down lead to the widest frame there, unless one of `preferred` is there. */
  neighbour(from: Tile, direction: Direction, preferred: Frame[]): Tile | undefined {
    if (direction === 'left' || direction === 'right') {
      const frames = this.framesIn(from.row);
      return frames[frames.indexOf(from) + (direction === 'left' ? -1 : 1)];
    }
    const touching = this.framesIn(from.row + (direction === 'up' ? -1 : 1)).filter(
      (tile) =>
        tile.left < from.left + from.width - ROUNDING && from.left < tile.left + tile.width - ROUNDING,
    );
    return touching.find((tile) => preferred.includes(tile.frame)) ?? touching[0];
  }

  private framesIn(row: number): Tile[] {
    return this.row(row).filter((tile) => tile.kind !== 'omitted');
  }

  private addPart(part: Part): void {
    const step = part.name === 'callers' ? -1 : 1;
    let row = 0;
    for (const frame of wayTo(part.zoomed).slice(0, -1)) {
      this.add({ frame, row, left: 0, width: 1, kind: 'way' });
      row += step;
    }
    this.addWithChildren({ frame: part.zoomed, row, left: 0, width: 1, kind: 'frame' }, step);
  }

  private addWithChildren(tile: Tile, step: number): void {
    this.add(tile);
    const { children, figures } = tile.frame;
    // Where negative weights cancel others, the children outweigh their parent, and must still fit.
    const ofChildren = children.reduce((sum, child) => sum + Math.abs(child.figures.total), figures.omitted);
    const scale = tile.width / Math.max(Math.abs(figures.total), ofChildren);
    const row = tile.row + step;
    let left = tile.left;
    for (const frame of children) {
      const width = Math.abs(frame.figures.total) * scale;
      this.addWithChildren({ frame, row, left, width, kind: 'frame' }, step);
      left += width;
    }
    if (figures.omitted)
      this.add({ frame: tile.frame, row, left, width: figures.omitted * scale, kind: 'omitted' });
  }

  private add(tile: Tile): void {
    const row = this.rows.get(tile.row) ?? [];
    row.push(tile);
    this.rows.set(tile.row, row);
    if (tile.kind !== 'omitted') this.tiles.set(tile.frame, tile);
  }
}
