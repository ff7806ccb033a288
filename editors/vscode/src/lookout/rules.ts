// Written by `make generate` from profls/formats/registry.py and profls/workspace/discovery/skipping.py. Do not edit.

/** Folders with these names are not searched. */
export const SKIPPED_FOLDERS = new Set([
  '.cache',
  '.cargo',
  '.fingerprint',
  '.git',
  '.gradle',
  '.hg',
  '.hypothesis',
  '.jj',
  '.m2',
  '.mypy_cache',
  '.nox',
  '.pytest_cache',
  '.ruff_cache',
  '.stack-work',
  '.svn',
  '.tox',
  '.venv',
  '__pycache__',
  'bower_components',
  'dist-packages',
  'node_modules',
  'site-packages',
  'vendor',
]);

/** A folder that holds one of these is a Python or Conda environment, and is not searched. */
export const ENVIRONMENT_MARKS = ['pyvenv.cfg', 'conda-meta'];

/** A folder with the first name is not searched if an entry with the second name lies beside it. */
export const SKIPPED_BESIDE = new Map([['incremental', '.fingerprint']]);

/** Files with these suffixes are not opened. */
export const NEVER_PROFILES = new Set([
  '.a',
  '.asm',
  '.bash',
  '.c',
  '.c++',
  '.cc',
  '.cfg',
  '.cjs',
  '.class',
  '.clj',
  '.coffee',
  '.cpp',
  '.cr',
  '.crdownload',
  '.cs',
  '.css',
  '.csv',
  '.cts',
  '.cu',
  '.cxx',
  '.d',
  '.dart',
  '.dll',
  '.el',
  '.erl',
  '.ex',
  '.exe',
  '.exs',
  '.f',
  '.f90',
  '.facts',
  '.fs',
  '.gif',
  '.go',
  '.groovy',
  '.h',
  '.hh',
  '.hi',
  '.hpp',
  '.hs',
  '.hsc',
  '.html',
  '.hxx',
  '.ico',
  '.ini',
  '.inl',
  '.ipp',
  '.ipynb',
  '.jar',
  '.java',
  '.jl',
  '.jpeg',
  '.jpg',
  '.js',
  '.jsx',
  '.kt',
  '.kts',
  '.lhs',
  '.lisp',
  '.lock',
  '.lua',
  '.m',
  '.map',
  '.md',
  '.mjs',
  '.ml',
  '.mm',
  '.mod',
  '.mp4',
  '.mts',
  '.nim',
  '.o',
  '.part',
  '.partial',
  '.pdf',
  '.php',
  '.pl',
  '.pm',
  '.png',
  '.po',
  '.pxd',
  '.py',
  '.pyc',
  '.pyi',
  '.pyw',
  '.pyx',
  '.r',
  '.rake',
  '.rb',
  '.rlib',
  '.rmeta',
  '.rs',
  '.rst',
  '.s',
  '.scala',
  '.scm',
  '.scss',
  '.sh',
  '.so',
  '.sql',
  '.sum',
  '.svelte',
  '.svg',
  '.swift',
  '.swp',
  '.tcl',
  '.tmp',
  '.toml',
  '.ts',
  '.tsx',
  '.ttf',
  '.v',
  '.vb',
  '.vsix',
  '.vue',
  '.wasm',
  '.webp',
  '.whl',
  '.woff2',
  '.xml',
  '.yaml',
  '.yml',
  '.zig',
  '.zip',
]);

/** A name that ends in one of these, perhaps before .gz or .zst, nearly always means a profile. */
export const USUAL_SUFFIXES = [
  '.pstats',
  '.lprof',
  '.jfr',
  '.speedscope.json',
  '.heapprofile',
  '.cpuprofile',
  '.pprof',
  '.prof',
  '.folded',
  '.collapsed',
];

/** Rough tests of a file's start: as Latin-1, as text that begins like JSON, and as any other text. */
export const SIGNATURES = {
  bytes: [
    // perf-data
    new RegExp('^(PERFILE2|2ELIFREP)'),

    // pstats
    new RegExp('^[{\\xfb][)\\xa9(\\xa8]\\x03'),

    // simpleperf
    new RegExp('^SIMPLEPERF'),

    // line-profiler
    new RegExp('^\\x80[\\s\\S]{1,16}line_profiler'),

    // tracemalloc
    new RegExp('^\\x80[\\s\\S]{1,16}tracemalloc'),

    // tachyon
    new RegExp('^(HCAT[\\s\\S]\\x00|TACH\\x00)'),

    // memray
    new RegExp('^(\\x04\\x22\\x4d\\x18[\\s\\S]{7,32})?memray\\x00'),

    // stackprof
    new RegExp('^\\x04\\x08\\{[\\s\\S]{1,200}gc_samples'),

    // austin
    new RegExp('^MOJ[^ -~]'),

    // jfr
    new RegExp('^FLR\\x00'),

    // firefox
    new RegExp('^\\xdc\\xdfJSLB'),

    // otlp
    new RegExp(
      '^(?=[\\s\\S]{0,255}[\\x00-\\x08])(\\x00[\\s\\S]{3})?[\\x0a\\x12][\\x80-\\xff]{0,9}[\\x00-\\x7f][\\x0a\\x12\\x3a]',
    ),
    new RegExp('^\\x00[\\s\\S]{3}(\\x28\\xb5\\x2f\\xfd|\\{"(resource|dictionary))'),

    // pprof
    new RegExp(
      '^(?=[\\s\\S]{0,255}[\\x00-\\x08])([\\x38\\x40\\x48\\x50\\x60\\x70][\\x80-\\xff]{0,9}[\\x00-\\x7f])*([\\x0a\\x12\\x1a\\x22\\x2a\\x5a][\\x80-\\xff]{0,9}[\\x00-\\x7f][\\x08\\x0a\\x10\\x12]|\\x32\\x00)',
    ),
  ],
  json: [
    // tachyon-jsonl
    new RegExp('"(sample_interval_usec)"\\s*:'),

    // stackprof
    new RegExp('"(gc_samples)"\\s*:'),

    // jfr
    new RegExp('"recording"\\s*:\\s*\\{\\s*"events"'),

    // dhat
    new RegExp('"(dhatFileVersion)"\\s*:'),

    // speedscope
    new RegExp('speedscope\\.app\\\\?/file-format'),
    new RegExp('"shared"\\s*:\\s*\\{\\s*"frames"'),
    new RegExp('"type"\\s*:\\s*"(sampled|evented)"'),

    // firefox
    new RegExp('"(preprocessedProfileVersion|breakpadId|frameTable|stackTable|stringArray)"\\s*:'),

    // gecko
    new RegExp('"(stackwalk|breakpadId|frameTable|stackTable)"\\s*:'),

    // chrome-trace
    new RegExp('"(traceEvents)"\\s*:'),
    new RegExp('"ph"\\s*:\\s*"[A-Za-z]"'),
    new RegExp('"source"\\s*:\\s*"DevTools"'),

    // heapprofile
    new RegExp('"(callFrame)"\\s*:'),

    // cpuprofile
    new RegExp('"(callFrame|hitCount|timeDeltas)"\\s*:'),

    // ghc-json
    new RegExp('"(cost_centres)"\\s*:'),

    // pyinstrument
    new RegExp('"(root_frame)"\\s*:'),

    // scalene
    new RegExp('"(alloc_samples|elapsed_time_sec|n_cpu_percent_python)"\\s*:'),

    // otlp
    new RegExp('"(resourceProfiles|resource_profiles|mappingTable|mapping_table)"\\s*:'),
  ],
  text: [
    // line-profiler
    new RegExp('(^|\\n)Timer unit: '),

    // heaptrack
    new RegExp('^v [0-9a-f]{3,6} [0-9a-f]\\r?\\n'),

    // massif
    new RegExp('\\ntime_unit: (i|ms|B)\\s'),

    // austin
    new RegExp('(^|\\n)# austin: |^\\s*P\\d+;T[\\dxa-f:]+[; ]'),

    // rprof
    new RegExp('^((memory|GC|line) profiling: )*sample\\.interval=\\d'),

    // julia
    new RegExp('\\[\\+additional indent\\] Count|Count +Overhead +File +Line'),

    // importtime
    new RegExp('(^|\\n)import time: self '),

    // ghc-prof
    new RegExp('Time and Allocation Profiling Report'),

    // callgrind
    new RegExp('(^|\\n)(# callgrind format|c?fn=\\S)'),

    // perf-script
    new RegExp('(^|\\n)# captured on'),
    new RegExp('\\s\\d+(/\\d+)?\\s+(\\[\\d+\\]\\s+)?\\d+\\.\\d{6,9}:\\s'),
    new RegExp('(^|\\n)[ \\t]+[0-9a-f]{4,16} .{1,999} \\([/\\[]\\S+\\)\\r?(\\n|$)'),

    // collapsed
    new RegExp('(^|\\n)[^\\s;][^;\\n]*(;[^\\s;][^;\\n]*)+ -?\\d[\\d.]*\\r?(\\n|$)'),
    new RegExp('\\.[a-z]\\w*:\\d+\\)? \\d+\\r?(\\n|$)'),
    new RegExp('^([^\\s;][^;\\n]*;){20}[^\\n]*$'),
  ],
};
