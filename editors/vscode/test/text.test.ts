import assert from 'node:assert/strict';
import { test } from 'node:test';
import { age } from '../src/text';

const HOUR = 3600;
const DAY = 24 * HOUR;

test("words an age as the server's hovers do", (context) => {
  const now = new Date(2026, 2, 15, 12).getTime();
  context.mock.method(Date, 'now', () => now);
  const cases = [
    { seconds: 0, words: 'just now' },
    { seconds: 59, words: 'just now' },
    { seconds: 60, words: '1 min ago' },
    { seconds: HOUR - 1, words: '59 min ago' },
    { seconds: HOUR, words: '1 h ago' },
    { seconds: DAY - 1, words: '23 h ago' },
    { seconds: 30 * HOUR, words: '1 d ago' },
    { seconds: 30 * DAY - 1, words: '29 d ago' },
    { seconds: 30 * DAY, words: 'on 2026-02-13' },
    { seconds: -5, words: 'just now' },
    { seconds: -6, words: 'on 2026-03-15' },
  ];
  for (const { seconds, words } of cases) assert.equal(age(now / 1000 - seconds), words, `${seconds} s`);
});

test('gives a date for a time that no clock would show', () => {
  assert.match(age(-1e18), /^on 1970-01-0[12]$/);
  assert.match(age(1e18), /^on 2286-11-2[01]$/);
});
