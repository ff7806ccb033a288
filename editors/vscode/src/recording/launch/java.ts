import * as path from 'node:path';
import type { Program } from '../program';
import type { Configuration } from './configuration';

export interface JavaPaths {
  java: string;
  modulePaths: string[];
  classPaths: string[];
}

/** Asks the Java extensions how a class is run. Undefined if they are not installed. */
export type JavaResolver = (mainClass: string, projectName?: string) => Promise<JavaPaths | undefined>;

/** `$Auto`, `$Runtime` and `$Test` stand for the project's own paths, and `!PATH` takes one of those out. */
const NO_PLAIN_PATH = /^[$!]/;

export async function javaProgram(configuration: Configuration, resolve: JavaResolver): Promise<Program> {
  const mainClass = await configuration.text('mainClass');
  if (!mainClass) throw new Error('It has no "mainClass".');
  const { java, modulePaths, classPaths } = await pathsOf(configuration, mainClass, resolve);
  const command = [(await configuration.text('javaExec')) ?? java, ...(await configuration.words('vmArgs'))];
  if (modulePaths.length > 0) command.push('--module-path', modulePaths.join(path.delimiter));
  if (classPaths.length > 0) command.push('-cp', classPaths.join(path.delimiter));
  const isInModule = mainClass.includes('/') && !mainClass.endsWith('.java');
  if (isInModule) command.push('-m');
  command.push(mainClass, ...(await configuration.words('args')));
  return { command, cwd: await configuration.cwd(), env: await configuration.environment() };
}

async function pathsOf(
  configuration: Configuration,
  mainClass: string,
  resolve: JavaResolver,
): Promise<JavaPaths> {
  const modulePaths = await configuration.list('modulePaths');
  const classPaths = await configuration.list('classPaths');
  const written = [...modulePaths, ...classPaths];
  const isComplete = written.length > 0 && !written.some((each) => NO_PLAIN_PATH.test(each));
  const needsProject = !isComplete && !mainClass.endsWith('.java');
  const project = needsProject
    ? await resolve(mainClass, await configuration.text('projectName'))
    : { java: 'java', modulePaths: [], classPaths: [] };
  if (!project) throw new Error('Give its "classPaths", or install the extension Debugger for Java.');
  const { root } = configuration.project;
  return {
    java: project.java,
    modulePaths: merged(modulePaths, project.modulePaths, root),
    classPaths: merged(classPaths, project.classPaths, root),
  };
}

function merged(written: string[], ofProject: string[], root: string): string[] {
  const excluded = written
    .filter((each) => each.startsWith('!'))
    .map((each) => path.resolve(root, each.slice(1)));
  const plain = written.filter((each) => !NO_PLAIN_PATH.test(each)).map((each) => path.resolve(root, each));
  return [...plain, ...ofProject.filter((each) => !excluded.includes(each))];
}
