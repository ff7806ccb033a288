import * as path from 'node:path';
import type { SyntaxNode } from '@lezer/common';
import { parser } from '@lezer/python';
import type { Program, SourceFile } from '../program';
import { argumentFor, firstHolding, foldersWithin } from '../project';
import { projectPython } from '../python';
import { type FoundTest, type Framework, textOf } from './framework';

const TEST_FILE = /^test_|_test\.py$/;
/** Django's name for a file of tests. A script may have it too. */
const LIKELY_TEST_FILE = 'tests.py';
const PROJECT_FILES = ['pytest.ini', 'pytest.toml', 'pyproject.toml', 'tox.ini', 'setup.cfg', 'setup.py'];
const SEPARATOR = '::';

export function pytestFor(file: SourceFile): Framework | undefined {
  const name = path.basename(file.path);
  const hasTests = TEST_FILE.test(name) || (name === LIKELY_TEST_FILE && testsIn(file).length > 0);
  return hasTests ? { testsIn, program } : undefined;
}

function testsIn({ text }: SourceFile): FoundTest[] {
  return testsBelow(parser.parse(text).topNode, [], text);
}

function testsBelow(parent: SyntaxNode, classes: string[], text: string): FoundTest[] {
  return [...parent.getChildren('Statement'), ...parent.getChildren('Body')].flatMap((node) => {
    if (node.name !== 'FunctionDefinition' && node.name !== 'ClassDefinition') {
      // A definition may stand under a decorator, or in an `if`.
      return testsBelow(node, classes, text);
    }
    const name = textOf(node.getChild('VariableName'), text);
    const names = [...classes, name];
    const from = parent.name === 'DecoratedStatement' ? parent.from : node.from;
    const found = { name: names.join('.'), selector: names.join(SEPARATOR), from, to: node.to };
    if (node.name === 'FunctionDefinition')
      return name.startsWith('test') && !isFixture(parent, text) ? [found] : [];
    return isTestClass(name, node, text) ? [found, ...testsBelow(node, names, text)] : [];
  });
}

function isFixture(parent: SyntaxNode, text: string): boolean {
  return parent.getChildren('Decorator').some((each) => /^@[\w.]*\bfixture\b/.test(textOf(each, text)));
}

/** pytest also collects each heir of unittest's TestCase. That base may be in another file, so names must tell. */
function isTestClass(name: string, node: SyntaxNode, text: string): boolean {
  if (name.startsWith('Test')) return true;
  const bases = textOf(node.getChild('ArgList'), text);
  return bases.includes('TestCase') || (bases !== '' && /Test(s|Case)?$/.test(name));
}

async function program(file: SourceFile, selector?: string): Promise<Program> {
  const folder = path.dirname(file.path);
  const cwd = firstHolding(foldersWithin(file.project, folder), PROJECT_FILES) ?? file.project.root;
  const argument = argumentFor(file.path, cwd);
  const target = selector ? `${argument}${SEPARATOR}${selector}` : argument;
  return { command: [...(await projectPython(file.project, folder)), '-m', 'pytest', target], cwd };
}
