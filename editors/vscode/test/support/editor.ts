import assert from 'node:assert/strict';
import * as path from 'node:path';
import type { FrameLocator, Locator, Page } from 'playwright-core';
import { eventually } from './eventually';

const LENSES_AT_REST_MS = 700;

/** What the system must prefer for VS Code to choose each of its default themes, and the class that it then sets. */
export const THEMES = {
  light: { colorScheme: 'light', forcedColors: 'none', cssClass: 'vs' },
  dark: { colorScheme: 'dark', forcedColors: 'none', cssClass: 'vs-dark' },
  contrast: { colorScheme: 'dark', forcedColors: 'active', cssClass: 'hc-black' },
  'contrast-light': { colorScheme: 'light', forcedColors: 'active', cssClass: 'hc-light' },
} as const;

export type ThemeName = keyof typeof THEMES;

/** VS Code in a browser page, as its user sees it. */
export class Editor {
  readonly hints: Locator;
  readonly lenses: Locator;
  readonly heat: Locator;
  readonly hover: Locator;
  readonly statusBar: Locator;
  readonly toasts: Locator;
  readonly choices: Locator;
  readonly terminal: Locator;
  readonly flame: FrameLocator;

  constructor(readonly page: Page) {
    // The percent sign tells ours from the language's own.
    this.hints = page.locator('.view-line span[class*="dyn-rule-"]', { hasText: '%' });
    this.lenses = page.locator('.codelens-decoration');
    this.heat = page.locator('.view-overlays .cdr[class*="TextEditorDecorationType"]');
    this.hover = page.locator('.monaco-hover:not(.hidden) .monaco-hover-content');
    this.statusBar = page.locator('.statusbar > .items-container');
    this.toasts = page.locator('.notification-list-item-message');
    this.choices = page.locator('.quick-input-list .monaco-list-row');
    this.terminal = page.locator('.xterm-rows > div');
    this.flame = page.frameLocator('iframe.webview').frameLocator('#active-frame');
  }

  line(text: string): Locator {
    return this.page.locator('.view-line', { hasText: text });
  }

  /** The side bar's section of that title. */
  view(title: string): Locator {
    return this.page.locator('.sidebar .pane', { has: this.page.locator(`h3.title:text-is("${title}")`) });
  }

  rows(title: string): Locator {
    return this.view(title).locator('.monaco-list-row:not(:has(.codicon-info))', {
      hasNotText: /^\d+ notes/,
    });
  }

  /** The text of all matches, one a line, from the top of the screen down. */
  async text(locator: Locator): Promise<string> {
    const texts = await locator.evaluateAll((elements) =>
      elements
        .filter((element) => element.checkVisibility({ visibilityProperty: true }))
        .sort((a, b) => a.getBoundingClientRect().top - b.getBoundingClientRect().top)
        .map((element) => element.textContent),
    );
    return texts.join('\n').replaceAll('\u00a0', ' ').replaceAll('\u200b', '');
  }

  /** Waits until the text matches, and returns the match. */
  sees(locator: Locator, pattern: RegExp, seconds?: number): Promise<RegExpMatchArray> {
    return eventually(async () => {
      const text = await this.text(locator);
      return text.match(pattern) ?? assert.fail(`expected ${pattern} in:\n${text}`);
    }, seconds);
  }

  seesNo(locator: Locator): Promise<void> {
    return eventually(async () => assert.equal(await locator.count(), 0, await this.text(locator)));
  }

  /** Figures that are drawn after a line, not as inlay hints. */
  async drawnFigures(): Promise<string[]> {
    const contents = await this.page
      .locator('.view-line span[class*="TextEditorDecorationType"]')
      .evaluateAll((spans) => spans.map((span) => getComputedStyle(span, '::after').content));
    return contents.filter((content) => content.includes('%'));
  }

  async openFolder(host: string, folder: string): Promise<void> {
    await this.page.goto(`http://${host}/?folder=${folder}`);
    await this.waitForExtensions();
  }

  async answerTrustPrompt(button: RegExp): Promise<void> {
    await this.page.getByRole('button', { name: button }).click();
  }

  /** Goes through VS Code, which then saves its state first. */
  async reload(): Promise<void> {
    const loaded = this.page.waitForEvent('load', { timeout: 90_000 });
    await this.run('Developer: Reload Window');
    await loaded;
    await this.waitForExtensions();
  }

  run(title: string): Promise<void> {
    return this.quickOpen(`>${title}`, title);
  }

  async open(file: string, line = 1, column = 1): Promise<void> {
    await this.quickOpen(`${file}:${line}:${column}`, file);
    await this.isAt(file, line);
  }

  async isAt(file: string, line: number): Promise<void> {
    await this.sees(this.page.locator('.tab.active'), new RegExp(file));
    await this.sees(this.statusBar, new RegExp(`Ln ${line},`));
  }

  async choose(label: string): Promise<void> {
    await this.choices.filter({ hasText: label }).first().click();
  }

  async answer(prompt: string, text: string): Promise<void> {
    await this.page.locator('.quick-input-widget', { hasText: prompt }).waitFor();
    await this.page.locator('.quick-input-box input').fill(text);
    await this.page.keyboard.press('Enter');
  }

  /** VS Code follows the system's look, so this changes the theme without moving the focus or closing a hover. */
  async useTheme(name: ThemeName): Promise<void> {
    const { colorScheme, forcedColors, cssClass } = THEMES[name];
    await this.page.emulateMedia({ colorScheme, forcedColors });
    await this.page.locator(`.monaco-workbench.${cssClass}`).waitFor();
  }

  /** Lenses move and are replaced as more of them arrive, and a click then hits another one or is lost. */
  async lensesSettle(): Promise<void> {
    const layout = () =>
      this.lenses.evaluateAll((lenses) =>
        lenses.map((lens) => `${lens.getBoundingClientRect().y} ${lens.innerHTML}`).join('\n'),
      );
    await eventually(async () => {
      const before = await layout();
      await this.page.waitForTimeout(LENSES_AT_REST_MS);
      assert.ok(before, 'there are no lenses');
      assert.equal(await layout(), before);
    }, 60);
  }

  /** With SCREENSHOTS set to a folder, saves the window there in a light, a high-contrast and a dark theme. */
  async screenshot(name: string): Promise<void> {
    const folder = process.env.SCREENSHOTS;
    if (!folder) return;
    for (const theme of ['light', 'contrast', 'dark'] as const) {
      await this.useTheme(theme);
      await this.page.waitForTimeout(900);
      await this.page.screenshot({ path: path.join(folder, `${name}-${theme}.png`) });
    }
  }

  /** Until then, the palette lacks their commands. */
  private async waitForExtensions(): Promise<void> {
    const haveLoaded = () => performance.getEntriesByName('code/didLoadExtensions').length > 0;
    await eventually(async () => assert.ok(await this.page.evaluate(haveLoaded)), 90);
    await this.statusBar.first().waitFor();
  }

  /** The palette closes when a view takes the focus, so this tries again. */
  private async quickOpen(query: string, label: string): Promise<void> {
    await eventually(async () => {
      await this.page.keyboard.press('F1');
      await this.page.locator('.quick-input-box input').fill(query, { timeout: 2000 });
      const name = this.page.locator('.label-name').getByText(label, { exact: true });
      // A command's twin has the same name, and then "(Choose Mode)".
      const row = this.choices.filter({ has: name, hasNotText: `${label} (` }).first();
      await row.click({ timeout: 3000 }).catch(async (error) => {
        // An open palette keeps its list, and so would never show a command that has been enabled since.
        await this.page.keyboard.press('Escape');
        throw error;
      });
    }, 40);
  }
}
