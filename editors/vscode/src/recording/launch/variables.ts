// Fills in the variables of a launch configuration. VS Code does that only when it starts a debugger.
import { homedir } from 'node:os';
import * as path from 'node:path';

const VARIABLE = /\$\{([^{}:]+)(?::([^{}]+))?\}/g;

/** Gives the value of `${name}` or `${name:argument}`, or undefined for a variable that it does not know. */
export type LookUp = (name: string, argument: string | undefined) => Promise<string | undefined>;

const OF_THE_FILE: Record<string, (file: string, folder: string) => string> = {
  file: (file) => file,
  fileBasename: (file) => path.basename(file),
  fileBasenameNoExtension: (file) => path.parse(file).name,
  fileExtname: (file) => path.extname(file),
  fileDirname: (file) => path.dirname(file),
  fileDirnameBasename: (file) => path.basename(path.dirname(file)),
  relativeFile: (file, folder) => path.relative(folder, file),
  relativeFileDirname: (file, folder) => path.relative(folder, path.dirname(file)) || '.',
};

export class Variables {
  /** So that the user is asked each question once. */
  private readonly known = new Map<string, string>();

  constructor(
    private readonly folder: string,
    readonly activeFile: string | undefined,
    private readonly askEditor: LookUp,
  ) {}

  /** A variable that nobody knows stays as it is written, as it does for a debugger. */
  async fillIn(text: string): Promise<string> {
    for (const [written, name = '', argument] of text.matchAll(VARIABLE)) {
      if (this.known.has(written)) continue;
      const value = this.plainValue(name, argument) ?? (await this.askEditor(name, argument));
      if (value !== undefined) this.known.set(written, this.withPlainValues(value, name));
    }
    return text.replace(VARIABLE, (written) => this.known.get(written) ?? written);
  }

  /** A setting may itself hold a variable, such as the workspace's folder. */
  private withPlainValues(value: string, name: string): string {
    if (name !== 'config') return value;
    return value.replace(VARIABLE, (written, inner, argument) => this.plainValue(inner, argument) ?? written);
  }

  private plainValue(name: string, argument: string | undefined): string | undefined {
    if (name === 'env') return process.env[argument ?? ''] ?? '';
    if (argument) return undefined;
    if (Object.hasOwn(OF_THE_FILE, name)) {
      if (!this.activeFile) {
        throw new Error(
          `It uses \${${name}}, so open the file that it should run, and then run "profls: Profile Launch Configuration".`,
        );
      }
      return OF_THE_FILE[name]?.(this.activeFile, this.folder);
    }
    switch (name) {
      case 'workspaceFolder':
      case 'workspaceRoot':
      case 'cwd':
        return this.folder;
      case 'workspaceFolderBasename':
        return path.basename(this.folder);
      case 'userHome':
        return homedir();
      case 'pathSeparator':
      case '/':
        return path.sep;
      default:
        return undefined;
    }
  }
}
