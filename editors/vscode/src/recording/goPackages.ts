import * as path from 'node:path';
import { firstHolding, foldersWithin, type Project } from './project';

/** Where to run `go` for the code in `folder`. It finds a package only from within that package's module. */
export function goFolder(project: Project, folder: string): string {
  return firstHolding(foldersWithin(project, folder), ['go.mod']) ?? project.root;
}

/** Names a folder or a file for `go`, which takes a path without a leading dot for an import path. */
export function goArgument(target: string, cwd: string): string {
  const relative = path.relative(cwd, target);
  if (path.isAbsolute(relative)) return relative;
  const slashed = relative.replaceAll(path.sep, '/');
  return slashed.split('/')[0] === '..' ? slashed : `./${slashed}`;
}
