// Makes short strings and counts them, and prints how many seconds that took.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

int counts[50000];

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

int main(void) {
    double start = now();
    char word[16];
    for (long number = 0; number < 10000000; number++) {
        snprintf(word, sizeof word, "w%ld", number * 7919 % 50000);
        counts[atoi(word + 1)]++;
    }
    printf("%f\n", now() - start);
}
