// The parts of a launch that only the editor knows: the configurations, and the values of some variables.
import { existsSync } from 'node:fs';
import { parse } from 'jsonc-parser';
import * as vscode from 'vscode';
import { ask, given, pick } from '../../commands/command';
import { literal, messageOf } from '../../text';
import type { Program } from '../program';
import type { Project } from '../project';
import { projectPython } from '../python';
import { Configuration, type Fields, fieldsOf } from './configuration';
import { translatorFor } from './debuggers';
import type { JavaPaths } from './java';
import { type LaunchFile, launchFileOf } from './launchFile';
import { runPreLaunchTask } from './preLaunchTask';
import { type LookUp, Variables } from './variables';

export interface Launch {
  name: string;
  folder: vscode.WorkspaceFolder;
  project: Project;
  activeFile: string | undefined;
}

/** A folder's own launch.json. The first folder also stands for the workspace's file and the user's settings. */
export async function launchFileIn(folder: vscode.WorkspaceFolder): Promise<LaunchFile> {
  const uri = vscode.Uri.joinPath(folder.uri, '.vscode', 'launch.json');
  // The settings would lag behind an edit of the file.
  const document = existsSync(uri.fsPath) ? await vscode.workspace.openTextDocument(uri) : undefined;
  const files = [launchFileOf(document && parse(document.getText()))];
  if (folder.index === 0) {
    const levels = vscode.workspace.getConfiguration().inspect('launch');
    if (vscode.workspace.workspaceFile || !document) files.push(launchFileOf(levels?.workspaceValue));
    files.push(launchFileOf(levels?.globalValue));
  }
  return {
    configurations: files.flatMap((file) => file.configurations),
    inputs: files.flatMap((file) => file.inputs),
  };
}

/** Runs the configuration's preLaunchTask, and then says what is to be recorded. */
export async function prepareLaunch({ name, folder, project, activeFile }: Launch): Promise<Program> {
  try {
    const { configurations, inputs } = await launchFileIn(folder);
    const fields = configurations.find((each) => each.name === name);
    if (!fields) throw new Error('It is no longer among the launch configurations.');
    const variables = new Variables(project.root, activeFile, editorValues(folder, project, inputs));
    const configuration = new Configuration(fields, project, variables);
    const translate = translatorFor(configuration);
    const task = await configuration.text('preLaunchTask');
    if (task) await runPreLaunchTask(task, folder);
    return await translate(configuration, resolveJava);
  } catch (error) {
    if (error instanceof vscode.CancellationError) throw error;
    throw new Error(`"${name}" cannot be recorded. ${messageOf(error)}`);
  }
}

function editorValues(folder: vscode.WorkspaceFolder, project: Project, inputs: Fields[]): LookUp {
  return async (name, argument = '') => {
    const editor = vscode.window.activeTextEditor;
    switch (name) {
      case 'workspaceFolder':
        return folderNamed(argument);
      case 'fileWorkspaceFolder':
        return editor && vscode.workspace.getWorkspaceFolder(editor.document.uri)?.uri.fsPath;
      case 'lineNumber':
        return editor && String(editor.selection.active.line + 1);
      case 'selectedText':
        return editor?.document.getText(editor.selection);
      case 'config':
        return settingNamed(argument, folder);
      case 'command':
        return resultOfCommand(argument, project);
      case 'input':
        return answerTo(argument, inputs);
      default:
        return undefined;
    }
  };
}

function folderNamed(name: string): string {
  const folder = vscode.workspace.workspaceFolders?.find((each) => each.name === name);
  if (!folder) throw new Error(`The workspace has no folder "${name}".`);
  return folder.uri.fsPath;
}

function settingNamed(name: string, folder: vscode.WorkspaceFolder): string {
  const value = vscode.workspace.getConfiguration(undefined, folder).get(name);
  if (value === undefined || typeof value === 'object') throw new Error(`The setting "${name}" has no text.`);
  return String(value);
}

/** Python's debugger offers two commands, which must work here without it. */
async function resultOfCommand(id: string, project: Project): Promise<string> {
  if (id === 'pickArgs') return ask({ prompt: "The program's arguments." });
  if (id === 'python.interpreterPath') {
    const [python, ...more] = await projectPython(project, project.root);
    if (python && more.length === 0) return python;
  }
  return String(given(await vscode.commands.executeCommand(id)));
}

async function answerTo(id: string, inputs: Fields[]): Promise<string> {
  const input = inputs.find((each) => each.id === id) ?? {};
  const prompt = literal(String(input.description ?? id));
  switch (input.type) {
    case 'promptString':
      return ask({ prompt, value: String(input.default ?? ''), password: input.password === true });
    case 'pickString':
      return pick(prompt, [input.options ?? []].flat().map(choiceOfOption));
    case 'command':
      return String(given(await vscode.commands.executeCommand(String(input.command), input.args)));
    default:
      throw new Error(`Its input "${id}" is not among the "inputs".`);
  }
}

function choiceOfOption(option: unknown): { label: string; value: string } {
  const { value = option, label = value } = fieldsOf(option);
  return { label: String(label), value: String(value) };
}

async function resolveJava(mainClass: string, projectName?: string): Promise<JavaPaths | undefined> {
  const javaDebugger = vscode.extensions.getExtension('vscjava.vscode-java-debug');
  if (!javaDebugger) return undefined;
  await javaDebugger.activate();
  await vscode.extensions.getExtension('redhat.java')?.activate();
  const askJava = <Result>(name: string) =>
    vscode.commands.executeCommand<Result>('java.execute.workspaceCommand', name, mainClass, projectName);
  const [modulePaths = [], classPaths = []] = await askJava<string[][]>('vscode.java.resolveClasspath');
  const java = await askJava<string | undefined>('vscode.java.resolveJavaExecutable');
  return { java: java || 'java', modulePaths, classPaths };
}
