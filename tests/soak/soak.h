/* soak SECONDS FOLDER PIPELINE...: runs batched pipelines again and again, broken up in every way that the
 * API allows, and exits with 1 at a wrong batch, a hang or growth. States, and any disk cache, go in FOLDER.
 * It needs test_soak.py's GLIBC_TUNABLES, or the allocator's own memory would count as growth. */
#ifndef TESTS_SOAK_SOAK_H
#define TESTS_SOAK_SOAK_H

#include <headrace/headrace.h>

typedef struct {
    const char *path;
    hr_pipeline *pipeline;
    uint64_t *digests; /* of all up to each batch, from an unbroken run on one thread */
    size_t batches;
} subject;

typedef struct {
    long rounds, batches, opens, cancels, resumes;
} tally;

typedef struct {
    long threads, descriptors, heap_bytes, resident_bytes;
} footprint;

__attribute__((format(printf, 1, 2))) _Noreturn void give_up(const char *format, ...);

/* Without a call of this for two minutes, the run counts as hung. */
void feed_watchdog(void);

/* From 0 to `count` - 1. */
unsigned draw(unsigned count);

void learn_subject(subject *out, const char *path);
void run_round(const subject *of, const char *state_path, tally *counts);

footprint measure_footprint(void);

#endif
