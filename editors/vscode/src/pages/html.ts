import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';

/**
 * Loads the page that is bundled from `src/<name>/page.ts`, under a policy that allows its own script and styles alone.
 * `body` holds no text from a profile. Such text arrives by message, and is only ever set or drawn as text.
 */
export function loadPage(webview: vscode.Webview, extension: vscode.Uri, name: string, body: string): void {
  const assets = vscode.Uri.joinPath(extension, 'dist', name);
  const asset = (file: string) => webview.asWebviewUri(vscode.Uri.joinPath(assets, file));
  const nonce = randomUUID();
  webview.options = { enableScripts: true, localResourceRoots: [assets] };
  webview.html = `<!DOCTYPE html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta http-equiv="Content-Security-Policy"
    content="default-src 'none'; style-src ${webview.cspSource}; script-src 'nonce-${nonce}'">
  <link rel="stylesheet" href="${asset('page.css')}">
</head>
<body>
${body}
  <script nonce="${nonce}" src="${asset('page.js')}"></script>
</body>
</html>`;
}
