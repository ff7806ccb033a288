import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import * as path from 'node:path';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { holdsProfile } from '../src/lookout/scan';

const PROFILES = `austin/tides.austin austin/tides.mojo callgrind/callgrind.out cprofile/primes.prof
  demo/wordstats.speedscope.json dhat/dhat.out firefox/page.json.gz ghc/exact.prof ghc/json.prof go/cpu.pprof
  go/heap.pprof jfr/mill.json.gz line_profiler/primes.py.lprof line_profiler/primes.txt node/primes.cpuprofile
  node/primes.heapprofile node/primes.trace.json.gz otlp/depot.json otlp/v1.10.pb perf/orbit.txt
  py-spy-raw/tides.folded pyinstrument/waits.json samply/count.json scalene/primes.json.gz
  simpleperf/sketch.trace viztracer/nest.json xdebug/cachegrind.out tachyon/app.bin tachyon/app.jsonl
  tracemalloc/heap.snapshot importtime/imports.txt memray/plain.bin heaptrack/heaptrack.zst massif/massif.out
  rprof/Rprof.out stackprof/counts.dump stackprof/raw.json julia/tree.txt julia/flat.txt`.split(/\s+/);

async function holds(files: Record<string, string | Buffer>): Promise<boolean> {
  const root = fs.mkdtempSync(path.join(tmpdir(), 'profls-'));
  try {
    for (const [name, content] of Object.entries(files)) {
      fs.mkdirSync(path.dirname(path.join(root, name)), { recursive: true });
      fs.writeFileSync(path.join(root, name), content);
    }
    return await holdsProfile([root]);
  } finally {
    fs.rmSync(root, { recursive: true });
  }
}

const fixture = (name: string) => fs.readFileSync(`../../fixtures/${name}`);

test('notices every format under a plain name in an ignored folder', async () => {
  for (const name of PROFILES) {
    assert.ok(await holds({ '.gitignore': 'build\n', 'build/a/out.txt': fixture(name) }), name);
  }
});

test('notices perf samples without stacks', async () => {
  assert.ok(
    await holds({ 'out.txt': '   demo 15363  1430.288047:  2000000 cpu-clock:  55ce0be1 fib (/demo)\n' }),
  );
});

test('notices a profile among more files than it opens', async () => {
  const others = Array.from({ length: 1500 }, (_, n) => [`${n}.json`, '{}']);
  assert.ok(await holds({ ...Object.fromEntries(others), 'z/cpu.out': fixture('go/cpu.pprof') }));
});

test("passes over ordinary files, and dependencies' profiles", async () => {
  const files = {
    'package-lock.json': fs.readFileSync('package-lock.json'),
    'profile.json': '{"name": "Ada", "samples": [1, 2]}',
    'out.txt': 'Done; 3 passed in 2\nThu May 30 01:00:00 1996\n',
    'log.gz': gzipSync('started\nstopped\n'),
    'a.out': fs.readFileSync(process.execPath).subarray(0, 1 << 16),
    'empty.cpuprofile': '',
    'node_modules/x/cpu.pprof': fixture('go/cpu.pprof'),
    '.gradle/cpu.pprof': fixture('go/cpu.pprof'),
    'cpu.pprof.part': fixture('go/cpu.pprof'),
  };
  for (const [name, content] of Object.entries(files))
    assert.equal(await holds({ [name]: content }), false, name);
});

test("skips a folder named incremental only where it is Cargo's", async () => {
  const files = { 'debug/incremental/cpu.pprof': fixture('go/cpu.pprof') };
  assert.equal(await holds(files), true);
  assert.equal(await holds({ ...files, 'debug/.fingerprint/x': '' }), false);
});

test('skips a Python environment of any name, unless it is the workspace itself', async () => {
  assert.equal(await holds({ 'env/pyvenv.cfg': '', 'env/cpu.pprof': fixture('go/cpu.pprof') }), false);
  assert.equal(await holds({ 'pyvenv.cfg': '', 'cpu.pprof': fixture('go/cpu.pprof') }), true);
});
