// Finds the calls of describe, it and test. Each gets a pattern for its full name, which is how a runner selects it.
// A parser that guesses its way past errors would put tests in the wrong group, and the runner would then run none.
import * as path from 'node:path';
import { type ParserPlugin, parse } from '@babel/parser';
import type { CallExpression, Node } from '@babel/types';
import { messageOf } from '../../text';
import type { SourceFile } from '../program';
import type { FoundTest } from './framework';
import { ANYTHING, patternOfTitle, titleOf } from './javaScriptTitles';

const GROUPS = ['describe', 'fdescribe', 'xdescribe', 'suite'];
const TESTS = ['it', 'fit', 'test', 'bench'];
/** What may follow those names, as in `test.concurrent.each`. */
const MODIFIERS = /^(only|concurrent|sequential|shuffle|fails|failing|each|for|runIf|skipIf|skip|todo)$/;
const NEVER_RUN = ['skip', 'todo', 'xdescribe'];
const TABLES = ['each', 'for'];
const LOOPS = ['forEach', 'map'];
const FUNCTION = /Function(Expression|Declaration)$|Method$/;
/** Jest joins a full name with spaces. So did Vitest, before it took " > ". */
const SEPARATOR = ' (> )?';

const DIALECTS: Record<string, ParserPlugin[]> = {
  typescript: ['typescript'],
  typescriptreact: ['typescript', 'jsx'],
};
const JAVASCRIPT: ParserPlugin[] = ['flow', 'jsx'];

export function javaScriptTestsIn(file: SourceFile): FoundTest[] {
  // Early versions of Vitest start each full name with a space.
  return testsBelow(syntaxOf(file), '^ ?', file.text);
}

function syntaxOf(file: SourceFile): Node {
  const plugins: ParserPlugin[] = [
    ...(DIALECTS[file.languageId] ?? JAVASCRIPT),
    'decorators',
    'decoratorAutoAccessors',
  ];
  try {
    return parse(file.text, { sourceType: 'unambiguous', errorRecovery: true, attachComment: false, plugins })
      .program;
  } catch (error) {
    throw new Error(`${path.basename(file.path)} has a syntax error: ${messageOf(error)}`);
  }
}

/** `prefix` matches the names of the groups around `parent`. */
function testsBelow(parent: Node, prefix: string, text: string): FoundTest[] {
  return childrenOf(parent).flatMap((node) => {
    const found = node.type === 'CallExpression' && testsOfCall(node, prefix, text);
    if (found) return found;
    // A helper, or what is given to one, may be run in a group that is not to be seen here.
    const isHelper = FUNCTION.test(node.type) && !isLoop(parent);
    return testsBelow(node, isHelper ? `${prefix}${ANYTHING}` : prefix, text);
  });
}

function isLoop(node: Node): boolean {
  return node.type === 'CallExpression' && LOOPS.includes(wordsOfCallee(node.callee).at(-1) ?? '');
}

function childrenOf(node: Node): Node[] {
  return Object.values(node)
    .flat()
    .filter((value) => typeof value?.type === 'string');
}

/** Undefined if the call declares neither a test nor a group. */
function testsOfCall(call: CallExpression, prefix: string, text: string): FoundTest[] | undefined {
  const words = wordsOfCallee(call.callee);
  const [verb = '', ...modifiers] = words;
  const isGroup = GROUPS.includes(verb);
  if (!(isGroup || TESTS.includes(verb)) || !modifiers.every((word) => MODIFIERS.test(word)))
    return undefined;
  const [title, body] = call.arguments;
  if (!title || !body || words.some((word) => NEVER_RUN.includes(word))) return [];

  const isTable = modifiers.some((word) => TABLES.includes(word));
  const pattern = prefix + patternOfTitle(title, { isTable });
  const found = { name: titleOf(title, text), from: call.start ?? 0, to: call.end ?? 0 };
  if (!isGroup) return [{ ...found, selector: `${pattern}$` }];
  const selector = pattern + SEPARATOR;
  const inside = call.arguments.flatMap((argument) => testsBelow(argument, selector, text));
  return [{ ...found, selector }, ...inside];
}

/** Such as `test` and `each`, for `test.each(rows)`. */
function wordsOfCallee(callee: Node): string[] {
  switch (callee.type) {
    case 'Identifier':
      return [callee.name];
    case 'MemberExpression':
      return [...wordsOfCallee(callee.object), ...wordsOfCallee(callee.property)];
    case 'CallExpression':
      return wordsOfCallee(callee.callee);
    case 'TaggedTemplateExpression':
      return wordsOfCallee(callee.tag);
    default:
      return [''];
  }
}
