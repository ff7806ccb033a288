import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import * as path from 'node:path';
import type { TestContext } from 'node:test';
import type { SourceFile } from '../../src/recording/program';
import type { Project } from '../../src/recording/project';

const LANGUAGES: Record<string, string> = {
  '.py': 'python',
  '.go': 'go',
  '.java': 'java',
  '.js': 'javascript',
  '.ts': 'typescript',
  '.tsx': 'typescriptreact',
};
const RUNNERS = ['vitest@5', 'jest@30'];

/** A workspace folder with these files, for one test. An object is written as JSON. */
export class TemporaryProject implements Project {
  readonly root = fs.realpathSync(fs.mkdtempSync(path.join(tmpdir(), 'profls-')));
  chosenPython = async (): Promise<string | undefined> => undefined;

  constructor(context: TestContext, files: Record<string, string | object> = {}) {
    context.after(() => fs.rmSync(this.root, { recursive: true }));
    for (const [name, content] of Object.entries(files)) {
      const text = typeof content === 'string' ? content : JSON.stringify(content);
      fs.mkdirSync(path.dirname(this.path(name)), { recursive: true });
      fs.writeFileSync(this.path(name), text, { mode: 0o755 });
    }
  }

  path(name: string): string {
    return path.join(this.root, name);
  }

  file(name: string): SourceFile {
    const text = fs.readFileSync(this.path(name), 'utf8');
    return { path: this.path(name), languageId: LANGUAGES[path.extname(name)] ?? '', text, project: this };
  }
}

/** Gives a folder the real Vitest and Jest. They are downloaded once, into build/. */
export function linkRunners(folder: string): void {
  const home = path.resolve('build/runners');
  const doneMark = path.join(home, RUNNERS.join('+'));
  if (!fs.existsSync(doneMark)) {
    execFileSync('npm', ['install', '--prefix', home, '--no-audit', '--no-fund', '--silent', ...RUNNERS]);
    fs.writeFileSync(doneMark, '');
  }
  fs.symlinkSync(path.join(home, 'node_modules'), path.join(folder, 'node_modules'));
}
