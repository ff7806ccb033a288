import * as path from 'node:path';
import * as vscode from 'vscode';
import { isExecutable, pythonsIn } from '../system';

/** The part of the API of the extension ms-python.python that is used here. */
interface PythonExtension {
  environments: { getActiveEnvironmentPath(folder?: vscode.WorkspaceFolder): { path: string } };
}

/** The interpreter that is selected in the Python extension. Without that extension, its setting still counts. */
export async function selectedPython(folder?: vscode.WorkspaceFolder): Promise<string | undefined> {
  const extension = await vscode.extensions.getExtension<PythonExtension>('ms-python.python')?.activate();
  const selected = extension
    ? extension.environments.getActiveEnvironmentPath(folder).path
    : configuredPython(folder);
  // Either may name the environment's folder, which on Windows passes for a program if its name has a dot.
  return selected ? [...pythonsIn(selected), selected].find(isExecutable) : undefined;
}

function configuredPython(folder: vscode.WorkspaceFolder | undefined): string | undefined {
  const setting = vscode.workspace.getConfiguration('python', folder).get('defaultInterpreterPath');
  if (!folder || typeof setting !== 'string' || !setting) return undefined;
  return path.resolve(folder.uri.fsPath, setting.replace(/^\$\{workspaceFolder\}/, '.'));
}
