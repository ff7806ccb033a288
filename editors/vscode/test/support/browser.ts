import * as path from 'node:path';
import { type BrowserContext, chromium } from 'playwright-core';
import { program } from './codeServer';

const FLAGS = [
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--disable-quic',
  // Without a graphics card, Chromium would imitate one, which costs more than drawing directly.
  '--disable-gpu',
];

/** Its profile is on disk, in `home`. A cache in memory is too small for VS Code's script, and keeps no compiled code. */
export function startBrowser(home: string): Promise<BrowserContext> {
  return chromium.launchPersistentContext(path.join(home, 'browser'), {
    executablePath: program('chromium'),
    args: FLAGS,
    viewport: { width: 1400, height: 860 },
    colorScheme: 'dark',
    reducedMotion: 'reduce',
  });
}
