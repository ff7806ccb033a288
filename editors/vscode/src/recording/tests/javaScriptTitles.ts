// Reads the title of a JavaScript test. A part that is known only when the test runs matches anything.
import type { Node } from '@babel/types';

/** A dot would not match a line break. */
export const ANYTHING = '[^]*';

/** What a table of cases fills in: `%s`, `%#`, `$name.first` and the like. */
const PLACEHOLDER = /%[a-zA-Z#$%]|\$[\p{ID_Continue}$#.]+/u;

/** For the user, with an ellipsis for each unknown part. */
export function titleOf(title: Node, text: string): string {
  const parts = knownParts(title);
  return parts.some(Boolean) ? parts.join('…') : text.slice(title.start ?? 0, title.end ?? 0);
}

export function patternOfTitle(title: Node, { isTable }: { isTable: boolean }): string {
  const parts = knownParts(title).flatMap((part) => (isTable ? part.split(PLACEHOLDER) : [part]));
  return parts.map(patternOfText).join(ANYTHING);
}

/** Between each two of these, something unknown stands. */
function knownParts(node: Node): string[] {
  if (node.type === 'StringLiteral') return [node.value];
  if (node.type === 'TemplateLiteral') return node.quasis.map(({ value }) => value.cooked ?? value.raw);
  if (node.type === 'BinaryExpression' && node.operator === '+') {
    const before = knownParts(node.left);
    const [first, ...rest] = knownParts(node.right);
    return [...before.slice(0, -1), `${before.at(-1)}${first}`, ...rest];
  }
  return ['', ''];
}

/** Control characters, quotes and lone surrogates are spelled out, so that the pattern survives any command line. */
function patternOfText(part: string): string {
  const spelled = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return part.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&').replace(/["\p{Cc}\p{Cs}]/gu, spelled);
}
