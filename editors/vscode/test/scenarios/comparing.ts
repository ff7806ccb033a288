import assert from 'node:assert/strict';
import { eventually } from '../support/eventually';
import { type Scenario, type Scene, SECONDS_TO_START } from '../support/scenario';

export const COMPARING: Scenario[] = [
  {
    name: 'compares the runs before and after an edit',
    // Without these features, VS Code has no commands for MCP servers.
    prepare: (workspace) => workspace.write('.vscode/settings.json', '{"chat.disableAIFeatures": false}'),
    steps: [
      showsFirstRecording,
      followsEdit,
      comparesWithEarlierRun,
      copiesReport,
      takesBaselineAndWork,
      startsServerForAgents,
    ],
  },
];

/** Opens the views whose figures a comparison must change. */
async function showsFirstRecording({ editor, workspace }: Scene) {
  await workspace.recordPython('runs/before.json');
  await editor.open('spelling.py');
  await editor.sees(editor.statusBar, /before\.json/, SECONDS_TO_START);
  await editor.lensesSettle();
  await editor.lenses.getByText('2 callers').click();
  await editor.sees(editor.rows('Callers'), /^distance/);
  await editor.run('profls: Show Flame Graph');
  await editor.sees(editor.flame.locator('#details'), /^all/);
}

/** Follows an edit. */
async function followsEdit({ editor }: Scene) {
  const [, share] = await editor.sees(editor.line('current.append'), /([\d.]+%)/);
  await editor.open('spelling.py', 7);
  await editor.page.keyboard.insertText('    if len(left) != len(right):\n        return 9\n');
  await editor.sees(editor.line('previous = list'), /^ {4}previous/);
  await editor.sees(editor.line('return 9'), /return 9$/);
  await editor.sees(editor.line('current.append'), new RegExp(share ?? ''));
  await eventually(async () => {
    const line = await editor.line('current.append').boundingBox();
    const tops = await editor.heat.evaluateAll((all) => all.map((each) => each.getBoundingClientRect().top));
    assert.equal(Math.max(...tops.filter((top) => top <= (line?.y ?? 0))), line?.y);
  });
  await editor.page.keyboard.press('Control+S');
  await editor.seesNo(editor.page.locator('.tab.dirty'));
}

/** Compares a new recording with the one before the edit. */
async function comparesWithEarlierRun({ editor, workspace }: Scene) {
  await workspace.recordPython('runs/after.json');
  await editor.sees(editor.statusBar, /after\.json.*whole run -.*automatic baseline/s);
  await editor.sees(editor.rows('Profiles'), /^after.*\nauto baseline before/);
  await editor.sees(editor.lenses, /▼/);
  await editor.sees(editor.rows('Callers'), /^distance.*\nsuggest.*▼/);
  await editor.sees(editor.flame.locator('#verdicts'), /less/);
}

/** Copies the comparison as Markdown. */
async function copiesReport({ editor }: Scene) {
  await editor.page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
  await editor.run('profls: Copy Report');
  await editor.sees(editor.statusBar, /the report is on the clipboard/);
  const report = await editor.page.evaluate(() => navigator.clipboard.readText());
  assert.match(report, /^\*\*Faster\.\*\* Against `before\.json`/);
  assert.match(report, /\| ▼ .* \| `distance` \| `spelling\.py:5` \|/);
}

/** Takes a chosen baseline, and amounts of work. */
async function takesBaselineAndWork({ editor }: Scene) {
  await editor.run('profls: Compare with Baseline');
  await editor.choose('No baseline');
  await editor.seesNo(editor.lenses.filter({ hasText: '▼' }));
  const row = editor.rows('Profiles').filter({ hasText: 'before.json' });
  await row.hover();
  await row.getByRole('button', { name: 'Set as Baseline' }).click();
  await editor.sees(editor.lenses, /▼/);
  await editor.run('profls: Set Amount of Work');
  await editor.answer('the baseline', '100');
  await editor.answer('this run', '1');
  await editor.sees(editor.view('Selection'), /for the same work/);
  await editor.sees(editor.lenses, /▲/);
  await editor.run('profls: Compare with Baseline');
  await editor.choose('The last runs');
  await editor.sees(editor.lenses, /▼/);
}

/** VS Code lists the MCP server, starts it, and finds its tools. */
async function startsServerForAgents({ editor }: Scene) {
  await editor.run('MCP: List Servers');
  await editor.choose('profls');
  await editor.choose('Start Server');
  await editor.sees(editor.page.locator('.output-view .view-line'), /Discovered 7 tools/);
}
