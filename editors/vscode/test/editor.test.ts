// Runs each scenario in a new window on a new workspace. All share one code-server and one browser.
import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import * as path from 'node:path';
import { after, before, test } from 'node:test';
import type { BrowserContext } from 'playwright-core';
import { CAPTURING } from './scenarios/capturing';
import { COMPARING } from './scenarios/comparing';
import { FLAME } from './scenarios/flame';
import { LANGUAGES } from './scenarios/languages';
import { NOTEBOOKS } from './scenarios/notebooks';
import { PRODUCERS } from './scenarios/producers';
import { READING } from './scenarios/reading';
import { RECORDING } from './scenarios/recording';
import { SELECTION } from './scenarios/selection';
import { STARTING } from './scenarios/starting';
import { TELLING } from './scenarios/telling';
import { TIMELINE } from './scenarios/timeline';
import { TROUBLE } from './scenarios/trouble';
import { startBrowser } from './support/browser';
import { CodeServer } from './support/codeServer';
import { Editor } from './support/editor';
import type { Scenario, Scene, Step } from './support/scenario';
import { Workspace } from './support/workspace';

const SCENARIOS = [
  ...STARTING,
  ...READING,
  ...FLAME,
  ...TELLING,
  ...TIMELINE,
  ...COMPARING,
  ...SELECTION,
  ...TROUBLE,
  ...LANGUAGES,
  ...PRODUCERS,
  ...NOTEBOOKS,
  ...CAPTURING,
  ...RECORDING,
];

const home = fs.realpathSync(fs.mkdtempSync(path.join(tmpdir(), 'profls-')));
const server = new CodeServer(home);
const runs = SCENARIOS.map((scenario, index) => ({
  scenario,
  workspace: new Workspace(path.join(home, `scenario-${index}`)),
}));
let host: string;
let browser: BrowserContext | undefined;
let editor: Editor;
let secondTriesLeft = 2;
let hasRunWorkspaceCode = false;

before(async () => {
  // Every workspace's bin folder is on PATH, but only the running scenario's exists.
  host = await server.start(runs.map(({ workspace }) => workspace.bin));
  browser = await startBrowser(home);
  const page = await browser.newPage();
  page.setDefaultTimeout(20_000);
  page.setDefaultNavigationTimeout(90_000);
  // A scenario that failed may have left unsaved text, which makes the page ask before it is left.
  page.on('dialog', (dialog) => dialog.accept());
  editor = new Editor(page);
});

after(async () => {
  await browser?.close();
  await server.stop();
  fs.rmSync(home, { recursive: true, force: true, maxRetries: 5 });
});

for (const { scenario, workspace } of runs) {
  test(scenario.name, async (context) => {
    try {
      await runScenario(scenario, workspace);
    } catch (error) {
      // A browser on a busy machine now and then loses a click or a key. More than a few such failures are no chance.
      if (hasRunWorkspaceCode || secondTriesLeft-- <= 0) throw error;
      context.diagnostic(`The first try failed: ${error}`);
      await runScenario(scenario, workspace);
    }
  });
}

async function runScenario(scenario: Scenario, workspace: Workspace): Promise<void> {
  workspace.create();
  scenario.prepare?.(workspace);
  server.configure({});
  server.askForTrust(scenario.asksForTrust ?? false);
  try {
    await editor.openFolder(host, workspace.root);
    for (const step of scenario.steps) await runStep(step, { editor, workspace, server });
    assert.equal(await editor.text(editor.toasts), '');
    assert.equal(fs.existsSync(workspace.tripwire), false);
  } finally {
    hasRunWorkspaceCode ||= fs.existsSync(workspace.tripwire);
    await editor.page.goto('about:blank');
    workspace.destroy();
  }
}

async function runStep(step: Step, scene: Scene): Promise<void> {
  try {
    await step(scene);
  } catch (error) {
    throw new Error(`${step.name}: ${error}`, { cause: error });
  } finally {
    await editor.screenshot(step.name);
    await editor.page.keyboard.press('Escape');
  }
}
