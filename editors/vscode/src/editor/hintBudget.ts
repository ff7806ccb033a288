import * as vscode from 'vscode';
import type { HintFilter } from '../server/client';

const NO_LIMIT = 0;

/**
 * VS Code gives all inlay hints of a line one budget of characters and spends it from the left, so ours, at
 * the end, would be cut or dropped. This holds back those that do not fit, for the painter to draw instead.
 */
export class HintBudget {
  private readonly crowdedLines = new WeakMap<vscode.TextDocument, Set<number>>();
  /** The ranges for which `othersBeside` is asking all providers. */
  private readonly probes = new Set<vscode.Range>();
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;

  hasRoom(document: vscode.TextDocument, line: number): boolean {
    return hintSettings(document).areShown && !this.crowdedLines.get(document)?.has(line);
  }

  readonly filter: HintFilter = async (document, range, fetch) => {
    const { areShown, budget } = hintSettings(document);
    const isProbe = [...this.probes].some((probe) => probe.isEqual(range));
    if (!areShown || isProbe) return [];
    const ours = await fetch();
    const crowded = await this.linesOverBudget(document, ours, budget);
    this.remember(document, range, crowded);
    return ours.filter((hint) => !crowded.includes(hint.position.line));
  };

  /** The lines of our hints on which all providers together need more characters than the budget. */
  private async linesOverBudget(
    document: vscode.TextDocument,
    ours: vscode.InlayHint[],
    budget: number,
  ): Promise<number[]> {
    if (budget <= NO_LIMIT || ours.length === 0) return [];
    const ourLines = ours.map((hint) => hint.position.line);
    const others = await this.othersBeside(document, ourLines);
    const spent = new Map<number, number>();
    for (const hint of [...ours, ...others]) {
      const { line } = hint.position;
      spent.set(line, (spent.get(line) ?? 0) + labelLength(hint));
    }
    return ourLines.filter((line) => (spent.get(line) ?? 0) > budget);
  }

  /** Replaces what is known about the lines of `range`, and tells the painter if that is a change. */
  private remember(document: vscode.TextDocument, range: vscode.Range, crowded: number[]): void {
    const before = [...(this.crowdedLines.get(document) ?? [])];
    const outsideRange = before.filter((line) => line < range.start.line || line > range.end.line);
    const now = new Set([...outsideRange, ...crowded]);
    this.crowdedLines.set(document, now);
    const isUnchanged = now.size === before.length && before.every((line) => now.has(line));
    if (!isUnchanged) this.changed.fire();
  }

  /** The command asks every provider, us too. `filter` knows that request by its range, which starts mid-line. */
  private async othersBeside(document: vscode.TextDocument, lines: number[]): Promise<vscode.InlayHint[]> {
    const probe = document.validateRange(new vscode.Range(Math.min(...lines), 1, Math.max(...lines) + 1, 0));
    this.probes.add(probe);
    try {
      const command = 'vscode.executeInlayHintProvider';
      return await vscode.commands.executeCommand<vscode.InlayHint[]>(command, document.uri, probe);
    } catch {
      return []; // The document was closed or changed meanwhile.
    } finally {
      this.probes.delete(probe);
    }
  }
}

function hintSettings(document: vscode.TextDocument): { areShown: boolean; budget: number } {
  const hints = vscode.workspace.getConfiguration('editor.inlayHints', document);
  // The setting is "on", "onUnlessPressed", "off" or "offUnlessPressed". Older settings files have a boolean.
  const areShown = /^(on|true)/.test(String(hints.get('enabled')));
  return { areShown, budget: hints.get('maximumLength', NO_LIMIT) };
}

function labelLength({ label }: vscode.InlayHint): number {
  if (typeof label === 'string') return label.length;
  return label.reduce((sum, part) => sum + part.value.length, 0);
}
