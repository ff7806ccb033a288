// Finds the Python that runs the user's program, which needs the user's libraries.
import * as path from 'node:path';
import { isExecutable, programsNamed, pythonsIn, USUAL_PYTHON } from '../system';
import { firstHolding, foldersWithin, type Project } from './project';

const ENVIRONMENT_FOLDERS = ['.venv', 'venv', '.env', 'env', '.conda', '.pixi/envs/default'];
/** These tools keep a project's environment outside the project. */
const MANAGERS = [
  { name: 'poetry', lockFile: 'poetry.lock' },
  { name: 'pipenv', lockFile: 'Pipfile.lock' },
];

/** The command that starts Python for the code in `folder`: the user's choice, else the nearest environment. */
export async function projectPython(project: Project, folder: string): Promise<string[]> {
  const chosen = await project.chosenPython();
  if (chosen) return [chosen];
  for (const each of foldersWithin(project, folder)) {
    const found = environmentIn(each) ?? managerOf(each);
    if (found) return found;
  }
  return [USUAL_PYTHON];
}

function environmentIn(folder: string): string[] | undefined {
  const python = ENVIRONMENT_FOLDERS.flatMap((name) => pythonsIn(path.join(folder, name))).find(isExecutable);
  return python ? [python] : undefined;
}

function managerOf(folder: string): string[] | undefined {
  const isInstalled = (name: string) => programsNamed(name, process.env, []).length > 0;
  const manager = MANAGERS.find(
    ({ name, lockFile }) => firstHolding([folder], [lockFile]) && isInstalled(name),
  );
  return manager && [manager.name, 'run', 'python'];
}
