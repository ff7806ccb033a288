import * as vscode from 'vscode';
import { pick } from '../commands/command';
import type { Server } from '../server/server';
import { literal } from '../text';
import { flagOf, type Method } from './methods';
import { invocationOf, methodsFor, type Subject, workspaceFolderOf } from './subjects';
import { idOf, runTask } from './tasks';

const LAST_RECORDING = 'record.last';
/** With this, `profls record` says that it failed. The program may have had the same status for its own reasons. */
const FAILURE_STATUS = 2;
const CTRL_C = '\x03';

export interface Recording {
  subject: Subject;
  method: Method;
}

/** A recording whose task has been started. */
interface Run extends Recording {
  /** Of `profls record`, which is the process of its terminal. */
  pid?: number;
  isRunning: boolean;
  wasStopped?: boolean;
}

interface AdviceLink extends vscode.TerminalLink {
  recording: Recording;
}

/** Starts and stops recordings, and remembers the last. */
export class Recorder implements vscode.Disposable {
  /** By the id of their task. */
  private readonly runs = new Map<string, Run>();
  private readonly stopButton = vscode.window.createStatusBarItem('stop', vscode.StatusBarAlignment.Left);
  private readonly listeners: vscode.Disposable[];

  constructor(
    private readonly server: Server,
    private readonly memory: vscode.Memento,
  ) {
    this.stopButton.name = 'profls: Stop Recording';
    this.stopButton.text = '$(debug-stop) Stop Recording';
    this.stopButton.command = 'profls.stopRecording';
    this.stopButton.backgroundColor = new vscode.ThemeColor('statusBarItem.warningBackground');
    this.listeners = [
      vscode.tasks.onDidStartTaskProcess(({ execution, processId }) => this.started(execution, processId)),
      vscode.tasks.onDidEndTaskProcess(({ execution, exitCode }) => this.ended(execution, exitCode)),
      vscode.window.registerTerminalLinkProvider({
        provideTerminalLinks: (context) => this.adviceLinks(context),
        handleTerminalLink: ({ recording }: AdviceLink) =>
          vscode.commands.executeCommand('profls.recordSubject', recording),
      }),
    ];
  }

  dispose(): void {
    vscode.Disposable.from(this.stopButton, ...this.listeners).dispose();
  }

  get last(): Recording | undefined {
    return this.memory.get(LAST_RECORDING);
  }

  async record({ subject, method }: Recording): Promise<void> {
    const folder = workspaceFolderOf(subject);
    const profls = await this.server.start();
    const { args, cwd, env } = await invocationOf(subject, method, profls);
    const task = { name: `Record ${subject.name}`, folder, args: ['record', ...args], cwd, env };
    if (this.runs.get(idOf(task))?.isRunning) {
      throw new Error(`"${subject.name}" is still being recorded. Run "profls: Stop Recording" first.`);
    }
    await this.memory.update(LAST_RECORDING, { subject, method });
    this.runs.set(idOf(task), { subject, method, isRunning: false });
    await runTask(profls, task);
  }

  /** Presses Ctrl-C in the recording's terminal. Ending the task could kill profls before it has saved. */
  async stop(): Promise<void> {
    const [first, ...others] = this.running();
    if (!first) throw new Error('Nothing is being recorded.');
    const choices = [first, ...others].map((run) => ({ label: run.subject.name, value: run }));
    const run = others.length > 0 ? await pick('Stop Recording', choices) : first;
    run.wasStopped = true;
    for (const terminal of vscode.window.terminals) {
      void terminal.processId.then(
        (pid) => run.isRunning && pid === run.pid && terminal.sendText(CTRL_C, false),
      );
    }
  }

  private running(): Run[] {
    return [...this.runs.values()].filter((run) => run.isRunning);
  }

  private started({ task }: vscode.TaskExecution, pid: number): void {
    const run = this.runs.get(task.definition.id);
    if (!run) return;
    run.pid = pid;
    run.isRunning = true;
    this.showStopButton();
  }

  private ended({ task }: vscode.TaskExecution, status: number | undefined): void {
    const run = this.runs.get(task.definition.id);
    if (!run) return;
    run.isRunning = false;
    this.showStopButton();
    // pytest answers Ctrl-C with that same status, and its profile is kept.
    const isStoppedProgram = run.wasStopped && run.subject.kind !== 'process';
    if (status === FAILURE_STATUS && !isStoppedProgram) void offerAnotherMode(run.subject);
  }

  private showStopButton(): void {
    const names = this.running().map(({ subject }) => subject.name);
    this.stopButton.tooltip = `Stop recording ${names.join(' or ')}, and keep the profile so far`;
    if (names.length > 0) this.stopButton.show();
    else this.stopButton.hide();
  }

  /** Advice such as "try --mode wall" becomes a link that follows it. */
  private async adviceLinks({ terminal, line }: vscode.TerminalLinkContext): Promise<AdviceLink[]> {
    const pid = await terminal.processId;
    const subject = pid && [...this.runs.values()].findLast((run) => run.pid === pid)?.subject;
    if (!subject) return [];
    const advised = methodsFor(subject).filter((method) => line.includes(flagOf(method)));
    return advised.map((method) => ({
      startIndex: line.indexOf(flagOf(method)),
      length: flagOf(method).length,
      tooltip: `Record again: ${method.label}`,
      recording: { subject, method },
    }));
  }
}

async function offerAnotherMode(subject: Subject): Promise<void> {
  const message = literal(`profls: The recording of "${subject.name}" failed. The terminal says why.`);
  const offers = methodsFor(subject).length > 1 ? ['Choose Another Mode…'] : [];
  const isWanted = await vscode.window.showWarningMessage(message, ...offers);
  if (isWanted) await vscode.commands.executeCommand('profls.recordSubject', { subject });
}
