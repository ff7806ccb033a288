// Tells VS Code of `profls mcp`, so that its chat agents can read the profiles without any set-up.
import * as vscode from 'vscode';
import type { Server } from './server';

/** As in package.json. */
const PROVIDER = 'profls';

interface McpServer {
  label: string;
  command: string;
  args: string[];
  cwd?: vscode.Uri;
}

interface McpProvider {
  onDidChangeMcpServerDefinitions: vscode.Event<unknown>;
  provideMcpServerDefinitions(): McpServer[];
  resolveMcpServerDefinition(definition: McpServer): Promise<McpServer>;
}

/** What VS Code has from version 1.101. The extension also runs in older ones. */
interface McpApi {
  McpStdioServerDefinition?: new (label: string, command: string, args: string[]) => McpServer;
  lm?: { registerMcpServerDefinitionProvider?(id: string, provider: McpProvider): vscode.Disposable };
}

export function offerToAgents(server: Server): vscode.Disposable {
  const { McpStdioServerDefinition, lm } = vscode as McpApi;
  if (!McpStdioServerDefinition || !lm?.registerMcpServerDefinitionProvider) return vscode.Disposable.from();
  return lm.registerMcpServerDefinitionProvider(PROVIDER, {
    onDidChangeMcpServerDefinitions: vscode.workspace.onDidChangeWorkspaceFolders,
    provideMcpServerDefinitions() {
      const folders = vscode.workspace.workspaceFolders ?? [];
      return folders.map(({ name, uri }) => {
        const label = folders.length > 1 ? `profls (${name})` : 'profls';
        return new McpStdioServerDefinition(label, 'profls', ['mcp', '--root', uri.fsPath]);
      });
    },
    // VS Code calls this just before it starts the server, so nothing is installed for those who use no agent.
    async resolveMcpServerDefinition(definition) {
      const { command, args, options } = await server.start();
      const ownArgs = definition.args.slice(definition.args.indexOf('mcp'));
      const resolved = new McpStdioServerDefinition(definition.label, command, [...args, ...ownArgs]);
      resolved.cwd = vscode.Uri.file(options.cwd);
      return resolved;
    },
  });
}
