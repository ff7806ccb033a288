import assert from 'node:assert/strict';
import type { Editor } from '../support/editor';
import { eventually } from '../support/eventually';
import { type Scenario, type Scene, SECONDS_TO_START } from '../support/scenario';

export const LANGUAGES: Scenario[] = [
  {
    name: "shows Node profiles beside TypeScript's own features",
    steps: [showsNodeProfile, leavesCallHierarchyAlone, drawsCrowdedFigure],
  },
  { name: 'shows Go profiles', steps: [showsGoProfile] },
];

/** Shows a Node profile, then its update. */
async function showsNodeProfile({ editor, workspace }: Scene) {
  await editor.open('primes.js');
  await workspace.exec('node', '--cpu-prof', '--cpu-prof-name=node.cpuprofile', 'primes.js');
  await seesHot(editor, 'function countPrimes', SECONDS_TO_START);
  await workspace.exec('node', '--cpu-prof', '--cpu-prof-name=node.cpuprofile', 'primes.js', 'roots');
  await seesHot(editor, 'function sumRoots');
}

/** Leaves the language's call hierarchy alone. */
async function leavesCallHierarchyAlone({ editor }: Scene) {
  await editor.open('primes.js', 23, 12);
  await eventually(async () => {
    await editor.run('Peek Call Hierarchy');
    // It never ran, so only TypeScript knows its caller.
    await editor.sees(editor.page.locator('.call-hierarchy .monaco-list-row'), /^sumRoots/m, 5);
  }, 40);
}

/** Keeps its figure where the language's hints use up the room. */
async function drawsCrowdedFigure(scene: Scene) {
  const { editor } = scene;
  await editor.open('primes.js');
  assert.deepEqual(await editor.drawnFigures(), []);
  const withParameterNames = { 'javascript.inlayHints.parameterNames.enabled': 'all' };
  await configureUntilSeen(scene, withParameterNames, /numberThatWasUnexpected:.*% 7;$/);
  await eventually(async () => assert.match((await editor.drawnFigures()).join(), /\d% \d+ ms/));
  await configureUntilSeen(scene, {}, /\d% \d+ ms/);
  await eventually(async () => assert.deepEqual(await editor.drawnFigures(), []));
}

/**
 * VS Code now and then keeps TypeScript's old hints after a change of settings, so this tries again: it
 * rewrites the settings, and leaves the file and comes back to it.
 */
async function configureUntilSeen(
  { editor, workspace }: Scene,
  settings: Record<string, unknown>,
  expected: RegExp,
) {
  await eventually(async () => {
    workspace.configure(settings);
    try {
      await editor.sees(editor.line('Math.sqrt'), expected, 10);
    } catch (error) {
      await editor.open('notes.txt');
      await editor.open('primes.js');
      throw error;
    }
  }, 40);
}

/** Shows a Go profile, then its update. */
async function showsGoProfile({ editor, workspace }: Scene) {
  await editor.open('main.go');
  await workspace.exec('go', 'run', 'main.go', 'collatz');
  await seesHot(editor, 'func collatz', SECONDS_TO_START);
  await workspace.exec('go', 'run', 'main.go', 'checksum');
  await seesHot(editor, 'func checksum');
  assert.equal(await editor.text(editor.toasts), '');
}

/** Waits for the lens of a function that does most of the work, right above its definition. */
function seesHot(editor: Editor, definition: string, seconds?: number): Promise<unknown> {
  return editor.sees(
    editor.page.locator('.codelens-decoration, .view-line'),
    new RegExp(`\\b([5-9]\\d|100)(\\.\\d)?% self.*\\n${definition}`),
    seconds,
  );
}
