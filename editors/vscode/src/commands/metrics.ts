// Select Metric: the metric that is shown, and those that are shown beside it.
import * as vscode from 'vscode';
import type { SelectParams, Status } from '../protocol';
import type { Server } from '../server/server';
import { dotted } from '../text';
import { describeProfile, profilePath } from '../views/profiles';
import { type Choice, pick, withRecording } from './command';

type MetricChoice = SelectParams | 'another profile';

export async function selectMetric(server: Server): Promise<void> {
  const status = await withRecording(server);
  const beside = choicesBeside(status);
  const choice = await pick<MetricChoice>('Show the metric', [
    ...mainChoices(status),
    { label: 'beside it', kind: vscode.QuickPickItemKind.Separator, value: {} },
    ...beside,
  ]);
  if (choice === 'another profile') await addProfile(server, status);
  else await server.select(choice);
}

function secondMetrics({ selection }: Status): string[] {
  return [selection.also ?? []].flat();
}

function mainChoices(status: Status): Choice<MetricChoice>[] {
  return status.metrics.map(({ name, label }) => ({
    label: name,
    description: name === status.metric ? dotted(label, 'shown') : label,
    value: { metric: name, also: secondMetrics(status).filter((each) => each !== name) },
  }));
}

function choicesBeside(status: Status): Choice<MetricChoice>[] {
  const shown = secondMetrics(status);
  const choices: Choice<MetricChoice>[] = [];
  for (const { name, label } of status.metrics.filter(({ name }) => name !== status.metric)) {
    if (shown.includes(name)) {
      choices.push({ label: `Stop showing ${name}`, value: { also: shown.filter((each) => each !== name) } });
    } else {
      choices.push({ label: `Also show ${name}`, description: label, value: { also: [...shown, name] } });
    }
  }
  if (otherProfiles(status).length > 0) {
    choices.push({
      label: 'Also show another profile…',
      description: 'such as memory beside time',
      value: 'another profile',
    });
  }
  return choices;
}

function otherProfiles({ profiles }: Status): Status['profiles'] {
  return profiles.filter((file) => !file.active && !file.error);
}

/** Pins a second profile with the shown ones, and shows the first of the metrics that it brings. */
async function addProfile(server: Server, before: Status): Promise<void> {
  const added = await pick(
    'Show beside it',
    otherProfiles(before).map((file) => ({
      label: profilePath(file),
      description: describeProfile(file),
      value: file,
    })),
  );
  const shown = before.profiles.filter((file) => file.active).map((file) => file.uri);
  await server.select({ profiles: [...shown, added.uri], metric: before.metric });
  const after = await server.request('status', {});
  const brought = after.metrics.find(({ name }) => !before.metrics.some((known) => known.name === name));
  if (brought) {
    await server.select({ also: [...secondMetrics(before), brought.name] });
    return;
  }
  await server.select({
    profiles: before.selection.profiles ?? null,
    metric: before.selection.metric ?? null,
  });
  throw new Error(`${profilePath(added)} measures the same thing. To see what differs, compare with it.`);
}
