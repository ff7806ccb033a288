// The server here answers only when a test tells it to, so nothing depends on time.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { type CancellationToken, ResponseError } from 'vscode-jsonrpc';
import type { Row } from '../src/protocol';
import { isCancelled, type Requester, ViewRequests } from '../src/server/requests';
import { type FetchLevel, FIRST_ROWS, pathNodes, RowLoader, type TreeNode } from '../src/views/rows';

interface Pending {
  token: CancellationToken;
  answer(...names: string[]): void;
  fail(error: Error): void;
}

class HeldServer implements Requester {
  readonly received: Pending[] = [];

  request(_name: string, _params: unknown, token: CancellationToken): Promise<never> {
    return new Promise((resolve, fail) => {
      const answer = (...names: string[]) => {
        const rows = names.map((name) => ({ id: name, name }) as Row);
        resolve({ rows } as never);
      };
      this.received.push({ token, answer, fail });
    });
  }

  at(index: number): Pending {
    return this.received[index] ?? assert.fail(`request ${index} was not sent`);
  }

  cancelled(): boolean[] {
    return this.received.map(({ token }) => token.isCancellationRequested);
  }
}

const CANCELLED_REPLY = new ResponseError(-32800, 'Request was cancelled');

function treeLoader(server: HeldServer): RowLoader {
  return new RowLoader(server, async (request) => {
    const fetch: FetchLevel = (path, limit) => request('tree', { view: 'top-down', path, limit });
    const { rows } = await fetch([], FIRST_ROWS);
    return { nodes: pathNodes(rows, fetch) };
  });
}

async function loadedTree(...names: string[]) {
  const server = new HeldServer();
  const loader = treeLoader(server);
  const loading = loader.firstLevel();
  server.at(0).answer(...names);
  return { server, loader, content: await loading };
}

function namesOf(nodes: TreeNode[]): string[] {
  return nodes.map((node) => ('row' in node ? node.row.name : 'rest'));
}

test('a newer request cancels the older one of its view, and none of another view', async () => {
  const server = new HeldServer();
  const flame = new ViewRequests(server);
  const painter = new ViewRequests(server);
  const older = flame.renew()('files', {});
  void painter.renew()('files', {});
  const newer = flame.renew()('files', {});
  assert.deepEqual(server.cancelled(), [true, false, false]);

  server.at(0).fail(CANCELLED_REPLY);
  server.at(2).answer('new');
  await assert.rejects(older, isCancelled);
  assert.equal((await newer).rows[0]?.name, 'new');
});

test('an answer or a failure that crosses the cancellation counts as cancelled', async () => {
  const server = new HeldServer();
  const view = new ViewRequests(server);
  const answered = view.current()('files', {});
  const failed = view.current()('files', {});
  view.renew();
  server.at(0).answer('old');
  server.at(1).fail(new Error('that row belongs to figures that have since changed'));
  await Promise.all([assert.rejects(answered, isCancelled), assert.rejects(failed, isCancelled)]);
});

test('a cancelled round sends nothing more', async () => {
  const server = new HeldServer();
  const view = new ViewRequests(server);
  const request = view.current();
  view.renew();
  await assert.rejects(request('files', {}), isCancelled);
  assert.equal(server.received.length, 0);
});

test('sibling rows that expand together do not cancel each other', async () => {
  const { server, loader, content } = await loadedTree('left', 'right');
  const expanding = content.nodes.map((node) => loader.below(node));
  assert.deepEqual(server.cancelled(), [false, false, false]);
  server.at(2).answer('below right');
  server.at(1).answer('below left');
  const levels = await Promise.all(expanding);
  assert.deepEqual(
    levels.map((level) => namesOf(level.nodes)),
    [['below left'], ['below right']],
  );
});

test('a refresh cancels every expanding row, and shows no error', async () => {
  const { server, loader, content } = await loadedTree('left', 'right');
  const expanding = content.nodes.map((node) => loader.below(node));
  loader.cancel();
  void loader.firstLevel();
  assert.deepEqual(server.cancelled(), [true, true, true, false]);
  server.at(1).fail(CANCELLED_REPLY);
  server.at(2).answer('too late');
  assert.deepEqual(await Promise.all(expanding), [{ nodes: [] }, { nodes: [] }]);
});

test('a cancelled first level leaves the previous rows on the screen', async () => {
  const { server, loader, content } = await loadedTree('previous');
  const loading = loader.firstLevel();
  loader.cancel();
  server.at(1).fail(CANCELLED_REPLY);
  assert.equal(await loading, content);
});

test('a failure that is no cancellation is shown', async () => {
  const { server, loader, content } = await loadedTree('row');
  const levels = [...content.nodes.map((node) => loader.below(node)), loader.firstLevel()];
  server.at(1).fail(new ResponseError(-32803, 'no such row'));
  server.at(2).fail(new ResponseError(-32803, 'no such metric'));
  const messages = (await Promise.all(levels)).map((level) => level.message);
  assert.deepEqual(messages, ['no such row', 'no such metric']);
});
