import type * as vscode from 'vscode';
import { doctorCommands } from './commands/doctor';
import { menuCommand } from './commands/menu';
import { navigationCommands } from './commands/navigation';
import { announceRecordings } from './commands/pinning';
import { pullCommand } from './commands/pull';
import { recordingCommands } from './commands/recording';
import { reportCommand } from './commands/report';
import { selectionCommands } from './commands/selection';
import { showFileShares } from './editor/fileShares';
import { HintBudget } from './editor/hintBudget';
import { Painter } from './editor/painter';
import { showStatusBar } from './editor/statusBar';
import { showFlameGraph } from './flame/view';
import { Lookout } from './lookout/lookout';
import { showProfileLenses } from './recording/lenses';
import { Recorder } from './recording/recorder';
import { offerToAgents } from './server/agents';
import { offerMemray } from './server/memray';
import { Server } from './server/server';
import { showTimeline } from './timeline/view';
import { CallsView } from './views/calls';
import { showCallTree } from './views/callTree';
import { showHotSpots } from './views/hotSpots';
import { showProfiles } from './views/profiles';
import { showSelection } from './views/selection';

let running: Server | undefined;

/** Registers the views and commands. The server starts later, once there is a profile or a command is run. */
export function activate(context: vscode.ExtensionContext): void {
  const budget = new HintBudget();
  const server = new Server(context, budget.filter);
  const calls = new CallsView(server);
  const recorder = new Recorder(server, context.workspaceState);
  // The server shows its own failure to start.
  const lookout = new Lookout(() => server.start().catch(() => {}));
  running = server;
  context.subscriptions.push(
    lookout,
    server.onDidChangeStatus(() => lookout.dispose()),
    new Painter(server, budget),
    showFileShares(server),
    showStatusBar(server),
    showProfiles(server),
    showSelection(server),
    announceRecordings(server),
    showHotSpots(server),
    showCallTree(server),
    calls,
    showFlameGraph(server, context.extensionUri),
    showTimeline(server, recorder, context.extensionUri),
    ...navigationCommands(server, calls),
    ...selectionCommands(server),
    menuCommand(server),
    recorder,
    ...recordingCommands(server, recorder),
    showProfileLenses(),
    offerMemray(server),
    offerToAgents(server),
    reportCommand(server),
    pullCommand(server, context),
    ...doctorCommands(server),
  );
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}
