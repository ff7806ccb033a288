// Half of the time goes to `edited`, and a quarter to each of the others.
const ROUNDS = 1;
const SIZE = 16_000_000;

function edited() {
  let digest = 0;
  for (let number = 0; number < 2 * SIZE * ROUNDS; number++) digest = (digest * 31 + number) % 65521;
  return digest;
}

function first() {
  let digest = 0;
  for (let number = 0; number < SIZE; number++) digest = (digest * 33 + number) % 65521;
  return digest;
}

function second() {
  let digest = 0;
  for (let number = 0; number < SIZE; number++) digest = (digest * 37 + number) % 65521;
  return digest;
}

console.log(first(), edited(), second());
