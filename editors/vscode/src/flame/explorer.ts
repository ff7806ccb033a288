// Runs in the webview. Keeps the place in the graph, fetches what belongs there, and moves on the user's actions.
import type { Flame, FlameParams, FrameAddress, FunctionIdentity } from '../protocol';
import { addressOf, type Frame, Graph, nameOfFrame, wayTo } from './graph';
import { host } from './host';
import { KnownGraphs } from './knownGraphs';
import type { Direction, Tile } from './layout';
import type { Problem } from './messages';
import { graphOf, isSame, type Place, type PlaceInView, pictureOf, type View } from './place';
import { Surface } from './surface';
import { showLegendAndNotes, showProblem, showSelected, showTooltip, showView } from './texts';

/** A match that has this part of the width is shown without a zoom. */
const EASILY_SEEN = 0.01;

export class Explorer {
  private surface: Surface | undefined;
  private selected: Frame | undefined;
  private hovered: Tile | undefined;
  /** The way to the frame that was last left by an arrow key, so that the opposite key leads back. */
  private cameFrom: Frame[] = [];
  private mustShowSelected = false;
  private readonly known = new KnownGraphs();

  constructor(private readonly place: Place) {}

  get isZoomed(): boolean {
    return this.surface?.graph.isZoomed ?? false;
  }

  /** Fetches the graph anew. The old one stays until then. */
  refresh(): void {
    this.known.clear();
    this.fetch();
  }

  receive(params: FlameParams, answer: Flame | Problem): void {
    if (pictureOf(params) !== pictureOf(this.params())) return;
    if ('problem' in answer) {
      this.showNoGraph(answer.problem);
      return;
    }
    const graph = new Graph(answer);
    this.known.add(params, graph);
    this.show(graph, isSame(params.selected, this.here.selected) ? graph.selectedByServer : undefined);
    if (this.mustShowSelected) this.scrollToSelected();
    this.mustShowSelected = false;
  }

  setView(view: View): void {
    if (view === this.place.view) return;
    this.place.view = view;
    this.showAnotherGraph();
  }

  showSandwich(subject: FunctionIdentity[]): void {
    if (!isSame(subject, this.place.subject)) this.place.inViews.sandwich = { zooms: [] };
    this.place.subject = subject;
    this.place.view = 'sandwich';
    this.showAnotherGraph();
  }

  /** Of the selected frame's function. Without one, the last sandwich is shown, or else the user is asked. */
  showSandwichOfSelected(): void {
    const frame = this.selected;
    if (frame?.parent && frame.function) this.showSandwich([frame.function.identity]);
    else if (this.place.view !== 'sandwich' && this.place.subject.length > 0) this.setView('sandwich');
    else host.postMessage({ action: 'chooseSubject' });
  }

  click(event: MouseEvent): void {
    const tile = this.surface?.tileUnder(event);
    if (!tile) return;
    this.select(tile.frame);
    if (tile.kind !== 'omitted') this.revealSource({ preserveFocus: true });
    this.zoomTo(tile.frame);
  }

  /** Without an event, the pointer has left the graph. */
  hover(event?: MouseEvent): void {
    const tile = event && this.surface?.tileUnder(event);
    showTooltip(tile, event);
    if (tile === this.hovered) return;
    this.hovered = tile;
    this.draw();
  }

  move(direction: Direction): void {
    const from = this.selected && this.surface?.layout.tileOf(this.selected);
    const to = from && this.surface?.layout.neighbour(from, direction, this.cameFrom);
    if (!from || !to) return;
    if (!this.cameFrom.includes(from.frame)) this.cameFrom = wayTo(from.frame);
    this.select(to.frame);
    this.scrollToSelected();
  }

  zoomToSelected(): void {
    if (this.selected) this.zoomTo(this.selected);
  }

  /** By one level, in the half of a sandwich that has the selected frame. */
  zoomOut(): void {
    if (!this.surface || !this.selected) return;
    const { graph } = this.surface;
    const parent = [graph.partOf(this.selected), ...graph.parts].find((part) => part.zoomed.parent)?.zoomed
      .parent;
    if (parent) this.setZoom(addressOf(parent));
  }

  resetZoom(): void {
    this.here.zooms = [];
    this.fetch();
  }

  /** Selects a frame that may not be drawn yet. `zoom` is a zoom under which it is. */
  goTo(address: FrameAddress, zoom: FrameAddress): void {
    this.here.selected = address;
    const frame = this.surface?.graph.frameAt(address);
    const tile = frame && this.surface?.layout.tileOf(frame);
    if (tile?.kind === 'frame' && tile.width >= EASILY_SEEN) {
      this.select(tile.frame);
      this.scrollToSelected();
    } else {
      this.mustShowSelected = true;
      this.setZoom(zoom);
    }
  }

  revealSource({ preserveFocus }: { preserveFocus: boolean }): void {
    const target = this.selected?.function;
    if (target) host.postMessage({ action: 'reveal', target, preserveFocus });
  }

  focusOnSelected(): void {
    const frame = this.selected;
    if (!frame?.function) return;
    const { part, functions } = addressOf(frame);
    const { subject } = graphOf(this.place);
    host.postMessage({ action: 'focus', path: { view: part, subject, functions, name: nameOfFrame(frame) } });
  }

  onScroll(): void {
    if (!this.surface) return;
    this.here.top = this.surface.top;
    this.hover();
    this.draw();
  }

  onResize(): void {
    this.surface?.scrollTo(this.here.top);
    this.draw();
  }

  draw(): void {
    host.setState(this.place);
    if (!this.surface || !this.selected) return;
    showSelected(this.selected, this.surface.graph);
    this.surface.draw({ selected: this.selected, hovered: this.hovered, search: this.place.search });
  }

  private get here(): PlaceInView {
    return this.place.inViews[this.place.view];
  }

  private params(): FlameParams {
    return { ...graphOf(this.place), zooms: this.here.zooms, selected: this.here.selected };
  }

  private fetch(): void {
    const params = this.params();
    host.setState(this.place);
    showView(this.place.view);
    host.postMessage({ action: 'draw', params });
    const known = this.known.zoomedAs(params);
    if (known) this.show(known);
  }

  private showAnotherGraph(): void {
    this.showNoGraph('Loading…');
    this.fetch();
  }

  private showNoGraph(why: string): void {
    this.surface = undefined;
    this.selected = undefined;
    this.hover();
    showProblem(why);
  }

  private show(graph: Graph, selectedByServer?: Frame): void {
    const { selected } = this.here;
    this.selected = selectedByServer ?? (selected ? graph.nearestTo(selected) : graph.root);
    showProblem('');
    showLegendAndNotes(graph);
    this.surface = new Surface(graph);
    this.surface.scrollTo(this.here.top);
    this.here.top = this.surface.top;
    this.hovered = undefined;
    showTooltip(undefined);
    this.draw();
  }

  private select(frame: Frame): void {
    this.selected = frame;
    this.here.selected = addressOf(frame);
  }

  private scrollToSelected(): void {
    if (this.selected) this.surface?.scrollIntoView(this.selected);
    this.onScroll();
  }

  private zoomTo(frame: Frame): void {
    if (frame.parent) this.setZoom(addressOf(frame));
    else this.resetZoom();
  }

  private setZoom(zoom: FrameAddress): void {
    const others = this.here.zooms.filter(({ part }) => part !== zoom.part);
    this.here.zooms = zoom.functions?.length ? [...others, zoom] : others;
    this.fetch();
  }
}
