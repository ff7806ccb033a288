// Makes short strings and counts them, and prints how many seconds that took.
function word(number) {
  return "w" + ((number * 7919) % 50000);
}

function tally() {
  const counts = new Map();
  for (let number = 0; number < 6000000; number++) {
    const key = word(number);
    counts.set(key, (counts.get(key) ?? 0) + 1);
  }
  return counts;
}

const start = performance.now();
tally();
console.log((performance.now() - start) / 1000);
