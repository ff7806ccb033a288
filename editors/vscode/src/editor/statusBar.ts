import * as vscode from 'vscode';
import type { SelectionPart, Status } from '../protocol';
import type { Server } from '../server/server';
import { AGE_REFRESH_MS, age, dotted, fileName, literal, withoutTime } from '../text';
import { describePart, inWords } from '../views/selection';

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
  { id: 'newer', look: newerLook, background: 'statusBarItem.warningBackground' },
  { id: 'problem', look: problemLook, background: 'statusBarItem.warningBackground' },
  { id: 'range', look: rangeLook },
  { id: 'filters', look: filtersLook },
  { id: 'baseline', look: baselineLook },
];

const MAX_CHARACTERS = { name: 32, baseline: 64, filters: 48, problem: 72, nameInProblem: 24 };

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
  const { name, recorded, summary, first_file, other_files, measures, pinned } = status.recording;
  const files = [shortened(withoutTime(first_file), MAX_CHARACTERS.name), other_files]
    .filter(Boolean)
    .join(' ');
  const metrics = [measures, ...[status.selection.also ?? []].flat()];
  const when = recorded ? age(recorded) : undefined;
  const text = literal(dotted(files, metrics.join(' + '), when, pinned ? 'pinned' : undefined));
  const tooltip = [`${name}: ${summary}`, ...status.parts.map(describePart)].join('\n');
  return { text: `${icon} ${text}`, tooltip, command };
}

function iconName({ loading, selection }: Status): string {
  if (loading) return 'loading~spin';
  return selection.hidden ? 'eye-closed' : 'flame';
}

function newerLook({ status }: Server): Look | undefined {
  if (!status?.newer) return undefined;
  return {
    text: '$(bell-dot) Show newer recording',
    tooltip: `${status.newer.name} is newer than the pinned profile.\n\nClick to unpin, and show it.`,
    command: 'profls.showNewest',
  };
}

function baselineLook({ status }: Server): Look | undefined {
  if (!status?.baseline) return undefined;
  const { name, summary, brief, automatic } = status.baseline;
  const against = automatic ? 'automatic baseline' : `baseline ${shortened(name, MAX_CHARACTERS.name)}`;
  const origin = automatic ? ', from before the source changed' : '';
  return {
    text: `$(git-compare) ${literal(dotted(shortened(brief, MAX_CHARACTERS.baseline), against))}`,
    tooltip: `Compared with ${name}${origin}, ${summary}`,
    command: 'profls.compare',
  };
}

function rangeLook({ status }: Server): Look | undefined {
  const range = filtersIn(status).find(isRange);
  if (!range) return undefined;
  return {
    text: `$(history) ${range.text} $(close)`,
    tooltip: 'Only this part of the run counts.\n\nClick to show the whole run.',
    command: { command: 'profls.removeChoice', title: 'Remove', arguments: [range] },
  };
}

function filtersLook({ status }: Server): Look | undefined {
  const filters = filtersIn(status).filter((part) => !isRange(part));
  if (filters.length === 0) return undefined;
  return {
    text: `$(filter) ${literal(shortened(filters.map(inWords).join(', '), MAX_CHARACTERS.filters))}`,
    tooltip: `${filters.map(describePart).join('\n')}\n\nClick to clear.`,
    command: { command: 'profls.removeChoice', title: 'Remove', arguments: filters },
  };
}

/** Those that apply to the recording that the status describes. */
function filtersIn(status: Status | undefined): SelectionPart[] {
  return status?.parts.filter((part) => part.kind === 'filter' && part.applies) ?? [];
}

function isRange(part: SelectionPart): boolean {
  return part.key === 'time';
}

function problemLook({ status, failure }: Server): Look | undefined {
  if (failure) return warning(failure, 'Click to try again.', 'profls.restart');
  const trouble = status && troubleIn(status);
  if (trouble) return warning(trouble, "Click for the doctor's report.", 'profls.doctor');
  return undefined;
}

function warning(trouble: string, invitation: string, command: string): Look {
  // It may start with a file's name, which must leave room for the cause.
  const withShortName = trouble.replace(/^[^\s:]+/, (name) => shortened(name, MAX_CHARACTERS.nameInProblem));
  const text = `$(warning) ${literal(shortened(withShortName, MAX_CHARACTERS.problem))}`;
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
