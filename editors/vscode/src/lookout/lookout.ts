import * as vscode from 'vscode';
import { throttled } from '../throttle';
import { holdsProfile, includesProfile, isInSkippedFolder } from './scan';

const CHECK_DELAY_MS = 300;
/** VS Code's watcher may start after the extension, and says nothing of a file that was written in between. */
const LATER_LOOKS_MS = [5000, 30_000];
const MAX_NEW_FOLDERS = 100;

/** Calls `found` once, when a trusted workspace first seems to hold a profile. Until then nothing else runs. */
export class Lookout implements vscode.Disposable {
  private isWatching = true;
  private readonly written = new Set<string>();
  private readonly created = new Set<string>();
  private readonly checkSoon = throttled(CHECK_DELAY_MS, () => this.checkChanges());
  private readonly listeners: vscode.Disposable[];

  constructor(private readonly found: () => void) {
    // This listens to the watcher that VS Code runs anyway. The last argument leaves out deletions.
    const watcher = vscode.workspace.createFileSystemWatcher('**/*', false, false, true);
    const laterLooks = LATER_LOOKS_MS.map((delay) => setTimeout(() => this.checkWorkspace(), delay));
    this.listeners = [
      ...laterLooks.map((timer) => ({ dispose: () => clearTimeout(timer) })),
      watcher,
      watcher.onDidCreate((uri) => this.note(uri, { isNew: true })),
      watcher.onDidChange((uri) => this.note(uri, { isNew: false })),
      vscode.workspace.onDidChangeWorkspaceFolders(() => this.checkWorkspace()),
      vscode.workspace.onDidGrantWorkspaceTrust(() => this.checkWorkspace()),
    ];
    void this.checkWorkspace();
  }

  dispose(): void {
    if (!this.isWatching) return;
    this.isWatching = false;
    vscode.Disposable.from(...this.listeners).dispose();
  }

  private note(uri: vscode.Uri, { isNew }: { isNew: boolean }): void {
    if (isInSkippedFolder(vscode.workspace.asRelativePath(uri, false))) return;
    this.written.add(uri.fsPath);
    if (isNew) this.created.add(uri.fsPath);
    this.checkSoon();
  }

  private checkWorkspace(): Promise<void> {
    const roots = (vscode.workspace.workspaceFolders ?? []).map((folder) => folder.uri.fsPath);
    return this.check([], roots);
  }

  private checkChanges(): Promise<void> {
    const files = [...this.written];
    // A folder that is moved in, or filled at once, gives no event for its files.
    const folders = [...this.created].slice(0, MAX_NEW_FOLDERS);
    this.written.clear();
    this.created.clear();
    return this.check(files, folders);
  }

  private async check(files: string[], folders: string[]): Promise<void> {
    if (!this.isWatching || !vscode.workspace.isTrusted) return;
    const hasProfile = (await includesProfile(files)) || (await holdsProfile(folders));
    // Another check may have found one meanwhile.
    if (!hasProfile || !this.isWatching) return;
    this.dispose();
    this.found();
  }
}
