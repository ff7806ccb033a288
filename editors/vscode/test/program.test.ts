import assert from 'node:assert/strict';
import * as path from 'node:path';
import { test } from 'node:test';
import { programFor } from '../src/commands/program';

const FOLDER = path.resolve('shop');

test('names the file by its path from the folder, so that a checkout runs its own copy', async () => {
  const cases = [
    { file: 'src/app.py', languageId: 'python', words: ['py', path.join('src', 'app.py')] },
    { file: 'test_app.py', languageId: 'python', words: ['py', '-m', 'pytest', 'test_app.py'] },
    { file: '-app.js', languageId: 'javascript', words: ['node', './-app.js'] },
    { file: 'cart/sum_test.go', languageId: 'go', words: ['go', 'test', './cart'] },
  ];
  for (const { file, languageId, words } of cases) {
    const document = { fileName: path.join(FOLDER, file), languageId };
    assert.deepEqual(await programFor(document, FOLDER, async () => 'py'), words);
  }
});
