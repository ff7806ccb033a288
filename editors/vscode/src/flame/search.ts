// Runs in the webview. The search box. The server finds and counts the matches, since most frames are never sent.
import { element } from '../pages/elements';
import type { FlameSearch, FlameSearchParams } from '../protocol';
import type { Explorer } from './explorer';
import { host } from './host';
import type { Problem } from './messages';
import { graphOf, isSame, type Place } from './place';

export class Search {
  private readonly box = element<HTMLInputElement>('search');
  private asked: FlameSearchParams | undefined;
  /** The match that the user went to last. Typing alone goes nowhere. */
  private visited: number | undefined;
  private goesToAnswer = false;

  constructor(
    private readonly place: Place,
    private readonly explorer: Explorer,
  ) {
    this.box.value = place.search;
    this.box.addEventListener('input', () => this.setText(this.box.value));
  }

  takeKeyboard(): void {
    this.box.focus();
    this.box.select();
  }

  setText(text: string): void {
    this.box.value = text;
    this.place.search = text;
    this.explorer.draw();
    this.startOver();
  }

  /** For another text or another graph. */
  startOver(): void {
    this.visited = undefined;
    this.goesToAnswer = false;
    this.showResult(this.place.search && 'Searching…', false);
    this.ask();
  }

  /** For new figures. */
  refresh(): void {
    this.ask();
  }

  /** The server wraps the number around, so -1 is the last match. */
  step(by: 1 | -1): void {
    const first = by === 1 ? 0 : -1;
    this.visited = this.visited === undefined ? first : this.visited + by;
    this.goesToAnswer = true;
    this.ask();
  }

  receive(params: FlameSearchParams, answer: FlameSearch | Problem): void {
    if (!isSame(params, this.asked)) return;
    if ('problem' in answer) {
      this.showResult(answer.problem, false);
      return;
    }
    const position = this.visited === undefined || !answer.count ? '' : `${answer.index + 1} of `;
    this.showResult(position + answer.label, answer.count > 0);
    if (this.goesToAnswer && answer.match && answer.zoom) this.explorer.goTo(answer.match, answer.zoom);
    this.goesToAnswer = false;
  }

  private ask(): void {
    const text = this.place.search;
    this.asked = { ...graphOf(this.place), text, index: this.visited ?? 0 };
    // An empty text is sent too, because that cancels the search before it.
    host.postMessage({ action: 'search', params: this.asked });
  }

  private showResult(text: string, hasMatches: boolean): void {
    element('found').textContent = text;
    element('previous').hidden = !hasMatches;
    element('next').hidden = !hasMatches;
  }
}
