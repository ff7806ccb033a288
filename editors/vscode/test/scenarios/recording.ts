// biome-ignore-all lint/suspicious/noTemplateCurlyInString: These are the variables of launch.json.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { program } from '../support/codeServer';
import { eventually } from '../support/eventually';
import { linkRunners } from '../support/project';
import { type Scenario, type Scene, SECONDS_TO_START } from '../support/scenario';
import type { Workspace } from '../support/workspace';

export const RECORDING: Scenario[] = [
  {
    name: 'profiles a test, and records it again',
    steps: [profilesPytest, recordsAgainAfterReload, profilesVitest, profilesGoBenchmark, hidesLenses],
  },
  {
    name: 'profiles a launch configuration',
    prepare: writeLaunches,
    steps: [refusesLaunches, profilesLaunch, offersAnotherMode, followsAdvice],
  },
  { name: 'records a running process', steps: [recordsProcess, recordsTwoAtOnce] },
];

const SECONDS_TO_RECORD = SECONDS_TO_START;

const PYTESTS = `import time


class TestCart:
    def test_computes(self):
        end = time.process_time() + 1
        while time.process_time() < end: sum(range(100_000))

    def test_other(self):
        raise AssertionError
`;

const VITESTS = `import { describe, it } from 'vitest';

describe('cart (a+b)', () => {
  it('costs \${x} "in all"', function computes() {
    for (const end = Date.now() + 1000; Date.now() < end; ) Math.random();
  });
  it('fails', () => { throw new Error(); });
});
`;

const GO_TESTS = `package cart

import "testing"

var total int

func TestFails(t *testing.T) { t.Fail() }

func BenchmarkSum(b *testing.B) {
	for i := 0; i < b.N; i++ { total += total % (i + 7) }
}
`;

/** It runs until the file `done` exists, so that its advice stays on the screen. */
const ADVISER = `import os, time

print("--mode wall is advised", flush=True)
while not os.path.exists("done"): time.sleep(0.1)
while time.process_time() < 1: sum(range(100_000))
`;

/** It says that it has started by writing a file. */
const SERVICE = `import sys

open(sys.argv[0] + ".started", "w")
while True: sum(range(100_000))
`;

/** The facts of the recordings in a folder, oldest first. */
function factsIn({ workspace }: Scene, folder = '.') {
  const profiles = workspace.path(`${folder}/.profiles`);
  const names = fs.readdirSync(profiles).filter((name) => name.endsWith('.facts'));
  const facts = names.map((name) => JSON.parse(fs.readFileSync(path.join(profiles, name), 'utf8')));
  return facts.sort((one, other) => one.started - other.started);
}

/** Waits until a folder has that many recordings and none is running. Returns the newest one's facts. */
async function recorded(scene: Scene, count: number, folder?: string) {
  await eventually(() => assert.equal(factsIn(scene, folder).length, count), SECONDS_TO_RECORD);
  await eventually(async () => assert.equal(await stopButton(scene).count(), 0), SECONDS_TO_RECORD);
  return factsIn(scene, folder).at(-1);
}

function stopButton({ editor }: Scene) {
  return editor.statusBar.getByText('Stop Recording');
}

/** A lens is drawn apart from its line, and only later moves into its place just above it. */
async function clickLens({ editor }: Scene, title: string, line: string) {
  const lens = await eventually(async () => {
    await editor.lensesSettle();
    const below = (await editor.line(line).boundingBox()) ?? assert.fail(`no line has ${line}`);
    for (const each of await editor.lenses.getByText(title, { exact: true }).all()) {
      const box = await each.boundingBox();
      if (box && box.y < below.y && below.y - box.y < 1.5 * below.height) return each;
    }
    assert.fail(`no ${title} above ${line}`);
  }, SECONDS_TO_START);
  await lens.click();
}

async function seesWarning({ editor }: Scene, pattern: RegExp) {
  await editor.sees(editor.toasts, pattern, SECONDS_TO_START);
  await editor.run('Notifications: Clear All Notifications');
  await editor.seesNo(editor.toasts);
}

/** Profiles one method from its lens, with the project's own Python. */
async function profilesPytest(scene: Scene) {
  const { editor, workspace } = scene;
  workspace.write('api/pytest.ini', '[pytest]\naddopts = --disable-plugin-autoload\n');
  workspace.write('api/test_cart.py', PYTESTS);
  fs.symlinkSync(path.resolve(program('pytest'), '../..'), workspace.path('api/.venv'));
  await editor.open('test_cart.py');
  await clickLens(scene, 'Profile', 'def test_computes');
  const { command, status, profiler } = await recorded(scene, 1, 'api');
  const python = workspace.path('api/.venv/bin/python');
  assert.deepEqual(command, [python, '-m', 'pytest', 'test_cart.py::TestCart::test_computes']);
  assert.deepEqual([status, profiler], [0, 'py-spy']);
  await editor.sees(editor.line('while time'), /\d%/);
}

/** Records the same test after a reload, in another mode, and then keeps to that mode. */
async function recordsAgainAfterReload(scene: Scene) {
  const { editor } = scene;
  await editor.reload();
  await editor.open('notes.txt');
  await editor.run('profls: Record Again (Choose Mode)');
  await editor.sees(editor.choices, /CPU time.*\nWall time--mode wall.*\nMemory.*\nEvery call/);
  await editor.screenshot('modes');
  await editor.choose('Wall time');
  await recorded(scene, 2, 'api');
  await editor.run('profls: Record Again');
  await recorded(scene, 3, 'api');
  const facts = factsIn(scene, 'api');
  assert.deepEqual(
    facts.map(({ mode }) => mode),
    ['cpu', 'wall', 'wall'],
  );
  assert.deepEqual(facts[2].command, facts[0].command);
}

/** Profiles the test at the cursor, whose name a shell or a task would garble. */
async function profilesVitest(scene: Scene) {
  const { editor, workspace } = scene;
  workspace.write('web/package.json', '{"type": "module"}');
  workspace.write('web/cart.test.ts', VITESTS);
  linkRunners(workspace.path('web'));
  await editor.open('cart.test.ts', 5);
  await editor.run('profls: Profile Test at Cursor');
  assert.equal((await recorded(scene, 1, 'web')).status, 0);
  await editor.sees(editor.lenses, /% total/);
}

async function profilesGoBenchmark(scene: Scene) {
  const { editor, workspace } = scene;
  workspace.write('shop/go.mod', 'module shop\n');
  workspace.write('shop/cart/sum_test.go', GO_TESTS);
  await editor.open('sum_test.go');
  await clickLens(scene, 'Choose Mode…', 'func BenchmarkSum');
  await editor.choose('CPU time');
  const { status, benchmarks } = await recorded(scene, 1, 'shop');
  assert.deepEqual([status, benchmarks.length], [0, 1]);
  await editor.sees(editor.line('total +='), /\d%/);
}

async function hidesLenses({ editor, workspace }: Scene) {
  workspace.configure({ 'profls.profileLenses': false });
  await editor.seesNo(editor.lenses.getByText('Profile', { exact: true }));
}

function writeLaunches(workspace: Workspace) {
  const tasks = [
    { label: 'copy', type: 'shell', command: 'cp job.txt job.py' },
    { label: 'build', dependsOn: ['copy'] },
  ];
  const job = {
    name: 'Job',
    type: 'debugpy',
    request: 'launch',
    program: '${workspaceFolder}/job.py',
    args: ['${input:size}'],
    env: { TOKEN: 'sesame' },
    envFile: '${workspaceFolder}/job.env',
    preLaunchTask: 'build',
  };
  const configurations = [job, { name: 'Browser', type: 'chrome', request: 'launch' }];
  const inputs = [{ id: 'size', type: 'promptString', description: 'How large?' }];
  workspace.write('.vscode/launch.json', JSON.stringify({ configurations, inputs }, null, 2));
  workspace.write('.vscode/tasks.json', JSON.stringify({ version: '2.0.0', tasks }));
}

/** Says why it cannot record a browser, and records no program whose build failed. */
async function refusesLaunches(scene: Scene) {
  const { editor, workspace } = scene;
  await editor.open('launch.json');
  await editor.run('profls: Profile Launch Configuration');
  await editor.choose('Browser');
  await seesWarning(scene, /"Browser" cannot be recorded. Its type is "chrome"/);
  await editor.run('profls: Profile Launch Configuration');
  await editor.choose('Job');
  await seesWarning(scene, /preLaunchTask "build" failed/);
  assert.equal(fs.existsSync(workspace.path('.profiles')), false);
}

/** Builds, asks for the input, and gives the program an environment that is neither shown nor kept. */
async function profilesLaunch(scene: Scene) {
  const { editor, workspace } = scene;
  workspace.write('job.env', 'KEY=mellon\n');
  const check = 'assert os.environ["TOKEN"].startswith("ses") and os.environ["KEY"].startswith("mel")';
  workspace.write(
    'job.txt',
    `import os, time\n${check}\nwhile time.process_time() < 1: sum(range(100_000))\n`,
  );
  await editor.lensesSettle();
  await editor.lenses.getByText('Profile', { exact: true }).click();
  await editor.answer('How large?', 'very large');
  const facts = await recorded(scene, 1);
  assert.deepEqual([facts.status, ...facts.command], [0, 'python3', workspace.path('job.py'), 'very large']);
  assert.doesNotMatch(JSON.stringify(facts) + (await editor.text(editor.terminal)), /sesame|mellon/);
  await editor.sees(editor.statusBar, /python3-job/);
}

/** After a run that fails, offers the other modes. */
async function offersAnotherMode(scene: Scene) {
  const { editor, workspace } = scene;
  workspace.write('brief.py', 'import os\nos._exit(2)\n');
  await editor.open('brief.py');
  await editor.run('profls: Record Current File');
  await editor.sees(editor.toasts, /recording of "brief.py" failed/, SECONDS_TO_RECORD);
  await editor.screenshot('failed');
  workspace.write('brief.py', 'sum(range(1000))\n');
  await editor.page.getByRole('button', { name: 'Choose Another Mode…' }).click();
  await editor.choose('Every call');
  await eventually(() => assert.equal(factsIn(scene).at(-1).profiler, 'cprofile'), SECONDS_TO_RECORD);
}

/** A click on the flag in a piece of advice records again with that flag. */
async function followsAdvice(scene: Scene) {
  const { editor, workspace } = scene;
  workspace.write('advises.py', ADVISER);
  await editor.open('advises.py');
  await editor.run('profls: Record Current File');
  await editor.sees(editor.terminal, /^--mode wall is advised/m, SECONDS_TO_RECORD);
  const advice = editor.terminal.filter({ hasText: 'is advised' });
  const onTheFlag = { position: { x: 30, y: 8 }, force: true };
  await eventually(async () => {
    await editor.line('import').hover();
    await advice.hover(onTheFlag);
    await editor.sees(editor.page.locator('.hover-contents'), /Record again: Wall time/, 5);
  }, SECONDS_TO_RECORD);
  await advice.click({ ...onTheFlag, modifiers: ['Control'] });
  workspace.write('done', '');
  await eventually(() => assert.equal(factsIn(scene).at(-1).mode, 'wall'), SECONDS_TO_RECORD);
  await editor.seesNo(stopButton(scene));
}

/** Picks a process, stops the recording, and leaves the process running. */
async function recordsProcess(scene: Scene) {
  const { editor, workspace } = scene;
  workspace.write('service.py', SERVICE);
  const python = (await workspace.exec('python3', '-c', 'import sys; print(sys.executable)')).trim();
  const service = spawn(python, ['service.py'], { cwd: workspace.root, stdio: 'ignore' });
  try {
    await editor.open('service.py');
    await editor.run('profls: Record a Running Process');
    await editor.sees(
      editor.choices,
      new RegExp(`^python.* service.pyPython · pid ${service.pid} `),
      SECONDS_TO_START,
    );
    await editor.screenshot('processes');
    await editor.choose(`pid ${service.pid} ·`);
    await editor.choose('CPU time');
    await eventually(() => workspace.exec('grep', '-r', 'Sampling process', '.profiles'), SECONDS_TO_RECORD);
    await editor.screenshot('recording');
    await editor.page.waitForTimeout(2000);
    await stopButton(scene).click();
    const { pid, status } = await recorded(scene, 1);
    assert.deepEqual([pid, status], [service.pid, 0]);
    await editor.sees(editor.line('while True'), /\d%/);
    assert.deepEqual([service.exitCode, service.signalCode], [null, null]);
  } finally {
    service.kill('SIGKILL');
  }
}

/** A second recording starts its own program, and each is stopped apart from the other. */
async function recordsTwoAtOnce(scene: Scene) {
  const { editor, workspace } = scene;
  for (const name of ['first.py', 'second.py']) {
    workspace.write(name, SERVICE);
    await editor.open(name);
    await editor.run('profls: Record Current File');
    await eventually(() => fs.accessSync(workspace.path(`${name}.started`)), SECONDS_TO_RECORD);
  }
  await editor.run('profls: Record Again');
  await seesWarning(scene, /"second.py" is still being recorded/);
  await stopButton(scene).click();
  await editor.choose('first.py');
  await eventually(
    () => assert.deepEqual(factsIn(scene)[1].command, ['python3', 'first.py']),
    SECONDS_TO_RECORD,
  );
  await eventually(async () => assert.doesNotMatch(await stopButtonLabel(scene), /first/), SECONDS_TO_RECORD);
  await stopButton(scene).click();
  assert.deepEqual((await recorded(scene, 3)).command, ['python3', 'second.py']);
}

async function stopButtonLabel({ editor }: Scene): Promise<string> {
  return (await editor.page.locator('[id="profls.profls.stop"]').getAttribute('aria-label')) ?? '';
}
