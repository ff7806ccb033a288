import * as vscode from 'vscode';
import { command } from '../commands/command';
import { pin } from '../commands/pinning';
import type { ProfileStatus } from '../protocol';
import type { Server } from '../server/server';
import { AGE_REFRESH_MS, age, dotted, fileName, withoutTime } from '../text';

/** The profiles that were found, to pin, merge or compare with. */
export function showProfiles(server: Server): vscode.Disposable {
  const changed = new vscode.EventEmitter<undefined>();
  const tree = vscode.window.createTreeView<ProfileStatus>('profls.profiles', {
    treeDataProvider: { onDidChangeTreeData: changed.event, getChildren: () => filesOf(server), getTreeItem },
  });
  const update = () => changed.fire(undefined);
  const clock = setInterval(() => {
    if (tree.visible) update();
  }, AGE_REFRESH_MS);

  return vscode.Disposable.from(
    changed,
    tree,
    { dispose: () => clearInterval(clock) },
    server.onDidChangeStatus(update),
    command('pin', ({ uri }: ProfileStatus) => pin(server, { profiles: [uri] })),
    command('unpin', ({ uri }: ProfileStatus) => unpin(server, uri)),
    command('merge', ({ uri }: ProfileStatus) => merge(server, uri)),
    command('setBaseline', ({ uri }: ProfileStatus) =>
      server.select({ baseline: [uri], baseline_work: null }),
    ),
    command('unsetBaseline', (file?: ProfileStatus) => stopComparing(server, file)),
  );
}

function filesOf(server: Server): ProfileStatus[] {
  return server.status?.profiles ?? [];
}

/** When the last pin goes, the server follows the newest profile again. */
function unpin(server: Server, uri: string): Promise<void> {
  const stillPinned = filesOf(server).filter((file) => file.pinned && file.uri !== uri);
  const profiles = stillPinned.length > 0 ? stillPinned.map((file) => file.uri) : null;
  return server.select({ profiles });
}

function merge(server: Server, uri: string): Promise<void> {
  const merged = filesOf(server).filter((file) => file.active || file.uri === uri);
  return server.select({ profiles: merged.map((file) => file.uri) });
}

/** The row of a chosen baseline ends that comparison, even if it is of another program than the current file's. */
function stopComparing(server: Server, file: ProfileStatus | undefined): Promise<void> {
  const chosen = file?.baseline ? server.status?.parts.find((part) => part.key === 'baseline') : undefined;
  return server.select(chosen?.removal ?? { stop_comparing: true });
}

export function describeProfile(file: ProfileStatus): string {
  return dotted(...rolesOf(file), ...factsOf(file));
}

export function profilePath({ uri }: ProfileStatus): string {
  return vscode.workspace.asRelativePath(vscode.Uri.parse(uri));
}

function getTreeItem(file: ProfileStatus): vscode.TreeItem {
  return {
    id: file.uri,
    label: labelOf(file),
    description: dotted(...factsOf(file)),
    tooltip: file.error ?? `${profilePath(file)}\n${describeProfile(file)}`,
    iconPath: iconOf(file),
    contextValue: [...rolesOf(file), file.baseline ? 'chosen' : ''].join(' '),
    command: file.error
      ? { command: 'profls.doctor', title: 'Doctor' }
      : { command: 'profls.pin', title: 'Pin', arguments: [file] },
  };
}

/** The user's choices stand before the name, since a narrow side bar cuts off whatever follows it. */
function labelOf(file: ProfileStatus): vscode.TreeItemLabel {
  const name = withoutTime(fileName(file.uri));
  const choices = rolesOf(file).filter((role) => role !== 'shown');
  if (choices.length === 0) return { label: name };
  const mark = choices.join(', ');
  return { label: `${mark} ${name}`, highlights: [[0, mark.length]] };
}

function factsOf({ error, modified, format }: ProfileStatus): (string | null)[] {
  return [error ? 'unreadable' : age(modified), format];
}

function rolesOf({ active, pinned, baseline, automatic_baseline }: ProfileStatus): string[] {
  const roles = [];
  if (active) roles.push('shown');
  if (pinned) roles.push('pinned');
  if (baseline) roles.push('baseline');
  else if (automatic_baseline) roles.push('auto baseline');
  return roles;
}

function iconOf({ error, active, shown, baseline, automatic_baseline }: ProfileStatus): vscode.ThemeIcon {
  if (error) return new vscode.ThemeIcon('warning', new vscode.ThemeColor('list.warningForeground'));
  if (active) return new vscode.ThemeIcon('flame', new vscode.ThemeColor('profls.heatMark'));
  if (shown) return new vscode.ThemeIcon('flame');
  return new vscode.ThemeIcon(baseline || automatic_baseline ? 'git-compare' : 'graph');
}
