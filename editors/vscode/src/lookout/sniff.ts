// Guesses whether a file is a profile, before there is a server to ask. A wrong yes only starts the server and a
// wrong no hides a profile, so the guess leans to yes.
import { open, stat } from 'node:fs/promises';
import * as path from 'node:path';
import { constants, gunzipSync } from 'node:zlib';
import { NEVER_PROFILES, SIGNATURES, USUAL_SUFFIXES } from './rules';

const HEAD_BYTES = 16 * 1024;
/** Only this much of a gzip file is inflated, because it can grow a thousandfold. */
const GZIP_HEAD_BYTES = 4096;
const GZIP_MAGIC = '\x1f\x8b';
const ZSTD_MAGIC = '\x28\xb5\x2f\xfd';
const UTF16_MARK = '\xff\xfe';
const JSON_START = /^\s*(\{\s*"|\[\s*\{)/;
const TELLING_NAME =
  /prof|perf|trace|flame|grind|speedscope|dhat|cpu|mem|heap|stacks|massif|import|\.out\b|\.pb\b/i;

export function isWorthOpening(file: string): boolean {
  return !NEVER_PROFILES.has(path.extname(file).toLowerCase());
}

/** Whether the name suggests a profile, so that the file should be opened before others. */
export function hasTellingName(file: string): boolean {
  return TELLING_NAME.test(path.basename(file)) || hasUsualSuffix(file);
}

export async function looksLikeProfile(file: string): Promise<boolean> {
  const head = await readHead(file).catch(() => undefined);
  if (!head || head.length === 0) return false;
  if (hasUsualSuffix(file)) return true;
  const bytes = head.toString('latin1');
  // Node 20 cannot look into zstd, so any such file counts.
  if (bytes.startsWith(ZSTD_MAGIC)) return true;
  if (SIGNATURES.bytes.some((signature) => signature.test(bytes))) return true;

  const text = new TextDecoder(bytes.startsWith(UTF16_MARK) ? 'utf-16le' : 'utf-8').decode(head);
  if (text.includes('\0')) return false;
  const signatures = JSON_START.test(text) ? SIGNATURES.json : SIGNATURES.text;
  return signatures.some((signature) => signature.test(text));
}

function hasUsualSuffix(file: string): boolean {
  const name = file.toLowerCase().replace(/\.(gz|zst)$/, '');
  return USUAL_SUFFIXES.some((suffix) => name.endsWith(suffix));
}

/** The file's first bytes, after gzip is undone. */
async function readHead(file: string): Promise<Buffer | undefined> {
  const status = await stat(file);
  if (!status.isFile()) return undefined; // Opening a pipe would block.
  const handle = await open(file);
  try {
    const { buffer, bytesRead } = await handle.read(Buffer.alloc(HEAD_BYTES), 0, HEAD_BYTES, 0);
    const head = buffer.subarray(0, bytesRead);
    if (head.toString('latin1', 0, GZIP_MAGIC.length) !== GZIP_MAGIC) return head;
    const inflated = gunzipSync(head.subarray(0, GZIP_HEAD_BYTES), { finishFlush: constants.Z_SYNC_FLUSH });
    return inflated.subarray(0, HEAD_BYTES);
  } finally {
    await handle.close();
  }
}
