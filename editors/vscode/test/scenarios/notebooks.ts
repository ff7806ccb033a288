import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import type { Editor } from '../support/editor';
import { eventually } from '../support/eventually';
import { type Scenario, type Scene, SECONDS_TO_START } from '../support/scenario';

export const NOTEBOOKS: Scenario[] = [
  {
    name: 'shows figures in the cells of a notebook',
    steps: [opensHottestCell, showsFiguresInCells, followsEditedAndMovedCell],
  },
];

const LOAD = 'rows = []\nfor n in range(9):\n    rows.append(n)';
const SCORE = 'def score(row):\n    half = row / 2\n    return half ** 2\n\ntotal = sum(map(score, rows))';

/** IPython names a cell's file by a hash of its text. */
function frame(name: string, code: string, line: number): string {
  const hash = createHash('sha1').update(`${code}\n`).digest('hex').slice(0, 12);
  return `${name} (<ipython-input-1-${hash}>:${line})`;
}

function codeCell(id: string, source: string): object {
  return { cell_type: 'code', id, source, metadata: {}, outputs: [], execution_count: null };
}

/** The status bar gives no line for a cell. */
function cursorIsOn(editor: Editor, text: string): Promise<void> {
  return eventually(async () => {
    const cursor = await editor.page.locator('.monaco-editor.focused .cursor').boundingBox({ timeout: 1000 });
    assert.equal(cursor?.y, (await editor.line(text).boundingBox())?.y);
  });
}

/** A row opens a notebook that was closed, at the right cell and line. */
async function opensHottestCell({ editor, workspace }: Scene) {
  const title = { cell_type: 'markdown', id: 'title', source: '# Scores', metadata: {} };
  const cells = [title, codeCell('load', LOAD), codeCell('score', SCORE)];
  const metadata = { language_info: { name: 'python' } };
  workspace.write('scores.ipynb', JSON.stringify({ cells, metadata, nbformat: 4, nbformat_minor: 5 }));
  const call = frame('<module>', SCORE, 5);
  const stacks = [`${frame('<module>', LOAD, 3)} 30`, `${call} 10`, `${call};${frame('score', SCORE, 3)} 60`];
  workspace.write('runs/cells.folded', `${stacks.join('\n')}\n`);
  await editor.sees(editor.statusBar, /cells\.folded/, SECONDS_TO_START);
  await editor.run('profls: Go to Hottest Line');
  await cursorIsOn(editor, 'return half');
  await editor.sees(editor.statusBar, /Cell 3 of 3/);
}

async function showsFiguresInCells({ editor }: Scene) {
  await editor.sees(editor.line('rows.append'), /30\.0%/);
  await editor.sees(editor.line('return half'), /60\.0%/);
  await editor.heat.first().waitFor();
  await editor.lensesSettle();
  await editor.lenses.getByText('1 caller').click();
  await editor.sees(editor.rows('Callers'), /^score.*\n<module>.*scores\.ipynb cell 3:5/);
  await editor.rows('Hot Spots').filter({ hasText: 'scores.ipynb cell 2:1' }).click();
  await editor.sees(editor.page.locator('.notebook-editor .monaco-list-row.focused'), /rows = \[\]/);
  await editor.line('def score').getByText('score').hover();
  await editor.sees(editor.hover, /Called from.*scores\.ipynb cell 3:5/s);
}

async function followsEditedAndMovedCell({ editor }: Scene) {
  await editor.run('profls: Go to Hottest Line');
  await cursorIsOn(editor, 'return half');
  await editor.page.keyboard.insertText('half += 1\n    ');
  await editor.sees(editor.line('half += 1'), /1$/);
  await editor.sees(editor.line('return half'), /60\.0%/);
  await editor.run('Notebook: Move Cell Up');
  await editor.sees(editor.hints, /60\.0%.*10\.0%.*30\.0%/s);
  await editor.sees(editor.rows('Hot Spots'), /^score.*scores\.ipynb cell 2:1/);
  await editor.run('profls: Go to Hottest Line');
  await cursorIsOn(editor, 'return half');
  await editor.sees(editor.statusBar, /Cell 2 of 3/);
  await editor.page.keyboard.press('Control+S');
  await editor.seesNo(editor.page.locator('.tab.dirty'));
}
