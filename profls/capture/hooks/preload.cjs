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
const NANOSECONDS_PER_MICROSECOND = 1000;
const stage = process.env.PROFLS_STAGE;
// In memory mode, the parameters of HeapProfiler.startSampling.
const heapSampling = process.env.PROFLS_HEAP_SAMPLING;

if (workerData?.proflsStopFile) {
  interruptMainThread(workerData.proflsStopFile);
} else if (stage && fs.existsSync(stage) && !PACKAGE_MANAGER.test(process.argv[1] ?? "")) {
  if (isMainThread) {
    fs.writeFileSync(path.join(stage, `${process.pid}.process`), "");
    // Without inlining, V8 would allocate objects and numbers that it otherwise optimises away.
    if (!heapSampling) switchInliningOff();
    exitOnInterrupt();
  }
  if (heapSampling) sampleHeap();
  else sampleTime();
  saveScriptsTo(fileOfThread("scripts"));
}

function fileOfThread(suffix) {
  return path.join(stage, `${process.pid}.${threadId}.${suffix}`);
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

function sampleTime() {
  process.on("exit", () => {
    if (fs.existsSync(stage)) fs.writeFileSync(fileOfThread("running"), String(microsecondsOfRunning()));
  });
  if (process.execArgv.includes("--cpu-prof")) return;
  // The process was started by Node's full path, and so without the flag.
  const session = connect();
  session.post("Profiler.enable");
  session.post("Profiler.start");
  saveOnExit(session, "Profiler.stop", "cpuprofile");
}

// For at most how long this thread was not blocked. Only Linux tells the time in which it waited for a core.
function microsecondsOfRunning() {
  try {
    const [onCore, inQueue] = fs.readFileSync("/proc/thread-self/schedstat", "utf8").split(" ").map(Number);
    if (onCore) return (onCore + inQueue) / NANOSECONDS_PER_MICROSECOND;
  } catch {
    // This is another system.
  }
  const { user, system } = process.threadCpuUsage?.() ?? process.cpuUsage();
  return user + system;
}

// --heap-prof forgets collected objects, so its sampler is replaced. Node still saves the result, also in a worker
// that is terminated.
function sampleHeap() {
  const session = connect();
  // V8 forgets where a function was once it has collected its script. Coverage keeps every script alive.
  // It must be the detailed kind, because the other stops inlining, and V8 then allocates what it would optimise away.
  if (!process.env.NODE_V8_COVERAGE) {
    session.post("Profiler.enable");
    session.post("Profiler.startPreciseCoverage", { callCount: false, detailed: true });
  }
  fs.writeFileSync(fileOfThread("resampled"), "");
  session.post("HeapProfiler.stopSampling", () => {});
  session.post("HeapProfiler.startSampling", JSON.parse(heapSampling));
  if (!process.execArgv.includes("--heap-prof")) saveOnExit(session, "HeapProfiler.stopSampling", "heapprofile");
}

function connect() {
  const session = new (require("inspector").Session)();
  session.connect();
  return session;
}

// The file's name has the same parts as those that Node writes.
function saveOnExit(session, method, suffix) {
  process.on("exit", () =>
    session.post(method, (error, result) => {
      const file = path.join(stage, `Inspector.0.0.${process.pid}.${threadId}.0.${suffix}`);
      if (!error && fs.existsSync(stage)) fs.writeFileSync(file, JSON.stringify(result.profile));
    }),
  );
}
