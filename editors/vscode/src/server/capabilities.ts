import { randomUUID } from 'node:crypto';
import type { StaticFeature } from 'vscode-languageclient/node';

/** With this, a restarted server takes this window's selection, and not that of another window on the workspace. */
export const WINDOW_ID = randomUUID();

/** Tells the server what this client wants, so that the server need not guess from the editor's name. */
export const proflsCapabilities: StaticFeature = {
  fillClientCapabilities(capabilities) {
    capabilities.experimental = {
      ...capabilities.experimental,
      proflsStatus: true,
      proflsSelection: { window: WINDOW_ID },
      // VS Code draws a hint right against the code, and renders the Markdown tables of a hover.
      proflsDisplay: { hintSpace: true, renderedTables: true },
    };
  },
  initialize() {},
  clear() {},
  getState: () => ({ kind: 'static' }),
};
