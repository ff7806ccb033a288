// Tells whether Vitest or Jest runs a file, and from which folder.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import * as path from 'node:path';
import type { Program, SourceFile } from '../program';
import { argumentFor, firstHolding, foldersUpFrom, foldersWithin } from '../project';
import type { Framework } from './framework';
import { javaScriptTestsIn } from './javaScriptTests';

type Runner = 'vitest' | 'jest';

/** The parts of a package.json that matter here. */
interface Manifest {
  bin?: string | Record<string, string>;
  scripts?: Record<string, string>;
  dependencies?: object;
  devDependencies?: object;
  jest?: object;
}

const RUNNERS: Runner[] = ['vitest', 'jest'];
const SURE_TEST_NAME = /\.(test|spec)\.\w+$/;
/** A script that runs by itself may have such a name too, as `load-test.js` does. */
const LIKELY_TEST_NAME = /[._-](test|spec|bench|benchmark)\.\w+$/;
const BENCHMARK_NAME = /\.(bench|benchmark)\.\w+$/;
const TEST_FOLDER = /^(__tests__|tests?)$/;
const IMPORT_OF_RUNNER = /(?:from |require\()['"](?:(vitest)|@(jest)\/globals)['"]/;
const IMPORT_OF_OTHER_RUNNER =
  /(?:from |require\()['"](node:test|bun:test|@playwright\/test|mocha|ava|tap)['"]/;
const CONFIG_FLAG = /\s(?:--config|-c)[= ]['"]?([^\s'"]+)/;
/** Jest needs this flag of Node's for ES modules, so projects put it in their test script. */
const VM_MODULES = '--experimental-vm-modules';
/** A test that is worth profiling is slow, and the profiler slows it further. */
const TEST_TIMEOUT = '--testTimeout=600000';

export function javaScriptRunnerFor(file: SourceFile): Framework | undefined {
  if (!looksLikeTests(file)) return undefined;
  const folders = foldersWithin(file.project, path.dirname(file.path));
  const runner = runnerOf(file.text, folders);
  if (!runner) return undefined;
  return {
    testsIn: javaScriptTestsIn,
    program: async (file, selector) => program(runner, folders, file, selector),
  };
}

function looksLikeTests(file: SourceFile): boolean {
  if (SURE_TEST_NAME.test(file.path)) return true;
  const folders = path.relative(file.project.root, path.dirname(file.path)).split(path.sep);
  const isLikely = LIKELY_TEST_NAME.test(file.path) || folders.some((name) => TEST_FOLDER.test(name));
  return isLikely && javaScriptTestsIn(file).length > 0;
}

function runnerOf(text: string, folders: string[]): Runner | undefined {
  const imported = IMPORT_OF_RUNNER.exec(text);
  if (imported) return imported[1] ? 'vitest' : 'jest';
  if (IMPORT_OF_OTHER_RUNNER.test(text)) return undefined;
  for (const folder of folders) {
    for (const isSign of [testScript, hasConfiguration, dependsOn]) {
      const runner = RUNNERS.find((each) => isSign(folder, each));
      if (runner) return runner;
    }
  }
  return undefined;
}

function program(runner: Runner, folders: string[], file: SourceFile, selector?: string): Program {
  const cwd =
    folders.find((folder) => testScript(folder, runner) || hasConfiguration(folder, runner)) ??
    firstHolding(folders, ['package.json']) ??
    file.project.root;
  const script = testScript(cwd, runner) ?? '';
  const nodeFlags = script.includes(VM_MODULES) ? [VM_MODULES] : [];
  const command = [...starter(runner, cwd, nodeFlags), ...flagsFor(runner, argumentFor(file.path, cwd))];
  const configuration = CONFIG_FLAG.exec(script)?.[1];
  if (configuration) command.push(`--config=${configuration}`);
  if (selector) command.push(`--testNamePattern=${selector}`);
  return { command, cwd };
}

/** Coverage is switched off, because it would be a good part of the profile. */
function flagsFor(runner: Runner, file: string): string[] {
  if (runner === 'jest') return ['--runTestsByPath', file, '--runInBand', '--coverage=false', TEST_TIMEOUT];
  const verb = BENCHMARK_NAME.test(file) ? ['bench', '--run'] : ['run'];
  return [...verb, file.replaceAll(path.sep, '/'), '--coverage.enabled=false', TEST_TIMEOUT];
}

/** This is not npx, which would download a runner that is missing. */
function starter(runner: Runner, cwd: string, nodeFlags: string[]): string[] {
  for (const folder of foldersUpFrom(cwd)) {
    const installed = path.join(folder, 'node_modules', runner);
    const { bin } = manifestIn(installed);
    const script = typeof bin === 'string' ? bin : bin?.[runner];
    if (script) return ['node', ...nodeFlags, path.join(installed, script)];
    if (existsSync(path.join(folder, '.pnp.cjs'))) return ['yarn', 'run', runner];
  }
  throw new Error(`${runner} is not installed for ${cwd}. Install that package's dependencies first.`);
}

/** The part of the package's `test` script that starts the runner, if it does. */
function testScript(folder: string, runner: Runner): string | undefined {
  const commands = String(manifestIn(folder).scripts?.test ?? '').split(/&&|\|\||;/);
  return commands.find((command) => new RegExp(`(^|[\\s/])${runner}(\\.m?js)?(\\s|$)`).test(command));
}

function hasConfiguration(folder: string, runner: Runner): boolean {
  if (runner === 'jest' && manifestIn(folder).jest) return true;
  return existsSync(folder) && readdirSync(folder).some((name) => name.startsWith(`${runner}.config.`));
}

function dependsOn(folder: string, runner: Runner): boolean {
  const { dependencies, devDependencies } = manifestIn(folder);
  return runner in { ...dependencies, ...devDependencies };
}

/** Empty if it is missing, or is being edited and does not parse. */
function manifestIn(folder: string): Manifest {
  try {
    return JSON.parse(readFileSync(path.join(folder, 'package.json'), 'utf8')) ?? {};
  } catch {
    return {};
  }
}
