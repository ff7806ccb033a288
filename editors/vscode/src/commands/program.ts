// Chooses the command that runs an open file, for "Record Current File" and "Compare with HEAD".
import * as path from 'node:path';

const PYTHON_TEST_FILE = /^test_|_test\.py$/;

interface OpenFile {
  fileName: string;
  languageId: string;
}

/** The command names the file by its path from `folder`, so that in a checkout of HEAD it runs that revision's file. */
export async function programFor(
  document: OpenFile,
  folder: string,
  findPython: () => Promise<string>,
): Promise<string[]> {
  const relative = path.relative(folder, document.fileName);
  // A name that starts with a dash would be taken for a flag.
  const file = relative.startsWith('-') ? `./${relative}` : relative;
  switch (document.languageId) {
    case 'python': {
      const python = await findPython();
      return PYTHON_TEST_FILE.test(path.basename(file)) ? [python, '-m', 'pytest', file] : [python, file];
    }
    case 'javascript':
    case 'typescript':
      return ['node', file];
    case 'go':
      return ['go', 'test', `./${path.dirname(relative)}`];
    default:
      throw new Error(
        'This records Python, Node and Go tests. For the rest, run `profls record -- COMMAND`.',
      );
  }
}
