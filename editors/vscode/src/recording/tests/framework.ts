import type { SyntaxNode } from '@lezer/common';
import type { Program, SourceFile } from '../program';

/** A test, a benchmark, or a group of them. */
export interface FoundTest {
  /** What the user calls it. */
  name: string;
  /** What its framework selects it by. */
  selector: string;
  /** Offsets in the file's text. */
  from: number;
  to: number;
}

/** Finds tests by reading their source, and never by running anything. */
export interface Framework {
  /** A group comes before the tests in it. This may throw for a file with a syntax error. */
  testsIn(file: SourceFile): FoundTest[];
  /** Without a selector, this runs all the file's tests. */
  program(file: SourceFile, selector?: string): Promise<Program>;
}

/** The innermost of the tests that overlap a line. */
export function testAt(tests: FoundTest[], line: { from: number; to: number }): FoundTest | undefined {
  return tests.findLast((test) => test.from <= line.to && line.from < test.to);
}

export function textOf(node: SyntaxNode | null | undefined, source: string): string {
  return node ? source.slice(node.from, node.to) : '';
}
