// Looks for a profile with a bounded amount of work. It skips the folders that the server skips.
import { readdir } from 'node:fs/promises';
import * as path from 'node:path';
import { ENVIRONMENT_MARKS, SKIPPED_BESIDE, SKIPPED_FOLDERS } from './rules';
import { hasTellingName, isWorthOpening, looksLikeProfile } from './sniff';

const MAX_FOLDERS = 3000;
const MAX_ENTRIES = 100_000;
const MAX_OPENED = 1000;

/** Looks through the folders, the shallowest first. It does not heed .gitignore, which often lists profiles. */
export async function holdsProfile(roots: string[]): Promise<boolean> {
  const folders = [...roots];
  const files: string[] = [];
  let entriesSeen = 0;
  // The loop also visits the folders that it adds.
  for (const folder of folders) {
    if (entriesSeen > MAX_ENTRIES) break;
    const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
    entriesSeen += entries.length;
    const names = new Set(entries.map((entry) => entry.name));
    const isEnvironment = ENVIRONMENT_MARKS.some((mark) => names.has(mark));
    if (isEnvironment && !roots.includes(folder)) continue;
    for (const entry of entries) {
      const entryPath = path.join(folder, entry.name);
      if (!entry.isDirectory()) files.push(entryPath);
      else if (!isSkipped(entry.name, names) && folders.length < MAX_FOLDERS) folders.push(entryPath);
    }
  }
  return includesProfile(files);
}

/** Opens a bounded number of the files, those with telling names first. */
export async function includesProfile(files: string[]): Promise<boolean> {
  const candidates = files.filter(isWorthOpening);
  const likely = candidates.filter(hasTellingName);
  const others = candidates.filter((file) => !hasTellingName(file));
  for (const file of [...likely, ...others].slice(0, MAX_OPENED)) {
    if (await looksLikeProfile(file)) return true;
  }
  return false;
}

/** Judges by names alone, since it is asked about every file that changes. */
export function isInSkippedFolder(relativePath: string): boolean {
  return relativePath.split(/[\\/]/).some((name) => SKIPPED_FOLDERS.has(name));
}

function isSkipped(folderName: string, siblings: Set<string>): boolean {
  const mark = SKIPPED_BESIDE.get(folderName);
  return SKIPPED_FOLDERS.has(folderName) || (mark !== undefined && siblings.has(mark));
}
