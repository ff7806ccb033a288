// Finds the Python that runs the user's program.
import * as path from 'node:path';
import * as vscode from 'vscode';
import { isExecutable, isWindows, pythonIn } from '../server/paths';

/** The part of the API of the extension ms-python.python that is used here. */
interface PythonExtension {
  environments: { getActiveEnvironmentPath(folder: vscode.WorkspaceFolder): { path: string } };
}

/** The user's program needs the user's libraries, so this tries the Python extension's choice, .venv, then PATH. */
export async function projectPython(folder: vscode.WorkspaceFolder): Promise<string> {
  const extension = await vscode.extensions.getExtension<PythonExtension>('ms-python.python')?.activate();
  const chosen = extension?.environments.getActiveEnvironmentPath(folder).path;
  if (chosen && isExecutable(chosen)) return chosen;
  const inVenv = pythonIn(path.join(folder.uri.fsPath, '.venv'));
  if (isExecutable(inVenv)) return inVenv;
  return isWindows ? 'python' : 'python3';
}
