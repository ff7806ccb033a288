import { utimesSync } from 'node:fs';
import { type Scenario, type Scene, SECONDS_TO_START } from '../support/scenario';
import { fixture, type Workspace } from '../support/workspace';

export const PRODUCERS: Scenario[] = [
  {
    name: 'starts for profiles of R, Ruby and Julia',
    prepare: (workspace) =>
      copy(
        workspace,
        'rprof/app.R',
        'rprof/Rprof.out',
        'stackprof/app.rb',
        'stackprof/raw.dump',
        'julia/app.jl',
        'julia/tree.txt',
      ),
    steps: [showsEachLanguage],
  },
  {
    name: 'offers memray for its capture, and shows two metrics on a line',
    prepare: (workspace) => copy(workspace, 'memray/app.py', 'memray/plain.bin'),
    steps: [installsMemray, showsSecondMetric],
  },
  {
    name: 'shows the metric of another profile beside the first',
    prepare: writeTimeAndMemory,
    steps: [showsAnotherProfile],
  },
];

const YESTERDAY = Date.now() / 1000 - 24 * 60 * 60;

function copy(workspace: Workspace, ...names: string[]): void {
  for (const name of names) workspace.write(name, fixture(name));
}

/** Two runs, of which that in time is the newer. */
function writeTimeAndMemory(workspace: Workspace): void {
  workspace.write('grow.py', 'def grow():\n    return bytearray(5_000_000)\n');
  const shared = { frames: [{ name: 'grow', file: 'grow.py', line: 2 }] };
  const speedscope = (unit: string, weight: number) =>
    JSON.stringify({
      exporter: 'py-spy@0.4.1',
      shared,
      profiles: [{ type: 'sampled', unit, samples: [[0]], weights: [weight] }],
    });
  workspace.write('memory.json', speedscope('bytes', 5_000_000));
  utimesSync(workspace.path('memory.json'), YESTERDAY, YESTERDAY);
  workspace.write('time.json', speedscope('milliseconds', 300));
}

async function showsAnotherProfile({ editor }: Scene) {
  await editor.open('grow.py');
  await editor.sees(editor.line('bytearray'), /100% 300 ms$/, SECONDS_TO_START);
  await editor.run('profls: Select Metric');
  await editor.choose('Also show another profile…');
  await editor.choose('memory.json');
  await editor.sees(editor.line('bytearray'), /100% 300 ms \| 100% 5\.00 MB$/);
  await editor.sees(editor.lenses, /300 ms \| 100% 5\.00 MB/);
  await editor.sees(editor.statusBar, /time\.json.* · time \+ bytes/);
}

async function showsEachLanguage({ editor }: Scene) {
  for (const [file, line] of Object.entries({
    'app.R': 'root.sum(',
    'app.rb': 'spin(9',
    'app.jl': 'first = fib',
  })) {
    await editor.open(file);
    await editor.sees(editor.line(line), /→ [\d.]+% (root\.sum|spin|fib)/, SECONDS_TO_START);
    await editor.sees(editor.lenses, /% total/);
  }
}

async function installsMemray({ editor }: Scene) {
  await editor.open('app.py');
  await editor.sees(editor.toasts, /needs the library memray to read plain\.bin/, SECONDS_TO_START);
  await editor.page.getByRole('button', { name: 'Install memray' }).click();
  await editor.sees(editor.line('bytearray(500_000)'), /% 5\.00 MB$/, SECONDS_TO_START);
}

async function showsSecondMetric({ editor }: Scene) {
  await editor.run('profls: Select Metric');
  await editor.choose('Also show peak_bytes');
  await editor.sees(editor.line('bytearray(500_000)'), /% 5\.00 MB \| [\d.]+% 500 kB peak_bytes$/);
  await editor.run('profls: Select Metric');
  await editor.choose('Stop showing peak_bytes');
  await editor.sees(editor.line('bytearray(500_000)'), /% 5\.00 MB$/);
}
