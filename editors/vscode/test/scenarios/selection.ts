import { utimesSync } from 'node:fs';
import type { Editor } from '../support/editor';
import { type Scenario, type Scene, SECONDS_TO_START } from '../support/scenario';
import type { Workspace } from '../support/workspace';

export const SELECTION: Scenario[] = [
  {
    name: 'keeps the selection through a reload and a restart',
    prepare(workspace) {
      saveRun(workspace, 'a.folded', 100, 400);
      saveRun(workspace, 'b.folded', 500, 300);
      saveRun(workspace, 'c.folded', 200, 200);
      saveRun(workspace, 'd.folded', 900, 100);
    },
    steps: [statesSelection, keepsSelection, removesParts],
  },
  {
    name: "describes the current file's recording",
    prepare(workspace) {
      saveRun(workspace, 'python.folded', 100, 200);
      workspace.write('spin.js', 'function spin() {\n  for (;;) step();\n}\n');
      workspace.write('node.cpuprofile', NODE_PROFILE);
    },
    steps: [followsCurrentFile, pinsAnotherLanguage],
  },
  {
    name: 'does not hide a new recording behind a pin',
    prepare: (workspace) => saveRun(workspace, 'old.folded', 100, 200),
    steps: [recordsWhilePinned],
  },
];

const COUNT = 'def count():\n    for _ in range(20_000_000):\n        pass\n\n\ncount()\n';
const NODE_PROFILE = JSON.stringify({
  nodes: [
    { id: 1, callFrame: { functionName: '(root)', url: '', lineNumber: -1 }, children: [2] },
    {
      id: 2,
      callFrame: { functionName: 'spin', url: 'file:///ci/spin.js', lineNumber: 0, columnNumber: 13 },
      hitCount: 3,
      positionTicks: [{ line: 2, ticks: 3 }],
    },
  ],
  samples: [2, 2, 2],
  timeDeltas: [1000, 1000, 1000],
  startTime: 0,
  endTime: 3000,
});

/** Writes count.py, and a profile of it that was recorded some seconds ago. */
function saveRun(workspace: Workspace, name: string, samples: number, secondsAgo: number): void {
  workspace.write('count.py', COUNT);
  workspace.write(name, `<module> (count.py:6);count (count.py:2) ${samples}\n`);
  const then = Date.now() / 1000 - secondsAgo;
  utimesSync(workspace.path(name), then, then);
}

async function clickIn(editor: Editor, view: string, rowText: string, button: string): Promise<void> {
  const row = editor.rows(view).filter({ hasText: rowText });
  await row.hover();
  await row.getByRole('button', { name: button, exact: true }).click();
}

async function showCount(editor: Editor, profile: RegExp): Promise<void> {
  await editor.open('count.py');
  await editor.sees(editor.statusBar, profile, SECONDS_TO_START);
  await editor.run('View: Show profls');
}

/** Two runs of 100 and 500 samples are merged, and their mean is compared with one of 200. */
async function seesSelection(editor: Editor): Promise<void> {
  await editor.sees(
    editor.statusBar,
    /merged with 1 more run.*pinned.*only my code.*\+50\.0%.*baseline c\./s,
    60,
  );
  await editor.sees(
    editor.rows('Selection'),
    /^Merged\w\.folded \+ \w\.folded\nBaselinec\.folded.*\nOnly my code$/,
  );
}

async function statesSelection({ editor }: Scene) {
  await showCount(editor, /d\.folded/);
  await editor.rows('Profiles').filter({ hasText: 'a.folded' }).click();
  await editor.sees(editor.statusBar, /a\.folded.*pinned/);
  await clickIn(editor, 'Profiles', 'b.folded', 'Merge with Shown');
  await editor.sees(editor.statusBar, /merged/);
  await clickIn(editor, 'Profiles', 'c.folded', 'Set as Baseline');
  await editor.run('profls: Only My Code');
  await seesSelection(editor);
  await editor.sees(
    editor.rows('Profiles'),
    /^d\.folded.*\nbaseline c\.folded.*\npinned b\.folded.*\npinned a\./,
  );
}

/** Keeps the baseline's content too, although its file is overwritten. */
async function keepsSelection({ editor, workspace }: Scene) {
  saveRun(workspace, 'c.folded', 7000, 190);
  await editor.reload();
  await editor.sees(editor.statusBar, /pinned/, 60);
  await editor.run('profls: Show Selection');
  await seesSelection(editor);
  await editor.sees(editor.rows('Selection'), /c\.folded, as it was/);
  await editor.run('profls: Restart Server');
  await editor.seesNo(editor.rows('Selection'));
  await seesSelection(editor);
}

async function removesParts({ editor }: Scene) {
  await clickIn(editor, 'Selection', 'Baseline', 'Remove');
  await editor.sees(editor.rows('Selection'), /^Merged.*\nNot compared.*\nOnly my code$/);
  await editor.run('profls: Clear Selection');
  await editor.seesNo(editor.view('Selection'));
  await editor.sees(editor.statusBar, /d\.folded/);
}

async function followsCurrentFile({ editor }: Scene) {
  await showCount(editor, /python\.folded/);
  await editor.sees(editor.rows('Hot Spots'), /^count/);
  await editor.run('profls: Go to Hottest Line');
  await editor.isAt('count.py', 2);
  await editor.open('spin.js');
  await editor.sees(editor.statusBar, /node\.cpuprofile · wall-clock time/);
  await editor.sees(editor.rows('Hot Spots'), /^spin/);
}

/** Leaves the Python figures where they are, and offers a way to the pinned profile's source. */
async function pinsAnotherLanguage({ editor }: Scene) {
  await editor.open('count.py');
  await editor.sees(editor.statusBar, /python\.folded/);
  await editor.rows('Profiles').filter({ hasText: 'node.cpuprofile' }).click();
  await editor.sees(editor.rows('Selection'), /^Pinnednot in use here · node\.cpuprofile$/);
  await editor.sees(editor.line('for _ in range'), /100%/);
  await editor.screenshot('pinned-for-other-files');
  await editor.page.getByRole('button', { name: 'Go to Its Hottest Line' }).click();
  await editor.isAt('spin.js', 2);
  await editor.sees(editor.statusBar, /node\.cpuprofile.*pinned/);
}

async function recordsWhilePinned({ editor }: Scene) {
  await showCount(editor, /old\.folded/);
  await editor.rows('Profiles').click();
  await editor.sees(editor.statusBar, /pinned/);
  await editor.run('profls: Record Current File');
  await editor.sees(editor.toasts, /python3-count.* is not shown/, SECONDS_TO_START);
  await editor.sees(editor.statusBar, /old\.folded.*pinned.*Show newer recording/s);
  await editor.screenshot('recorded-while-pinned');
  await editor.page.getByRole('button', { name: 'Unpin and Show It' }).click();
  await editor.sees(editor.statusBar, /python3-count/);
  await editor.seesNo(editor.statusBar.getByText(/pinned|newer/));
}
