import * as path from 'node:path';
import type { Program } from '../program';
import { projectPython } from '../python';
import type { Configuration } from './configuration';

export async function pythonProgram(configuration: Configuration): Promise<Program> {
  const cwd = await configuration.cwd();
  const program = await configuration.text('program');
  const named = [...(await configuration.list('python')), ...(await configuration.list('pythonPath'))];
  const codeFolder = program ? path.dirname(path.resolve(cwd, program)) : cwd;
  const command = [
    ...(named.length > 0 ? named : await projectPython(configuration.project, codeFolder)),
    ...(await configuration.words('pythonArgs')),
    ...(program ? [program] : await moduleOrCode(configuration)),
    ...(await configuration.words('args')),
  ];
  return { command, cwd, env: await configuration.environment('.env') };
}

async function moduleOrCode(configuration: Configuration): Promise<string[]> {
  const module = await configuration.text('module');
  if (module) return ['-m', module];
  const lines = await configuration.list('code');
  if (lines.length > 0) return ['-c', lines.join('\n')];
  throw new Error('It has no "program", "module" or "code".');
}
