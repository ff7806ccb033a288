import assert from 'node:assert/strict';
import type { Editor } from '../support/editor';
import { eventually } from '../support/eventually';
import { type Scenario, type Scene, SECONDS_TO_START, showStoredProfile } from '../support/scenario';
import { assertShare, type Workspace } from '../support/workspace';

export const FLAME: Scenario[] = [
  {
    name: 'keeps its place in the flame graph, and obeys the keyboard',
    prepare: writeShop,
    steps: [opensShop, keepsItsPlace],
  },
  {
    name: 'searches the whole flame graph',
    prepare: writeShop,
    steps: [opensShop, searchesEverything],
  },
  {
    name: 'shows the flame graph top-down, bottom-up and as a sandwich',
    steps: [showStoredProfile, drawsTopDown, drawsBottomUp, drawsSandwich],
  },
  {
    name: 'focuses on one of two functions of one name in the flame graph',
    prepare: writeShop,
    steps: [opensShop, focusesOnOneNamesake],
  },
  {
    name: 'colours the flame graph by verdict',
    prepare: writeShop,
    steps: [opensShop, showsVerdicts],
  },
];

const ROW_HEIGHT_PX = 20;
const LAYERS = 30;
const RUN = 'def run():\n    pass\n';

/** `orders.run` lies below more layers than the panel has rows. Each `audit` is far narrower than a pixel. */
function shopProfile({ orders = 1200, reports = 8795 } = {}): string {
  const layers = Array.from({ length: LAYERS }, (_, index) => `layer${index + 1}`).join(';');
  return [
    `main;run (reports.py:2) ${reports}`,
    `main;${layers};run (orders.py:2) ${orders}`,
    'main;save;audit 3',
    'main;load;audit;audit 2',
  ].join('\n');
}

function writeShop(workspace: Workspace): void {
  workspace.write('orders.py', RUN);
  workspace.write('reports.py', RUN);
  workspace.write('shop.folded', `${shopProfile()}\n`);
}

/** Waits until the text for the selected frame matches. */
function seesSelected(editor: Editor, pattern: RegExp, seconds?: number): Promise<RegExpMatchArray> {
  return editor.sees(editor.flame.locator('#details'), pattern, seconds);
}

async function press(editor: Editor, ...keys: string[]): Promise<void> {
  for (const key of keys) await editor.flame.locator('#graph').press(key);
}

/** The selected frame's top in the window, in pixels, and its width as a percentage of the graph's. */
async function selectedBox(editor: Editor): Promise<{ top: number; width: number }> {
  const graph = await editor.flame.locator('#canvas').boundingBox();
  const frame = await editor.flame.locator('#selected').boundingBox();
  assert.ok(graph && frame);
  const top = Math.round(frame.y - graph.y);
  assert.ok(top >= 0 && top < graph.height, 'the selected frame is out of sight');
  return { top, width: Math.round((100 * frame.width) / graph.width) };
}

/** `left` is a part of the graph's width. */
async function pointAt(editor: Editor, row: number, left: number): Promise<void> {
  const graph = await editor.flame.locator('#canvas').boundingBox();
  assert.ok(graph);
  await editor.page.mouse.move(graph.x + left * graph.width, graph.y + (row + 0.5) * ROW_HEIGHT_PX);
}

async function opensShop({ editor }: Scene) {
  await editor.open('orders.py');
  await editor.sees(editor.hints, /%/, SECONDS_TO_START);
  await editor.run('profls: Show Flame Graph');
  await seesSelected(editor, /^all · 10,?000 samples/);
}

async function goesToOrders(editor: Editor): Promise<void> {
  await press(editor, 'ArrowDown', 'ArrowDown', 'ArrowRight');
  await seesSelected(editor, /^layer1 · 12\.0% total/);
  for (let layer = 0; layer < LAYERS; layer++) await editor.page.keyboard.press('ArrowDown');
  await seesSelected(editor, /^run · 12\.0% total.*orders\.py:1 · called by layer30$/);
}

/** Stays on a frame through a zoom, an edit, a resize, a hidden panel and a new recording. */
async function keepsItsPlace({ editor, workspace }: Scene) {
  await goesToOrders(editor);
  const { top } = await selectedBox(editor);
  const isInPlace = () =>
    eventually(async () => assert.deepEqual(await selectedBox(editor), { top, width: 100 }));
  await press(editor, 'Enter');
  await isInPlace();

  await editor.open('reports.py');
  await press(editor, 'g');
  await editor.isAt('orders.py', 1);
  await editor.page.keyboard.press('Home');
  await editor.page.keyboard.insertText('\n\n');
  await seesSelected(editor, /orders\.py:3/);
  await isInPlace();
  await editor.page.keyboard.press('Control+S');

  await editor.run('View: Toggle Primary Side Bar Visibility');
  await isInPlace();
  await editor.run('View: Toggle Panel Visibility');
  await editor.seesNo(editor.page.locator('iframe.webview'));
  await editor.run('profls: Show Flame Graph');
  await isInPlace();

  workspace.write('shop.folded', `${shopProfile({ orders: 300 }).replace('orders.py:2', 'orders.py:4')}\n`);
  await seesSelected(editor, /run · 3\.3% total.*orders\.py:3/);
  await isInPlace();
  await press(editor, 'Escape');
  await eventually(async () => assert.deepEqual(await selectedBox(editor), { top, width: 3 }));
  await press(editor, '?');
  await editor.sees(editor.flame.locator('#help'), /EnterZoom/);
}

/** Counts and visits matches that are too narrow to be drawn. */
async function searchesEverything({ editor }: Scene) {
  const found = editor.flame.locator('#found');
  await press(editor, '/');
  await editor.page.keyboard.type('AUDIT');
  await editor.sees(found, /^3 frames · 0\.1% together · 5 samples$/);
  await editor.page.keyboard.press('Enter');
  await editor.sees(found, /^1 of 3 frames/);
  await seesSelected(editor, /^audit.* 3 samples · called by save$/);
  assert.equal((await selectedBox(editor)).width, 100);
  await editor.page.keyboard.press('Shift+Enter');
  await editor.sees(found, /^3 of 3 frames/);
  await seesSelected(editor, /^audit.* 2 samples · called by audit$/);

  await editor.flame.locator('#search').fill('run');
  await editor.sees(found, /^2 frames/);
  await press(editor, 'n');
  await seesSelected(editor, /reports\.py/);
  await press(editor, 'n');
  await seesSelected(editor, /orders\.py/);
  assert.equal((await selectedBox(editor)).width, 12);
}

/** Draws frames to scale, describes the one under the pointer, and zooms and shows the source on a click. */
async function drawsTopDown({ editor, workspace }: Scene) {
  await editor.run('profls: Show Flame Graph');
  await seesSelected(editor, /^all/);
  await press(editor, 'ArrowDown', 'ArrowDown', 'ArrowDown');
  const recorded = workspace.recordedShare((stack) => stack.some(({ name }) => name === 'suggest'));
  assertShare((await seesSelected(editor, /^suggest · ([\d.]+)% total/))[1], recorded);
  assert.ok(Math.abs((await selectedBox(editor)).width - recorded) < 1);

  await pointAt(editor, 3, 0.1);
  await editor.sees(editor.flame.locator('#tooltip > div'), /^suggest\n.*% total.*\nwordstats\.py:22$/);
  await editor.page.mouse.down();
  await editor.page.mouse.up();
  await editor.isAt('wordstats.py', 22);
  assert.equal((await selectedBox(editor)).width, 100);
}

async function drawsBottomUp({ editor, workspace }: Scene) {
  await editor.flame.getByRole('button', { name: 'Bottom-Up' }).click();
  await seesSelected(editor, /^all/);
  await press(editor, 'ArrowDown');
  const [, share] = await seesSelected(editor, /^distance · ([\d.]+)%.*without its callees$/);
  assertShare(
    share,
    workspace.recordedShare((stack) => stack.at(-1)?.name === 'distance'),
  );
  await press(editor, 'ArrowDown');
  await seesSelected(editor, /^suggest.*calling distance$/);
}

/** Shows the sandwich of a frame, and of the function at the cursor. */
async function drawsSandwich({ editor }: Scene) {
  await press(editor, 's');
  await seesSelected(editor, /^suggest.*wordstats\.py:22$/);
  await press(editor, 'ArrowDown');
  await seesSelected(editor, /^distance.*called by suggest$/);

  await editor.open('spelling.py', 12);
  await editor.run('profls: Show Sandwich of Callers and Callees');
  await seesSelected(editor, /^distance.*spelling\.py:\d+$/);
  await press(editor, 'ArrowUp', 'ArrowRight');
  await seesSelected(editor, /^near_duplicates.*calling distance$/);
}

async function focusesOnOneNamesake({ editor }: Scene) {
  await goesToOrders(editor);
  await editor.flame.getByRole('button', { name: 'Focus Annotations' }).click();
  await seesSelected(editor, /^run · 100% total · 100% self · 1,?200 samples · orders\.py/);
  await editor.sees(editor.hints, /100% 1,?200/);
  await editor.run('profls: Clear Filters');
  await seesSelected(editor, /^run · 12\.0% total/);
}

/** Gives each frame the colour of its verdict in the legend, and the words of the lens. */
async function showsVerdicts({ editor, workspace }: Scene) {
  // A new recording of changed source is compared with the one before.
  workspace.write('orders.py', RUN.replace('pass', 'return 1'));
  await editor.sees(editor.line('return 1'), /return 1/);
  workspace.write('shop.folded', `${shopProfile({ orders: 5000, reports: 3000 })}\n`);
  await editor.sees(editor.flame.locator('#verdicts'), /▼less.*▲more.*≈same.*\?unknown/s);

  const [change] = await editor.sees(editor.lenses, /▲ [^|]*%/);
  await press(editor, 'ArrowDown', 'ArrowDown');
  await seesSelected(editor, new RegExp(`^layer1.*${change}`));
  assert.ok(await hasColorOf(editor, 'more', 2, 0.5));
  await press(editor, 'ArrowRight');
  await seesSelected(editor, /^run.*▼.*reports\.py/);
  assert.ok(await hasColorOf(editor, 'less', 2, 0.9));
}

/** Whether the canvas has a verdict's colour of the legend near that point. */
function hasColorOf(editor: Editor, verdict: string, row: number, left: number): Promise<boolean> {
  const point = { verdict, left, top: row * ROW_HEIGHT_PX + 2 };
  return editor.flame.locator('#canvas').evaluate((canvas: HTMLCanvasElement, { verdict, left, top }) => {
    const wanted = getComputedStyle(document.querySelector(`i.${verdict}`) as Element).backgroundColor;
    const pen = canvas.getContext('2d') as CanvasRenderingContext2D;
    // Some of these pixels are on a stripe.
    return [0, 2, 4, 6].some((offset) => {
      const [red, green, blue] = pen.getImageData(left * canvas.width + offset, top, 1, 1).data;
      return `rgb(${red}, ${green}, ${blue})` === wanted;
    });
  }, point);
}
