// What can be recorded. A subject is plain data, kept for "Record Again", and its command is worked out each time.
// It holds no values of the environment and no answers to prompts, which may be secrets.
import { mkdirSync, writeFileSync } from 'node:fs';
import * as path from 'node:path';
import * as vscode from 'vscode';
import type { Executable } from '../server/executable';
import { selectedPython } from '../server/pythonExtension';
import { isInside } from '../system';
import { programOfFile } from './file';
import type { Fields } from './launch/configuration';
import { launchesPython } from './launch/debuggers';
import { prepareLaunch } from './launch/editor';
import { METHODS, type Method } from './methods';
import { listProcesses, type RunningProcess, successorOf } from './processes';
import type { Program, SourceFile } from './program';
import type { Project } from './project';
import type { FoundTest } from './tests/framework';
import { frameworkOf } from './tests/frameworks';

interface AnySubject {
  name: string;
  /** The workspace folder. */
  folder: string;
}

interface SourceSubject extends AnySubject {
  kind: 'source';
  isPython: boolean;
  file: string;
  /** That of one test. Without it, the whole file is run. */
  selector?: string;
}

interface LaunchSubject extends AnySubject {
  kind: 'launch';
  isPython: boolean;
  /** What `${file}` means, also when another file is open by the next recording. */
  activeFile?: string;
}

interface ProcessSubject extends AnySubject {
  kind: 'process';
  process: RunningProcess;
}

export type Subject = SourceSubject | LaunchSubject | ProcessSubject;

/** The arguments after `profls record`, and where they are run. */
export interface Invocation {
  args: string[];
  cwd: string;
  env?: Record<string, string>;
}

export function sourceSubject(file: SourceFile, test?: FoundTest): SourceSubject {
  return {
    kind: 'source',
    name: test?.name ?? path.basename(file.path),
    folder: file.project.root,
    isPython: file.languageId === 'python',
    file: file.path,
    selector: test?.selector,
  };
}

export function launchSubject(
  { name, type }: Fields,
  folder: vscode.WorkspaceFolder,
  active?: string,
): LaunchSubject {
  return {
    kind: 'launch',
    name: String(name),
    folder: folder.uri.fsPath,
    isPython: launchesPython(type),
    activeFile: active && path.basename(active) !== 'launch.json' ? active : undefined,
  };
}

/** Undefined for a document outside the workspace. */
export function sourceFileOf(document: vscode.TextDocument): SourceFile | undefined {
  const folder = document.uri.scheme === 'file' && vscode.workspace.getWorkspaceFolder(document.uri);
  if (!folder) return undefined;
  const { fileName, languageId } = document;
  return { path: fileName, languageId, text: document.getText(), project: projectOf(folder) };
}

export function workspaceFolderOf({ name, folder }: Subject): vscode.WorkspaceFolder {
  const found = vscode.workspace.getWorkspaceFolder(vscode.Uri.file(folder));
  if (!found) throw new Error(`The folder of "${name}" is no longer in the workspace.`);
  return found;
}

export function methodsFor(subject: Subject): Method[] {
  if (subject.kind === 'process') {
    return METHODS.filter(({ mode, profiler }) => !profiler && subject.process.modes.includes(mode));
  }
  return METHODS.filter(({ profiler }) => !profiler || subject.isPython);
}

export async function invocationOf(
  subject: Subject,
  method: Method,
  profls: Executable,
): Promise<Invocation> {
  const args = ['--mode', method.mode];
  if (subject.kind === 'process') {
    const process = successorOf(subject.process, await listProcesses(profls, subject.folder));
    if (!process) throw new Error(`"${subject.name}" has ended. Run "profls: Record a Running Process".`);
    return { args: [...args, '--pid', String(process.pid)], cwd: subject.folder };
  }
  const program = await programOf(subject);
  const profiler = method.profiler ?? program.profiler;
  if (profiler) args.push('--profiler', profiler);
  // By default the profile goes below the program's folder, and the server looks only in the workspace.
  if (!isInside(program.cwd, [subject.folder])) args.push('--output', newProfileIn(subject.folder));
  return { args: [...args, '--', ...program.command], cwd: program.cwd, env: program.env };
}

export async function programOf(subject: SourceSubject | LaunchSubject): Promise<Program> {
  const folder = workspaceFolderOf(subject);
  if (subject.kind === 'launch') {
    return prepareLaunch({
      name: subject.name,
      folder,
      project: projectOf(folder),
      activeFile: subject.activeFile,
    });
  }
  const document = await vscode.workspace.openTextDocument(subject.file);
  if (document.isDirty && !(await document.save())) throw new vscode.CancellationError();
  const file = sourceFileOf(document);
  if (!file) throw new Error(`${subject.file} is no longer in the workspace.`);
  if (!subject.selector) return programOfFile(file);
  const framework = frameworkOf(file);
  // A runner that finds no such test may still succeed, and its start would pass for the test.
  if (!framework?.testsIn(file).some(({ selector }) => selector === subject.selector)) {
    throw new Error(`"${subject.name}" is no longer a test in ${path.basename(file.path)}.`);
  }
  return framework.program(file, subject.selector);
}

function projectOf(folder: vscode.WorkspaceFolder): Project {
  return { root: folder.uri.fsPath, chosenPython: () => selectedPython(folder) };
}

/** The folder is hidden from git, as it is when `record` chooses it. */
function newProfileIn(folder: string): string {
  const profiles = path.join(folder, '.profiles');
  const isNew = mkdirSync(profiles, { recursive: true }) !== undefined;
  if (isNew) writeFileSync(path.join(profiles, '.gitignore'), '*\n');
  return path.join(profiles, `launch-${Date.now()}.profile`);
}
