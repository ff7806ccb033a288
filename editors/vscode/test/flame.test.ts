import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { test } from 'node:test';
import { Graph, nameOfFrame } from '../src/flame/graph';
import { KnownGraphs } from '../src/flame/knownGraphs';
import { type Direction, Layout, type Tile } from '../src/flame/layout';
import type { FlameParams, FlamePart } from '../src/protocol';

const NAMES = ['a', 'b', 'c', 'd'];
const LEAST_CONTRAST = 4.5;

/** Each frame is given as its parent, its name and its total. */
function part(name: FlamePart['part'], frames: [number | null, string, number][]): FlamePart {
  return {
    part: name,
    zoomed: 0,
    selected: null,
    frames: frames.map(([parent, each, total]) => ({
      parent,
      function: NAMES.indexOf(each),
      total,
      omitted: 0,
      label: '',
    })),
  };
}

function graphOf(...parts: FlamePart[]): Graph {
  const functions = NAMES.map((name) => ({
    id: name,
    name,
    identity: { name },
    searched_names: [name],
    place: '',
    mine: true,
  }));
  return new Graph({ parts, functions, notes: [] });
}

function layoutOf(...parts: FlamePart[]): Layout {
  return new Layout(graphOf(...parts));
}

test('children whose weights cancel still fit into their parent', () => {
  const layout = layoutOf(
    part('top-down', [
      [null, 'a', 2],
      [0, 'b', 6],
      [0, 'c', -4],
    ]),
  );
  assert.deepEqual(
    layout.row(1).map((tile) => Math.round(100 * tile.width)),
    [60, 40],
  );
});

test('the arrow keys lead through both halves of a sandwich', () => {
  const callers = part('callers', [
    [null, 'a', 10],
    [0, 'b', 7],
    [0, 'c', 3],
  ]);
  const layout = layoutOf(
    callers,
    part('callees', [
      [null, 'a', 10],
      [0, 'd', 5],
    ]),
  );
  let tile = layout.row(0)[0] as Tile;
  const visited = (['up', 'right', 'up', 'down', 'down', 'left'] as Direction[]).map((direction) => {
    tile = layout.neighbour(tile, direction, []) ?? tile;
    return nameOfFrame(tile.frame);
  });
  assert.equal(visited.join(''), 'bccadd');
});

test('a zoom is drawn from an earlier answer only if that has what lies below the frame', () => {
  const zoomTo = (...names: string[]): FlameParams => ({
    zooms: [{ part: 'top-down', functions: names.map((name) => ({ name })) }],
  });
  const chain = part('top-down', [
    [null, 'a', 9],
    [0, 'b', 9],
    [1, 'c', 5],
    [2, 'd', 2],
  ]);
  const known = new KnownGraphs();
  known.add(zoomTo('b', 'c'), graphOf({ ...chain, zoomed: 2 }));
  const drawn = (...names: string[]) => known.zoomedAs(zoomTo(...names))?.parts[0]?.zoomed.function?.name;
  assert.deepEqual(
    [drawn('b', 'c', 'd'), drawn('b', 'c'), drawn('b'), drawn('b', 'c', 'a')],
    ['d', 'c', undefined, undefined],
  );
});

test('labels are legible on every colour of a frame, in light and dark themes', () => {
  const [light, dark] = fs.readFileSync('src/pages/common.css', 'utf8').split('}');
  for (const theme of [light, dark]) {
    // The stripes are see-through, and only ever take a colour further from that of the label.
    const colors = [...(theme ?? '').matchAll(/--(\w+): #(\w{3}|\w{6});/g)];
    const luminances = new Map(colors.map(([, name, hex]) => [name, luminanceOf(hex ?? '')]));
    const label = luminances.get('label') ?? assert.fail('there is no colour for labels');
    luminances.delete('label');
    assert.ok(luminances.has('match'));
    for (const [name, fill] of luminances) {
      const contrast = (Math.max(label, fill) + 0.05) / (Math.min(label, fill) + 0.05);
      assert.ok(contrast >= LEAST_CONTRAST, `${name} has a contrast of ${contrast}`);
    }
  }
});

/** As WCAG defines it. */
function luminanceOf(hex: string): number {
  const digits = hex.length === 3 ? hex.replace(/./g, '$&$&') : hex;
  const linear = (start: number) => {
    const value = Number.parseInt(digits.slice(start, start + 2), 16) / 255;
    return value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4;
  };
  return 0.2126 * linear(0) + 0.7152 * linear(2) + 0.0722 * linear(4);
}
