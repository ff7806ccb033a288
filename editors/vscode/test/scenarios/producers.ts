import { type Scenario, type Scene, SECONDS_TO_START, trustWorkspace } from '../support/scenario';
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
    steps: [trustWorkspace, showsEachLanguage],
  },
  {
    name: 'offers memray for its capture, and shows two metrics on a line',
    prepare: (workspace) => copy(workspace, 'memray/app.py', 'memray/plain.bin'),
    steps: [trustWorkspace, installsMemray, showsSecondMetric],
  },
];

function copy(workspace: Workspace, ...names: string[]): void {
  for (const name of names) workspace.write(name, fixture(name));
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
