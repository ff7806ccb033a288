import * as vscode from 'vscode';

/** VS Code asks for lenses within half a second of a change. */
const PATIENCE_MS = 1000;
/** With lenses switched off, it never asks. */
const MOST_REMINDERS = 3;

/**
 * VS Code waits a moment before it fetches lenses, and forgets to if the editor loses the focus meanwhile, as to a
 * view that a command opens. The old lenses, or none, would then stay beside the new hints. This makes it ask again.
 */
export class LensReminder {
  private readonly waiting = new Set<vscode.TextDocument>();
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly refreshLenses: () => void) {}

  /** Expects VS Code to ask for the lenses of these documents soon. */
  expect(documents: vscode.TextDocument[]): void {
    for (const document of documents) this.waiting.add(document);
    this.checkLater(MOST_REMINDERS);
  }

  noteRequest(document: vscode.TextDocument): void {
    this.waiting.delete(document);
  }

  private checkLater(remindersLeft: number): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      const isOverdue = vscode.window.visibleTextEditors.some(({ document }) => this.waiting.has(document));
      if (isOverdue && remindersLeft > 0) {
        this.refreshLenses();
        this.checkLater(remindersLeft - 1);
      } else {
        this.waiting.clear();
      }
    }, PATIENCE_MS);
  }
}
