import assert from 'node:assert/strict';
import type { FrameLocator, Locator } from 'playwright-core';
import type { Editor } from './editor';
import { eventually } from './eventually';

const RULER_PX = 19;
const ROW_PX = 20;

/** The Timeline view, as its user sees it. Places across it are given as parts of its width, from 0 to 1. */
export class TimelinePage {
  readonly frame: FrameLocator;
  readonly names: Locator;
  readonly tooltip: Locator;

  constructor(private readonly editor: Editor) {
    this.frame = editor.page.frameLocator('iframe.webview').frameLocator('#active-frame');
    this.names = this.frame.locator('#names button');
    this.tooltip = this.frame.locator('#tooltip div');
  }

  part(id: string): Locator {
    return this.frame.locator(`#${id}`);
  }

  async dragAcross(from: number, to: number): Promise<void> {
    const { mouse } = this.editor.page;
    const { x, y, width } = await this.box(this.part('tracks'));
    await mouse.move(x + from * width, y + ROW_PX / 2);
    await mouse.down();
    await mouse.move(x + to * width, y + ROW_PX / 2, { steps: 3 });
    await mouse.up();
  }

  async pointAtTrack(track: number, across: number): Promise<void> {
    const { x, width } = await this.box(this.part('tracks'));
    const { y, height } = await this.box(this.names.nth(track));
    await this.editor.page.mouse.move(x + across * width, y + height / 2);
  }

  async pointAtCall(depth: number, across: number): Promise<void> {
    const { x, y, width } = await this.box(this.part('calls'));
    await this.editor.page.mouse.move(x + across * width, y + RULER_PX + (depth + 0.5) * ROW_PX);
  }

  async click(): Promise<void> {
    await this.editor.page.mouse.down();
    await this.editor.page.mouse.up();
  }

  /** Points at a call until its tooltip matches, since the chart may still be on its way. */
  seesCall(depth: number, across: number, pattern: RegExp): Promise<void> {
    return eventually(async () => {
      await this.pointAtCall(depth, across + 0.002);
      await this.pointAtCall(depth, across);
      await this.editor.sees(this.tooltip, pattern, 1);
    });
  }

  /** Waits for what is drawn near the foot of a track, at each of some places. */
  seesBars(track: number, expected: Record<number, 'bar' | 'lit-bar' | 'nothing'>): Promise<void> {
    return eventually(async () => {
      const tracks = await this.names.count();
      for (const [across, name] of Object.entries(expected)) {
        const place = { across: Number(across), down: (track + 0.8) / tracks };
        assert.equal(
          await this.part('tracks').evaluate(colorAt, place),
          name,
          `at ${across} of track ${track}`,
        );
      }
    });
  }

  private async box(locator: Locator) {
    return (await locator.boundingBox()) ?? assert.fail(`${locator} is not shown`);
  }
}

/** Runs in the page. It names the variable of the style sheet that has the colour. */
function colorAt(canvas: HTMLCanvasElement, { across, down }: { across: number; down: number }): string {
  const pen = canvas.getContext('2d') as CanvasRenderingContext2D;
  const [...channels] = pen.getImageData(across * canvas.width, down * canvas.height, 1, 1).data;
  const hex = channels.map((channel) => channel.toString(16).padStart(2, '0')).join('');
  const style = getComputedStyle(document.body);
  return (
    ['bar', 'lit-bar'].find((name) => `${style.getPropertyValue(`--${name}`)}ff` === `#${hex}`) ?? 'nothing'
  );
}
