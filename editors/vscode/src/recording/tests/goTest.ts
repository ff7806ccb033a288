import * as path from 'node:path';
import { parser } from '@lezer/go';
import { goArgument, goFolder } from '../goPackages';
import type { Program, SourceFile } from '../program';
import { type FoundTest, type Framework, textOf } from './framework';

/** `Testify` is no test, and `TestMain` only runs the others. */
const TEST_NAME = /^(?!TestMain$)(Test|Benchmark)(?!\p{Ll})/u;
/** Such as `//go:build integration`. Go leaves the file out unless it is given that tag. */
const ONE_BUILD_TAG = /^\/\/go:build (\w+)\s*$/m;

export function goTestFor(file: SourceFile): Framework | undefined {
  return file.path.endsWith('_test.go') ? { testsIn, program } : undefined;
}

function testsIn({ text }: SourceFile): FoundTest[] {
  const functions = parser.parse(text).topNode.getChildren('FunctionDecl');
  return functions.flatMap((node) => {
    const name = textOf(node.getChild('DefName'), text);
    return TEST_NAME.test(name) ? [{ name, selector: name, from: node.from, to: node.to }] : [];
  });
}

async function program(file: SourceFile, selector?: string): Promise<Program> {
  const folder = path.dirname(file.path);
  const cwd = goFolder(file.project, folder);
  const tag = ONE_BUILD_TAG.exec(file.text)?.[1];
  const tags = tag ? ['-tags', tag] : [];
  return { command: ['go', 'test', goArgument(folder, cwd), ...tags, ...flagsToSelect(selector)], cwd };
}

function flagsToSelect(name: string | undefined): string[] {
  if (!name) return [];
  return name.startsWith('Benchmark') ? ['-run', '^$', '-bench', `^${name}$`] : ['-run', `^${name}$`];
}
