// The editor's test installs with uv. These cover pip, two windows, and what can be missing.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import * as path from 'node:path';
import { type TestContext, test } from 'node:test';
import { basePython, NoPythonError } from '../src/server/basePython';
import { Installer } from '../src/server/installer';
import type { Site } from '../src/server/site';
import { program } from './support/codeServer';

const { signal } = new AbortController();

/** A machine with nothing on PATH but Python. */
function machine(context: TestContext): Site & { bin: string } {
  const home = fs.mkdtempSync(path.join(tmpdir(), 'profls-'));
  context.after(() => fs.rmSync(home, { recursive: true }));
  const bin = path.join(home, 'bin');
  fs.mkdirSync(bin);
  const python = execFileSync('python3', ['-c', 'import os, sys; print(os.path.realpath(sys.executable))']);
  fs.symlinkSync(python.toString().trim(), path.join(bin, 'python3'));
  const env = { ...process.env, PATH: bin };
  const bundle = path.resolve('dist/server');
  const storage = path.join(home, 'storage');
  const editorsPython = async () => undefined;
  return {
    bundle,
    storage,
    workspaceFolders: [],
    env,
    editorsPython,
    mayDownloadPython: false,
    log() {},
    bin,
  };
}

/** Takes the machine's Python off PATH, and returns where it is now. */
function hidePython(site: { bin: string }): string {
  const hidden = path.join(site.bin, '..', 'python3');
  fs.renameSync(path.join(site.bin, 'python3'), hidden);
  return hidden;
}

function writeScript(file: string, text: string): void {
  fs.writeFileSync(file, `#!/bin/sh\n${text}\n`, { mode: 0o755 });
}

test('two windows build one environment with pip', async (context) => {
  const site = machine(context);
  const steps: string[] = [];
  const windows = [new Installer(site), new Installer(site)] as const;
  await Promise.all(windows.map((each) => each.install((step) => steps.push(step), signal)));
  assert.equal(steps.filter((step) => step === 'installing').length, 1);
  assert.ok(steps.includes('waiting for another window'));
  assert.ok(windows[1].claim());
  assert.match(execFileSync(windows[0].python, ['-I', '-m', 'profls', '--version']).toString(), /\d+\.\d+/);
  assert.match(execFileSync(path.join(windows[0].python, '../py-spy'), ['--version']).toString(), /py-spy/);
});

test('is installed even if py-spy cannot be had, and adds it later', async (context) => {
  const site = machine(context);
  fs.symlinkSync(program('uv'), path.join(site.bin, 'uv'));
  const bundle = path.join(site.bin, '..', 'bundle');
  fs.cpSync(site.bundle, bundle, { recursive: true });
  const lock = path.join(bundle, 'requirements-py-spy.txt');
  const sound = fs.readFileSync(lock, 'utf8');
  fs.writeFileSync(lock, sound.replace(/py-spy==\S+/, 'py-spy==0.0.0'));
  const installer = new Installer({ ...site, bundle });
  await installer.install(() => {}, signal);
  assert.ok(installer.claim() && installer.lacksPySpy());

  fs.writeFileSync(lock, sound);
  await installer.retryPySpy(signal);
  assert.equal(installer.lacksPySpy(), false);
  // Another bundle, such as the next release's, does not take this environment for its own.
  assert.equal(new Installer({ ...site, bundle }).claim(), false);
});

test("says what to install when the only Python is the workspace's", async (context) => {
  const site = machine(context);
  const installer = new Installer({ ...site, workspaceFolders: [site.bin] });
  await assert.rejects(
    installer.install(() => {}, signal),
    NoPythonError,
  );
});

test("takes the editor's Python when PATH has none, but not from the workspace", async (context) => {
  const site = machine(context);
  const hidden = hidePython(site);
  fs.mkdirSync(site.storage);
  const withEditor = { ...site, editorsPython: async () => hidden };
  assert.equal(await basePython(withEditor, () => {}, signal), hidden);
  const inWorkspace = { ...withEditor, workspaceFolders: [path.dirname(hidden)] };
  await assert.rejects(
    basePython(inWorkspace, () => {}, signal),
    NoPythonError,
  );
});

test('downloads uv and a Python only once the user has agreed, and finds them again', async (context) => {
  const site = machine(context);
  const hidden = hidePython(site);
  fs.mkdirSync(site.storage);
  // Stand-ins for the download of uv's installer, and for uv.
  const uv = path.join(site.bin, '..', 'uv');
  writeScript(
    uv,
    `case $2 in
      install) /bin/mkdir "$UV_PYTHON_INSTALL_DIR" ;;
      find) test -d "$UV_PYTHON_INSTALL_DIR" && echo ${hidden} ;;
    esac`,
  );
  const installUv = `/bin/mkdir $UV_UNMANAGED_INSTALL; /bin/cp ${uv} $UV_UNMANAGED_INSTALL`;
  writeScript(path.join(site.bin, 'curl'), `echo '${installUv}'`);

  await assert.rejects(
    basePython(site, () => {}, signal),
    /"Get Python" runs the installer of uv/,
  );
  assert.deepEqual(fs.readdirSync(site.storage), []);
  assert.equal(await basePython({ ...site, mayDownloadPython: true }, () => {}, signal), hidden);
  assert.deepEqual(fs.readdirSync(site.storage), ['pythons', 'uv']);
  assert.equal(await basePython(site, () => {}, signal), hidden);
});

test('goes past a program that waits for input', async (context) => {
  const site = machine(context);
  fs.mkdirSync(site.storage);
  fs.renameSync(path.join(site.bin, 'python3'), path.join(site.bin, 'python3.15'));
  writeScript(path.join(site.bin, 'python3'), 'read answer');
  assert.equal(
    await basePython(site, () => {}, AbortSignal.timeout(20_000)),
    path.join(site.bin, 'python3.15'),
  );
});

test('says why a Python could not be downloaded', async (context) => {
  const site = machine(context);
  hidePython(site);
  writeScript(path.join(site.bin, 'curl'), 'echo "curl: (6) Could not resolve host" >&2; exit 6');
  const installer = new Installer({ ...site, mayDownloadPython: true });
  await assert.rejects(
    installer.install(() => {}, signal),
    /could not be downloaded: "curl: \(6\)/,
  );
});

test("gives pip's reason when the libraries cannot be had, and does not count as installed", async (context) => {
  const site = machine(context);
  const installer = new Installer({ ...site, env: { ...site.env, PIP_NO_INDEX: '1' } });
  await assert.rejects(
    installer.install(() => {}, signal),
    /could not be installed: .*No matching distribution found/,
  );
  assert.equal(installer.claim(), false);
});
