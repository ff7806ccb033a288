// What a click on the status bar offers.
import * as vscode from 'vscode';
import type { Status } from '../protocol';
import type { Server } from '../server/server';
import { inWords } from '../views/selection';
import { type Choice, command, pick } from './command';

interface MenuEntry {
  icon: string;
  label: string;
  /** The command's name, without `profls.`. */
  runs: string;
  /** What is chosen at present. */
  state?: string | null;
}

export function menuCommand(server: Server): vscode.Disposable {
  return command('showMenu', async () => {
    const entries = entriesFor(await server.ready());
    const name = await pick('profls', entries.map(choiceOf));
    await vscode.commands.executeCommand(`profls.${name}`);
  });
}

function entriesFor({ recording, baseline, metric, selection, filters, parts }: Status): MenuEntry[] {
  const entries: MenuEntry[] = [
    { icon: 'graph', label: 'Profile', runs: 'selectProfile', state: recording?.name },
    { icon: 'dashboard', label: 'Metric', runs: 'selectMetric', state: metric },
    { icon: 'list-flat', label: 'Thread', runs: 'selectThread', state: selection.thread ?? 'all' },
    { icon: 'git-compare', label: 'Baseline', runs: 'compare', state: baseline?.name ?? 'none' },
  ];
  if (baseline) entries.push({ icon: 'law', label: 'Amount of Work', runs: 'setWork' });
  const onlyMyCode = selection.only_my_code ? 'on' : 'off';
  entries.push({ icon: 'home', label: 'Only My Code', runs: 'onlyMyCode', state: onlyMyCode });
  if (filters.length > 0) {
    entries.push({
      icon: 'clear-all',
      label: 'Clear Filters',
      runs: 'clearFilters',
      state: filters.join(', '),
    });
  }
  if (parts.length > 0) {
    entries.push(
      { icon: 'checklist', label: 'Selection', runs: 'showSelection', state: parts.map(inWords).join(', ') },
      { icon: 'discard', label: 'Clear Selection', runs: 'clearSelection' },
    );
  }
  entries.push(
    { icon: 'eye', label: selection.hidden ? 'Show Annotations' : 'Hide Annotations', runs: 'toggle' },
    { icon: 'debug-restart', label: 'Record Again', runs: 'recordAgain' },
    { icon: 'flame', label: 'Flame Graph', runs: 'showFlameGraph' },
    { icon: 'graph', label: 'Timeline', runs: 'showTimeline' },
    { icon: 'pulse', label: 'Doctor', runs: 'doctor' },
  );
  return entries;
}

function choiceOf({ icon, label, runs, state }: MenuEntry): Choice<string> {
  return { iconPath: new vscode.ThemeIcon(icon), label, description: state ?? undefined, value: runs };
}
