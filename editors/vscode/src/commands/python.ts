// Finds the Python that runs the user's program.
import * as path from 'node:path';
import type * as vscode from 'vscode';
import { selectedPython } from '../server/pythonExtension';
import { isExecutable, pythonIn, USUAL_PYTHON } from '../system';

/** The user's program needs the user's libraries, so this tries the Python extension's choice, .venv, then PATH. */
export async function projectPython(folder: vscode.WorkspaceFolder): Promise<string> {
  const selected = await selectedPython(folder);
  if (selected) return selected;
  const inVenv = pythonIn(path.join(folder.uri.fsPath, '.venv'));
  return isExecutable(inVenv) ? inVenv : USUAL_PYTHON;
}
