// Chooses the command that runs a whole file, for "Record Current File" and "Compare with HEAD".
import * as path from 'node:path';
import { goArgument, goFolder } from './goPackages';
import type { Program, SourceFile } from './program';
import { argumentFor, firstHolding, foldersUpFrom } from './project';
import { projectPython } from './python';
import { frameworkOf } from './tests/frameworks';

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
  const isInModule = firstHolding(foldersUpFrom(folder), ['go.mod']);
  return { command: ['go', 'run', goArgument(isInModule ? folder : file.path, cwd)], cwd };
}
