import * as vscode from 'vscode';
import type { Status } from '../protocol';
import type { Server } from '../server/server';
import { AGE_REFRESH_MS, age, dotted, fileName, literal } from '../text';

type Look = Pick<vscode.StatusBarItem, 'text' | 'tooltip' | 'command'>;

interface Section {
  id: string;
  /** Undefined hides the section. */
  look(server: Server): Look | undefined;
  background?: string;
}

// Each has an item of its own, since VS Code cuts a long item wherever it ends, even inside a figure.
const SECTIONS: Section[] = [
  { id: 'recording', look: recordingLook },
  { id: 'baseline', look: baselineLook },
  { id: 'filters', look: filtersLook },
  { id: 'problem', look: problemLook, background: 'statusBarItem.warningBackground' },
];

const MAX_CHARACTERS = { name: 32, baseline: 64, filters: 48, problem: 48 };

/** Shows the recording, what it is compared with, how it is filtered, and whatever went wrong. */
export function showStatusBar(server: Server): vscode.Disposable {
  // An item with a lower priority stands further right.
  return vscode.Disposable.from(
    ...SECTIONS.map((section, index) => showSection(server, section, -1 - index)),
  );
}

function showSection(server: Server, section: Section, priority: number): vscode.Disposable {
  const item = vscode.window.createStatusBarItem(section.id, vscode.StatusBarAlignment.Left, priority);
  item.name = `profls: ${section.id}`;
  if (section.background) item.backgroundColor = new vscode.ThemeColor(section.background);
  const update = () => {
    const look = section.look(server);
    if (!look) {
      item.hide();
      return;
    }
    item.text = look.text;
    item.tooltip = look.tooltip;
    item.command = look.command;
    item.show();
  };
  const clock = setInterval(update, AGE_REFRESH_MS);
  return vscode.Disposable.from(item, server.onDidChangeStatus(update), {
    dispose: () => clearInterval(clock),
  });
}

function recordingLook({ status }: Server): Look | undefined {
  if (!status) return undefined;
  const icon = `$(${iconName(status)})`;
  const command = 'profls.showMenu';
  if (!status.recording) {
    return { text: `${icon} ${status.loading ? 'profls' : 'No profile'}`, tooltip: 'profls', command };
  }
  const { name, recorded, summary } = status.recording;
  const when = recorded ? age(recorded) : undefined;
  const text = literal(dotted(shortened(name, MAX_CHARACTERS.name), status.metric, when));
  return { text: `${icon} ${text}`, tooltip: `${name}: ${summary}`, command };
}

function iconName({ loading, selection }: Status): string {
  if (loading) return 'loading~spin';
  return selection.hidden ? 'eye-closed' : 'flame';
}

function baselineLook({ status }: Server): Look | undefined {
  if (!status?.baseline) return undefined;
  const { name, summary } = status.baseline;
  return {
    text: `$(git-compare) ${literal(shortened(summary, MAX_CHARACTERS.baseline))}`,
    tooltip: `Compared with ${name}, ${summary}`,
    command: 'profls.compare',
  };
}

function filtersLook({ status }: Server): Look | undefined {
  if (!status || status.filters.length === 0) return undefined;
  return {
    text: `$(filter) ${literal(shortened(status.filters.join(', '), MAX_CHARACTERS.filters))}`,
    tooltip: `${status.filters.join('\n')}\n\nClick to clear.`,
    command: 'profls.clearFilters',
  };
}

function problemLook({ status, failure }: Server): Look | undefined {
  if (failure) return warning(failure, 'Click to try again.', 'profls.restart');
  const trouble = status && troubleIn(status);
  if (trouble) return warning(trouble, "Click for the doctor's report.", 'profls.doctor');
  return undefined;
}

function warning(trouble: string, invitation: string, command: string): Look {
  const text = `$(warning) ${literal(shortened(trouble, MAX_CHARACTERS.problem))}`;
  return { text, tooltip: `${trouble}\n\n${invitation}`, command };
}

/** A damaged file counts only if it is in use. An old one that nobody asked for needs no standing warning. */
function troubleIn({ problem, profiles }: Status): string | undefined {
  if (problem) return problem;
  const broken = profiles.find((file) => file.error && (file.active || file.pinned || file.baseline));
  return broken ? `${fileName(broken.uri)} could not be read` : undefined;
}

/** Cuts between words where there are any, so that no figure loses digits. */
function shortened(text: string, maxCharacters: number): string {
  if (text.length <= maxCharacters) return text;
  return `${text.slice(0, maxCharacters).replace(/\s+\S*$/, '')}…`;
}
