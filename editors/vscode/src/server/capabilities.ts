import type { StaticFeature } from 'vscode-languageclient/node';

/** Tells the server what this client wants, so that the server need not guess from the editor's name. */
export const proflsCapabilities: StaticFeature = {
  fillClientCapabilities(capabilities) {
    capabilities.experimental = {
      ...capabilities.experimental,
      proflsStatus: true,
      // VS Code draws a hint right against the code, and renders the Markdown tables of a hover.
      proflsDisplay: { hintSpace: true, renderedTables: true },
    };
  },
  initialize() {},
  clear() {},
  getState: () => ({ kind: 'static' }),
};
