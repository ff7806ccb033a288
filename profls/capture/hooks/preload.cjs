// Loaded by NODE_OPTIONS into every Node process and worker of a recording.
"use strict";
const fs = require("fs");
const path = require("path");
const { Worker, isMainThread, threadId, workerData } = require("worker_threads");
const { saveScriptsTo } = require("./scripts.cjs");

const PACKAGE_MANAGER = /(^|[\\/])(np[mx](-cli)?|pnp[mx]|yarn(pkg|-[\d.]+)?|corepack)(\.c?js)?$/;
const STOP = "process[Symbol.for('profls.stop')]()";
const INTERRUPTED_STATUS = 130;
const STDERR = 2;
const STOP_FILE_POLL_MS = 100;
const FIRST_V8_WITH_MAGLEV = 12;
const stage = process.env.PROFLS_STAGE;

if (workerData?.proflsStopFile) {
  interruptMainThread(workerData.proflsStopFile);
} else if (stage && fs.existsSync(stage) && !PACKAGE_MANAGER.test(process.argv[1] ?? "")) {
  if (isMainThread) {
    fs.writeFileSync(path.join(stage, `${process.pid}.process`), "");
    switchInliningOff();
    exitOnInterrupt();
  }
  if (!process.execArgv.includes("--cpu-prof")) profileByInspector();
  saveScriptsTo(path.join(stage, `${process.pid}.${threadId}.scripts`));
}

// Inlined code is charged to its caller, at the line numbers of the callee.
// As arguments, these flags would break a program that hands its `execArgv` to a worker.
function switchInliningOff() {
  const v8 = require("v8");
  v8.setFlagsFromString("--no-turbo-inlining");
  if (parseInt(process.versions.v8) >= FIRST_V8_WITH_MAGLEV) v8.setFlagsFromString("--no-maglev-inlining");
}

// Node writes its profiles when it exits, but not when a signal ends it.
function exitOnInterrupt() {
  let isHandled = false;
  function exitUnlessHandled() {
    if (process.listeners("SIGINT").some((each) => each !== listener)) return;
    isHandled = true; // A second exit, breaking in on this one, would lose the profile.
    // With standard error open, Node would print that it waits for a debugger, which is only the worker below.
    process.once("exit", () => fs.closeSync(STDERR));
    process.exit(INTERRUPTED_STATUS);
  }
  function listener() {
    exitUnlessHandled();
    isHandled = true;
    // The program's own listeners may count themselves to decide who ends the process.
    process.off("SIGINT", listener);
    setImmediate(() => process.prependListener("SIGINT", listener));
  }
  process.prependListener("SIGINT", listener);
  process[Symbol.for("profls.stop")] = () => {
    if (!isHandled) exitUnlessHandled();
  };
  const workerData = { proflsStopFile: path.join(stage, "stop") };
  if (fs.existsSync(workerData.proflsStopFile)) return; // This process is part of the cleaning up.
  const watcher = new Worker(__filename, { workerData, execArgv: [], env: {} });
  fs.writeFileSync(path.join(stage, `${process.pid}.${watcher.threadId}.watcher`), "");
  watcher.on("error", () => {});
  watcher.unref();
}

// A busy main thread never gets to its listeners, but the inspector can break in on it.
function interruptMainThread(stopFile) {
  const timer = setInterval(() => {
    if (!fs.existsSync(stopFile)) return;
    clearInterval(timer);
    const session = new (require("inspector").Session)();
    session.connectToMainThread();
    session.post("Runtime.evaluate", { expression: STOP });
    session.disconnect();
  }, STOP_FILE_POLL_MS);
}

// Starts the same profiler in a process that was started by Node's full path, and so without --cpu-prof.
function profileByInspector() {
  const session = new (require("inspector").Session)();
  session.connect();
  session.post("Profiler.enable");
  session.post("Profiler.start");
  process.on("exit", () =>
    session.post("Profiler.stop", (error, result) => {
      const file = path.join(stage, `CPU.0.0.${process.pid}.${threadId}.0.cpuprofile`);
      if (!error && fs.existsSync(stage)) fs.writeFileSync(file, JSON.stringify(result.profile));
    }),
  );
}
