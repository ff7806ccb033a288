import * as path from 'node:path';
import { isExecutable, packageProgramIn } from '../../system';
import type { Program } from '../program';
import { foldersUpFrom } from '../project';
import { compiledFrom } from './compiled';
import type { Configuration } from './configuration';

/** With `--inspect-brk`, the program would wait for a debugger. */
const DEBUG_FLAG = /^--inspect(-brk|-wait)?(=|$)/;
const TYPESCRIPT = /\.[cm]?tsx?$/;

export async function nodeProgram(configuration: Configuration): Promise<Program> {
  const cwd = await configuration.cwd();
  const runtime = (await configuration.text('runtimeExecutable')) ?? 'node';
  const runtimeArgs = (await configuration.words('runtimeArgs')).filter((word) => !DEBUG_FLAG.test(word));
  const script = await scriptOf(configuration, cwd);
  const words = [...runtimeArgs, ...(script ? [script] : []), ...(await configuration.words('args'))];
  if (runtime === 'node' && words.length === 0) throw new Error('It has no "program".');
  const env = await configuration.environment();
  return { command: [installedProgram(runtime, cwd), ...words], cwd, env, profiler: 'node' };
}

export async function nodeTerminalProgram(configuration: Configuration): Promise<Program> {
  const command = await configuration.words('command');
  if (command.length === 0) throw new Error('It has no "command".');
  return {
    command,
    cwd: await configuration.cwd(),
    env: await configuration.environment(),
    profiler: 'node',
  };
}

/** As the debugger does, this runs the compiled file of a TypeScript program that has one. */
async function scriptOf(configuration: Configuration, cwd: string): Promise<string | undefined> {
  const program = await configuration.text('program');
  if (!program || !TYPESCRIPT.test(program)) return program;
  const outFiles = await configuration.list('outFiles');
  return compiledFrom(path.resolve(cwd, program), outFiles, configuration.project.root) ?? program;
}

/** A tool such as tsx is usually in the project, and not on PATH. */
function installedProgram(name: string, cwd: string): string {
  if (name !== path.basename(name)) return name;
  const candidates = foldersUpFrom(cwd).map((folder) => packageProgramIn(folder, name));
  return candidates.find(isExecutable) ?? name;
}
