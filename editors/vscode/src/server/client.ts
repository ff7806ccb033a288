import * as vscode from 'vscode';
import {
  CodeLensRequest,
  LanguageClient,
  MessageType,
  type Middleware,
  RevealOutputChannelOn,
  ShowMessageNotification,
} from 'vscode-languageclient/node';
import { literal } from '../text';
import { proflsCapabilities } from './capabilities';
import type { Executable } from './executable';
import type { LensReminder } from './lensReminder';
import { NEEDS_MEMRAY } from './memray';
import { userSettings } from './settings';

/** Chooses which of the server's inlay hints VS Code is to draw. */
export type HintFilter = (
  document: vscode.TextDocument,
  range: vscode.Range,
  fetch: () => Promise<vscode.InlayHint[]>,
) => Promise<vscode.InlayHint[]>;

const MAX_SOURCE_CHARACTERS = 16 * 1024 * 1024;
const SOURCE_SCHEMES = ['file', 'vscode-notebook-cell'];
const verdicts = new WeakMap<vscode.TextDocument, boolean>();

/**
 * Whether the server should see a document. It should not see an output pane, the old side of a diff, or a huge
 * profile that is open as text. Each document is judged once, so that every `didOpen` gets its `didClose`.
 */
export function isSource(document: vscode.TextDocument): boolean {
  let verdict = verdicts.get(document);
  if (verdict === undefined) {
    verdict =
      SOURCE_SCHEMES.includes(document.uri.scheme) && characterCount(document) < MAX_SOURCE_CHARACTERS;
    verdicts.set(document, verdict);
  }
  return verdict;
}

function characterCount(document: vscode.TextDocument): number {
  return document.offsetAt(new vscode.Position(document.lineCount, 0));
}

export function createClient(
  { command, args, options }: Executable,
  log: vscode.LogOutputChannel,
  filterHints: HintFilter,
  lensReminder: LensReminder,
): LanguageClient {
  const client = new LanguageClient(
    'profls',
    { command, args: [...args, 'serve'], options },
    {
      // Call Hierarchy asks only the provider with the most specific selector, and this one loses to the language's.
      documentSelector: [{ language: '*' }],
      initializationOptions: userSettings,
      // The caller of start() says why it failed, and with a remedy.
      initializationFailedHandler: () => false,
      outputChannel: log,
      revealOutputChannelOn: RevealOutputChannelOn.Never,
      middleware: middleware(filterHints, lensReminder),
    },
  );
  client.registerFeature(proflsCapabilities);
  client.onNotification(ShowMessageNotification.type, ({ type, message }) => {
    if (NEEDS_MEMRAY.test(message)) return; // memray.ts says this, with a button.
    if (type === MessageType.Error) vscode.window.showErrorMessage(literal(message));
    else if (type === MessageType.Warning) vscode.window.showWarningMessage(literal(message));
    else vscode.window.showInformationMessage(literal(message));
  });
  return client;
}

/** Does what the server's request for a refresh does. */
export function refreshLenses(client: LanguageClient): void {
  for (const { document } of vscode.window.visibleTextEditors) {
    client.getFeature(CodeLensRequest.method).getProvider(document)?.onDidChangeCodeLensEmitter.fire();
  }
}

function middleware(filterHints: HintFilter, lensReminder: LensReminder): Middleware {
  return {
    didOpen: async (document, next) => (isSource(document) ? next(document) : undefined),
    didSave: async (document, next) => (isSource(document) ? next(document) : undefined),
    didClose: async (document, next) => (isSource(document) ? next(document) : undefined),
    didChange: async (event, next) => (isSource(event.document) ? next(event) : undefined),
    provideHover: (document, at, token, next) => (isSource(document) ? next(document, at, token) : null),
    prepareCallHierarchy: (document, at, token, next) =>
      isSource(document) ? next(document, at, token) : null,
    // Code actions stand in for the palette in other editors. Here they would only light a bulb on every hot line.
    provideCodeActions: () => null,
    provideInlayHints: (document, range, token, next) => {
      if (!isSource(document)) return null;
      const fetch = async () => (await next(document, range, token)) ?? [];
      return filterHints(document, range, fetch);
    },
    provideCodeLenses: async (document, token, next) => {
      if (!isSource(document)) return null;
      lensReminder.noteRequest(document);
      const lenses = await next(document, token);
      for (const { command } of lenses ?? []) {
        if (command) command.title = literal(command.title);
      }
      return lenses;
    },
    handleWorkDoneProgress: (token, progress, next) => {
      if (progress.kind === 'begin') progress.title = literal(progress.title);
      if (progress.message) progress.message = literal(progress.message);
      next(token, progress);
    },
    workspace: {
      configuration: ({ items }) =>
        items.map(({ section }) => (section === 'profls' ? userSettings() : { profls: userSettings() })),
    },
  };
}
