import * as vscode from 'vscode';
import type { LineAnnotation } from '../protocol';
import { isSource } from '../server/client';
import { isCancelled, type Request, ViewRequests } from '../server/requests';
import type { Server } from '../server/server';
import type { HintBudget } from './hintBudget';

const HEAT_LEVELS = [1, 2, 3, 4];
/** From this level on, a line's mark takes the whole width of the scrollbar. */
const FIRST_WIDE_LEVEL = 3;

/** Draws heat behind lines and in the scrollbar, and the figures that found no room as inlay hints. */
export class Painter implements vscode.Disposable {
  private readonly heatStyles = new Map(HEAT_LEVELS.map((level) => [level, heatStyle(level)]));
  private readonly figureStyle = figureStyle();
  private readonly legibleHintStyle = legibleHintStyle();
  private readonly requests: ViewRequests;
  private readonly listeners: vscode.Disposable[];

  constructor(
    private readonly server: Server,
    private readonly budget: HintBudget,
  ) {
    this.requests = new ViewRequests(server);
    this.listeners = [
      server.onDidChangeFigures(() => this.paintAll()),
      budget.onDidChange(() => this.paintAll()),
      vscode.window.onDidChangeVisibleTextEditors(() => {
        if (server.status) this.paintAll();
      }),
      vscode.workspace.onDidChangeConfiguration((event) => {
        if (event.affectsConfiguration('editor')) this.paintAll();
      }),
    ];
  }

  dispose(): void {
    const styles = [...this.heatStyles.values(), this.figureStyle, this.legibleHintStyle];
    vscode.Disposable.from(...this.listeners, ...styles).dispose();
  }

  private paintAll(): void {
    const request = this.requests.renew();
    for (const editor of vscode.window.visibleTextEditors) {
      if (isSource(editor.document)) void this.paint(editor, request);
    }
  }

  /** After a cancellation or an edit this draws nothing, because a newer answer is on its way. */
  private async paint(editor: vscode.TextEditor, request: Request): Promise<void> {
    const { document } = editor;
    const { version } = document;
    let lines: LineAnnotation[] = [];
    if (this.server.showsFigures) {
      try {
        const annotations = await request('annotations', { uri: document.uri.toString() });
        lines = annotations.lines.filter(({ line }) => line >= 1 && line <= document.lineCount);
      } catch (error) {
        if (isCancelled(error)) return;
        this.server.logFailure(error);
      }
    }
    if (version !== document.version) return;
    this.drawHeat(editor, lines);
    this.drawFigures(editor, lines);
  }

  private drawHeat(editor: vscode.TextEditor, lines: LineAnnotation[]): void {
    for (const [level, style] of this.heatStyles) {
      const ofLevel = lines.filter(({ heat }) => Math.ceil(heat * HEAT_LEVELS.length) === level);
      const ranges = ofLevel.map(({ line }) => endOfLine(editor.document, line - 1));
      editor.setDecorations(style, ranges);
    }
  }

  private drawFigures(editor: vscode.TextEditor, lines: LineAnnotation[]): void {
    const figures: vscode.DecorationOptions[] = [];
    for (const { line, hint } of lines) {
      if (!hint || this.budget.hasRoom(editor.document, line - 1)) continue;
      const range = endOfLine(editor.document, line - 1);
      figures.push({ range, renderOptions: { after: { contentText: hint } } });
    }
    editor.setDecorations(this.figureStyle, figures);
    const withHints = lines
      .filter(({ hint }) => hint)
      .map(({ line }) => endOfLine(editor.document, line - 1));
    editor.setDecorations(this.legibleHintStyle, withHints);
  }
}

/** `line` counts from 0, as in VS Code. The server's lines count from 1. */
function endOfLine(document: vscode.TextDocument, line: number): vscode.Range {
  const { end } = document.lineAt(line).range;
  return new vscode.Range(end, end);
}

function heatStyle(level: number): vscode.TextEditorDecorationType {
  const mark = new vscode.ThemeColor('profls.heatMark');
  const { Full, Left } = vscode.OverviewRulerLane;
  return vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new vscode.ThemeColor(`profls.heat${level}`),
    // The left edge widens with the heat, for those who cannot tell the tints apart.
    borderColor: mark,
    borderStyle: 'solid',
    borderWidth: `0 0 0 ${level}px`,
    overviewRulerColor: mark,
    overviewRulerLane: level >= FIRST_WIDE_LEVEL ? Full : Left,
  });
}

/**
 * Themes draw inlay hints in a grey that is too faint on heat, and no API colours a single hint. But `textDecoration`
 * goes into the line's CSS as it is, so it can redefine the colour of hints for that line alone.
 */
function legibleHintStyle(): vscode.TextEditorDecorationType {
  return vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    textDecoration: '; --vscode-editorInlayHint-foreground: var(--vscode-editor-foreground)',
  });
}

/** Looks like an inlay hint. */
function figureStyle(): vscode.TextEditorDecorationType {
  return vscode.window.createTextEditorDecorationType({
    after: {
      margin: '0 0 0 1ch',
      color: new vscode.ThemeColor('editor.foreground'),
      backgroundColor: new vscode.ThemeColor('editorInlayHint.background'),
    },
  });
}
