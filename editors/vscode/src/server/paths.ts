// Finds programs without ever taking one from the workspace, whose files may be anybody's.
import { accessSync, constants, realpathSync, statSync } from 'node:fs';
import * as path from 'node:path';

export const isWindows = process.platform === 'win32';

const MAY_LEAD_INTO_WORKSPACE = /^(PATH|PYTHONPATH|PYTHONHOME|VIRTUAL_ENV|CONDA_PREFIX|UV_PYTHON)$/i;

/** The environment for the server and its installer: nothing in it leads into one of the `folders`. */
export function environmentOutside(folders: string[], inherited = process.env): NodeJS.ProcessEnv {
  const kept = Object.entries(inherited).filter(([name]) => !MAY_LEAD_INTO_WORKSPACE.test(name));
  const searched = (inherited.PATH ?? '').split(path.delimiter);
  const outside = searched.filter((entry) => path.isAbsolute(entry) && !isInside(entry, folders));
  return { ...Object.fromEntries(kept), PATH: outside.join(path.delimiter) };
}

/** Every program of that name on PATH, except links into one of the `folders`. */
export function programsNamed(name: string, env: NodeJS.ProcessEnv, folders: string[]): string[] {
  const fileName = isWindows && !name.endsWith('.exe') ? `${name}.exe` : name;
  return (env.PATH ?? '')
    .split(path.delimiter)
    .filter(Boolean)
    .map((entry) => path.join(entry, fileName))
    .filter((file) => isExecutable(file) && !isInside(file, folders));
}

export function pythonIn(virtualEnvironment: string): string {
  return path.join(virtualEnvironment, isWindows ? 'Scripts/python.exe' : 'bin/python');
}

export function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

function isInside(file: string, folders: string[]): boolean {
  return folders.some((folder) => contains(folder, file) || contains(resolved(folder), resolved(file)));
}

function contains(folder: string, file: string): boolean {
  const relative = path.relative(folder, file);
  return relative.split(path.sep)[0] !== '..' && !path.isAbsolute(relative);
}

function resolved(file: string): string {
  try {
    return realpathSync(file);
  } catch {
    return file;
  }
}
