// Reads the title of a JavaScript test. A part that is known only when the test runs matches anything.
import type { SyntaxNode } from '@lezer/common';
import { textOf } from './framework';

/** A dot would not match a line break. */
export const ANYTHING = '[^]*';

/** What a table of cases fills in: `%s`, `%#`, `$name.first` and the like. */
const PLACEHOLDER = /%[a-zA-Z#$%]|\$[\p{ID_Continue}$#.]+/u;
const ESCAPE = /\\(?:x(\w{2})|u\{(\w+)\}|u(\w{4})|(\r\n|.))/gs;
const ESCAPED_LETTERS: Record<string, string> = {
  n: '\n',
  r: '\r',
  t: '\t',
  b: '\b',
  f: '\f',
  v: '\v',
  0: '\0',
  '\n': '',
  '\r\n': '',
};
const LAST_CODE_POINT = 0x10ffff;

/** For the user, with an ellipsis for each unknown part. */
export function titleOf(title: SyntaxNode, text: string): string {
  const parts = knownParts(title, text);
  return parts.some(Boolean) ? parts.join('…') : textOf(title, text);
}

export function patternOfTitle(title: SyntaxNode, text: string, { isTable }: { isTable: boolean }): string {
  const parts = knownParts(title, text).flatMap((part) => (isTable ? part.split(PLACEHOLDER) : [part]));
  return parts.map(patternOfText).join(ANYTHING);
}

/** Between each two of these, something unknown stands. */
function knownParts(node: SyntaxNode, text: string): string[] {
  if (node.name === 'String' || node.name === 'TemplateString') {
    const holes = node.getChildren('Interpolation');
    const starts = [node.from + 1, ...holes.map((hole) => hole.to)];
    return starts.map((start, index) => unescaped(text.slice(start, holes[index]?.from ?? node.to - 1)));
  }
  const [left, right] = node.getChildren('Expression');
  if (left && right && textOf(node.getChild('ArithOp'), text) === '+') {
    const before = knownParts(left, text);
    const [first, ...rest] = knownParts(right, text);
    return [...before.slice(0, -1), `${before.at(-1)}${first}`, ...rest];
  }
  return ['', ''];
}

function unescaped(source: string): string {
  return source.replaceAll('\r\n', '\n').replace(ESCAPE, (whole, byte, braced, unit, letter) => {
    if (letter) return ESCAPED_LETTERS[letter] ?? letter;
    const code = Number.parseInt(byte ?? braced ?? unit, 16);
    return code <= LAST_CODE_POINT ? String.fromCodePoint(code) : whole;
  });
}

/** Control characters, quotes and lone surrogates are spelled out, so that the pattern survives any command line. */
function patternOfText(part: string): string {
  const spelled = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return part.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&').replace(/["\p{Cc}\p{Cs}]/gu, spelled);
}
