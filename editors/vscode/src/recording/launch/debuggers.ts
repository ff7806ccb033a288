import type { Program } from '../program';
import type { Configuration } from './configuration';
import { goProgram } from './go';
import { type JavaResolver, javaProgram } from './java';
import { nativeProgram } from './native';
import { nodeProgram, nodeTerminalProgram } from './node';
import { pythonProgram } from './python';

/** Turns a configuration into the command that its debugger would run. */
type Translator = (configuration: Configuration, resolveJava: JavaResolver) => Promise<Program>;

const TRANSLATORS = new Map<unknown, Translator>([
  ['debugpy', pythonProgram],
  ['python', pythonProgram],
  ['node', nodeProgram],
  ['pwa-node', nodeProgram],
  ['node-terminal', nodeTerminalProgram],
  ['go', goProgram],
  ['java', javaProgram],
  ['cppdbg', nativeProgram],
  ['lldb', nativeProgram],
  ['lldb-dap', nativeProgram],
]);

export function canBeRecorded(type: unknown, request: unknown): boolean {
  return request !== 'attach' && TRANSLATORS.has(type);
}

export function launchesPython(type: unknown): boolean {
  return TRANSLATORS.get(type) === pythonProgram;
}

/** Throws for a kind of configuration that cannot be recorded, so that nothing is built for it. */
export function translatorFor({ fields: { type, request } }: Configuration): Translator {
  if (request === 'attach')
    throw new Error('It attaches to a process. Run "profls: Record a Running Process".');
  const translator = TRANSLATORS.get(type);
  if (translator) return translator;
  throw new Error(`Its type is "${type}", and profls records ${[...TRANSLATORS.keys()].join(', ')}.`);
}
