// Chooses the command that runs a whole file, for "Record Current File" and "Compare with HEAD".
import * as path from 'node:path';
import { goArgument, goFolder } from './goPackages';
import type { Program, SourceFile } from './program';
import { argumentFor, firstHolding, foldersUpFrom } from './project';
import { projectPython } from './python';
import { frameworkOf } from './tests/frameworks';

/** Go leaves such a file out of its folder's package, which may be another program. */
const IGNORED_BY_GO = /^\/\/go:build ignore\s*$/m;

export async function programOfFile(file: SourceFile): Promise<Program> {
  const framework = frameworkOf(file);
  if (framework) return framework.program(file);
  const cwd = file.project.root;
  const argument = argumentFor(file.path, cwd);
  switch (file.languageId) {
    case 'python':
      return { command: [...(await projectPython(file.project, path.dirname(file.path))), argument], cwd };
    case 'javascript':
    case 'typescript':
      return { command: ['node', argument], cwd };
    case 'java':
      return { command: ['java', argument], cwd };
    case 'go':
      return goProgram(file);
    default:
      throw new Error(
        'This records Python, Node, Go and Java. For the rest, run "profls: Profile Launch Configuration".',
      );
  }
}

/** A file with `main` is run. For any other, the tests of its package are. */
function goProgram(file: SourceFile): Program {
  const folder = path.dirname(file.path);
  const cwd = goFolder(file.project, folder);
  if (!/^func main\(\)/m.test(file.text)) return { command: ['go', 'test', goArgument(folder, cwd)], cwd };
  const isInPackage = firstHolding(foldersUpFrom(folder), ['go.mod']) && !IGNORED_BY_GO.test(file.text);
  return { command: ['go', 'run', goArgument(isInPackage ? folder : file.path, cwd)], cwd };
}
