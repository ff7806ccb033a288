// Chooses the command that runs an open file, for "Record Current File".
import * as path from 'node:path';
import * as vscode from 'vscode';
import { isExecutable, isWindows, pythonIn } from '../server/paths';

const PYTHON_TEST_FILE = /^test_|_test\.py$/;

/** The part of the API of the extension ms-python.python that is used here. */
interface PythonExtension {
  environments: { getActiveEnvironmentPath(folder: vscode.WorkspaceFolder): { path: string } };
}

export async function programFor(
  document: vscode.TextDocument,
  folder: vscode.WorkspaceFolder,
): Promise<string[]> {
  const relative = path.relative(folder.uri.fsPath, document.fileName);
  // A name that starts with a dash would be taken for a flag.
  const file = relative.startsWith('-') ? `./${relative}` : relative;
  switch (document.languageId) {
    case 'python': {
      const python = await projectPython(folder);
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

/** The user's program needs the user's libraries, so this tries the Python extension's choice, .venv, then PATH. */
async function projectPython(folder: vscode.WorkspaceFolder): Promise<string> {
  const extension = await vscode.extensions.getExtension<PythonExtension>('ms-python.python')?.activate();
  const chosen = extension?.environments.getActiveEnvironmentPath(folder).path;
  if (chosen && isExecutable(chosen)) return chosen;
  const inVenv = pythonIn(path.join(folder.uri.fsPath, '.venv'));
  if (isExecutable(inVenv)) return inVenv;
  return isWindows ? 'python' : 'python3';
}
