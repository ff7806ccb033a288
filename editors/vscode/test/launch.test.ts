// biome-ignore-all lint/suspicious/noTemplateCurlyInString: These are the variables of launch.json.
import assert from 'node:assert/strict';
import { type TestContext, test } from 'node:test';
import { Configuration, type Fields } from '../src/recording/launch/configuration';
import { translatorFor } from '../src/recording/launch/debuggers';
import type { JavaPaths } from '../src/recording/launch/java';
import { configurationsIn } from '../src/recording/launch/launchFile';
import { Variables } from '../src/recording/launch/variables';
import { TemporaryProject } from './support/project';

/** Resolves configurations in a project whose open file is src/app.py. The results spell its root as `@`. */
class Launcher {
  readonly project: TemporaryProject;
  readonly questions: string[] = [];
  java: JavaPaths | undefined;

  constructor(context: TestContext, files: Record<string, string | object> = {}) {
    this.project = new TemporaryProject(context, { 'src/app.py': '', ...files });
  }

  async program(fields: Fields) {
    const { project } = this;
    const variables = new Variables(project.root, project.path('src/app.py'), async (name, argument) => {
      if (name === 'config') return '${workspaceFolder}/out';
      if (name !== 'input') return undefined;
      this.questions.push(String(argument));
      return 'answer';
    });
    const configuration = new Configuration(fields, project, variables);
    const program = await translatorFor(configuration)(configuration, async () => this.java);
    return JSON.parse(JSON.stringify(program).replaceAll(project.root, '@'));
  }

  /** The folder, and then the command's words. */
  async line(fields: Fields): Promise<string> {
    const { cwd, command } = await this.program(fields);
    return `${cwd}: ${command.join('|')}`;
  }
}

test('fills in variables, and asks each question once', async (context) => {
  const launcher = new Launcher(context);
  const args = [
    '${relativeFileDirname}${/}${fileBasenameNoExtension}',
    '${input:a}-${input:a}',
    '${config:a.b}',
  ];
  const fields = {
    type: 'debugpy',
    program: '${file}',
    args: [...args, '${OTHER}', 7],
    port: '${input:unused}',
  };
  assert.equal(await launcher.line(fields), '@: python3|@/src/app.py|src/app|answer-answer|@/out|${OTHER}|7');
  assert.deepEqual(launcher.questions, ['a']);
  const withoutFile = new Variables('/', undefined, async () => undefined);
  await assert.rejects(withoutFile.fillIn('${fileDirname}'), /open the file/);
});

test('passes the environment apart from the command', async (context) => {
  const launcher = new Launcher(context, {
    '.env': 'A=default',
    'dev.env': '# Dev\nA="a b"\nB=${A}c\nC=file',
  });
  const fields = { type: 'debugpy', module: 'shop', envFile: '${workspaceFolder}/dev.env' };
  assert.deepEqual(await launcher.program({ ...fields, env: { C: '${env:HOME}', D: 1 } }), {
    command: ['python3', '-m', 'shop'],
    cwd: '@',
    env: { A: 'a b', B: 'a bc', C: process.env.HOME, D: '1' },
  });
  const envOf = async (more: Fields) => (await launcher.program({ program: 'a', ...more })).env;
  assert.deepEqual(await envOf({ type: 'python' }), { A: 'default' });
  assert.deepEqual(await envOf({ type: 'cppdbg', environment: [{ name: 'A', value: 'b' }] }), { A: 'b' });
  assert.deepEqual(await envOf({ type: 'lldb-dap', env: ['A=b=c'] }), { A: 'b=c' });
});

test('takes a folder named .env for a virtual environment', async (context) => {
  const launcher = new Launcher(context, { '.env/bin/python': '' });
  assert.equal(await launcher.line({ type: 'debugpy', program: 'a.py' }), '@: @/.env/bin/python|a.py');
});

test("runs Python's configurations", async (context) => {
  const launcher = new Launcher(context, { 'src/.venv/bin/python': '' });
  const fields = { type: 'debugpy', program: 'app.py', cwd: 'src', args: `--name "a b" 'c'` };
  assert.equal(await launcher.line(fields), '@/src: @/src/.venv/bin/python|app.py|--name|a b|c');
  const own = { type: 'python', python: '/opt/py', pythonArgs: ['-O'], code: 'a', linux: { code: 'b' } };
  assert.equal(await launcher.line(own), '@: /opt/py|-O|-c|b');
});

test("runs Node's configurations", async (context) => {
  const launcher = new Launcher(context, {
    'node_modules/.bin/tsx': '',
    'out/cli/main.js': '',
    'out/cli/main.js.map': { sources: ['../../src/cli/main.ts'] },
    'out/main.js': '',
    'out/main.js.map': { sources: ['../src/main.ts'] },
  });
  const line = (fields: Fields) => launcher.line({ type: 'node', ...fields });
  assert.equal(
    await line({ runtimeArgs: ['--inspect-brk=9', '-r', 'x'], program: 'a.js' }),
    '@: node|-r|x|a.js',
  );
  assert.equal(await line({ runtimeExecutable: 'npm', runtimeArgs: ['run', 'dev'] }), '@: npm|run|dev');
  assert.equal(await line({ runtimeExecutable: 'tsx', program: 'a.ts' }), '@: @/node_modules/.bin/tsx|a.ts');
  const outFiles = ['${workspaceFolder}/out/**/*.js', '!**/node_modules/**'];
  assert.equal(await line({ program: 'src/main.ts', outFiles }), '@: node|@/out/main.js');
  assert.equal(await line({ type: 'node-terminal', command: 'npm start' }), '@: npm|start');
});

test("runs Go's configurations", async (context) => {
  const launcher = new Launcher(context, { 'shop/go.mod': '', 'shop/cmd/main.go': '' });
  const line = (fields: Fields) => launcher.line({ type: 'go', program: 'shop/cmd', ...fields });
  assert.equal(await line({ mode: 'auto', args: ['a'] }), '@/shop/cmd: go|run|./|a');
  assert.equal(await line({ cwd: 'shop', buildFlags: "-tags='a b'" }), '@/shop: go|run|-tags=a b|./cmd');
  assert.equal(await line({ mode: 'test', args: ['-test.run', 'A'] }), '@/shop/cmd: go|test|.|-test.run|A');
  assert.equal(await line({ mode: 'auto', program: 'shop/a_test.go' }), '@/shop: go|test|.');
  assert.equal(await line({ mode: 'exec', program: 'shop/shop' }), '@/shop: @/shop/shop');
  await assert.rejects(line({ cwd: '.' }), /must lie in the program's module/);
});

test("runs Java's configurations", async (context) => {
  const launcher = new Launcher(context);
  const line = (fields: Fields) => launcher.line({ type: 'java', mainClass: 'a.Main', ...fields });
  assert.equal(
    await line({ classPaths: ['out', '/b.jar'], vmArgs: '-ea' }),
    '@: java|-ea|-cp|@/out:/b.jar|a.Main',
  );
  assert.equal(await line({ mainClass: '/a/Main.java', args: 'x' }), '@: java|/a/Main.java|x');
  await assert.rejects(line({}), /Give its "classPaths"/);
  launcher.java = { java: '/jdk/java', modulePaths: ['/m'], classPaths: ['/a', '/b'] };
  const mixed = { mainClass: 'm/a.Main', classPaths: ['$Auto', '!/b', '/c'] };
  assert.equal(await line(mixed), '@: /jdk/java|--module-path|/m|-cp|/c:/a|-m|m/a.Main');
});

test('runs native configurations', async (context) => {
  const launcher = new Launcher(context);
  assert.equal(await launcher.line({ type: 'cppdbg', program: 'a.out', args: ['x'] }), '@: @/a.out|x');
  const cargo = (...args: string[]) => launcher.line({ type: 'lldb', cargo: { args }, args: ['x'] });
  assert.equal(await cargo('build', '--bin=shop'), '@: cargo|run|--bin=shop|--|x');
  assert.equal(await cargo('test', '--no-run', '--lib'), '@: cargo|test|--lib|--|x');
});

test('says why a configuration cannot be recorded', async (context) => {
  const launcher = new Launcher(context);
  const refusals: [Fields, RegExp][] = [
    [{ type: 'chrome' }, /type is "chrome", and profls records debugpy/],
    [{ type: 'node', request: 'attach' }, /Record a Running Process/],
    [{ type: 'node' }, /no "program"/],
    [{ type: 'debugpy', program: 7 }, /"program" must be a string/],
    [{ type: 'debugpy', program: 'a', cwd: 'gone' }, /gone does not exist/],
    [{ type: 'cppdbg', program: 'a', args: ['<', 'input'] }, /without a shell/],
    [{ type: 'cppdbg', program: 'a', coreDumpPath: 'core' }, /starts no program/],
    [{ type: 'go', program: '.', mode: 'core' }, /starts no program/],
  ];
  for (const [fields, reason] of refusals) await assert.rejects(launcher.program(fields), reason);
});

test('finds the configurations in a launch.json with comments and slips', () => {
  const text = '{ // {"name": "x"}\n "configurations": [{"name": "a",}, 7, null, {}, {"name": "b"';
  const found = configurationsIn(text).map(({ fields, offset }) => [fields.name, offset]);
  assert.deepEqual(found, [
    ['a', text.indexOf('{"name": "a"')],
    ['b', text.indexOf('{"name": "b"')],
  ]);
  assert.deepEqual(configurationsIn(''), []);
});
