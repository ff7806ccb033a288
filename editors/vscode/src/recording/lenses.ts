// "Profile" above each test and launch configuration. These lenses need no server, and run nothing until clicked.
import * as vscode from 'vscode';
import { canBeRecorded } from './launch/debuggers';
import { configurationsIn } from './launch/launchFile';
import { CPU } from './methods';
import { launchSubject, type Subject, sourceFileOf, sourceSubject } from './subjects';
import { frameworkOf, LANGUAGES_WITH_TESTS } from './tests/frameworks';

const SETTING = 'profls.profileLenses';
/** A longer file is generated, and would take too long to parse at each edit. */
const MOST_LINES = 30_000;

/** These stay while half-typed text does not parse, or the lines would jump at each key. */
const lastTestLenses = new WeakMap<vscode.TextDocument, vscode.CodeLens[]>();

export function showProfileLenses(): vscode.Disposable {
  const changed = new vscode.EventEmitter<void>();
  const register = (selector: vscode.DocumentSelector, find: typeof testLenses) =>
    vscode.languages.registerCodeLensProvider(selector, {
      onDidChangeCodeLenses: changed.event,
      provideCodeLenses: (document) => (wantsLenses(document) ? find(document) : []),
    });
  return vscode.Disposable.from(
    changed,
    register(LANGUAGES_WITH_TESTS, testLenses),
    register({ pattern: '**/.vscode/launch.json' }, launchLenses),
    vscode.workspace.onDidGrantWorkspaceTrust(() => changed.fire()),
    vscode.workspace.onDidChangeConfiguration(
      (event) => event.affectsConfiguration(SETTING) && changed.fire(),
    ),
  );
}

function wantsLenses(document: vscode.TextDocument): boolean {
  const isWanted = vscode.workspace.getConfiguration(undefined, document).get(SETTING, true);
  return isWanted && vscode.workspace.isTrusted && document.lineCount <= MOST_LINES;
}

function testLenses(document: vscode.TextDocument): vscode.CodeLens[] {
  const file = sourceFileOf(document);
  if (!file) return [];
  try {
    const tests = frameworkOf(file)?.testsIn(file) ?? [];
    const lenses = tests.flatMap((test) =>
      lensesAt(document.positionAt(test.from), sourceSubject(file, test)),
    );
    lastTestLenses.set(document, lenses);
    return lenses;
  } catch {
    return lastTestLenses.get(document) ?? [];
  }
}

function launchLenses(document: vscode.TextDocument): vscode.CodeLens[] {
  const folder = vscode.workspace.getWorkspaceFolder(document.uri);
  const isFoldersOwn = vscode.workspace.asRelativePath(document.uri, false) === '.vscode/launch.json';
  if (!folder || !isFoldersOwn) return [];
  // These name no open file, because another may be open by the time of the click.
  return configurationsIn(document.getText())
    .filter(({ fields }) => canBeRecorded(fields.type, fields.request))
    .flatMap(({ fields, offset }) => lensesAt(document.positionAt(offset), launchSubject(fields, folder)));
}

function lensesAt(position: vscode.Position, subject: Subject): vscode.CodeLens[] {
  const range = new vscode.Range(position, position);
  const command = 'profls.recordSubject';
  return [
    { title: 'Profile', tooltip: 'Record its CPU time', command, arguments: [{ subject, method: CPU }] },
    {
      title: 'Choose Mode…',
      tooltip: 'Record its waiting, or its memory',
      command,
      arguments: [{ subject }],
    },
  ].map((each) => new vscode.CodeLens(range, each));
}
