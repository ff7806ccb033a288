import { existsSync, readFileSync, statSync } from 'node:fs';
import * as path from 'node:path';
import { parse } from 'dotenv';
import { LAUNCH_PLATFORM, splitWords } from '../../system';
import type { Project } from '../project';
import type { Variables } from './variables';

export type Fields = Record<string, unknown>;

const SHELL_OPERATOR = /^(\d?>>?|<|\|\|?|&&|2>&1)$/;

/** A launch configuration. A field's variables are filled in when it is read, so an unused one asks nothing. */
export class Configuration {
  readonly fields: Fields;

  constructor(
    written: Fields,
    readonly project: Project,
    readonly variables: Variables,
  ) {
    this.fields = { ...written, ...fieldsOf(written[LAUNCH_PLATFORM]) };
  }

  /** Undefined if the field is missing or empty. */
  async text(name: string): Promise<string | undefined> {
    const value = this.fields[name] ?? '';
    if (typeof value !== 'string') throw new Error(`Its "${name}" must be a string.`);
    return (await this.variables.fillIn(value)) || undefined;
  }

  /** A field that is a list, or a single item. */
  async list(name: string): Promise<string[]> {
    const items = [];
    for (const item of [this.fields[name] ?? []].flat()) {
      if (typeof item === 'object') throw new Error(`Its "${name}" must hold only strings.`);
      items.push(await this.variables.fillIn(String(item)));
    }
    return items;
  }

  /** A field that is a list of arguments, or one string that is split as a shell would split it. */
  async words(name: string): Promise<string[]> {
    const items = await this.list(name);
    const words = typeof this.fields[name] === 'string' ? items.flatMap(splitWords) : items;
    const operator = words.find((word) => SHELL_OPERATOR.test(word));
    if (operator) throw new Error(`Its "${name}" has ${operator}, but a recording runs without a shell.`);
    return words;
  }

  /** A relative path is taken from the workspace folder. */
  async path(name: string): Promise<string | undefined> {
    const text = await this.text(name);
    return text && path.resolve(this.project.root, text);
  }

  async cwd(fallback = this.project.root): Promise<string> {
    const cwd = (await this.path('cwd')) ?? fallback;
    if (!existsSync(cwd)) throw new Error(`Its folder ${cwd} does not exist.`);
    return cwd;
  }

  /** The variables of `envFile`, and over them those of `env` and `environment`. */
  async environment(defaultFile?: string): Promise<Record<string, string>> {
    const named = (await this.list('envFile')).filter(Boolean);
    const env: Record<string, string> = {};
    for (const name of named.length > 0 ? named : [defaultFile ?? []].flat()) {
      const file = path.resolve(this.project.root, name);
      // Debuggers go on without a file that is missing, and a shared configuration may rely on that.
      // A folder named .env is a virtual environment.
      if (existsSync(file) && !statSync(file).isDirectory()) addFromFile(env, file);
    }
    for (const [name, value] of [...pairsOf(this.fields.env), ...pairsOf(this.fields.environment)]) {
      env[name] = await this.variables.fillIn(String(value ?? ''));
    }
    return env;
  }
}

/** Empty for anything but an object. */
export function fieldsOf(value: unknown): Fields {
  return typeof value === 'object' && value !== null ? (value as Fields) : {};
}

/** A value may use an earlier variable, as in `PYTHONPATH=src:${PYTHONPATH}`. */
function addFromFile(env: Record<string, string>, file: string): void {
  for (const [name, value] of Object.entries(parse(readFileSync(file)))) {
    env[name] = value.replace(/\$\{(\w+)\}/g, (_written, used) => env[used] ?? process.env[used] ?? '');
  }
}

/** Debuggers write variables as an object, as a list of `NAME=VALUE`, or as a list of `{name, value}`. */
function pairsOf(variables: unknown): [string, unknown][] {
  if (!Array.isArray(variables)) return Object.entries(fieldsOf(variables));
  return variables.map((item) => {
    if (typeof item !== 'string') return [String(fieldsOf(item).name), fieldsOf(item).value];
    const [name = '', ...rest] = item.split('=');
    return [name, rest.join('=')];
  });
}
