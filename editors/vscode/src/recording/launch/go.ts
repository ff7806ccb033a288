import * as path from 'node:path';
import { goArgument } from '../goPackages';
import type { Program } from '../program';
import { firstHolding, foldersUpFrom } from '../project';
import type { Configuration } from './configuration';

export async function goProgram(configuration: Configuration): Promise<Program> {
  const program = await configuration.path('program');
  if (!program) throw new Error('It has no "program".');
  const mode = await modeOf(configuration, program);
  const folder = mode === 'exec' || program.endsWith('.go') ? path.dirname(program) : program;
  const cwd = await configuration.cwd(folder);
  const args = await configuration.words('args');
  const env = await configuration.environment();
  const flags = await configuration.words('buildFlags');
  switch (mode) {
    case 'exec':
      return { command: [program, ...args], cwd, env };
    case 'test':
      // `go test` runs the tests in their package's folder, wherever it is started.
      return { command: ['go', 'test', ...flags, '.', ...args], cwd: folder, env };
    case 'debug':
      checkThatGoFinds(folder, cwd);
      return { command: ['go', 'run', ...flags, goArgument(program, cwd), ...args], cwd, env };
    default:
      throw new Error(`Its mode is "${mode}", which starts no program.`);
  }
}

async function modeOf(configuration: Configuration, program: string): Promise<string> {
  const mode = (await configuration.text('mode')) ?? 'debug';
  if (mode !== 'auto') return mode;
  const { activeFile = '' } = configuration.variables;
  const file = path.dirname(activeFile) === program ? activeFile : program;
  return file.endsWith('_test.go') ? 'test' : 'debug';
}

/** `go run` builds in the folder in which the program runs. */
function checkThatGoFinds(folder: string, cwd: string): void {
  const module = firstHolding(foldersUpFrom(folder), ['go.mod']);
  const around = foldersUpFrom(cwd);
  if (!module || firstHolding(around, ['go.mod']) === module || firstHolding(around, ['go.work'])) return;
  throw new Error(
    `Its "cwd" must lie in the program's module, ${module}, for \`go run\` to find the program.`,
  );
}
