// Builds profls.vsix: the bundles, the server's wheel, and the hashes of all that the wheel needs.
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createVSIX } from '@vscode/vsce';
import { build } from 'esbuild';

const uv = (...args) => execFileSync('uv', ['--quiet', ...args], { encoding: 'utf8' });

rmSync('dist', { recursive: true, force: true });
uv('build', '--wheel', '--no-create-gitignore', '--out-dir', 'dist/server', '../..');
// Names, versions and hashes only, so that the user's own index serves them.
const flags = [
  '--universal',
  '--generate-hashes',
  '--python-version',
  '3.11',
  '--no-header',
  '--no-annotate',
];
const lock = (...extras) => uv('pip', 'compile', ...flags, ...extras, '../../pyproject.toml');
writeFileSync('dist/server/requirements.txt', lock());
writeFileSync('dist/server/requirements-glibc.txt', lock('--extra', 'glibc'));
// This one is installed only if the user has a capture of memray, and agrees.
writeFileSync('dist/server/requirements-memray.txt', lock('--extra', 'memray'));
// py-spy has a lock of its own, because the server must be installed even where py-spy cannot be.
writeFileSync('dist/server/requirements-py-spy.txt', uv('pip', 'compile', ...flags, 'scripts/py-spy.in'));

const common = { bundle: true, minify: true, metafile: true, outdir: 'dist' };
const bundles = await Promise.all([
  build({
    ...common,
    entryPoints: ['src/extension.ts'],
    platform: 'node',
    external: ['vscode'],
    // Its default build loads its own parts in a way that no bundler can follow.
    alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' },
  }),
  build({ ...common, entryPoints: ['src/flame/page.ts', 'src/timeline/page.ts'], outbase: 'src' }),
]);
writeFileSync('dist/ThirdPartyNotices.txt', notices(bundles));

// A marketplace shows only pictures that have a public address. This is the address of this folder.
const baseImagesUrl = process.env.PICTURES_URL;
await createVSIX({
  packagePath: 'profls.vsix',
  dependencies: false,
  allowMissingRepository: true,
  skipLicense: true,
  baseImagesUrl,
  rewriteRelativeLinks: Boolean(baseImagesUrl),
});

/** Minifying drops the notices that the bundled libraries ask to have passed on. */
function notices(bundles) {
  const inputs = bundles.flatMap((bundle) => Object.keys(bundle.metafile.inputs));
  const folders = new Set(
    inputs.flatMap((input) => input.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []),
  );
  // Some libraries are published with their own dependencies bundled in. A loop over a set also sees what it adds.
  for (const folder of folders) {
    for (const dependency of dependenciesOf(folder)) folders.add(dependency);
  }
  const introduction =
    'This extension bundles code from the libraries below. ' +
    "The server's Python libraries are not bundled: they are downloaded, each with its own licence.";
  return [introduction, ...[...folders].sort().map(noticeOf)].join(`\n\n${'-'.repeat(80)}\n\n`);
}

function dependenciesOf(folder) {
  const { dependencies = {} } = JSON.parse(readFileSync(`${folder}/package.json`, 'utf8'));
  return Object.keys(dependencies).map((name) => {
    const nested = `${folder}/node_modules/${name}`;
    const beside = `${folder.slice(0, folder.lastIndexOf('node_modules/'))}node_modules/${name}`;
    return [nested, beside].find(existsSync) ?? `node_modules/${name}`;
  });
}

function noticeOf(folder) {
  const { name, version } = JSON.parse(readFileSync(`${folder}/package.json`, 'utf8'));
  const files = readdirSync(folder).filter((file) => /^(licen[sc]e|notice|thirdpartynotices)/i.test(file));
  if (files.length === 0) throw new Error(`${name} is bundled, but has no licence file`);
  return [`${name} ${version}`, ...files.map((file) => readFileSync(`${folder}/${file}`, 'utf8'))].join(
    '\n\n',
  );
}
