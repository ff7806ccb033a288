// Finds the JavaScript that was compiled from a TypeScript file, through the source maps among `outFiles`.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import * as path from 'node:path';

const INLINE_MAP = /sourceMappingURL=data:[^,]*base64,(\S+)/;

export function compiledFrom(source: string, outFiles: string[], root: string): string | undefined {
  const name = path.basename(source).replace(/tsx?$/, 'js');
  const folders = outFiles.filter((glob) => !glob.startsWith('!')).map((glob) => folderOf(glob, root));
  const namesakes = folders.filter(existsSync).flatMap((folder) => filesNamed(name, folder));
  return namesakes.find((script) => sourcesOf(script).some((each) => path.relative(each, source) === ''));
}

/** The folder that holds all of a pattern's matches. */
function folderOf(glob: string, root: string): string {
  const [fixedStart] = glob.split(/[*?]/);
  return path.dirname(path.resolve(root, `${fixedStart}_`));
}

function filesNamed(name: string, folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const file = path.join(folder, entry.name);
    if (!entry.isDirectory()) return entry.name === name ? [file] : [];
    return entry.name === 'node_modules' || entry.name === '.git' ? [] : filesNamed(name, file);
  });
}

/** Empty for a script without a sound map. */
function sourcesOf(script: string): string[] {
  try {
    const inline = INLINE_MAP.exec(readFileSync(script, 'utf8'))?.[1];
    const map = JSON.parse(String(inline ? Buffer.from(inline, 'base64') : readFileSync(`${script}.map`)));
    return map.sources.map((each: string) => path.resolve(path.dirname(script), map.sourceRoot ?? '', each));
  } catch {
    return [];
  }
}
