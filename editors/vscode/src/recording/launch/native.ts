import type { Program } from '../program';
import { Configuration, fieldsOf } from './configuration';

/** With any of these, the program runs on another machine, or has ended already. */
const NOT_STARTED_HERE = ['miDebuggerServerAddress', 'pipeTransport', 'coreDumpPath'];

export async function nativeProgram(configuration: Configuration): Promise<Program> {
  const elsewhere = NOT_STARTED_HERE.find((name) => configuration.fields[name]);
  if (elsewhere) throw new Error(`It has "${elsewhere}", and so starts no program on this machine.`);
  const cwd = await configuration.cwd();
  const args = await configuration.words('args');
  const env = await configuration.environment();
  if (configuration.fields.cargo) return { command: await cargoCommand(configuration, args), cwd, env };
  const program = await configuration.path('program');
  if (!program) throw new Error('It has no "program".');
  return { command: [program, ...args], cwd, env };
}

/** CodeLLDB has Cargo only build the program. Here Cargo runs it too. */
async function cargoCommand(
  { fields, project, variables }: Configuration,
  args: string[],
): Promise<string[]> {
  const cargoFields = Array.isArray(fields.cargo) ? { args: fields.cargo } : fieldsOf(fields.cargo);
  const [verb = 'build', ...flags] = await new Configuration(cargoFields, project, variables).words('args');
  const command = ['cargo', verb === 'build' ? 'run' : verb, ...flags.filter((flag) => flag !== '--no-run')];
  if (args.length > 0 && !command.includes('--')) command.push('--');
  return [...command, ...args];
}
