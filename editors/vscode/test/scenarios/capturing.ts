import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { eventually } from '../support/eventually';
import { type Scenario, type Scene, SECONDS_TO_START } from '../support/scenario';
import { fixture } from '../support/workspace';

export const CAPTURING: Scenario[] = [
  { name: 'records the current file', steps: [recordsCurrentFile] },
  { name: 'compares with HEAD', steps: [comparesWithHead] },
  { name: 'pulls a profile', steps: [pullsWithToken] },
];

/** Records the current file by line, with the py-spy that the extension has brought. */
async function recordsCurrentFile({ editor }: Scene) {
  await editor.open('wordstats.py');
  await editor.run('profls: Record Current File');
  await editor.sees(editor.statusBar, /python3-wordstats/, SECONDS_TO_START);
  await editor.sees(editor.terminal, /\d%.*suggest|\d%.*distance/);
  // Only py-spy gives a figure to a line that calls no Python.
  await editor.open('spelling.py');
  await editor.sees(editor.line('current.append'), /\d%/);
}

/** Compares the working tree with HEAD. */
async function comparesWithHead({ editor, workspace }: Scene) {
  const author = ['-c', 'user.name=test', '-c', 'user.email=test@example.com'];
  workspace.write('count.py', 'def count():\n    for _ in range(50_000_000):\n        pass\n\n\ncount()\n');
  await workspace.exec('git', 'init');
  await workspace.exec('git', 'add', 'count.py');
  await workspace.exec('git', ...author, 'commit', '--message', 'Count');
  workspace.write('count.py', 'def count():\n    for _ in range(10_000_000):\n        pass\n\n\ncount()\n');
  await editor.open('count.py');
  await editor.run('profls: Compare with HEAD');
  await editor.sees(editor.terminal, /▼.*count/, SECONDS_TO_START);
  await editor.sees(editor.lenses, /▼/);
}

/** Pulls a profile with a token, and keeps the token for that origin. */
async function pullsWithToken({ editor }: Scene) {
  const logins: (string | undefined)[] = [];
  const service = createServer((request, response) => {
    logins.push(request.headers.authorization);
    response.end(fixture('go/cpu.pprof'));
  });
  await once(service.listen(0, '127.0.0.1').unref(), 'listening');
  const { port } = service.address() as AddressInfo;
  const pull = async (host: string) => {
    await editor.run('profls: Pull Profile');
    await editor.answer('The address', `http://${host}:${port}/debug/pprof/profile?seconds=1`);
  };

  await editor.open('main.go');
  await pull('127.0.0.1');
  await editor.choose('Token');
  await editor.answer('bearer token', 'sesame');
  await editor.sees(editor.terminal, /\.profiles/, SECONDS_TO_START);
  await editor.sees(editor.statusBar, / · cpu · /);
  assert.deepEqual(logins, ['Bearer sesame']);
  assert.doesNotMatch(await editor.text(editor.terminal), /sesame/);

  await pull('localhost');
  await editor.sees(editor.choices, /^No login/);
  await editor.page.keyboard.press('Escape');
  await pull('127.0.0.1');
  await editor.choose('Saved login');
  await eventually(() => assert.deepEqual(logins, ['Bearer sesame', 'Bearer sesame']));
  service.close();
}
