// Finds the Python from which the server's environment is made, or downloads one.
import * as path from 'node:path';
import { INSTALL_UV, isExecutable, isInside, PYTHON_COMMANDS, programIn } from '../system';
import { messageOf } from '../text';
import { programsOn, runOn, type Site } from './site';

const DOWNLOADED_VERSION = '3.13';
const PROBE_TIMEOUT_MS = 30_000;
/** Otherwise Windows' Python install manager would download a Python without asking. */
const NO_AUTOMATIC_INSTALL = { PYTHON_MANAGER_AUTOMATIC_INSTALL: 'false' };

/** Prints the interpreter's path, as JSON, if the server's libraries have wheels for it. */
const PROBE = `
import json, sys, sysconfig
assert (3, 11) <= sys.version_info < (3, 16) and sys.implementation.name == "cpython" and sys.maxsize > 2**32
assert not sysconfig.get_config_var("Py_GIL_DISABLED")
print(json.dumps(sys.executable))
`;
/** Without uv, the Python must bring its own pip. Debian's does not. */
const PROBE_WITH_PIP = `import ensurepip\n${PROBE}`;

/** The user can be offered a download. */
export class NoPythonError extends Error {
  constructor(hasUv: boolean) {
    const what = hasUv ? 'has uv download' : 'runs the installer of uv from astral.sh, and has uv download';
    super(
      'It needs Python 3.11 to 3.15 with venv, and found none. ' +
        `"Get Python" ${what} Python ${DOWNLOADED_VERSION} into this extension's own folder.`,
    );
  }
}

/** The user's own uv, or else the one that was downloaded. */
export function findUv(site: Site): string | undefined {
  const downloaded = programIn(uvFolder(site), 'uv');
  return programsOn(site, 'uv')[0] ?? (isExecutable(downloaded) ? downloaded : undefined);
}

/** Throws `NoPythonError` if there is none and the user has not agreed to a download. */
export async function basePython(
  site: Site,
  report: (step: string) => void,
  signal: AbortSignal,
): Promise<string> {
  const found = await findPython(site, signal);
  if (found) return found;
  if (!site.mayDownloadPython) throw new NoPythonError(findUv(site) !== undefined);
  report('downloading Python');
  try {
    return await downloadPython(site, signal);
  } catch (error) {
    throw new Error(`Python could not be downloaded: "${messageOf(error)}". Install Python 3.11 to 3.15.`);
  }
}

async function findPython(site: Site, signal: AbortSignal): Promise<string | undefined> {
  const probe = findUv(site) ? PROBE : PROBE_WITH_PIP;
  for await (const command of candidates(site, signal)) {
    try {
      const inTime = AbortSignal.any([signal, AbortSignal.timeout(PROBE_TIMEOUT_MS)]);
      return JSON.parse(await runOn(site, [...command, '-I', '-c', probe], inTime, NO_AUTOMATIC_INSTALL));
    } catch {
      signal.throwIfAborted();
    }
  }
  return undefined;
}

/** Commands that may start a Python. The later ones take longer to find. */
async function* candidates(site: Site, signal: AbortSignal): AsyncGenerator<string[]> {
  for (const [name = '', ...flags] of PYTHON_COMMANDS) {
    for (const program of programsOn(site, name)) yield [program, ...flags];
  }
  const editors = await site.editorsPython().catch(() => undefined);
  if (editors && !isInside(editors, site.workspaceFolders)) yield [editors];
  const uv = findUv(site);
  if (!uv) return;
  for (const env of [{}, privatePythons(site)]) {
    const known = await runOn(site, findCommand(uv, '>=3.11,<3.16'), signal, env).catch(() => undefined);
    if (known && !isInside(known, site.workspaceFolders)) yield [known];
  }
}

async function downloadPython(site: Site, signal: AbortSignal): Promise<string> {
  // With this variable, the installer changes neither PATH nor a shell's files.
  if (!findUv(site)) await runOn(site, INSTALL_UV, signal, { UV_UNMANAGED_INSTALL: uvFolder(site) });
  const uv = findUv(site);
  if (!uv) throw new Error('the installer of uv left no program');
  await runOn(site, [uv, 'python', 'install', DOWNLOADED_VERSION], signal, privatePythons(site));
  return runOn(site, findCommand(uv, DOWNLOADED_VERSION), signal, privatePythons(site));
}

function findCommand(uv: string, version: string): string[] {
  return [uv, 'python', 'find', '--no-project', '--system', '--no-python-downloads', version];
}

/** The settings with which uv keeps its Pythons in our storage, and leaves no trace of them elsewhere. */
function privatePythons(site: Site): NodeJS.ProcessEnv {
  return {
    UV_PYTHON_INSTALL_DIR: path.join(site.storage, 'pythons'),
    UV_PYTHON_INSTALL_BIN: '0',
    UV_PYTHON_INSTALL_REGISTRY: '0',
  };
}

function uvFolder(site: Site): string {
  return path.join(site.storage, 'uv');
}
