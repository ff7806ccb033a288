// The answers for the present figures. A zoom is drawn from them at once, and the server then adds the narrow frames.
import type { FlameParams } from '../protocol';
import type { Graph } from './graph';
import { isSame, pictureOf } from './place';

const MOST_GRAPHS = 20;

interface Known {
  params: FlameParams;
  graph: Graph;
}

export class KnownGraphs {
  /** The latest first. */
  private known: Known[] = [];

  add(params: FlameParams, graph: Graph): void {
    const others = this.known.filter((each) => pictureOf(each.params) !== pictureOf(params));
    this.known = [{ params, graph }, ...others].slice(0, MOST_GRAPHS);
  }

  clear(): void {
    this.known = [];
  }

  /** The answer to these params, or else one that holds the frames to zoom to. It is zoomed as they say. */
  zoomedAs(params: FlameParams): Graph | undefined {
    const exact = this.known.find((each) => pictureOf(each.params) === pictureOf(params));
    if (exact) {
      for (const part of exact.graph.parts) part.zoomed = part.top;
      return exact.graph;
    }
    for (const { params: asked, graph } of this.known) {
      const isSameGraph = asked.view === params.view && isSame(asked.subject, params.subject);
      if (isSameGraph && graph.tryToZoom(params.zooms ?? [])) return graph;
    }
    return undefined;
  }
}
