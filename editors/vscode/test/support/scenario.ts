import type { CodeServer } from './codeServer';
import type { Editor } from './editor';
import { fixture, type Workspace } from './workspace';

/** What a scenario gets: a new window on a new workspace, in the code-server that all scenarios share. */
export interface Scene {
  editor: Editor;
  workspace: Workspace;
  server: CodeServer;
}

export type Step = (scene: Scene) => Promise<void>;

/** It depends on no other scenario. Its steps run in order, and each may rely on those before it. */
export interface Scenario {
  name: string;
  /** Writes the files that VS Code must find as it opens the workspace. */
  prepare?(workspace: Workspace): void;
  /** Otherwise every workspace is trusted, which spares VS Code a prompt and a second start of its extensions. */
  asksForTrust?: boolean;
  steps: Step[];
}

/** Whichever scenario comes first waits for the extension to install its server. */
export const SECONDS_TO_START = 120;

/** Waits until spelling.py shows a stored py-spy recording, as runs/before.json. */
export async function showStoredProfile({ editor, workspace }: Scene): Promise<void> {
  workspace.write('runs/before.json', fixture('demo/wordstats.speedscope.json'));
  await editor.open('spelling.py');
  await editor.sees(editor.statusBar, /before\.json · time · /, SECONDS_TO_START);
  await editor.sees(editor.hints, /%/);
}
