import assert from 'node:assert/strict';
import { test } from 'node:test';
import { programOfFile } from '../src/recording/file';
import { successorOf } from '../src/recording/processes';
import { projectPython } from '../src/recording/python';
import { TemporaryProject } from './support/project';

test('names the file by its path from the folder, so that a checkout runs its own copy', async (context) => {
  const cases = [
    { file: 'src/app.py', command: ['python3', 'src/app.py'] },
    { file: 'test_app.py', command: ['python3', '-m', 'pytest', 'test_app.py'] },
    { file: '-app.js', command: ['node', './-app.js'] },
    { file: 'App.java', command: ['java', 'App.java'] },
    { file: 'cart/sum_test.go', command: ['go', 'test', './cart'] },
    { file: 'cart/sum.go', command: ['go', 'test', './cart'] },
    { file: 'loose.go', text: 'func main() {}', command: ['go', 'run', './loose.go'] },
    { file: 'shop/cmd/main.go', text: 'func main() {}', command: ['go', 'run', './cmd'], cwd: 'shop' },
    {
      file: 'shop/cmd/gen.go',
      text: '//go:build ignore\n\nfunc main() {}',
      command: ['go', 'run', './cmd/gen.go'],
      cwd: 'shop',
    },
    { file: 'tests.py', text: 'print(1)', command: ['python3', 'tests.py'] },
    {
      file: 'api/tests.py',
      text: 'def test_a(): pass',
      command: ['python3', '-m', 'pytest', 'api/tests.py'],
    },
    { file: 'load-test.js', text: 'run();', command: ['node', 'load-test.js'] },
    { file: 'sort.bench.js', text: 'run();', command: ['node', 'sort.bench.js'] },
  ];
  const files = Object.fromEntries(cases.map(({ file, text = '' }) => [file, text]));
  const project = new TemporaryProject(context, { ...files, 'shop/go.mod': '', 'jest.config.js': '' });
  for (const { file, command, cwd = '' } of cases) {
    assert.deepEqual(await programOfFile(project.file(file)), { command, cwd: project.path(cwd) });
  }
});

test("takes the user's choice of Python, and else the nearest environment", async (context) => {
  const project = new TemporaryProject(context, {
    'venv/bin/python': '',
    '.env': 'A=1',
    'api/.venv/bin/python': '',
    'jobs/poetry.lock': '',
    'tools/poetry': '',
  });
  const pythonFor = (folder: string) => projectPython(project, project.path(folder));
  assert.deepEqual(await pythonFor('api/tests'), [project.path('api/.venv/bin/python')]);
  assert.deepEqual(await pythonFor('scripts'), [project.path('venv/bin/python')]);

  const { PATH } = process.env;
  context.after(() => Object.assign(process.env, { PATH }));
  process.env.PATH = project.path('tools');
  assert.deepEqual(await pythonFor('jobs'), ['poetry', 'run', 'python']);

  project.chosenPython = async () => '/opt/python';
  assert.deepEqual(await pythonFor('api'), ['/opt/python']);
});

test('follows a process over a restart, and never takes another that has its pid', () => {
  const service = { pid: 7, language: 'Node', modes: ['cpu'], command: ['node', 'a.js'], folder: '/srv' };
  const restarted = { ...service, pid: 8 };
  const stranger = { ...service, command: ['node', 'b.js'] };
  assert.equal(successorOf(service, [restarted, service]), service);
  assert.equal(successorOf(service, [stranger, restarted]), restarted);
  assert.equal(successorOf(service, [stranger]), undefined);
  assert.equal(successorOf(service, [restarted, { ...service, pid: 9 }]), undefined);
});
