import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { test } from 'node:test';
import { promisify } from 'node:util';
import type { Program, SourceFile } from '../src/recording/program';
import { testAt } from '../src/recording/tests/framework';
import { frameworkOf } from '../src/recording/tests/frameworks';
import { linkRunners, TemporaryProject } from './support/project';

const PYTHON = `import pytest, unittest
EXAMPLE = """
def test_in_a_string(): pass
"""
@pytest.fixture
def test_data(): pass

@pytest.mark.parametrize("n", [1, 2])
def test_sum(n):
    def test_inner(): pass
    print("\\nran sum", n)

def test_sum_again(): print("\\nran again")

class TestCart:
    def helper(self): pass
    class TestEmpty:
        def test_größe(self): print("\\nran size")

class Orders(unittest.TestCase):
    if True:
        def testTotal(self): print("\\nran total")

class Helper:
    def test_nothing(self): pass
`;

const GO = `//go:build slow

package cart
import ("fmt"; "testing")
/*
func TestInAComment(t *testing.T) {}
*/
func Testify() {}
func TestMain(m *testing.M) { m.Run() }
func TestSum(t *testing.T) { fmt.Println("ran sum") }
func TestSumAgain(t *testing.T) { fmt.Println("ran again") }
func BenchmarkSum(b *testing.B) { fmt.Println("\\nran benchmark"); b.SkipNow() }
`;

const JAVASCRIPT = `const ran = (what) => () => void process.stdout.write('\\nran ' + what + '\\n');
// it('in a comment', ran('comment'));
function shared() { it('is shared', ran('shared')); }
describe('cart (a+b)', () => {
  it('adds', ran('adds'));
  it('adds twice', ran('twice'));
  describe(\`when \${'empty'}\`, () => {
    test('costs $0 [or "less"] \\\\ \${x} \\u00e9\\n' + "it's 100%s", ran('odd'));
    shared();
  });
  test.each([1, 2])('holds %i items', (n) => ran('holds ' + n)());
  it.skip('is skipped', ran('skipped'));
  it.todo('is to do');
});
test('adds', ran('outer'));
const describeIf = describe;
describeIf('online', () => { it('pays', ran('pays')); });
/x/.test('no test', 1);
`;

function namesIn(file: SourceFile): string[] | undefined {
  const tests = frameworkOf(file)?.testsIn(file);
  return tests?.map(({ name }) => name);
}

function programOf(file: SourceFile, name: string): Promise<Program> {
  const framework = frameworkOf(file) ?? assert.fail(`${file.path} has no framework`);
  const tests = framework.testsIn(file);
  const found = tests.find((each) => each.name === name) ?? assert.fail(`no test ${name}`);
  return framework.program(file, found.selector);
}

/** Runs the real runner, and returns what the tests that ran have printed. */
async function whatRuns(file: SourceFile, name: string): Promise<string[]> {
  const { command, cwd } = await programOf(file, name);
  const [program = '', ...args] = command;
  // Go shows the output of a test that passes only with -v.
  const env = { ...process.env, PYTEST_ADDOPTS: '-s', GOFLAGS: '-v' };
  const { stdout } = await promisify(execFile)(program, args, { cwd, env });
  return stdout.match(/(?<=^ran ).*/gm) ?? [];
}

test('finds the tests of pytest, and runs only the chosen ones', async (context) => {
  const project = new TemporaryProject(context, {
    'api/pyproject.toml': '',
    'api/tests/test_cart.py': PYTHON,
    'api/cart.py': PYTHON,
  });
  const file = project.file('api/tests/test_cart.py');
  assert.deepEqual(namesIn(file), [
    'test_sum',
    'test_sum_again',
    'TestCart',
    'TestCart.TestEmpty',
    'TestCart.TestEmpty.test_größe',
    'Orders',
    'Orders.testTotal',
  ]);
  assert.equal(namesIn(project.file('api/cart.py')), undefined);
  assert.equal((await programOf(file, 'Orders')).cwd, project.path('api'));
  assert.deepEqual(await whatRuns(file, 'test_sum'), ['sum 1', 'sum 2']);
  assert.deepEqual(await whatRuns(file, 'TestCart.TestEmpty.test_größe'), ['size']);
  assert.deepEqual(await whatRuns(file, 'Orders'), ['total']);
});

test('takes the innermost test on the line of the cursor', (context) => {
  const file = new TemporaryProject(context, { 'test_cart.py': PYTHON }).file('test_cart.py');
  const tests = frameworkOf(file)?.testsIn(file) ?? [];
  const nameAt = (words: string) => {
    const from = PYTHON.lastIndexOf('\n', PYTHON.indexOf(words)) + 1;
    return testAt(tests, { from, to: PYTHON.indexOf('\n', from) })?.name;
  };
  assert.equal(nameAt('parametrize'), 'test_sum');
  assert.equal(nameAt('test_inner'), 'test_sum');
  assert.equal(nameAt('def helper'), 'TestCart');
  assert.equal(nameAt('größe'), 'TestCart.TestEmpty.test_größe');
  assert.equal(nameAt('class Helper'), undefined);
});

test("finds Go's tests and benchmarks, and runs only the chosen one", async (context) => {
  const files = { 'shop/go.mod': 'module shop\n', 'shop/cart/sum_test.go': GO };
  const file = new TemporaryProject(context, files).file('shop/cart/sum_test.go');
  assert.deepEqual(namesIn(file), ['TestSum', 'TestSumAgain', 'BenchmarkSum']);
  assert.deepEqual(await whatRuns(file, 'TestSum'), ['sum']);
  assert.deepEqual(await whatRuns(file, 'BenchmarkSum'), ['benchmark']);
});

for (const runner of ['vitest', 'jest']) {
  test(`finds the tests of ${runner}, and runs only the chosen ones`, async (context) => {
    const project = new TemporaryProject(context, {
      'cart/package.json': { scripts: { test: runner } },
      'cart/vitest.config.mjs': 'export default { test: { globals: true } };',
      'cart/[id]/sum.test.js': JAVASCRIPT,
    });
    linkRunners(project.root);
    const file = project.file('cart/[id]/sum.test.js');
    const odd = `costs $0 [or "less"] \\ \${x} é\nit's 100%s`;
    const inCart = ['adds', 'adds twice', 'when …', odd, 'holds %i items'];
    assert.deepEqual(namesIn(file), ['is shared', 'cart (a+b)', ...inCart, 'adds', 'pays']);
    assert.deepEqual(await whatRuns(file, 'adds'), ['adds']);
    assert.deepEqual(await whatRuns(file, odd), ['odd']);
    assert.deepEqual(await whatRuns(file, 'when …'), ['odd', 'shared']);
    assert.deepEqual(await whatRuns(file, 'is shared'), ['shared']);
    assert.deepEqual(await whatRuns(file, 'pays'), ['pays']);
    assert.deepEqual(await whatRuns(file, 'holds %i items'), ['holds 1', 'holds 2']);
  });
}

test('reads TypeScript with JSX and decorators, and does not guess past a syntax error', (context) => {
  const text = `import { it } from 'vitest';
    @Service() class Cart { constructor(@Inject() private a: new <T>(x: T) => { b(): T | undefined }) {} }
    it.concurrent.for<Row>(rows)('draws $name', async ({ name }: Row) => { render(<p>it's {name}</p>); });
    describe.each\`a | b\`(Cart.name, () => { it('sums', () => {}); });`;
  const project = new TemporaryProject(context, { 'a.spec.tsx': text, 'b.spec.tsx': `${text} it('is', (` });
  assert.deepEqual(namesIn(project.file('a.spec.tsx')), ['draws $name', 'Cart.name', 'sums']);
  assert.throws(() => namesIn(project.file('b.spec.tsx')), /b.spec.tsx has a syntax error/);
});

test('chooses the runner and its folder in a monorepo', async (context) => {
  const plain = "it('a', () => {});";
  const project = new TemporaryProject(context, {
    'package.json': { devDependencies: { jest: '30' } },
    'jest.config.js': '',
    'node_modules/jest/package.json': { bin: 'jest.js' },
    'shared/package.json': { devDependencies: { jest: '30' } },
    'shared/__tests__/a.js': plain,
    'shared/__tests__/helper.js': 'export const a = 1;',
    'shared/browser.spec.ts': `import { test } from '@playwright/test'; ${plain}`,
    'shared/missing.test.ts': `import { it } from 'vitest'; ${plain}`,
    'esm/package.json': {
      scripts: { test: 'tsc -c x && NODE_OPTIONS=--experimental-vm-modules jest -c unit.json' },
    },
    'esm/a.test.js': plain,
    'web/package.json': { devDependencies: { vitest: '5' } },
    'web/node_modules/vitest/package.json': { bin: { vitest: 'vitest.mjs' } },
    'web/src/a.bench.ts': plain,
  });
  const start = async (name: string) => {
    const { command, cwd } = await programOf(project.file(name), 'a');
    return `${cwd}: ${command.join(' ')}`.replaceAll(project.root, '.');
  };
  assert.match(await start('shared/__tests__/a.js'), /^\.: node \S+jest.js \S+ shared\/__tests__\/a.js /);
  assert.match(
    await start('esm/a.test.js'),
    /^\.\/esm: node --experimental-vm-modules .* --config=unit.json /,
  );
  assert.match(
    await start('web/src/a.bench.ts'),
    /^\.\/web: node \.\/web\S+vitest.mjs bench --run src\/a.bench.ts /,
  );
  await assert.rejects(start('shared/missing.test.ts'), /vitest is not installed/);
  assert.equal(namesIn(project.file('shared/__tests__/helper.js')), undefined);
  assert.equal(namesIn(project.file('shared/browser.spec.ts')), undefined);
});
