// Chooses a recording that gives a timeline, for a user whose profile has no timestamps.
import * as vscode from 'vscode';
import { WALL, WALL_FROM_INSIDE } from './methods';
import type { Recording } from './recorder';
import { type Subject, sourceFileOf, sourceSubject } from './subjects';

/** Their default profilers keep no times. */
const LANGUAGES_WITHOUT_TIMES = ['python', 'go'];

/** Of the program that was recorded last, or else of the current file. */
export function recordingWithTimes(last: Recording | undefined): Recording | undefined {
  const subject = last?.subject ?? currentSubject();
  // A Python that is already running can be sampled only by py-spy.
  if (!subject || subject.kind === 'process' || !vscode.workspace.isTrusted) return undefined;
  return { subject, method: subject.isPython ? WALL_FROM_INSIDE : WALL };
}

function currentSubject(): Subject | undefined {
  const document = vscode.window.activeTextEditor?.document;
  const file = document && sourceFileOf(document);
  return file && LANGUAGES_WITHOUT_TIMES.includes(file.languageId) ? sourceSubject(file) : undefined;
}
