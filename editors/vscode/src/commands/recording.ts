// The commands that record. Each records CPU time at once, and has a twin that asks for the mode.
import * as path from 'node:path';
import * as vscode from 'vscode';
import { canBeRecorded } from '../recording/launch/debuggers';
import { launchFileIn } from '../recording/launch/editor';
import { CPU, chooseMethod, type Method } from '../recording/methods';
import { listProcesses, type RunningProcess } from '../recording/processes';
import type { SourceFile } from '../recording/program';
import type { Recorder, Recording } from '../recording/recorder';
import {
  launchSubject,
  methodsFor,
  programOf,
  type Subject,
  sourceFileOf,
  sourceSubject,
  workspaceFolderOf,
} from '../recording/subjects';
import { runTask } from '../recording/tasks';
import { testAt } from '../recording/tests/framework';
import { frameworkOf } from '../recording/tests/frameworks';
import type { Executable } from '../server/executable';
import type { Server } from '../server/server';
import { isInside } from '../system';
import { dotted } from '../text';
import { type Choice, command, pick, requireTrust } from './command';

/** Without a method, the user is asked for one. */
interface Wish {
  subject: Subject;
  method?: Method;
}

export function recordingCommands(server: Server, recorder: Recorder): vscode.Disposable[] {
  const recordCommand = <Args extends unknown[]>(
    name: string,
    wish: (...args: Args) => Wish | Promise<Wish>,
  ) =>
    command(name, async (...args: Args) => {
      requireTrust();
      const { subject, method } = await wish(...args);
      await recorder.record({
        subject,
        method: method ?? (await chooseMethod(subject.name, methodsFor(subject))),
      });
    });
  const twins = (name: string, find: () => Subject | Promise<Subject>) => [
    recordCommand(name, async () => ({ subject: await find(), method: CPU })),
    recordCommand(`${name}WithMode`, async () => ({ subject: await find() })),
  ];
  return [
    ...twins('record', () => sourceSubject(currentFile())),
    ...twins('profileTest', testAtCursor),
    ...twins('profileLaunch', chooseLaunch),
    recordCommand('recordAgain', () => lastRecording(recorder)),
    recordCommand('recordAgainWithMode', () => ({ subject: lastRecording(recorder).subject })),
    recordCommand('recordProcess', async () => ({ subject: await chooseProcess(server) })),
    // For lenses and links, which know their subject.
    recordCommand('recordSubject', (wish: Wish) => wish),
    command('stopRecording', () => recorder.stop()),
    command('compareWithHead', () => compareWithHead(server)),
  ];
}

async function compareWithHead(server: Server): Promise<void> {
  requireTrust();
  const subject = sourceSubject(currentFile());
  const { command, cwd } = await programOf(subject);
  const task = { name: 'Compare with HEAD', folder: workspaceFolderOf(subject), cwd };
  await runTask(await server.start(), { ...task, args: ['compare', '--', ...command] });
}

function currentFile(): SourceFile {
  const document = vscode.window.activeTextEditor?.document;
  const file = document && sourceFileOf(document);
  if (!file) throw new Error('Open the workspace file that you want to record.');
  return file;
}

function testAtCursor(): Subject {
  const file = currentFile();
  const framework = frameworkOf(file);
  const editor = vscode.window.activeTextEditor;
  if (!framework || !editor) {
    throw new Error(`${path.basename(file.path)} is no file of tests for pytest, Vitest, Jest or Go.`);
  }
  const { document, selection } = editor;
  const { start, end } = document.lineAt(selection.active).range;
  const test = testAt(framework.testsIn(file), {
    from: document.offsetAt(start),
    to: document.offsetAt(end),
  });
  if (!test) throw new Error('Put the cursor in the test that you want to profile.');
  return sourceSubject(file, test);
}

async function chooseLaunch(): Promise<Subject> {
  const folders = vscode.workspace.workspaceFolders ?? [];
  const choices: Choice<Subject>[] = [];
  for (const folder of folders) {
    for (const fields of (await launchFileIn(folder)).configurations) {
      const remark = canBeRecorded(fields.type, fields.request) ? undefined : 'cannot be recorded';
      const description = dotted(String(fields.type), folders.length > 1 ? folder.name : undefined, remark);
      const subject = launchSubject(fields, folder, vscode.window.activeTextEditor?.document.fileName);
      choices.push({ label: subject.name, description, value: subject });
    }
  }
  const [first, ...others] = choices;
  if (!first)
    throw new Error('There is no launch configuration. Run "Debug: Add Configuration…" to write one.');
  return others.length > 0 ? pick('Profile Launch Configuration', choices) : first.value;
}

function lastRecording({ last }: Recorder): Recording {
  if (!last) throw new Error('Nothing has been recorded from this workspace yet.');
  return last;
}

async function chooseProcess(server: Server): Promise<Subject> {
  const folders = (vscode.workspace.workspaceFolders ?? []).map((folder) => folder.uri.fsPath);
  const [firstFolder] = folders;
  if (!firstFolder) throw new Error('Open a folder to keep the profile in.');
  const profls = await server.start();
  const progress = { location: vscode.ProgressLocation.Window, title: 'Listing processes' };
  const all = await vscode.window.withProgress(progress, () => listProcesses(profls, firstFolder));
  const choices = all.filter((each) => !belongsToEditor(each, profls)).map(choiceOfProcess);
  if (choices.length === 0) throw new Error('No process is running that profls can record.');
  const process = await pick('Record a Running Process', choices);
  const folder = folders.find((each) => isInside(process.folder, [each])) ?? firstFolder;
  return { kind: 'process', name: shortCommand(process), folder, process };
}

/** The editor's helpers work in the workspace too, and would crowd out the user's program. */
function belongsToEditor({ command }: RunningProcess, profls: Executable): boolean {
  const isOurs = command.slice(0, 2).includes(profls.command);
  return isOurs || command.some((word) => word.includes(vscode.env.appRoot));
}

function choiceOfProcess(process: RunningProcess): Choice<RunningProcess> {
  const detail = dotted(process.language, `pid ${process.pid}`, process.folder);
  return { label: shortCommand(process), detail, value: process };
}

function shortCommand({ command: [program = '', ...args] }: RunningProcess): string {
  return [path.basename(program), ...args].join(' ').replace(/\s+/g, ' ').trim();
}
