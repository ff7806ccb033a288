// Runs in the webview. The colour and the label of each tile.
import type { Box } from '../pages/canvas';
import type { Palette } from '../pages/palette';
import type { FlameFrame } from '../protocol';
import { type Frame, type Graph, nameOfFrame } from './graph';
import type { Tile } from './layout';

type Verdict = NonNullable<FlameFrame['verdict']>;

/** The marks are those of the lenses. */
const MARKS: Record<Verdict, string> = { less: '▼', more: '▲', same: '≈', unknown: '?' };
const TEXTURE_PX = 8;
const STRIPE_PX = 2;

/** For one drawing. */
export class Looks {
  private readonly textures = new Map<Verdict, CanvasPattern>();
  private readonly search: string;

  constructor(
    private readonly graph: Graph,
    private readonly palette: Palette,
    search: string,
  ) {
    this.search = search.toLowerCase();
  }

  /** A narrow frame leaves out the class, or all methods of one class would read alike. */
  labels({ frame, kind }: Tile): Pick<Box, 'label' | 'shortLabel'> {
    if (kind === 'omitted') return { label: '' };
    const { verdict, label } = frame.figures;
    const mark = verdict ? `${MARKS[verdict]} ` : '';
    const name = nameOfFrame(frame);
    if (!frame.parent) return { label: `${mark}${name} · ${label}` };
    const withoutClass = frame.function?.searched_names.find((each) => each !== name && name.endsWith(each));
    return { label: mark + name, shortLabel: mark + (withoutClass ?? name) };
  }

  fill({ frame, kind }: Tile): string | CanvasPattern {
    if (kind === 'omitted') return this.palette.color('faint');
    if (this.isMatch(frame)) return this.palette.color('match');
    if (kind === 'way') return this.palette.color('neutral');
    if (frame.figures.verdict) return this.texture(frame.figures.verdict);
    if (this.search || !frame.function) return this.palette.color('neutral');
    const { mine, name } = frame.function;
    return mine || !this.graph.hasMyCode ? this.palette.ofFunction(name) : this.palette.ofLibrary(name);
  }

  /** By the same test as the server's search. */
  isMatch(frame: Frame): boolean {
    if (!this.search || !frame.function) return false;
    return frame.function.searched_names.some((name) => name.toLowerCase().includes(this.search));
  }

  /** Rising stripes, falling stripes, none or dots: a frame that is too narrow for a mark needs no colour either. */
  private texture(verdict: Verdict): CanvasPattern {
    const known = this.textures.get(verdict);
    if (known) return known;
    const pen = new OffscreenCanvas(TEXTURE_PX, TEXTURE_PX).getContext(
      '2d',
    ) as OffscreenCanvasRenderingContext2D;
    pen.fillStyle = this.palette.color(verdict);
    pen.fillRect(0, 0, TEXTURE_PX, TEXTURE_PX);
    if (verdict === 'unknown') {
      pen.fillStyle = this.palette.color('dots');
      pen.fillRect(0, 0, STRIPE_PX, STRIPE_PX);
      pen.fillRect(TEXTURE_PX / 2, TEXTURE_PX / 2, STRIPE_PX, STRIPE_PX);
    } else if (verdict !== 'same') {
      pen.fillStyle = this.palette.color('stripes');
      for (let y = 0; y < TEXTURE_PX; y++) {
        const x = verdict === 'more' ? TEXTURE_PX - 1 - y : y;
        // The second piece is what the first pushes over the edge.
        pen.fillRect(x, y, STRIPE_PX, 1);
        pen.fillRect(x - TEXTURE_PX, y, STRIPE_PX, 1);
      }
    }
    const texture = pen.createPattern(pen.canvas, 'repeat') as CanvasPattern;
    this.textures.set(verdict, texture);
    return texture;
  }
}
