"""Half of the time goes to `edited`, and a quarter to each of the others."""

ROUNDS = 1
SIZE = 2_000_000


def edited():
    digest = 0
    for number in range(2 * SIZE * ROUNDS):
        digest = (digest * 31 + number) % 65521
    return digest


def first():
    digest = 0
    for number in range(SIZE):
        digest = (digest * 33 + number) % 65521
    return digest


def second():
    digest = 0
    for number in range(SIZE):
        digest = (digest * 37 + number) % 65521
    return digest


print(first(), edited(), second())
