import assert from 'node:assert/strict';
import { eventually } from '../support/eventually';
import { type Scenario, type Scene, showStoredProfile } from '../support/scenario';
import { assertShare } from '../support/workspace';

export const READING: Scenario[] = [
  {
    name: 'shows callers and callees, and filters them',
    steps: [showStoredProfile, showsCallersFromLens, showsCallsFromPalette, filtersAndClears],
  },
  {
    name: 'leads to the cost through hot lines and trees',
    steps: [showStoredProfile, goesToHotLines, listsHotSpotsAndTrees],
  },
  {
    name: 'obeys the toggle and the settings',
    steps: [showStoredProfile, hidesEverything, restoresLensesWithoutFocus, prefersSettingsToToml],
  },
];

/** Shows callers from the lens, heaviest first, and jumps to the call. */
async function showsCallersFromLens({ editor, workspace }: Scene) {
  await editor.lensesSettle();
  await editor.lenses.getByText('2 callers').click();
  const rows = editor.rows('Callers');
  const [, first, second] = await editor.sees(
    rows,
    /^distance.*\nsuggest([\d.]+)%.*\nnear_duplicates([\d.]+)%/,
  );
  const through = (caller: string) =>
    workspace.recordedShare((stack) => stack.at(-2)?.name === caller && stack.at(-1)?.name === 'distance');
  assertShare(first, through('suggest'));
  assertShare(second, through('near_duplicates'));
  await rows.filter({ hasText: 'suggest' }).locator('.monaco-tl-twistie').click();
  assertShare((await editor.sees(rows, /\nsuggest.*\nmain([\d.]+)%/))[1], through('suggest'));
  await rows.filter({ hasText: 'near_duplicates' }).locator('.label-name').click();
  await editor.isAt('wordstats.py', 34);
}

/** Shows callees and callers from the palette. */
async function showsCallsFromPalette({ editor }: Scene) {
  await editor.open('wordstats.py', 40);
  await editor.run('profls: Show Callees');
  await editor.sees(editor.rows('Callees'), /^main.*\nsuggest/);
  await editor.open('notes.txt');
  await editor.run('profls: Show Callers');
  await editor.choose('distance');
  await editor.sees(editor.rows('Callers'), /^distance.*\nsuggest/);
}

/** Filters, and clears the filters. */
async function filtersAndClears({ editor }: Scene) {
  await editor.open('wordstats.py', 34);
  await editor.run('profls: Only When Called from Here');
  await editor.sees(editor.rows('Callers'), /^distance.*\nnear_duplicates100(\.0)?%[^\n]*$/);
  await editor.run('profls: Only My Code');
  await editor.statusBar.getByText('before.json').click();
  await editor.sees(editor.choices, /Clear Filters.*wordstats\.py:34.*only my code/);
  await editor.choose('Clear Filters');
  await editor.sees(editor.rows('Callers'), /\nsuggest/);
  await editor.run('profls: Select Metric');
  await editor.choose('samples');
  await editor.sees(editor.statusBar, /before\.json · samples/);
  await editor.run('profls: Select Metric');
  await editor.choose('time');
  await editor.sees(editor.statusBar, /before\.json · time/);
}

/** Goes to hot lines and along the hot path. */
async function goesToHotLines({ editor }: Scene) {
  await editor.run('profls: Go to Hottest Line');
  await editor.isAt('spelling.py', 12);
  await editor.run('profls: Next Hot Line');
  await editor.sees(editor.statusBar, /Hot line 2: [\d.]+%/);
  await editor.open('wordstats.py', 41);
  await editor.run('profls: Follow Hot Path');
  await editor.sees(editor.choices, /^<module>.*\nmain.*\nsuggest.*\ndistance.*spelling\.py:12/);
  await editor.choose('suggest');
  await editor.isAt('wordstats.py', 25);
}

/** Lists hot spots and trees. */
async function listsHotSpotsAndTrees({ editor }: Scene) {
  await editor.run('View: Show profls');
  await editor.sees(editor.rows('Hot Spots'), /^distance/);
  await editor.run('profls: Group Hot Spots By…');
  await editor.choose('Module');
  await editor.sees(editor.view('Hot Spots'), /by module/);
  await editor
    .rows('Hot Spots')
    .filter({ hasNotText: 'distance', hasText: 'spelling.py' })
    .first()
    .locator('.monaco-tl-twistie')
    .click();
  await editor.sees(editor.rows('Hot Spots'), /spelling\.py.*\ndistance.*\nsignature/);
  await editor.run('profls: Group Hot Spots By…');
  await editor.choose('Function');
  await editor.run('profls: Select Call Tree…');
  await editor.choose('Bottom-up');
  await editor.rows('Call Tree').filter({ hasText: 'distance' }).locator('.monaco-tl-twistie').click();
  await editor.sees(editor.rows('Call Tree'), /^distance.*\nsuggest/);
  await editor.view('Call Tree').locator('h3.title').click();
}

/** Hides everything with one toggle. */
async function hidesEverything({ editor }: Scene) {
  await editor.open('spelling.py');
  await editor.sees(editor.hints, /%/);
  await editor.run('profls: Toggle Annotations');
  for (const each of [editor.hints, editor.lenses, editor.heat]) await editor.seesNo(each);
  await editor.run('profls: Toggle Annotations');
  await editor.sees(editor.hints, /%/);
}

/** VS Code drops its pending request for lenses when the editor loses the focus. */
async function restoresLensesWithoutFocus({ editor }: Scene) {
  await editor.run('profls: Toggle Annotations');
  await editor.seesNo(editor.lenses);
  await editor.run('profls: Toggle Annotations');
  await editor.hints.first().waitFor();
  await editor.page.keyboard.press('Control+Shift+E');
  await editor.sees(editor.lenses, /% total/);
}

/** Lets profls.toml count until a setting is made. */
async function prefersSettingsToToml({ editor, workspace }: Scene) {
  const hintCount = (expected: (count: number) => boolean) =>
    eventually(async () => assert.ok(expected(await editor.hints.count()), await editor.text(editor.hints)));
  workspace.write('profls.toml', 'threshold = 25\n');
  await hintCount((count) => count === 1);
  workspace.configure({ 'profls.threshold': 0.5 });
  await hintCount((count) => count > 3);
  workspace.configure({ 'profls.compare': true });
  await hintCount((count) => count === 1);
  workspace.remove('profls.toml');
  await hintCount((count) => count > 3);
}
