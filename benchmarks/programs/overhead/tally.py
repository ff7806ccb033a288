"""Makes short strings and counts them, and prints how many seconds that took."""

import time


def word(number):
    return "w" + str(number * 7919 % 50_000)


def tally():
    counts = {}
    for number in range(2_000_000):
        key = word(number)
        counts[key] = counts.get(key, 0) + 1
    return counts


start = time.perf_counter()
tally()
print(time.perf_counter() - start)
