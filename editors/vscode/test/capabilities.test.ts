import assert from 'node:assert/strict';
import { test } from 'node:test';
import { proflsCapabilities, WINDOW_ID } from '../src/server/capabilities';

test('declares how it draws hints and tables, beside the capabilities of other features', () => {
  const capabilities = { experimental: { other: true } };
  proflsCapabilities.fillClientCapabilities(capabilities);
  assert.deepEqual(capabilities.experimental, {
    other: true,
    proflsStatus: true,
    proflsSelection: { window: WINDOW_ID },
    proflsDisplay: { hintSpace: true, renderedTables: true },
  });
});
