import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { eventually } from '../support/eventually';
import { type Scenario, type Scene, SECONDS_TO_START } from '../support/scenario';
import { assertShare } from '../support/workspace';

export const STARTING: Scenario[] = [
  {
    name: 'starts from the .vsix alone, and shows the first profile',
    asksForTrust: true,
    steps: [
      waitsWhileUntrusted,
      costsNothingWithoutProfile,
      installsItsServer,
      showsFigures,
      showsFileShares,
    ],
  },
  { name: 'has a walkthrough with pictures', steps: [showsWalkthrough] },
];

/** Waits in an untrusted workspace, and offers no recording. */
async function waitsWhileUntrusted({ editor, workspace, server }: Scene) {
  await editor.answerTrustPrompt(/No, I don't trust/);
  server.forgetInstallation();
  workspace.write('early.folded', 'main;work 7\n');
  workspace.write('test_early.py', 'def test_early(): pass\n');
  await editor.open('test_early.py');
  await editor.page.keyboard.press('F1');
  await editor.page.locator('.quick-input-box input').fill('>profls: Re');
  await editor.sees(editor.choices, /Restart Server/);
  assert.doesNotMatch(await editor.text(editor.choices), /Record Current File/);
  await editor.page.waitForTimeout(2000);
  await editor.seesNo(editor.lenses);
  assert.equal(fs.existsSync(server.storage), false);
  workspace.remove('early.folded');
}

/** Costs nothing without a profile. */
async function costsNothingWithoutProfile({ editor, workspace, server }: Scene) {
  await editor.run('Workspaces: Manage Workspace Trust');
  await editor.page.getByRole('button', { name: 'Trust', exact: true }).click();
  await editor.seesNo(editor.statusBar.getByText('Restricted Mode'));
  await editor.page.keyboard.press('Escape');
  await editor.open('test_early.py');
  await editor.sees(editor.lenses, /Profile/);
  await editor.open('spelling.py');
  workspace.write('notes.txt', 'no profile; just notes\n');
  await workspace.recordPython('../before.json');
  assert.equal(fs.existsSync(server.storage), false);
  assert.doesNotMatch(await editor.text(editor.statusBar), /profls|No profile/);
}

/** Installs its server for a new profile, and runs nothing of the workspace. */
async function installsItsServer({ editor, workspace, server }: Scene) {
  fs.mkdirSync(workspace.path('runs'));
  fs.copyFileSync(workspace.path('../before.json'), workspace.path('runs/before.json'));
  await editor.sees(editor.toasts, /Setting up profls/);
  await editor.sees(editor.statusBar, /before\.json · time · /, SECONDS_TO_START);
  assert.equal(fs.readdirSync(path.join(server.storage, 'environments')).length, 1);
  assert.equal(fs.existsSync(workspace.tripwire), false);
}

/** Shows hints, lenses, heat and a hover. */
async function showsFigures({ editor, workspace }: Scene) {
  const [, share] = await editor.sees(editor.line('current.append'), /([\d.]+)%/);
  const expected = workspace.recordedShare(
    (stack) => stack.at(-1)?.name === 'distance' && stack.at(-1)?.line === 12,
  );
  assertShare(share, expected);
  await editor.sees(editor.lenses, /% total · [\d.]+% self.*2 callers/);
  await eventually(async () => assert.ok((await editor.heat.count()) >= 3));
  await editor.open('spelling.py', 5, 7);
  await editor.run('Show or Focus Hover');
  await editor.sees(editor.hover, /distance.*before\.json.*suggest/s);
}

/** Shows the shares of files in the Explorer. */
async function showsFileShares({ editor }: Scene) {
  const label = editor.page.locator('.explorer-folders-view .monaco-icon-label', {
    hasText: 'spelling.py',
  });
  const badge = () => label.evaluate((element) => getComputedStyle(element, '::after').content);
  await eventually(async () => assert.match(await badge(), /^"█"$/), 5);
}

async function showsWalkthrough({ editor }: Scene) {
  await editor.run('Welcome: Open Walkthrough...');
  await editor.choices.filter({ hasText: 'Get Started with profls' }).click();
  for (const title of ['See whether an edit helped', 'Find the cost', 'Get a profile']) {
    await editor.page.locator('.getting-started-step', { hasText: title }).first().click();
    const picture = editor.page.locator('.getting-started-media img');
    await eventually(async () =>
      assert.ok(await picture.evaluate((image: HTMLImageElement) => image.naturalWidth)),
    );
  }
}
