import * as vscode from 'vscode';
import { command } from '../commands/command';
import type { ProfileStatus } from '../protocol';
import type { Server } from '../server/server';
import { AGE_REFRESH_MS, age, dotted, fileName, literal } from '../text';

/** The profiles that were found, to pin, merge or compare with. */
export function showProfiles(server: Server): vscode.Disposable {
  const changed = new vscode.EventEmitter<undefined>();
  const tree = vscode.window.createTreeView<ProfileStatus>('profls.profiles', {
    treeDataProvider: { onDidChangeTreeData: changed.event, getChildren: () => filesOf(server), getTreeItem },
  });
  const update = () => {
    const baseline = server.status?.baseline;
    tree.message = baseline ? literal(`Compared with ${baseline.name}, ${baseline.summary}`) : undefined;
    changed.fire(undefined);
  };
  const clock = setInterval(() => {
    if (tree.visible) update();
  }, AGE_REFRESH_MS);

  return vscode.Disposable.from(
    changed,
    tree,
    { dispose: () => clearInterval(clock) },
    server.onDidChangeStatus(update),
    command('pin', ({ uri }: ProfileStatus) => server.select({ profiles: [uri] })),
    command('unpin', ({ uri }: ProfileStatus) => unpin(server, uri)),
    command('merge', ({ uri }: ProfileStatus) => merge(server, uri)),
    command('setBaseline', ({ uri }: ProfileStatus) =>
      server.select({ baseline: [uri], baseline_work: null }),
    ),
    command('unsetBaseline', () => server.select({ baseline: [] })),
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

export function describeProfile(file: ProfileStatus): string {
  return dotted(...rolesOf(file), file.error ? 'unreadable' : age(file.modified), file.format);
}

export function profilePath({ uri }: ProfileStatus): string {
  return vscode.workspace.asRelativePath(vscode.Uri.parse(uri));
}

function getTreeItem(file: ProfileStatus): vscode.TreeItem {
  return {
    id: file.uri,
    label: fileName(file.uri),
    description: describeProfile(file),
    tooltip: file.error ?? profilePath(file),
    iconPath: iconOf(file),
    contextValue: rolesOf(file).join(' '),
    command: file.error
      ? { command: 'profls.doctor', title: 'Doctor' }
      : { command: 'profls.pin', title: 'Pin', arguments: [file] },
  };
}

function rolesOf({ active, pinned, baseline }: ProfileStatus): string[] {
  const roles = [];
  if (active) roles.push('shown');
  if (pinned) roles.push('pinned');
  if (baseline) roles.push('baseline');
  return roles;
}

function iconOf({ error, active, baseline }: ProfileStatus): vscode.ThemeIcon {
  if (error) return new vscode.ThemeIcon('warning', new vscode.ThemeColor('list.warningForeground'));
  if (active) return new vscode.ThemeIcon('flame', new vscode.ThemeColor('profls.heatMark'));
  return new vscode.ThemeIcon(baseline ? 'git-compare' : 'graph');
}
