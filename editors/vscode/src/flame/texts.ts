// Runs in the webview. What the page says in words, beside the canvas.
import { element } from '../pages/elements';
import { dotted } from '../text';
import { type Frame, type Graph, nameOfFrame } from './graph';
import type { Tile } from './layout';
import type { View } from './place';

const POINTER_GAP_PX = 14;

export function showView(view: View): void {
  for (const button of element('views').querySelectorAll('button'))
    button.setAttribute('aria-pressed', String(button.id === view));
}

/** In place of the graph. */
export function showProblem(problem: string): void {
  element('problem').textContent = problem;
  document.body.classList.toggle('without-graph', problem !== '');
}

export function showLegendAndNotes(graph: Graph): void {
  element('verdicts').hidden = !graph.isCompared;
  element('owners').hidden = graph.isCompared || !graph.hasMyCode;
  element('notes').textContent = graph.notes.join(' ');
  element('more-notes').hidden = graph.notes.length === 0;
}

/** A screen reader reads this out. */
export function showSelected(frame: Frame, graph: Graph): void {
  const name = nameOfFrame(frame);
  const rest = dotted(frame.figures.label, frame.function?.place, relationOf(frame));
  // The same text, set again, would be read out again.
  if (element('details').textContent !== `${name} · ${rest}`) {
    element('name').textContent = name;
    element('figures').textContent = ` · ${rest}`;
    element('selected').setAttribute('aria-label', `${name} · ${rest}`);
  }
  for (const id of ['source', 'focus']) element<HTMLButtonElement>(id).disabled = !frame.function;
  element<HTMLButtonElement>('reset').disabled = !graph.isZoomed;
}

export function showTooltip(tile: Tile | undefined, pointer?: MouseEvent): void {
  const tooltip = element('tooltip');
  tooltip.hidden = !tile;
  if (!tile || !pointer) return;
  tooltip.replaceChildren(
    ...tooltipLines(tile).map((line) => Object.assign(document.createElement('div'), { textContent: line })),
  );
  // It is measured at the left edge, where the window does not squeeze it.
  tooltip.style.left = '0';
  const { clientX, clientY } = pointer;
  const fitsBelow = clientY + POINTER_GAP_PX + tooltip.offsetHeight <= innerHeight;
  const top = fitsBelow ? clientY + POINTER_GAP_PX : clientY - POINTER_GAP_PX - tooltip.offsetHeight;
  tooltip.style.top = `${Math.max(top, 0)}px`;
  tooltip.style.left = `${Math.max(Math.min(clientX + POINTER_GAP_PX, innerWidth - tooltip.offsetWidth), 0)}px`;
}

function tooltipLines({ frame, kind }: Tile): string[] {
  const name = nameOfFrame(frame);
  if (kind === 'omitted')
    return [`Frames next to ${name} that are too narrow or deep to draw`, 'A search reaches all of them.'];
  const recorded = frame.function?.identity.name;
  const otherName = recorded && !name.includes(recorded) ? `recorded as ${recorded}` : undefined;
  return [name, frame.figures.label, dotted(frame.function?.place, otherName)].filter(Boolean);
}

function relationOf({ part, parent }: Frame): string | undefined {
  if (!parent) return undefined;
  if (!parent.function) return part === 'bottom-up' ? 'without its callees' : undefined;
  const isCaller = part === 'bottom-up' || part === 'callers';
  return `${isCaller ? 'calling' : 'called by'} ${parent.function.name}`;
}
