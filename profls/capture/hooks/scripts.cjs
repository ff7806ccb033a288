// Saves the scripts that a runner compiles in memory, with their source maps. Only this process ever has them.
"use strict";
const fs = require("fs");
const vm = require("vm");

const DEPENDENCY = /[\\/]node_modules[\\/]/;
const MAP_COMMENT = "# sourceMappingURL=";
// Each takes the text first and its options last.
const COMPILERS = ["Script", "SourceTextModule", "compileFunction", "runInContext", "runInThisContext"];

/** Appends a line of JSON to `file` for each script. */
exports.saveScriptsTo = function saveScriptsTo(file) {
  const savedTexts = new Map();

  function save(script) {
    try {
      fs.appendFileSync(file, `${JSON.stringify(script)}\n`);
    } catch {
      // The recording has ended, and its folder is gone.
    }
  }

  // vitest and jest compile with `vm`. They end their workers abruptly, so their scripts are saved at once.
  function saveIfMapped(args) {
    const options = args.at(-1);
    const url = options?.filename ?? options?.identifier;
    if (typeof url !== "string" || typeof args[0] !== "string" || DEPENDENCY.test(url)) return;
    const text = args[0] + commentWithVitestsMap(url);
    if (!text.includes(MAP_COMMENT) || savedTexts.get(url) === text) return;
    savedTexts.set(url, text);
    save({ url, text });
  }

  for (const name of COMPILERS.filter((each) => vm[each])) {
    vm[name] = new Proxy(vm[name], {
      apply: function forward(compiler, receiver, args) {
        saveIfMapped(args);
        return Reflect.apply(compiler, receiver, args);
      },
      construct: function forward(compiler, args, newTarget) {
        saveIfMapped(args);
        return Reflect.construct(compiler, args, newTarget);
      },
    });
  }

  // Listing the scripts takes so long that vitest would kill its worker before Node has written the profile.
  process.on("exit", () => {
    if (!savedTexts.size) scriptsFromDebugger().forEach(save);
  });
};

// Since version 5, vitest keeps a module's map apart from its code.
function commentWithVitestsMap(id) {
  const map = globalThis.__vitest_worker__?.evaluatedModules?.getModuleById?.(id)?.meta?.sourceMap;
  if (typeof map !== "string") return "";
  return `\n//${MAP_COMMENT}data:application/json;base64,${Buffer.from(map).toString("base64")}\n`;
}

// tsx and ts-node compile in Node's module loaders, and only the debugger sees the results of them all.
// It is switched on only at the end, because it slows WebAssembly down.
function scriptsFromDebugger() {
  const session = new (require("inspector").Session)();
  const scripts = [];
  session.connect();
  session.on("Debugger.scriptParsed", ({ params: { scriptId, url, sourceMapURL } }) => {
    if (sourceMapURL && !DEPENDENCY.test(url)) scripts.push({ scriptId, url });
  });
  session.post("Debugger.enable");
  for (const script of scripts) {
    session.post("Debugger.getScriptSource", { scriptId: script.scriptId }, (_error, result) => {
      script.text = result?.scriptSource ?? "";
    });
  }
  session.disconnect();
  return scripts;
}
