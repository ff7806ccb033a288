// Runs in a webview. The colours are those of common.css, so that they follow the theme.

const SHADES = 101;

/** A canvas cannot read a style sheet's variables, so this holds their values. Make a new one for each drawing. */
export class Palette {
  private readonly style = getComputedStyle(document.body);
  private readonly values = new Map<string, string>();
  readonly font = `${this.style.fontSize} ${this.style.fontFamily}`;

  /** The value of the variable `--name`, which is empty if the theme has none. */
  color(name: string): string {
    let value = this.values.get(name);
    if (value === undefined) {
      value = this.style.getPropertyValue(`--${name}`).trim();
      this.values.set(name, value);
    }
    return value;
  }

  /** `part` is the share of the first colour, from 0 to 1. */
  mix(first: string, part: number, second: string): string {
    return `color-mix(in oklab, ${this.color(first)} ${Math.round(100 * part)}%, ${this.color(second)})`;
  }

  /** By a hash of the name, so that a function has one shade in every picture. */
  ofFunction(name: string): string {
    return this.mix('red', shadeOf(name), 'yellow');
  }

  /** The same for a function outside the workspace, in cooler colours. */
  ofLibrary(name: string): string {
    return this.mix('slate', shadeOf(name), 'green');
  }
}

/** From 0 to 1. */
function shadeOf(name: string): number {
  let hash = 0;
  for (const letter of name) hash = (hash * 31 + letter.charCodeAt(0)) % SHADES;
  return hash / (SHADES - 1);
}

/** VS Code changes the theme by rewriting the style of the page's root. */
export function onThemeChange(redraw: () => void): void {
  new MutationObserver(redraw).observe(document.documentElement, { attributeFilter: ['style'] });
}
