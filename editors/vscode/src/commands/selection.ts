// Commands that change what the server shows.
import * as vscode from 'vscode';
import { cursor } from '../editor/cursor';
import type { ProfileStatus } from '../protocol';
import type { Server } from '../server/server';
import { dotted } from '../text';
import { describeProfile, profilePath } from '../views/profiles';
import { removeParts } from '../views/selection';
import { ask, type Choice, command, given, pick, withRecording } from './command';
import { selectMetric } from './metrics';
import { pin } from './pinning';

/** URIs of profiles, null for the server's own choice, or a wish to look for a file. */
type ProfileChoice = string[] | null | 'browse';

export function selectionCommands(server: Server): vscode.Disposable[] {
  return [
    command('openProfile', (clicked?: unknown, selected?: vscode.Uri[]) =>
      openProfile(server, clicked, selected),
    ),
    command('selectProfile', () => selectProfile(server)),
    command('selectMetric', () => selectMetric(server)),
    command('selectThread', () => selectThread(server)),
    command('compare', () => compare(server)),
    command('setWork', () => setWork(server)),
    command('onlyCalledFromHere', () => onlyCalledFromHere(server)),
    command('onlyMyCode', () => flip(server, 'only_my_code')),
    command('toggle', () => flip(server, 'hidden')),
    command('clearFilters', () => clearFilters(server)),
  ];
}

/** The Explorer passes the clicked file and all the selected files. The palette passes nothing. */
async function openProfile(
  server: Server,
  clicked: unknown,
  selected: vscode.Uri[] | undefined,
): Promise<void> {
  let profiles: string[];
  if (!(clicked instanceof vscode.Uri)) profiles = await browse('Open Profile');
  else if (selected?.length) profiles = selected.map(String);
  else profiles = [clicked.toString()];
  await pin(server, { profiles, hidden: null });
}

async function selectProfile(server: Server): Promise<void> {
  const status = await server.ready();
  const choice = await pick<ProfileChoice>('Show the profile', [
    { label: 'The newest', description: 'follows each new recording', value: null },
    ...status.profiles.map(choiceOf),
    { label: 'Another file…', value: 'browse' },
  ]);
  const profiles = choice === 'browse' ? await browse('Open Profile') : choice;
  await pin(server, { profiles });
}

async function selectThread(server: Server): Promise<void> {
  const { selection } = await withRecording(server);
  const { label, threads } = await server.request('threads', {});
  const choices = threads.map(({ name, label }) => ({
    label: name,
    description: dotted(label, name === selection.thread ? 'shown' : undefined),
    value: name,
  }));
  const all = { label: 'All threads', description: label, value: null };
  const thread = await pick<string | null>('Show the thread', [all, ...choices]);
  await server.select({ thread });
}

async function compare(server: Server): Promise<void> {
  const { profiles } = await withRecording(server);
  const choice = await pick<ProfileChoice | 'stop'>('Compare with', [
    { label: 'The last runs before the source changed', value: null },
    ...profiles.filter((file) => !file.active && !file.error).map(choiceOf),
    { label: 'Another file…', value: 'browse' },
    { label: 'No baseline', description: 'for this recording', value: 'stop' },
    { label: 'Never compare', description: 'not even after an edit', value: [] },
  ]);
  if (choice === 'stop') return server.select({ stop_comparing: true });
  const baseline = choice === 'browse' ? await browse('Compare') : choice;
  // An amount of work belongs to the baseline that it was given for.
  await server.select({ baseline, baseline_work: null, work: null });
}

async function setWork(server: Server): Promise<void> {
  const { recording, baseline, selection } = await withRecording(server);
  if (!baseline) throw new Error('There is no baseline. Run "profls: Compare with Baseline" first.');
  const baselineWork = await askForWork(`the baseline, ${baseline.name}`, selection.baseline_work);
  const work =
    baselineWork === null ? null : await askForWork(`this run, ${recording?.name}`, selection.work);
  // One side's amount means nothing without the other's.
  if (work === null) await server.select({ baseline_work: null, work: null });
  else await server.select({ baseline_work: baselineWork, work });
}

/** Returns null for an empty answer. */
async function askForWork(side: string, present: number | null | undefined): Promise<number | null> {
  const answer = await ask({
    title: `Work done by ${side}`,
    prompt: 'Iterations, requests or the like. Leave it empty to compare whole runs.',
    value: present?.toString(),
    validateInput: faultInAmount,
  });
  return answer ? Number(answer) : null;
}

function faultInAmount(text: string): string | undefined {
  const amount = Number(text);
  if (text === '' || (Number.isFinite(amount) && amount > 0)) return undefined;
  return 'Give a number above 0.';
}

async function onlyCalledFromHere(server: Server): Promise<void> {
  await withRecording(server);
  const here = cursor();
  if (!here) throw new Error('Put the cursor on a line that calls something.');
  await server.select({ called_from: here });
}

async function clearFilters(server: Server): Promise<void> {
  const { parts } = await server.ready();
  await removeParts(
    server,
    parts.filter((part) => part.kind === 'filter'),
  );
}

async function flip(server: Server, key: 'hidden' | 'only_my_code'): Promise<void> {
  const { selection } = await server.ready();
  await server.select({ [key]: !selection[key] });
}

function choiceOf(file: ProfileStatus): Choice<string[]> {
  return { label: profilePath(file), description: describeProfile(file), value: [file.uri] };
}

async function browse(title: string): Promise<string[]> {
  const files = given(await vscode.window.showOpenDialog({ title, canSelectMany: true }));
  return files.map(String);
}
