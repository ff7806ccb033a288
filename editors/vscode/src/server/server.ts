import * as vscode from 'vscode';
import {
  CancellationToken,
  DidChangeConfigurationNotification,
  type LanguageClient,
  State,
} from 'vscode-languageclient/node';
import type { SelectParams, Status } from '../protocol';
import { literal, messageOf } from '../text';
import { throttled } from '../throttle';
import { NoPythonError } from './basePython';
import { createClient, type HintFilter, isSource, refreshLenses } from './client';
import { type Executable, findExecutable } from './executable';
import { LensReminder } from './lensReminder';
import { isCancelled, type Params, type Requester, type RequestName, type Result } from './requests';
import { userSettings } from './settings';

/** While the user types, the views are refreshed at most this often. */
const EDIT_REFRESH_MS = 250;
const HAS_PIN = 'selection.hasPin';

/** The language server, started on first need, and its latest status. */
export class Server implements Requester {
  /** Undefined while no server runs. */
  status: Status | undefined;
  /** Why no server runs, although one should. */
  failure: string | undefined;

  private readonly statusChanged = new vscode.EventEmitter<void>();
  private readonly figuresChanged = new vscode.EventEmitter<void>();
  readonly onDidChangeStatus = this.statusChanged.event;
  /** Figures, or the places that they belong to, may have changed. */
  readonly onDidChangeFigures = this.figuresChanged.event;

  readonly log = vscode.window.createOutputChannel('profls', { log: true });
  private starting: Promise<Executable> | undefined;
  private client: LanguageClient | undefined;
  private mayDownloadPython = false;
  private readonly lensReminder = new LensReminder(() => this.client && refreshLenses(this.client));

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly filterHints: HintFilter,
  ) {
    const edited = throttled(EDIT_REFRESH_MS, () => this.figuresChanged.fire());
    context.subscriptions.push(
      this.log,
      vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        if (this.hasFigures && contentChanges.length > 0 && isSource(document)) edited();
      }),
      this.onDidChangeFigures(() => this.expectLensRequests()),
      vscode.window.onDidChangeVisibleTextEditors(() => this.expectLensRequests()),
      vscode.workspace.onDidChangeConfiguration((event) => this.configure(event)),
      vscode.window.onDidChangeActiveTextEditor(() => this.tellCurrentDocument()),
      vscode.window.onDidChangeActiveNotebookEditor(() => this.tellCurrentDocument()),
    );
    // A pinned profile may lie outside the workspace, where nothing else would find it and start the server.
    if (context.workspaceState.get(HAS_PIN)) this.start().catch(() => {});
  }

  get hasFigures(): boolean {
    return Boolean(this.status?.recording);
  }

  /** Whether there are figures, and the user has not hidden them. */
  get showsFigures(): boolean {
    return this.hasFigures && !this.status?.selection.hidden;
  }

  /** Starts the server unless it runs. A failure is shown once, here, and reaches the caller as a cancellation. */
  start(): Promise<Executable> {
    this.starting ??= this.launch().catch((error) => {
      this.forgetClient();
      if (!(error instanceof vscode.CancellationError)) void this.fail(error);
      throw new vscode.CancellationError();
    });
    return this.starting;
  }

  /** Starts the server, and returns its status once it has a recording or has finished looking for one. */
  async ready(): Promise<Status> {
    await this.start();
    while (this.status?.loading && !this.hasFigures) await this.nextStatus();
    if (!this.status) throw new Error('The server is not running. Run "profls: Restart Server".');
    return this.status;
  }

  async restart(): Promise<void> {
    await this.starting?.catch(() => {});
    await this.stop();
    await this.start();
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.forgetClient();
    this.setStatus(undefined);
    await client?.dispose().catch((error) => this.log.warn(messageOf(error)));
  }

  /** A view sends its requests through `ViewRequests`, which supplies the token. */
  async request<Name extends RequestName>(
    name: Name,
    params: Params<Name>,
    token = CancellationToken.None,
  ): Promise<Result<Name>> {
    if (!this.client) throw new Error('The server is not running.');
    return this.client.sendRequest(`profls/${name}`, params, token);
  }

  /** For the failure of a request that the user did not ask for. */
  logFailure(error: unknown): void {
    if (!isCancelled(error)) this.log.warn(messageOf(error));
  }

  async select(selection: SelectParams): Promise<void> {
    await this.start();
    await this.request('select', selection);
  }

  /** Has the status and the tables describe the recording that belongs to a source file, or to a profile file. */
  describe(uri: string): void {
    if (this.client?.state !== State.Running) return;
    this.client
      .sendNotification('profls/didChangeCurrentDocument', { uri })
      .catch((error) => this.logFailure(error));
  }

  private tellCurrentDocument(): void {
    const uri =
      vscode.window.activeNotebookEditor?.notebook.uri ?? vscode.window.activeTextEditor?.document.uri;
    if (uri?.scheme === 'file') this.describe(uri.toString());
  }

  private expectLensRequests(): void {
    if (!this.status) return;
    this.lensReminder.expect(
      vscode.window.visibleTextEditors.map(({ document }) => document).filter(isSource),
    );
  }

  private forgetClient(): void {
    this.starting = undefined;
    this.client = undefined;
  }

  private nextStatus(): Promise<void> {
    return new Promise((resolve) => {
      const listener = this.onDidChangeStatus(() => {
        listener.dispose();
        resolve();
      });
    });
  }

  private async launch(): Promise<Executable> {
    const executable = await findExecutable(this.context, this.log, this.mayDownloadPython);
    this.log.info(`Running ${[executable.command, ...executable.args].join(' ')} serve`);
    const client = createClient(executable, this.log, this.filterHints, this.lensReminder);
    this.client = client;
    client.onNotification('profls/didChangeStatus', (status: Status) => this.setStatus(status));
    client.onDidChangeState(({ oldState, newState }) => {
      if (newState === State.Running) this.tellCurrentDocument();
      // The client restarts a server that died. Until then, no figure of it stays on the screen.
      if (oldState !== State.Running || this.client !== client) return;
      this.failure = 'The server stopped.';
      this.setStatus(undefined);
    });
    await client.start().catch((error) => {
      throw new Error(`${executable.command} failed (${messageOf(error)}). The log has its output.`);
    });
    const first = await this.request('status', {});
    if (!this.status) this.setStatus(first);
    return executable;
  }

  private setStatus(status: Status | undefined): void {
    const before = this.status;
    this.status = status;
    if (status) this.failure = undefined;
    if (status) setContext('started', true);
    setContext('hasFigures', this.hasFigures);
    setContext('filtered', Boolean(status?.filters.length));
    setContext('hasSelection', Boolean(status?.parts.length));
    if (status && !status.loading) this.rememberPin(Boolean(status.selection.profiles));
    this.statusChanged.fire();
    const hasNewFigures = before?.generation !== status?.generation;
    const wasToggled = before?.selection.hidden !== status?.selection.hidden;
    if (hasNewFigures || wasToggled) this.figuresChanged.fire();
  }

  private rememberPin(hasPin: boolean): void {
    const memory = this.context.workspaceState;
    if (memory.get(HAS_PIN, false) !== hasPin) void memory.update(HAS_PIN, hasPin);
  }

  private async fail(error: unknown): Promise<void> {
    this.failure = `profls could not start. ${messageOf(error)}`;
    this.setStatus(undefined);
    const offers = error instanceof NoPythonError ? ['Get Python'] : [];
    const choice = await vscode.window.showErrorMessage(
      literal(this.failure),
      ...offers,
      'Try Again',
      'Show Log',
    );
    if (choice === 'Get Python') this.mayDownloadPython = true;
    if (choice === 'Get Python' || choice === 'Try Again') vscode.commands.executeCommand('profls.restart');
    if (choice === 'Show Log') vscode.commands.executeCommand('profls.showLog');
  }

  private configure(event: vscode.ConfigurationChangeEvent): void {
    if (event.affectsConfiguration('profls.server.path')) {
      if (this.starting || this.failure) vscode.commands.executeCommand('profls.restart');
    } else if (event.affectsConfiguration('profls') && this.client?.isRunning()) {
      const settings = { profls: userSettings() };
      void this.client.sendNotification(DidChangeConfigurationNotification.type, { settings });
    }
  }
}

/** Sets a key that the `when` clauses of package.json test. */
function setContext(key: string, value: boolean): void {
  vscode.commands.executeCommand('setContext', `profls.${key}`, value);
}
