import type { Project } from './project';

/** What `profls record` is to run. */
export interface Program {
  command: string[];
  cwd: string;
  /** These reach the program through the environment alone, because the command is shown and kept. */
  env?: Record<string, string>;
  /** For a command that may hide its language. */
  profiler?: string;
}

/** A source file in a project. */
export interface SourceFile {
  path: string;
  languageId: string;
  text: string;
  project: Project;
}
