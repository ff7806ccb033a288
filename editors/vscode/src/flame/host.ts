// Runs in the webview: its link to VS Code.
import type { FromPage } from './messages';
import type { Place } from './place';

declare function acquireVsCodeApi(): {
  postMessage(message: FromPage): void;
  /** VS Code throws a hidden page away, and gives this state to the next one. */
  getState(): Place | undefined;
  setState(place: Place): void;
};

export const host = acquireVsCodeApi();
