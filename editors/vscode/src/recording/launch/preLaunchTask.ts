import * as vscode from 'vscode';
import { given } from '../../commands/command';
import { literal } from '../../text';

// biome-ignore lint/suspicious/noTemplateCurlyInString: This is one of VS Code's variables.
const DEFAULT_BUILD_TASK = '${defaultBuildTask}';

/** Returns once the program may start. Throws if the task fails, because an old build would be recorded. */
export async function runPreLaunchTask(label: string, folder: vscode.WorkspaceFolder): Promise<void> {
  const task = await taskLabelled(label, folder);
  if (task.isBackground) return startInBackground(task);
  const succeeded = await runToItsEnd(task);
  if (!succeeded) throw new Error(`Its preLaunchTask "${task.name}" failed.`);
}

async function taskLabelled(label: string, folder: vscode.WorkspaceFolder): Promise<vscode.Task> {
  const isMeant = (task: vscode.Task) =>
    label === DEFAULT_BUILD_TASK
      ? task.group?.id === vscode.TaskGroup.Build.id && task.group.isDefault
      : task.name === label || `${task.source}: ${task.name}` === label;
  const tasks = (await vscode.tasks.fetchTasks()).filter(isMeant);
  const task =
    tasks.find(({ scope }) => typeof scope === 'object' && scope.index === folder.index) ?? tasks[0];
  if (!task) throw new Error(`Its preLaunchTask "${label}" was not found.`);
  return task;
}

/** Such a task never ends, and VS Code does not tell an extension when it is ready. So the user must. */
async function startInBackground(task: vscode.Task): Promise<void> {
  if (vscode.tasks.taskExecutions.some((running) => isSameTask(running.task, task))) return;
  await vscode.tasks.executeTask(task);
  const message = literal(`profls: "${task.name}" was started in the background. Record once it is ready.`);
  given(await vscode.window.showInformationMessage(message, 'Record'));
}

/** Returns whether it succeeded. A task that only depends on others has no process, so theirs count too. */
async function runToItsEnd(task: vscode.Task): Promise<boolean> {
  const earlier = new Set(vscode.tasks.taskExecutions.filter((running) => !isSameTask(running.task, task)));
  const statuses: (number | undefined)[] = [];
  const listeners = [
    vscode.tasks.onDidEndTaskProcess(({ execution, exitCode }) => {
      if (!earlier.has(execution)) statuses.push(exitCode);
    }),
  ];
  const ended = new Promise<void>((resolve) => {
    listeners.push(
      vscode.tasks.onDidEndTask(({ execution }) => isSameTask(execution.task, task) && resolve()),
    );
  });
  try {
    await vscode.tasks.executeTask(task);
    await ended;
    return statuses.every((status) => status === 0);
  } finally {
    vscode.Disposable.from(...listeners).dispose();
  }
}

function isSameTask(one: vscode.Task, other: vscode.Task): boolean {
  return one.name === other.name && one.source === other.source && one.scope === other.scope;
}
