// Measures what a reader can make out in the real window.
import type { Locator } from 'playwright-core';

/** Red, green and blue, each from 0 to 255. */
type Colour = number[];

/** For each match, the WCAG contrast of its text with the pixels that are drawn behind that. */
export async function contrasts(locator: Locator): Promise<number[]> {
  const picture = [...(await locator.page().screenshot())];
  const pairs = await locator.evaluateAll(async (elements, bytes) => {
    const bitmap = await createImageBitmap(new Blob([new Uint8Array(bytes)]));
    const canvas = new OffscreenCanvas(bitmap.width, bitmap.height).getContext('2d');
    if (!canvas) throw new Error('no canvas');
    canvas.drawImage(bitmap, 0, 0);
    return elements.map((element) => {
      // No letter reaches the top right corner. Filling it then blends a translucent text colour as the page does.
      const box = element.getBoundingClientRect();
      const corner = [Math.floor(box.right) - 3, Math.ceil(box.top) + 1, 1, 1] as const;
      const background = [...canvas.getImageData(...corner).data.slice(0, 3)];
      canvas.fillStyle = getComputedStyle(element).color;
      canvas.fillRect(...corner);
      return { background, text: [...canvas.getImageData(...corner).data.slice(0, 3)] };
    });
  }, picture);
  return pairs.map(({ background, text }) => {
    const both = [luminance(background), luminance(text)];
    return (Math.max(...both) + 0.05) / (Math.min(...both) + 0.05);
  });
}

function luminance(colour: Colour): number {
  const [red = 0, green = 0, blue = 0] = colour
    .map((value) => value / 255)
    .map((value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4));
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

/** The text of each row of a side bar's list, as far as it is not cut off. */
export function uncutTexts(rows: Locator): Promise<string[]> {
  return rows.locator('.monaco-icon-label-container').evaluateAll((labels) =>
    labels.map((label) => {
      const widthOfEllipsis = label.scrollWidth > label.clientWidth ? 12 : 0;
      const edge = label.getBoundingClientRect().right - widthOfEllipsis;
      const walker = document.createTreeWalker(label, NodeFilter.SHOW_TEXT);
      const character = document.createRange();
      let uncut = '';
      for (let node = walker.nextNode(); node; node = walker.nextNode()) {
        const text = node.textContent ?? '';
        for (let index = 0; index < text.length; index++) {
          character.setStart(node, index);
          character.setEnd(node, index + 1);
          if (character.getBoundingClientRect().right <= edge + 1) uncut += text[index];
        }
        uncut += ' ';
      }
      return uncut.trim();
    }),
  );
}
