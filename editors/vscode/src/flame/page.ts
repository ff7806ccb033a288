// Runs in the webview. It ties the controls to their actions. It adds up nothing: it never has the whole profile.
import { element } from '../pages/elements';
import { onThemeChange } from '../pages/palette';
import { Explorer } from './explorer';
import { host } from './host';
import type { ToPage } from './messages';
import { graphOf, isSame, startingPlace } from './place';
import { Search } from './search';
import './page.css';

const place = host.getState() ?? startingPlace();
const explorer = new Explorer(place);
const search = new Search(place, explorer);
const graph = element('graph');
const searchBox = element('search');
const help = element('help');

/** body.ts lists these for the user. */
const KEYS: Record<string, () => void> = {
  ArrowUp: () => explorer.move('up'),
  ArrowDown: () => explorer.move('down'),
  ArrowLeft: () => explorer.move('left'),
  ArrowRight: () => explorer.move('right'),
  Enter: () => explorer.zoomToSelected(),
  Backspace: () => explorer.zoomOut(),
  Escape: backOut,
  ' ': () => explorer.revealSource({ preserveFocus: true }),
  g: () => explorer.revealSource({ preserveFocus: false }),
  f: () => explorer.focusOnSelected(),
  t: () => changeGraph(() => explorer.setView('top-down')),
  b: () => changeGraph(() => explorer.setView('bottom-up')),
  s: () => changeGraph(() => explorer.showSandwichOfSelected()),
  '/': () => search.takeKeyboard(),
  n: () => search.step(1),
  N: () => search.step(-1),
  '?': toggleHelp,
};

/** Each button does what one key does. */
const BUTTONS: Record<string, string> = {
  'top-down': 't',
  'bottom-up': 'b',
  sandwich: 's',
  previous: 'N',
  next: 'n',
  source: 'g',
  focus: 'f',
  keys: '?',
};

window.addEventListener('message', ({ data }: MessageEvent<ToPage>) => receive(data));
window.addEventListener('focus', () => {
  if (document.activeElement === document.body) graph.focus();
});
document.addEventListener('keydown', (event) => {
  const action = actionOf(event);
  if (!action) return;
  // Or VS Code would act on the key too.
  event.stopPropagation();
  event.preventDefault();
  action();
});
for (const [id, key] of Object.entries(BUTTONS)) onClick(id, () => KEYS[key]?.());
onClick('reset', () => explorer.resetZoom());
element('canvas').addEventListener('click', (event) => {
  // The second click of a double click would land on the frame that the zoom has moved there.
  if (event.detail <= 1) explorer.click(event);
});
element('canvas').addEventListener('mousemove', (event) => explorer.hover(event));
element('canvas').addEventListener('mouseleave', () => explorer.hover());
graph.addEventListener('scroll', () => explorer.onScroll());
new ResizeObserver(() => explorer.onResize()).observe(graph);
onThemeChange(() => explorer.draw());
if (document.hasFocus()) graph.focus();
host.postMessage({ action: 'ready' });

function receive(message: ToPage): void {
  switch (message.event) {
    case 'newFigures':
      explorer.refresh();
      search.refresh();
      break;
    case 'subject':
      changeGraph(() => explorer.showSandwich(message.subject));
      break;
    case 'flame':
      explorer.receive(message.params, message.answer);
      break;
    case 'found':
      search.receive(message.params, message.answer);
  }
}

function actionOf({
  key,
  target,
  ctrlKey,
  metaKey,
  altKey,
  shiftKey,
}: KeyboardEvent): (() => void) | undefined {
  if (altKey) return undefined;
  if (ctrlKey || metaKey) return key === 'f' && !shiftKey ? KEYS['/'] : undefined;
  if (key === 'F3' || (key === 'Enter' && target === searchBox)) return () => search.step(shiftKey ? -1 : 1);
  if (target === searchBox) {
    if (key === 'ArrowDown') return () => graph.focus();
    return key === 'Escape' ? endSearch : undefined;
  }
  const pressesControl = target !== graph && (key === 'Enter' || key === ' ');
  return pressesControl ? undefined : KEYS[key];
}

/** The keyboard goes back to the graph, so that Enter zooms and does not press the button again. */
function onClick(id: string, action: () => void): void {
  element(id).addEventListener('click', () => {
    graph.focus();
    action();
  });
}

function changeGraph(change: () => void): void {
  const before = graphOf(place);
  change();
  if (!isSame(before, graphOf(place))) search.startOver();
}

/** Undoes one thing at a time. */
function backOut(): void {
  if (!help.hidden) toggleHelp();
  else if (explorer.isZoomed) explorer.resetZoom();
  else endSearch();
}

function endSearch(): void {
  search.setText('');
  graph.focus();
}

function toggleHelp(): void {
  help.hidden = !help.hidden;
  element('keys').setAttribute('aria-expanded', String(!help.hidden));
}
