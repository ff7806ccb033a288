import * as vscode from 'vscode';
import {
  LanguageClient,
  MessageType,
  type Middleware,
  RevealOutputChannelOn,
  ShowMessageNotification,
} from 'vscode-languageclient/node';
import { literal } from '../text';
import { proflsCapabilities } from './capabilities';
import type { Executable } from './executable';
import { userSettings } from './settings';

/** Chooses which of the server's inlay hints VS Code is to draw. */
export type HintFilter = (
  document: vscode.TextDocument,
  range: vscode.Range,
  fetch: () => Promise<vscode.InlayHint[]>,
) => Promise<vscode.InlayHint[]>;

const LARGEST_SOURCE = 16 << 20;
const sources = new WeakMap<vscode.TextDocument, boolean>();

/** Not an output pane, a diff's old side or a huge profile opened as text. Decided once, so opens and closes pair up. */
export function isSource(document: vscode.TextDocument): boolean {
  if (!sources.has(document)) {
    const size = () => document.offsetAt(new vscode.Position(document.lineCount, 0));
    sources.set(document, document.uri.scheme === 'file' && size() < LARGEST_SOURCE);
  }
  return sources.get(document) === true;
}

export function createClient(
  { command, args, options }: Executable,
  log: vscode.LogOutputChannel,
  filterHints: HintFilter,
): LanguageClient {
  const client = new LanguageClient(
    'profls',
    { command, args: [...args, 'serve'], options },
    {
      // Call Hierarchy goes to the most specific selector alone. This one loses to the language's own.
      documentSelector: [{ language: '*' }],
      initializationOptions: userSettings,
      // The caller of start() says why it failed, and with a remedy.
      initializationFailedHandler: () => false,
      outputChannel: log,
      revealOutputChannelOn: RevealOutputChannelOn.Never,
      middleware: middleware(filterHints),
    },
  );
  client.registerFeature(proflsCapabilities);
  client.onNotification(ShowMessageNotification.type, ({ type, message }) => {
    if (type === MessageType.Error) vscode.window.showErrorMessage(literal(message));
    else if (type === MessageType.Warning) vscode.window.showWarningMessage(literal(message));
    else vscode.window.showInformationMessage(literal(message));
  });
  return client;
}

function middleware(filterHints: HintFilter): Middleware {
  return {
    didOpen: async (document, next) => (isSource(document) ? next(document) : undefined),
    didSave: async (document, next) => (isSource(document) ? next(document) : undefined),
    didClose: async (document, next) => (isSource(document) ? next(document) : undefined),
    didChange: async (event, next) => (isSource(event.document) ? next(event) : undefined),
    provideHover: (document, at, token, next) => (isSource(document) ? next(document, at, token) : null),
    prepareCallHierarchy: (document, at, token, next) =>
      isSource(document) ? next(document, at, token) : null,
    // They stand in for the palette in other editors; here they would only light a bulb on every hot line.
    provideCodeActions: () => null,
    provideInlayHints: (document, range, token, next) =>
      isSource(document)
        ? filterHints(document, range, async () => (await next(document, range, token)) ?? [])
        : null,
    provideCodeLenses: async (document, token, next) => {
      const lenses = isSource(document) ? await next(document, token) : null;
      for (const { command } of lenses ?? []) if (command) command.title = literal(command.title);
      return lenses;
    },
    handleWorkDoneProgress: (token, progress, next) => {
      if (progress.kind === 'begin') progress.title = literal(progress.title);
      progress.message &&= literal(progress.message);
      next(token, progress);
    },
    workspace: {
      configuration: ({ items }) =>
        items.map(({ section }) => (section === 'profls' ? userSettings() : { profls: userSettings() })),
    },
  };
}
