import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { eventually } from '../support/eventually';
import { type Scenario, type Scene, showStoredProfile } from '../support/scenario';

export const TROUBLE: Scenario[] = [
  {
    name: 'copes with odd names and long lists',
    steps: [showStoredProfile, showsNamesAsText, foldsLighterRows],
  },
  {
    name: 'recovers from a killed server, a bad setting and a reload',
    steps: [showStoredProfile, survivesKilledServer, explainsBadPathSetting, findsProfileAfterReload],
  },
];

/** Shows names from a profile as text, and leads to the doctor. */
async function showsNamesAsText({ editor, workspace }: Scene) {
  const name = '<img src=x>$(bug)[a](command:b)';
  workspace.write('odd.folded', `main;${name} 7\n`);
  await editor.run('View: Show Explorer');
  await editor.page.getByRole('treeitem', { name: 'odd.folded' }).click({ button: 'right' });
  await eventually(async () => {
    await editor.page.getByRole('menuitem', { name: 'Open Profile' }).click({ timeout: 1000 });
    await editor.sees(editor.statusBar, /odd\.folded · .*pinned/, 2);
  });
  await editor.run('View: Show profls');
  await editor.run('profls: Show Flame Graph');
  const verbatim = new RegExp(name.replace(/\W/g, '\\$&'));
  await editor.sees(editor.rows('Hot Spots'), verbatim);
  await editor.sees(editor.flame.locator('#details'), /^all · 7 samples/);
  for (const key of ['ArrowDown', 'ArrowDown']) await editor.flame.locator('#graph').press(key);
  await editor.sees(editor.flame.locator('#details'), verbatim);
  await editor.open('notes.txt');
  await editor.run('profls: Show Callers');
  await editor.sees(editor.choices, verbatim);
  await editor.page.keyboard.press('Escape');
  await editor.page.locator('[id="profls.profls.problem"]').click();
  await editor.sees(editor.page.locator('.view-line'), /odd\.folded/);
  await editor.run('profls: Select Profile');
  await editor.choose('The newest');
  workspace.remove('odd.folded');
  await editor.run('View: Toggle Panel Visibility');
}

/** Keeps the lighter rows of a long list behind one row. */
async function foldsLighterRows({ editor, workspace }: Scene) {
  const callers = Array.from({ length: 103 }, (_, n) => `caller${n + 1};work ${200 - n}\n`);
  workspace.write('wide.folded', callers.join(''));
  await editor.run('profls: Select Profile');
  await editor.choose('wide.folded');
  await editor.sees(editor.statusBar, /wide\.folded/);
  await editor.open('notes.txt');
  await editor.run('profls: Show Callers');
  await editor.choose('work');
  const rows = editor.rows('Callers');
  await editor.sees(rows, /^work.*\ncaller11\.3%/);
  await editor.page.keyboard.press('End');
  await editor.sees(rows, /caller100.*\nLighter rows[^\n]*$/);
  await editor.page.keyboard.press('ArrowRight');
  await eventually(async () => {
    await editor.page.keyboard.press('End');
    await editor.sees(rows, /Lighter rows.*\ncaller101.*\ncaller102.*\ncaller103[^\n]*$/, 1);
  });
  await editor.screenshot('lighter-rows');
  await editor.rows('Hot Spots').first().click();
  await editor.page.keyboard.press('End');
  await editor.sees(editor.rows('Hot Spots'), /\nLighter rows[^\n]*$/);
  await editor.page.keyboard.press('ArrowRight');
  await eventually(async () => {
    await editor.page.keyboard.press('End');
    await editor.sees(editor.rows('Hot Spots'), /Lighter rows.*(\ncaller10\d.*){4}$/, 1);
  });
  await editor.run('profls: Select Profile');
  await editor.choose('The newest');
  workspace.remove('wide.folded');
}

/** Comes back after its server is killed. */
async function survivesKilledServer({ editor, workspace, server }: Scene) {
  await editor.open('spelling.py');
  await editor.sees(editor.statusBar, /before\.json/);
  await editor.run('profls: Toggle Annotations');
  await editor.seesNo(editor.hints);
  const processes = await workspace.exec('ps', '-A', '-ww', '-o', 'pid=,args=');
  // The server of an earlier scenario's window may not have ended yet.
  const ours = processes
    .split('\n')
    .filter((line) => line.includes(server.storage) && line.endsWith(' serve'));
  assert.ok(ours.length > 0, 'no server runs from the private environment');
  for (const line of ours) process.kill(Number.parseInt(line, 10), 'SIGKILL');
  await editor.sees(editor.statusBar, /The server stopped/);
  await editor.sees(editor.statusBar, /before\.json/);
  // The new server has taken over the selection, so the figures are still hidden.
  await editor.run('profls: Toggle Annotations');
  await editor.sees(editor.hints, /%/);
  await eventually(async () => assert.ok((await editor.heat.count()) > 0));
}

/** Says what is wrong with the path setting. */
async function explainsBadPathSetting({ editor, workspace, server }: Scene) {
  server.configure({ 'profls.server.path': 'bin/profls' });
  await editor.sees(editor.toasts, /profls\.server\.path is "bin\/profls"/);
  await editor.seesNo(editor.heat);
  server.configure({ 'profls.server.path': 'false' });
  await editor.sees(editor.toasts, /false does not run/);
  await editor.run('Notifications: Clear All Notifications');
  server.configure({});
  await editor.sees(editor.hints, /%/);
  assert.equal(fs.existsSync(workspace.tripwire), false);
}

/** Finds the profile in a new window. */
async function findsProfileAfterReload({ editor }: Scene) {
  await editor.page.reload();
  await editor.sees(editor.statusBar, /before\.json/, 60);
  await editor.open('spelling.py');
  await editor.sees(editor.hints, /%/);
}
