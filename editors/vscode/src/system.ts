// What differs between Linux, macOS and Windows: mostly, how programs are found.
// The server and its installer take no program from the workspace, whose files may be anybody's.
import { accessSync, constants, realpathSync, statSync } from 'node:fs';
import * as path from 'node:path';
import { split } from 'shlex';

const isWindows = process.platform === 'win32';

/** Windows PowerShell cannot load its own modules if it inherits this from PowerShell 7. */
const BREAKS_POWERSHELL = /^PSModulePath$/i;

export const USUAL_PYTHON = isWindows ? 'python' : 'python3';

/** The key under which a launch configuration holds its fields for this system. */
export const LAUNCH_PLATFORM = { win32: 'windows', darwin: 'osx' }[process.platform as string] ?? 'linux';

/** The commands that may start a Python. Windows' installer puts only `py` on PATH by default. */
export const PYTHON_COMMANDS = [
  ...(isWindows ? [['py', '-3']] : []),
  ...['python3', 'python', 'python3.15', 'python3.14', 'python3.13', 'python3.12', 'python3.11'].map(
    (name) => [name],
  ),
];

/** Runs the installer that uv's makers publish. */
export const INSTALL_UV = isWindows
  ? [
      'powershell',
      '-NoProfile',
      '-ExecutionPolicy',
      'Bypass',
      '-Command',
      'irm https://astral.sh/uv/install.ps1 | iex',
    ]
  : ['/bin/sh', '-c', 'script=$(curl -LsSf https://astral.sh/uv/install.sh) && /bin/sh -c "$script"'];

const MAY_LEAD_INTO_WORKSPACE = /^(PATH|PYTHONPATH|PYTHONHOME|VIRTUAL_ENV|CONDA_PREFIX|UV_PYTHON)$/i;

/** The environment for the server and its installer: nothing in it leads into one of the `folders`. */
export function environmentOutside(folders: string[], inherited = process.env): NodeJS.ProcessEnv {
  const kept = Object.entries(inherited).filter(
    ([name]) => !MAY_LEAD_INTO_WORKSPACE.test(name) && !BREAKS_POWERSHELL.test(name),
  );
  const searched = (inherited.PATH ?? '').split(path.delimiter);
  const outside = searched.filter((entry) => path.isAbsolute(entry) && !isInside(entry, folders));
  return { ...Object.fromEntries(kept), PATH: outside.join(path.delimiter) };
}

/** Every program of that name on PATH, except links into one of the `folders`. */
export function programsNamed(name: string, env: NodeJS.ProcessEnv, folders: string[]): string[] {
  return (env.PATH ?? '')
    .split(path.delimiter)
    .filter(Boolean)
    .map((entry) => programIn(entry, name))
    .filter((file) => isExecutable(file) && !isInside(file, folders));
}

export function programIn(folder: string, name: string): string {
  return path.join(folder, isWindows && !name.endsWith('.exe') ? `${name}.exe` : name);
}

export function pythonIn(virtualEnvironment: string): string {
  return path.join(virtualEnvironment, isWindows ? 'Scripts/python.exe' : 'bin/python');
}

/** Where the Python of a virtual environment or a conda environment may be. */
export function pythonsIn(environment: string): string[] {
  return isWindows ? [pythonIn(environment), programIn(environment, 'python')] : [pythonIn(environment)];
}

/** Where npm puts the command of a package that is installed in `folder`. */
export function packageProgramIn(folder: string, name: string): string {
  return path.join(folder, 'node_modules', '.bin', isWindows ? `${name}.cmd` : name);
}

/** Splits a command line. On Windows, a backslash is part of a path and escapes nothing but a quote. */
export function splitWords(line: string): string[] {
  return split(isWindows ? line.replace(/\\(?!")/g, '\\\\') : line);
}

export function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    // The Store's Python and python.org's install manager are aliases, on which `statSync` fails.
    return isWindows ? path.extname(file) !== '' : statSync(file).isFile();
  } catch {
    return false;
  }
}

/** Whether this is Linux with the usual C library, for which more wheels exist than for Alpine's. */
export function hasGlibc(): boolean {
  if (process.platform !== 'linux') return false;
  const report = process.report.getReport() as { header: { glibcVersionRuntime?: string } };
  return report.header.glibcVersionRuntime !== undefined;
}

export function hasMusl(): boolean {
  return process.platform === 'linux' && !hasGlibc();
}

export function isInside(file: string, folders: string[]): boolean {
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
