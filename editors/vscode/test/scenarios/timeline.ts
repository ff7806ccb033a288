// The timeline and the flame chart, on a made-up run whose every moment is known.
import { type Scenario, type Scene, SECONDS_TO_START, showStoredProfile } from '../support/scenario';
import { TimelinePage } from '../support/timeline';
import type { Workspace } from '../support/workspace';

export const TIMELINE: Scenario[] = [
  {
    name: 'shows when each thread ran, and any range of that alone',
    steps: [
      showTwoThreads,
      lightsUpTheFunction,
      selectsRangeByDragging,
      selectsThread,
      selectsRangeByKeys,
      undoesRangeInStatusBar,
    ],
  },
  {
    name: 'draws the calls of a thread in the order of time',
    steps: [showTwoThreads, leadsFromCallToSource, zoomsAndPans, chartsAnotherThread],
  },
  {
    name: 'gives a profile without times no timeline, and records one that has them',
    steps: [showStoredProfile, saysThatTimesAreMissing, recordsWithTimes],
  },
];

const SOURCE = `def start():
    load()
    save()

def load():
    return 1

def save():
    return 2

def serve():
    return 3
`;
/** A name that would be an element if it were not drawn as text. */
const WORKER = '<b>worker</b>';

/** In one second, the main thread loads until 0.4 s and saves from 0.7 s. The worker serves from 0.4 s to 0.6 s. */
function writeRun(workspace: Workspace): void {
  const functions = [
    { name: 'start', line: 1 },
    { name: 'load', line: 5 },
    { name: 'save', line: 8 },
    { name: 'serve', line: 11 },
  ];
  const frames = functions.map((each) => ({ ...each, file: workspace.path('phases.py') }));
  const events = (from: number, to: number, stack: number[]) => {
    const found = [];
    // Short calls, so that any range has its own part of them.
    for (let at = from; at < to; at += 10) {
      found.push(...stack.map((frame) => ({ type: 'O', frame, at })));
      found.push(...stack.toReversed().map((frame) => ({ type: 'C', frame, at: at + 10 })));
    }
    return found;
  };
  const thread = { type: 'evented', unit: 'milliseconds' };
  const profiles = [
    { ...thread, name: WORKER, events: events(400, 600, [3]) },
    { ...thread, name: 'main', events: [...events(0, 400, [0, 1]), ...events(700, 1000, [0, 2])] },
  ];
  workspace.write('phases.py', SOURCE);
  workspace.write('phases.speedscope.json', JSON.stringify({ shared: { frames }, profiles }));
}

/** Draws a track for each thread, the busiest first, with its idle time empty. */
async function showTwoThreads({ editor, workspace }: Scene) {
  writeRun(workspace);
  await editor.open('phases.py', 4);
  await editor.sees(editor.lenses, /400 ms/, SECONDS_TO_START);
  await editor.run('profls: Show Timeline');
  const timeline = new TimelinePage(editor);
  await editor.sees(timeline.names, /^main700 ms\n<b>worker<\/b>200 ms$/);
  await timeline.seesBars(0, { 0.25: 'bar', 0.55: 'nothing', 0.85: 'bar' });
  await timeline.seesBars(1, { 0.25: 'nothing', 0.55: 'bar', 0.85: 'nothing' });
}

async function lightsUpTheFunction({ editor }: Scene) {
  const timeline = new TimelinePage(editor);
  await editor.open('phases.py', 9, 6);
  await timeline.seesBars(0, { 0.25: 'bar', 0.85: 'lit-bar' });
  await timeline.pointAtTrack(0, 0.25);
  await editor.sees(timeline.tooltip, /\nload · /);
}

/** The lenses show the range alone, while the tracks go on showing the whole run. Escape undoes it. */
async function selectsRangeByDragging({ editor }: Scene) {
  const timeline = new TimelinePage(editor);
  await timeline.dragAcross(0.795, 1.01);
  await editor.sees(timeline.part('whole-run'), /^0\.79\d* s to the end/);
  await editor.sees(editor.lenses.filter({ hasText: '%' }), /^(100%[^\n]*200 ms[^\n]*\n?){2}$/);
  await editor.sees(editor.statusBar, /0\.79/);
  await timeline.seesBars(1, { 0.55: 'bar' });
  await timeline.seesCall(1, 0.5, /^save\n200 ms/);
  await editor.page.keyboard.press('Escape');
  await editor.sees(editor.lenses, /400 ms/);
}

async function selectsThread({ editor }: Scene) {
  const timeline = new TimelinePage(editor);
  await timeline.names.nth(1).click();
  await editor.sees(editor.lenses.filter({ hasText: '%' }), /^100%[^\n]*200 ms[^\n]*$/);
  await editor.sees(timeline.part('chart-title'), /<b>worker/);
  await timeline.part('all-threads').click();
  await editor.sees(editor.lenses, /400 ms/);
}

async function selectsRangeByKeys({ editor }: Scene) {
  const timeline = new TimelinePage(editor);
  for (const key of ['Home', ...Array(5).fill('Shift+ArrowRight'), 'Enter'])
    await timeline.part('plot').press(key);
  await editor.sees(timeline.part('whole-run'), /^0 s to 0\.1 s/);
  await editor.sees(editor.lenses, /100 ms/);
  await editor.run('profls: Select the Whole Run');
  await editor.sees(editor.lenses, /400 ms/);
}

/** Leaves the thread as it is, which Select Thread lists with its weight in the range. */
async function undoesRangeInStatusBar({ editor }: Scene) {
  await new TimelinePage(editor).dragAcross(0.3, 0.5);
  const range = editor.statusBar.getByText(/0\.[23]\d*–0\.[45]\d* s/);
  await range.waitFor();
  await editor.run('profls: Select Thread');
  await editor.sees(editor.choices, /^main\d[\d.]*% · \d[\d.]* ms/m);
  await editor.choose('main');
  await editor.sees(editor.statusBar, /thread main/);
  await editor.screenshot('range-and-thread');
  await range.click();
  await editor.seesNo(range);
  await editor.sees(editor.lenses, /400 ms/);
  await editor.sees(editor.statusBar, /thread main/);
}

/** The idle time parts the two calls of `start`. */
async function leadsFromCallToSource({ editor }: Scene) {
  const timeline = new TimelinePage(editor);
  await timeline.seesCall(0, 0.2, /^start\n400 ms/);
  await timeline.seesCall(0, 0.8, /^start\n300 ms/);
  await timeline.seesCall(1, 0.8, /^save\n300 ms.*from 0\.700 s.*\nphases\.py:8/);
  await timeline.click();
  await editor.isAt('phases.py', 8);
}

async function zoomsAndPans({ editor }: Scene) {
  const timeline = new TimelinePage(editor);
  const { keyboard, mouse } = editor.page;
  await timeline.pointAtCall(1, 0.1);
  await keyboard.down('Control');
  await mouse.wheel(0, -450);
  await keyboard.up('Control');
  await timeline.seesCall(1, 0.9, /^load/);
  await timeline.part('zoom-reset').click();
  await timeline.seesCall(1, 0.9, /^save/);

  // From 0.25 s to 0.75 s, and then 0.25 s further.
  for (const key of ['+', ...Array(10).fill('ArrowRight'), 'ArrowDown', 'ArrowDown']) {
    await timeline.part('chart').press(key);
  }
  await editor.sees(timeline.tooltip, /^save/);
  for (const key of [...Array(20).fill('ArrowLeft'), 'Enter']) await timeline.part('chart').press(key);
  await editor.isAt('phases.py', 5);
  await timeline.part('chart').press('0');
}

/** A click on a track chooses the chart's thread, and leaves the figures as they are. */
async function chartsAnotherThread({ editor }: Scene) {
  const timeline = new TimelinePage(editor);
  await timeline.pointAtTrack(1, 0.5);
  await timeline.click();
  await timeline.seesCall(0, 0.5, /^serve\n200 ms/);
  await editor.sees(editor.lenses, /400 ms/);
}

async function saysThatTimesAreMissing({ editor }: Scene) {
  await editor.run('profls: Show Timeline');
  const timeline = new TimelinePage(editor);
  await editor.sees(timeline.part('problem'), /before\.json has no timestamps.*profls record/);
  await timeline.part('run-ruler').waitFor({ state: 'hidden' });
}

async function recordsWithTimes({ editor, workspace }: Scene) {
  const timeline = new TimelinePage(editor);
  workspace.write('nap.py', 'import time\n\ntime.sleep(0.5)\n');
  await editor.open('nap.py');
  await timeline.frame.getByRole('button', { name: 'Record nap.py with Times' }).click();
  await editor.sees(editor.statusBar, /python3-nap · /, SECONDS_TO_START);
  await editor.sees(timeline.names, /^MainThread/);
}
