// Finds the calls of describe, it and test. Each gets a pattern for its full name, which is how a runner selects it.
import type { SyntaxNode } from '@lezer/common';
import { parser } from '@lezer/javascript';
import type { SourceFile } from '../program';
import { childrenOf, type FoundTest, textOf } from './framework';
import { ANYTHING, patternOfTitle, titleOf } from './javaScriptTitles';

const GROUPS = ['describe', 'fdescribe', 'xdescribe', 'suite'];
const TESTS = ['it', 'fit', 'test', 'bench'];
/** What may follow those names, as in `test.concurrent.each`. */
const MODIFIERS = /^(only|concurrent|sequential|shuffle|fails|failing|each|for|runIf|skipIf|skip|todo)$/;
const NEVER_RUN = ['skip', 'todo', 'xdescribe'];
const TABLES = ['each', 'for'];
const FUNCTIONS = ['ArrowFunction', 'FunctionExpression', 'FunctionDeclaration', 'MethodDeclaration'];
/** Jest joins a full name with spaces. So did Vitest, before it took " > ". */
const SEPARATOR = ' (> )?';

const DIALECTS: Record<string, string> = { typescript: 'ts', typescriptreact: 'ts jsx' };

export function javaScriptTestsIn({ text, languageId }: SourceFile): FoundTest[] {
  const tree = parser.configure({ dialect: DIALECTS[languageId] ?? 'jsx' }).parse(text);
  // Early versions of Vitest start each full name with a space.
  return testsBelow(tree.topNode, '^ ?', text);
}

/** `prefix` matches the names of the groups around `parent`. */
function testsBelow(parent: SyntaxNode, prefix: string, text: string): FoundTest[] {
  return childrenOf(parent).flatMap((node) => {
    const found = node.name === 'CallExpression' && testsOfCall(node, prefix, text);
    if (found) return found;
    // A function that is no callback may be called from any group.
    const isHelper = FUNCTIONS.includes(node.name) && parent.name !== 'ArgList';
    return testsBelow(node, isHelper ? `${prefix}${ANYTHING}` : prefix, text);
  });
}

/** Undefined if the call declares neither a test nor a group. */
function testsOfCall(call: SyntaxNode, prefix: string, text: string): FoundTest[] | undefined {
  const words = wordsOfCallee(call.firstChild, text);
  const [verb = '', ...modifiers] = words;
  const isGroup = GROUPS.includes(verb);
  if (!(isGroup || TESTS.includes(verb)) || !modifiers.every((word) => MODIFIERS.test(word)))
    return undefined;
  const list = call.getChild('ArgList');
  const [title, body] = list?.getChildren('Expression') ?? [];
  if (!list || !title || !body || words.some((word) => NEVER_RUN.includes(word))) return [];

  const isTable = modifiers.some((word) => TABLES.includes(word));
  const pattern = prefix + patternOfTitle(title, text, { isTable });
  const found = { name: titleOf(title, text), from: call.from, to: call.to };
  if (!isGroup) return [{ ...found, selector: `${pattern}$` }];
  const selector = pattern + SEPARATOR;
  return [{ ...found, selector }, ...testsBelow(list, selector, text)];
}

/** Such as `test` and `each`, for `test.each<Row>(rows)`. */
function wordsOfCallee(callee: SyntaxNode | null, text: string): string[] {
  switch (callee?.name) {
    case 'VariableName':
      return [textOf(callee, text)];
    case 'MemberExpression':
      return [...wordsOfCallee(callee.firstChild, text), textOf(callee.lastChild, text)];
    case 'CallExpression':
    case 'TaggedTemplateExpression':
    case 'InstantiationExpression':
      return wordsOfCallee(callee.firstChild, text);
    default:
      return [''];
  }
}
