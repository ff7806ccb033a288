// Times the timeline in the real editor: `npm run bench -- FOLDER`, on a workspace from benchmarks/timeline.py.
import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import * as path from 'node:path';
import { startBrowser } from './support/browser';
import { CodeServer } from './support/codeServer';
import { Editor } from './support/editor';
import { eventually } from './support/eventually';
import { SECONDS_TO_START } from './support/scenario';
import { TimelinePage } from './support/timeline';

const ZOOM_STEPS = 12;
const RANGES = 6;
/** Lets the work that one step set off come to an end, so that it does not count towards the next. */
const REST_MS = 1500;
const WARMING_MS = 5000;

async function main(folder: string): Promise<void> {
  const home = fs.realpathSync(fs.mkdtempSync(path.join(tmpdir(), 'profls-')));
  const server = new CodeServer(home);
  const browser = await startBrowser(home);
  try {
    const host = await server.start([]);
    const editor = new Editor(await browser.newPage());
    await editor.openFolder(host, path.resolve(folder));
    await measure(editor);
  } finally {
    await browser.close();
    await server.stop();
    fs.rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  }
}

async function measure(editor: Editor): Promise<void> {
  const { page } = editor;
  await editor.run('profls: Go to Hottest Line');
  await editor.sees(editor.hints, /%/, SECONDS_TO_START);
  await page.waitForTimeout(WARMING_MS);
  await editor.run('profls: Show Timeline');
  const timeline = new TimelinePage(editor);
  await editor.sees(timeline.names, /worker/);
  await page.waitForTimeout(WARMING_MS);
  report('the first tracks, from the request until drawn', (await measures(timeline, 'tracks')).slice(0, 1));

  const zooms = [];
  for (let step = 0; step < ZOOM_STEPS; step++) {
    await timeline.part('chart').press('+');
    await page.waitForTimeout(REST_MS);
    zooms.push(...(await measures(timeline, 'chart')).slice(-1));
  }
  report("a zoom step, until the server's calls are drawn", zooms);

  const ranges = [];
  for (let number = 0; number < RANGES; number++) {
    ranges.push(await untilNewHints(editor, () => timeline.dragAcross(0.1 * number, 0.15 * number + 0.2)));
    await page.waitForTimeout(REST_MS);
  }
  report('from releasing a range to new hints', ranges);
}

/** The page takes these itself, from sending a request until it has drawn the answer. */
function measures(timeline: TimelinePage, name: string): Promise<number[]> {
  const durations = (_: unknown, name: string) =>
    performance.getEntriesByName(name).map((each) => each.duration);
  return timeline.part('plot').evaluate(durations, name);
}

/** Both moments are noted in the browser, so the time that it takes to ask the browser does not count. */
async function untilNewHints(editor: Editor, drag: () => Promise<void>): Promise<number> {
  await new TimelinePage(editor).part('plot').evaluate((plot) => {
    plot.addEventListener('pointerup', () => plot.setAttribute('data-released', `${Date.now()}`), {
      once: true,
    });
  });
  const lines = editor.page.locator('.view-lines').first();
  await lines.evaluate((element) => {
    const before = element.textContent;
    element.removeAttribute('data-changed');
    const observer = new MutationObserver(() => {
      if (element.textContent === before) return;
      element.setAttribute('data-changed', `${Date.now()}`);
      observer.disconnect();
    });
    observer.observe(element, { childList: true, subtree: true });
  });
  await drag();
  const changed = await eventually(
    async () => (await lines.getAttribute('data-changed')) ?? assert.fail('no hints'),
  );
  return Number(changed) - Number(await new TimelinePage(editor).part('plot').getAttribute('data-released'));
}

function report(what: string, milliseconds: number[]): void {
  console.log(`${what}: ${milliseconds.map(Math.round).join(', ')} ms`);
}

void main(
  process.argv[2] ?? assert.fail('give the folder that `python -m benchmarks.timeline --write` wrote'),
);
