#include "soak.h"

#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { HANG_SECONDS = 120, MOST_SUBJECTS = 16 };

/* For the C library's own, such as the heads of 16 arenas. */
enum { HEAP_SLACK = 64 << 10 };

void give_up(const char *format, ...) {
    va_list args;
    va_start(args, format);
    vfprintf(stderr, format, args);
    va_end(args);
    fputc('\n', stderr);
    _exit(EXIT_FAILURE);
}

static void report_hang(int number) {
    (void)number;
    static const char message[] = "it hangs\n";
    if (write(STDERR_FILENO, message, sizeof message - 1) >= 0) abort();
    _exit(EXIT_FAILURE);
}

void feed_watchdog(void) {
    alarm(HANG_SECONDS);
}

unsigned draw(unsigned count) {
    return (unsigned)random() % count;
}

static double seconds_on(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* Between rounds, when no iterator is open. */
static footprint check_growth(const footprint *first, long round) {
    footprint now = measure_footprint();
    /* A thread that has been joined is listed for a moment longer. */
    for (int waits = 0; now.threads > first->threads && waits < 1000; waits++) {
        usleep(10000);
        now = measure_footprint();
    }
    if (now.threads > first->threads) give_up("round %ld leaves %ld threads", round, now.threads);
    if (now.descriptors > first->descriptors)
        give_up("round %ld leaves %ld descriptors", round, now.descriptors);
    if (now.heap_bytes > first->heap_bytes + HEAP_SLACK)
        give_up("by round %ld the heap has grown from %ld to %ld bytes", round, first->heap_bytes,
                now.heap_bytes);
    return now;
}

static void soak(const subject *subjects, size_t count, const char *folder, double seconds) {
    char state_path[PATH_MAX], cache_path[PATH_MAX];
    snprintf(state_path, sizeof state_path, "%s/state.json", folder);
    snprintf(cache_path, sizeof cache_path, "%s/headrace-cache.mdb", folder);
    footprint first = measure_footprint(), now = first;
    long most_resident[2] = {0}; /* in each half of the time */
    tally counts = {0};
    double start = seconds_on(CLOCK_MONOTONIC), elapsed = 0;
    while (elapsed < seconds || (size_t)counts.rounds < count) {
        if (draw(2)) unlink(cache_path);
        run_round(&subjects[(size_t)counts.rounds % count], state_path, &counts);
        now = check_growth(&first, counts.rounds);
        long *most = &most_resident[elapsed >= seconds / 2];
        if (now.resident_bytes > *most) *most = now.resident_bytes;
        elapsed = seconds_on(CLOCK_MONOTONIC) - start;
    }
    printf(
        "{\"seconds\": %.0f, \"cpu_seconds\": %.1f, \"rounds\": %ld, \"batches\": %ld, \"opens\": %ld, "
        "\"cancels\": %ld, \"resumes\": %ld, \"heap_bytes\": [%ld, %ld], \"resident_bytes\": [%ld, %ld]}\n",
        elapsed, seconds_on(CLOCK_PROCESS_CPUTIME_ID), counts.rounds, counts.batches, counts.opens,
        counts.cancels, counts.resumes, first.heap_bytes, now.heap_bytes, most_resident[0], most_resident[1]);
}

int main(int argc, char **argv) {
    if (argc < 4 || argc > 3 + MOST_SUBJECTS) give_up("usage: soak SECONDS FOLDER PIPELINE...");
    signal(SIGALRM, report_hang);
    subject subjects[MOST_SUBJECTS];
    size_t count = (size_t)argc - 3;
    for (size_t i = 0; i < count; i++) learn_subject(&subjects[i], argv[3 + i]);
    soak(subjects, count, argv[2], strtod(argv[1], NULL));
    for (size_t i = 0; i < count; i++) {
        hr_pipeline_free(subjects[i].pipeline);
        free(subjects[i].digests);
    }
    return EXIT_SUCCESS;
}
