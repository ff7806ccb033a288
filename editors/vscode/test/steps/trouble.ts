import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { eventually } from '../support/eventually';
import type { Step, Workbench } from '../support/workbench';

export function trouble(step: Step, bench: Workbench): void {
  step('shows names from a profile as text, and leads to the doctor', async (editor) => {
    const name = '<img src=x>$(bug)[a](command:b)';
    bench.write('odd.folded', `main;${name} 7\n`);
    await editor.run('View: Show Explorer');
    await editor.page.getByRole('treeitem', { name: 'odd.folded' }).click({ button: 'right' });
    await eventually(async () => {
      await editor.page.getByRole('menuitem', { name: 'Open Profile' }).click({ timeout: 1000 });
      await editor.sees(editor.statusBar, /odd\.folded/, 2);
    });
    await editor.run('View: Show profls');
    const verbatim = new RegExp(name.replace(/\W/g, '\\$&'));
    await editor.sees(editor.rows('Hot Spots'), verbatim);
    await editor.sees(editor.flame.locator('.d3-flame-graph-label'), verbatim);
    await editor.open('notes.txt');
    await editor.run('profls: Show Callers');
    await editor.sees(editor.choices, verbatim);
    await editor.page.keyboard.press('Escape');
    await editor.page.locator('[id="profls.profls.problem"]').click();
    await editor.sees(editor.page.locator('.view-line'), /odd\.folded/);
    await editor.run('profls: Select Profile');
    await editor.choose('The newest');
    fs.rmSync(path.join(bench.workspace, 'odd.folded'));
    await editor.run('View: Toggle Panel Visibility');
  });

  step('keeps the lighter rows of a long list behind one row', async (editor) => {
    const callers = Array.from({ length: 103 }, (_, n) => `caller${n + 1};work ${200 - n}\n`);
    bench.write('wide.folded', callers.join(''));
    await editor.run('profls: Select Profile');
    await editor.choose('wide.folded');
    await editor.sees(editor.statusBar, /wide\.folded/);
    await editor.open('notes.txt');
    await editor.run('profls: Show Callers');
    await editor.choose('work');
    const rows = editor.rows('Callers');
    await editor.sees(rows, /^work.*\ncaller11\.3%/);
    await editor.page.keyboard.press('End');
    await editor.sees(rows, /caller100.*\nLighter rows$/);
    await editor.page.keyboard.press('ArrowRight');
    await eventually(async () => {
      await editor.page.keyboard.press('End');
      await editor.sees(rows, /Lighter rows\ncaller101.*\ncaller102.*\ncaller103[^\n]*$/, 1);
    });
    await editor.screenshot('lighter-rows');
    await editor.run('profls: Select Profile');
    await editor.choose('The newest');
    fs.rmSync(path.join(bench.workspace, 'wide.folded'));
  });

  step('comes back after its server is killed', async (editor) => {
    await editor.open('spelling.py');
    await editor.sees(editor.statusBar, /after\.json/);
    await editor.run('profls: Toggle Annotations');
    await editor.seesNo(editor.hints);
    const processes = await bench.exec('ps', '-A', '-ww', '-o', 'pid=,args=');
    const ours = processes
      .split('\n')
      .find((line) => line.includes(bench.server.storage) && line.endsWith(' serve'));
    assert.ok(ours, 'no server runs from the private environment');
    process.kill(Number.parseInt(ours, 10), 'SIGKILL');
    // A new server knows nothing of the toggle.
    await editor.sees(editor.hints, /%/);
    await eventually(async () => assert.ok((await editor.heat.count()) > 0));
  });

  step('says what is wrong with the path setting', async (editor) => {
    bench.server.configure({ 'profls.server.path': 'bin/profls' });
    await editor.sees(editor.toasts, /profls\.server\.path is "bin\/profls"/);
    await editor.seesNo(editor.heat);
    bench.server.configure({ 'profls.server.path': 'false' });
    await editor.sees(editor.toasts, /false does not run/);
    await editor.run('Notifications: Clear All Notifications');
    bench.server.configure({});
    await editor.sees(editor.hints, /%/);
    assert.equal(fs.existsSync(bench.tripwire), false);
  });

  step('finds the profile in a new window', async (editor) => {
    await editor.page.reload();
    await editor.sees(editor.statusBar, /after\.json/, 60);
    await editor.open('spelling.py');
    await editor.sees(editor.hints, /%/);
  });
}
