// Finds things in a workspace folder. In a monorepo, what lies nearest to a file counts.
import { existsSync } from 'node:fs';
import * as path from 'node:path';
import { isInside } from '../system';

export interface Project {
  /** The workspace folder. */
  root: string;
  /** The Python that the user has chosen in the editor. */
  chosenPython(): Promise<string | undefined>;
}

/** `start`, and every folder above it. */
export function foldersUpFrom(start: string): string[] {
  const parent = path.dirname(start);
  return parent === start ? [start] : [start, ...foldersUpFrom(parent)];
}

/** `start` and the folders above it, as far as the project's root. */
export function foldersWithin({ root }: Project, start: string): string[] {
  const folders = foldersUpFrom(start).filter((folder) => isInside(folder, [root]));
  return folders.length > 0 ? folders : [root];
}

export function firstHolding(folders: string[], names: string[]): string | undefined {
  return folders.find((folder) => names.some((name) => existsSync(path.join(folder, name))));
}

/** Names a file in a command. It is relative, so that in a checkout of HEAD it means that revision's file. */
export function argumentFor(file: string, cwd: string): string {
  const relative = path.relative(cwd, file);
  // A name that starts with a dash would be taken for a flag.
  return relative.startsWith('-') ? `./${relative}` : relative;
}
