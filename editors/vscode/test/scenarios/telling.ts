// Two calls of one function, and two functions of one name, must be told apart at a glance.
import assert from 'node:assert/strict';
import { THEMES, type ThemeName } from '../support/editor';
import { eventually } from '../support/eventually';
import { contrasts, uncutTexts } from '../support/legibility';
import { type Scenario, type Scene, SECONDS_TO_START, showStoredProfile } from '../support/scenario';
import type { Workspace } from '../support/workspace';

export const TELLING: Scenario[] = [
  {
    name: 'tells call sites and namesakes apart',
    prepare: writeShop,
    steps: [showShop, reachesEachCallSite, tellsNamesakesApart, followsPathToTheLine],
  },
  {
    name: 'keeps hints legible in every theme',
    steps: [showStoredProfile, measuresContrast],
  },
];

const LEAST_CONTRAST = 4.5;

const SHOP = `class Page:
    def render(self):
        return 1


class Menu:
    def render(self):
        return 2


def helper(count):
    return sum(range(count))


def twice():
    helper(170)
    helper(310)


def main():
    twice()
    Page().render()
    Menu().render()
    billing.run(), export.run()
`;

function writeShop(workspace: Workspace): void {
  workspace.write('shop.py', SHOP);
  for (const folder of ['billing', 'export'])
    workspace.write(`${folder}/util.py`, 'def run():\n    return 1\n');
  const stacks = [
    'main (shop.py:21);twice (shop.py:16);helper (shop.py:12) 170',
    'main (shop.py:21);twice (shop.py:17);helper (shop.py:12) 310',
    'main (shop.py:22);render (shop.py:3) 200',
    'main (shop.py:23);render (shop.py:8) 100',
    'main (shop.py:24);run (billing/util.py:2) 120',
    'main (shop.py:24);run (export/util.py:2) 100',
  ];
  workspace.write('shop.folded', `${stacks.join('\n')}\n`);
}

async function showShop({ editor }: Scene) {
  await editor.open('shop.py');
  await editor.sees(editor.hints, /48\.0%/, SECONDS_TO_START);
}

/** On a call, Show Callers is about the called function. Each of its call sites has a weight, and can be opened. */
async function reachesEachCallSite({ editor }: Scene) {
  await editor.open('shop.py', 17, 7);
  await editor.run('profls: Show Callers');
  const rows = editor.rows('Callers');
  await editor.sees(rows, /^helper.*\ntwice48\.0%.*\nshop\.py:1731\.0% · 310.*\nshop\.py:1617\.0% · 170/);
  await rows.filter({ hasText: 'shop.py:16' }).click();
  await editor.isAt('shop.py', 16);
  await rows.filter({ hasText: 'Its callers' }).click();
  await editor.sees(rows, /\nmain48\.0% · shop\.py:21/);
}

/** The share, the class and the place fit the side bar at its default width. */
async function tellsNamesakesApart({ editor }: Scene) {
  const wanted = [
    'Page.render 20.0% · shop.py:2',
    'Menu.render 10.0% · shop.py:7',
    'run 12.0% · billing/util.py:1',
    'run 10.0% · export/util.py:1',
  ];
  await eventually(async () => {
    const shown = await uncutTexts(editor.rows('Hot Spots'));
    for (const start of wanted)
      assert.ok(
        shown.some((text) => text.startsWith(start)),
        `no "${start}" in:\n${shown.join('\n')}`,
      );
  });
  await editor.open('shop.py', 23, 14);
  await editor.run('profls: Show Callers');
  await editor.sees(editor.rows('Callers'), /^Menu\.render10\.0%.*\nmain10\.0% · shop\.py:23[^\n]*$/);
  // New figures make the view look for its function again.
  await editor.run('profls: Only My Code');
  await editor.sees(editor.statusBar, /only my code/);
  await editor.sees(editor.rows('Callers'), /^Menu\.render10\.0%.*\nmain10\.0% · shop\.py:23[^\n]*$/);
}

/** The hot path leads to the hottest line, and Escape returns to it. */
async function followsPathToTheLine({ editor }: Scene) {
  await editor.run('profls: Go to Hottest Line');
  await editor.isAt('shop.py', 12);
  await editor.run('profls: Follow Hot Path');
  await editor.sees(editor.choices, /^main48\.0%.*:21.*\ntwice31\.0%.*:17.*\nhelper31\.0%.*:12.*$/);
  await editor.page.keyboard.press('ArrowUp');
  await editor.isAt('shop.py', 17);
  await editor.screenshot('hot-path');
  await editor.page.keyboard.press('Escape');
  await editor.isAt('shop.py', 12);
}

/** The stored profile has a hint on each level of heat. */
async function measuresContrast({ editor }: Scene) {
  await eventually(async () => assert.ok((await editor.heat.count()) >= 7));
  try {
    for (const theme of Object.keys(THEMES) as ThemeName[]) {
      await editor.useTheme(theme);
      await eventually(async () => {
        const measured = await contrasts(editor.hints);
        assert.equal(measured.length, 7);
        assert.ok(
          Math.min(...measured) >= LEAST_CONTRAST,
          `${theme}: ${measured.map((each) => each.toFixed(1))}`,
        );
      });
    }
  } finally {
    await editor.useTheme('dark'); // The scenarios share one page.
  }
}
