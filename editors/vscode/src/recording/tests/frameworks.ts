import type { SourceFile } from '../program';
import type { Framework } from './framework';
import { goTestFor } from './goTest';
import { javaScriptRunnerFor } from './javaScriptRunners';
import { pytestFor } from './pytest';

const FINDERS: Record<string, (file: SourceFile) => Framework | undefined> = {
  python: pytestFor,
  go: goTestFor,
  javascript: javaScriptRunnerFor,
  javascriptreact: javaScriptRunnerFor,
  typescript: javaScriptRunnerFor,
  typescriptreact: javaScriptRunnerFor,
};

export const LANGUAGES_WITH_TESTS = Object.keys(FINDERS);

/** Undefined unless this is a file of tests that can be run. */
export function frameworkOf(file: SourceFile): Framework | undefined {
  return FINDERS[file.languageId]?.(file);
}
