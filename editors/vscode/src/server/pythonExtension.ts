import * as vscode from 'vscode';
import { isExecutable } from '../system';

/** The part of the API of the extension ms-python.python that is used here. */
interface PythonExtension {
  environments: { getActiveEnvironmentPath(folder?: vscode.WorkspaceFolder): { path: string } };
}

/** The interpreter that is selected in the Python extension, if that is installed. */
export async function selectedPython(folder?: vscode.WorkspaceFolder): Promise<string | undefined> {
  const extension = await vscode.extensions.getExtension<PythonExtension>('ms-python.python')?.activate();
  const selected = extension?.environments.getActiveEnvironmentPath(folder).path;
  return selected && isExecutable(selected) ? selected : undefined;
}
