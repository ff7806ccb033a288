// The flame graph's page, before any text from a profile is put in.

/** page.ts gives these their actions. */
const KEYS = [
  ['↑ ↓ ← →', 'Select another frame'],
  ['Enter', 'Zoom to the frame'],
  ['Backspace', 'Zoom out by one level'],
  ['Escape', 'Reset the zoom, then end the search'],
  ['Space', 'Show the source'],
  ['G', 'Go to the source'],
  ['F', 'Focus annotations on the frame'],
  ['T B S', 'Top-down, bottom-up, sandwich'],
  ['/', 'Search'],
  ['N Shift+N', 'Next and previous match'],
] as const;

function helpEntry([keys, action]: (typeof KEYS)[number]): string {
  const caps = keys.split(' ').map((key) => `<kbd>${key}</kbd>`);
  return `<dt>${caps.join(' ')}</dt><dd>${action}</dd>`;
}

export const BODY = `
  <header>
    <span id="views" role="group" aria-label="View">
      <button id="top-down" title="From the roots to the functions that they call (T)">Top-Down</button>
      <button id="bottom-up" title="From the functions that do the work to their callers (B)">Bottom-Up</button>
      <button id="sandwich" title="All callers and callees of the selected frame's function (S)">Sandwich</button>
    </span>
    <input id="search" type="search" placeholder="Search (/)" aria-label="Search functions">
    <span>
      <button id="previous" hidden title="Previous match (Shift+N)" aria-label="Previous match">↑</button>
      <button id="next" hidden title="Next match (N)" aria-label="Next match">↓</button>
    </span>
    <span id="found" role="status"></span>
    <button id="reset" disabled title="Show the whole graph (Escape)">Reset Zoom</button>
    <button id="keys" title="List the keys (?)" aria-controls="help" aria-expanded="false">Keys</button>
  </header>
  <dl id="help" hidden>${KEYS.map(helpEntry).join('')}</dl>
  <main>
    <div id="graph" tabindex="0" role="application" aria-activedescendant="selected"
      aria-label="Flame graph. The arrow keys select a frame, and the question mark lists all keys.">
      <div id="extent"><canvas id="canvas"></canvas><div id="selected" role="img" hidden></div></div>
    </div>
    <p id="problem" role="status"></p>
  </main>
  <footer>
    <div>
      <span id="details" role="status"><b id="name"></b><span id="figures"></span></span>
      <button id="source" disabled title="Go to the function's source (G)">Source</button>
      <button id="focus" disabled title="Count only the samples of this frame, everywhere (F)">Focus Annotations</button>
    </div>
    <div id="small-print">
      <span id="owners" hidden><i class="mine"></i>your code <i class="library"></i>other code</span>
      <span id="verdicts" hidden>
        <i class="less">▼</i>less <i class="more">▲</i>more <i class="same">≈</i>same
        <i class="unknown">?</i>unknown, against the baseline
      </span>
      <details id="more-notes" hidden><summary id="notes"></summary></details>
    </div>
  </footer>
  <div id="tooltip" hidden></div>`;
