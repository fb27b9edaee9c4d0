/* Checks explain, autotune and the cost of statistics against pipelines whose bottleneck is known, because it
 * was planted. Prints one JSON object a line. Run it on an idle machine.
 *
 * Usage: bottlenecks [verdicts] [autotune] [statistics]; by default all three. */
#include <headrace/headrace.h>

#include <jansson.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define COUNTOF(array) (sizeof(array) / sizeof((array)[0]))

enum { BATCH = 32, TOKENS = 8, MANY_ROWS = 1000000000, ROUNDS = 3, STATISTICS_ROUNDS = 101 };

/* A source, the function "planted", the random function "augment", and a batch stage. Times are in seconds.
 */
typedef struct {
    double read_wait, planted_cpu, augment_cpu; /* of each row */
    double consumer_wait;                       /* for each batch */
    int burst;      /* the batches that the consumer takes before it waits for them */
    bool is_uneven; /* one read in 200 waits 40 times as long */
    bool is_tiny;   /* instead of it all: row numbers, a shuffle and a cast */
    bool is_stream, is_cached, has_pad_shape;
    int rows, world, threads, prefetch, cores; /* 0 leaves each at its default */
    bool statistics;
} workload;

typedef struct {
    double rate, cpu_a_sample;
    int threads;
    json_t *report; /* with statistics; the caller's to free */
} measurement;

static cpu_set_t all_cores;
static double spins_a_second;

static double seconds_of(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static void require(hr_status status, const hr_error *err) {
    if (status == HR_OK) return;
    fprintf(stderr, "bottlenecks: %s\n", err->message);
    exit(EXIT_FAILURE);
}

static void wait_for(double seconds) {
    if (seconds > 0) nanosleep(&(struct timespec){(time_t)seconds, (long)(fmod(seconds, 1) * 1e9)}, NULL);
}

/* A fixed amount of work, so that a thread that loses its core does not get through it any sooner. */
__attribute__((noinline)) static uint64_t spin(uint64_t state, uint64_t spins) {
    for (uint64_t i = 0; i < spins; i++) state = (state ^ state >> 29) * 0x9e3779b97f4a7c15 + 1;
    return state;
}

static void calibrate_spins(void) {
    const uint64_t spins = 100000000;
    double start = seconds_of(CLOCK_THREAD_CPUTIME_ID);
    volatile uint64_t result = spin((uint64_t)start, spins);
    (void)result;
    spins_a_second = (double)spins / (seconds_of(CLOCK_THREAD_CPUTIME_ID) - start);
}

static hr_status set_tokens(hr_sample *sample, uint64_t first, hr_error *err) {
    uint64_t tokens[TOKENS] = {first};
    return hr_sample_set(sample, 0, &(hr_tensor){HR_U64, {1, {TOKENS}}, tokens}, err);
}

static hr_status read_row(void *context, uint64_t row, hr_sample *sample, hr_error *err) {
    const workload *load = context;
    bool is_straggler = load->is_uneven && (spin(row, 3) >> 32) % 200 == 0;
    wait_for(is_straggler ? 40 * load->read_wait : load->read_wait);
    return set_tokens(sample, row, err);
}

static hr_status compute(void *seconds, const hr_tensor *inputs, hr_sample *outputs, hr_error *err) {
    uint64_t spins = (uint64_t)(*(const double *)seconds * spins_a_second);
    return set_tokens(outputs, spin(*(const uint64_t *)inputs->data, spins), err);
}

static void describe_tiny(hr_pipeline *pipeline) {
    hr_pipeline_source(pipeline, "range", HR_ARGS(hr_int("count", MANY_ROWS)));
    hr_pipeline_stage(pipeline, "shuffle", NULL);
    hr_pipeline_map(pipeline, "index", "type_cast", HR_ARGS(hr_text("dtype", "float32")));
    hr_pipeline_stage(pipeline, "batch", HR_ARGS(hr_int("size", 256)));
}

static void describe_planted(hr_pipeline *pipeline, workload *load) {
    hr_column column = {"tokens", HR_U64, {1, {load->world ? -1 : TOKENS}}};
    uint64_t rows = load->rows ? (uint64_t)load->rows : MANY_ROWS;
    hr_pipeline_callback(pipeline, &column, 1, load->is_stream ? HR_UNKNOWN : rows, read_row, load);
    hr_pipeline_transform(pipeline, compute, &load->planted_cpu, &column, 1,
                          HR_ARGS(hr_text("name", "planted"), hr_text("columns", "tokens")));
    if (load->is_cached) hr_pipeline_stage(pipeline, "cache", NULL);
    hr_pipeline_transform(
        pipeline, compute, &load->augment_cpu, &column, 1,
        HR_ARGS(hr_text("name", "augment"), hr_text("columns", "tokens"), hr_bool("random", true)));
    hr_arg batching[3] = {hr_int("size", BATCH)};
    if (load->has_pad_shape) batching[1] = hr_int("pad_shape", TOKENS);
    hr_pipeline_stage(pipeline, load->world ? "padded_batch" : "batch", batching);
    if (load->prefetch) hr_pipeline_stage(pipeline, "prefetch", HR_ARGS(hr_int("size", load->prefetch)));
}

static hr_iter *open_workload(workload *load) {
    hr_pipeline *pipeline = hr_pipeline_new();
    if (load->is_tiny)
        describe_tiny(pipeline);
    else
        describe_planted(pipeline, load);
    hr_arg options[4] = {hr_bool("statistics", load->statistics),
                         hr_int("world", load->world ? load->world : 1)};
    if (load->threads) options[2] = hr_int("threads", load->threads);
    hr_iter *iter;
    hr_error err;
    require(hr_iter_open(pipeline, options, &iter, &err), &err);
    hr_pipeline_free(pipeline);
    return iter;
}

/* Threads inherit this. 0 allows all. */
static void use_cores(int count) {
    cpu_set_t chosen = all_cores;
    for (int core = CPU_SETSIZE - 1; count > 0 && CPU_COUNT(&chosen) > count; core--) CPU_CLR(core, &chosen);
    sched_setaffinity(0, sizeof chosen, &chosen);
}

/* Takes whole bursts for at least this long, and returns their samples. */
static double consume(hr_iter *iter, const workload *load, double seconds) {
    int burst = load->burst ? load->burst : 1;
    double samples = 0, end = seconds_of(CLOCK_MONOTONIC) + seconds;
    do {
        for (int taken = 0; taken < burst;) {
            hr_row *row;
            hr_error err;
            require(hr_iter_next(iter, &row, &err), &err);
            taken += row != NULL;
            samples += row ? (double)hr_row_samples(row) : 0;
            hr_row_free(row);
        }
        wait_for(burst * load->consumer_wait);
    } while (seconds_of(CLOCK_MONOTONIC) < end);
    return samples;
}

static json_t *take_report(hr_iter *iter) {
    char *text;
    hr_error err;
    require(hr_iter_statistics(iter, &text, &err), &err);
    json_t *report = json_loads(text, 0, NULL);
    hr_free(text);
    return report;
}

static measurement measure(workload load, double warm_up, double seconds) {
    use_cores(load.cores);
    hr_iter *iter = open_workload(&load);
    do consume(iter, &load, warm_up);
    while (load.is_cached && hr_iter_epoch(iter) == 0);
    hr_iter_reset_statistics(iter);
    double start = seconds_of(CLOCK_MONOTONIC), start_cpu = seconds_of(CLOCK_PROCESS_CPUTIME_ID);
    double samples = consume(iter, &load, seconds);
    measurement result = {
        .rate = samples / (seconds_of(CLOCK_MONOTONIC) - start),
        .cpu_a_sample = (seconds_of(CLOCK_PROCESS_CPUTIME_ID) - start_cpu) / samples,
        .threads = hr_iter_threads(iter),
        .report = load.statistics ? take_report(iter) : NULL,
    };
    hr_iter_free(iter);
    return result;
}

static int compare_numbers(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Sorts the numbers. */
static double median(double *numbers, size_t count) {
    qsort(numbers, count, sizeof *numbers, compare_numbers);
    return numbers[count / 2];
}

static void print_line(json_t *line) {
    json_dumpf(line, stdout, JSON_REAL_PRECISION(4));
    putchar('\n');
    fflush(stdout);
    json_decref(line);
}

/* How many times as fast `changed` is, with the two taking turns. */
static double measure_gain(workload load, workload changed) {
    double gains[ROUNDS];
    for (int i = 0; i < ROUNDS; i++)
        gains[i] = measure(changed, 0.5, 0.7).rate / measure(load, 0.5, 0.7).rate;
    return median(gains, ROUNDS);
}

/* Returns false for advice that cannot be followed here. */
static bool follow(const json_t *advice, workload *load) {
    const char *change = json_string_value(json_object_get(advice, "change"));
    int number = (int)json_integer_value(json_object_get(advice, "number"));
    if (strcmp(change, "threads") == 0)
        load->threads = number;
    else if (strcmp(change, "cores") == 0 && number <= CPU_COUNT(&all_cores))
        load->cores = number;
    else if (strcmp(change, "cache") == 0)
        load->is_cached = true;
    else if (strcmp(change, "row_count") == 0)
        load->is_stream = false;
    else if (strcmp(change, "pad_shape") == 0)
        load->has_pad_shape = true;
    else if (strcmp(change, "prefetch") == 0)
        load->prefetch = 0;
    else if (strcmp(change, "consumer") == 0)
        load->consumer_wait = 0;
    else
        return false;
    return true;
}

typedef struct {
    const char *name;
    const char *limit, *step; /* that the verdict should name */
    workload load;
} planted_case;

static bool names(const json_t *verdict, const char *key, const char *expected) {
    const char *found = json_string_value(json_object_get(verdict, key));
    return found && expected ? strcmp(found, expected) == 0 : found == expected;
}

static void print_gains(const planted_case *planted, const json_t *verdict, const char *change,
                        double predicted, double measured) {
    bool is_named = names(verdict, "limit", planted->limit) && names(verdict, "step", planted->step);
    double error = predicted / measured - 1;
    print_line(json_pack("{s:s, s:s, s:O, s:O, s:s, s:f, s:f, s:f, s:b}", "check", "verdict", "case",
                         planted->name, "limit", json_object_get(verdict, "limit"), "step",
                         json_object_get(verdict, "step"), "change", change, "predicted_gain", predicted,
                         "measured_gain", measured, "error", error, "ok", is_named && fabs(error) <= 0.25));
}

static void check_advice(const planted_case *planted, const json_t *verdict) {
    const json_t *list = json_object_get(verdict, "advice");
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *advice = json_array_get(list, i);
        workload changed = planted->load;
        if (!follow(advice, &changed)) continue;
        print_gains(planted, verdict, json_string_value(json_object_get(advice, "change")),
                    json_number_value(json_object_get(advice, "gain")), measure_gain(planted->load, changed));
        return;
    }
    print_line(
        json_pack("{s:s, s:s, s:n, s:b}", "check", "verdict", "case", planted->name, "change", "ok", false));
}

static void check_verdict(const planted_case *planted) {
    workload watched = planted->load, cured = planted->load;
    watched.statistics = true;
    json_t *report = measure(watched, 0.5, 1.5).report;
    const json_t *verdict = json_object_get(report, "verdict");
    check_advice(planted, verdict);
    cured.read_wait = cured.planted_cpu = 0;
    if (planted->step)
        print_gains(planted, verdict, "cost removed",
                    json_number_value(json_object_get(verdict, "gain_if_free")),
                    measure_gain(planted->load, cured));
    json_decref(report);
}

static void check_verdicts(void) {
    static const planted_case cases[] = {
        {"slow stage, one thread",
         "stage",
         "planted",
         {.planted_cpu = 300e-6, .augment_cpu = 60e-6, .threads = 1, .cores = 2}},
        {"slow stage, one core",
         "stage",
         "planted",
         {.planted_cpu = 300e-6, .augment_cpu = 60e-6, .cores = 1}},
        {"slow stage, few rows",
         "stage",
         "planted",
         {.planted_cpu = 300e-6, .augment_cpu = 60e-6, .rows = 3200}},
        {"slow stage, padded on 4 ranks",
         "stage",
         "planted",
         {.planted_cpu = 300e-6, .augment_cpu = 60e-6, .world = 4}},
        {"slow storage",
         "storage",
         "read callback",
         {.read_wait = 2e-3, .augment_cpu = 200e-6, .threads = 2, .cores = 2}},
        {"slow storage, read in order",
         "storage",
         "read callback",
         {.read_wait = 1e-3, .augment_cpu = 200e-6, .is_stream = true, .cores = 2}},
        {"slow consumer", "consumer", NULL, {.augment_cpu = 200e-6, .consumer_wait = 15e-3, .cores = 2}},
        {"short queue",
         "queue",
         NULL,
         {.augment_cpu = 200e-6, .consumer_wait = 3e-3, .burst = 16, .prefetch = 2, .cores = 2}},
    };
    for (size_t i = 0; i < COUNTOF(cases); i++) check_verdict(&cases[i]);
}

static workload best_manual_setting(workload load) {
    static const int threads[] = {1, 2, 4, 8, 16, 32, 64, 128, 256}, depths[] = {2, 8, 32, 128};
    workload best = load;
    double best_rate = 0;
    for (size_t i = 0; i < COUNTOF(threads) * COUNTOF(depths); i++) {
        load.threads = threads[i / COUNTOF(depths)];
        load.prefetch = depths[i % COUNTOF(depths)];
        double rate = measure(load, 0.15, 0.35).rate;
        if (rate > best_rate) best = load;
        best_rate = fmax(best_rate, rate);
    }
    return best;
}

/* The sweep's winner is measured again, because the best of many noisy rates is too high. */
static void check_autotune_on(const char *name, workload load) {
    const double time_to_tune = 0.75;
    workload best = best_manual_setting(load);
    double manual[ROUNDS], tuned[ROUNDS];
    int threads = 0;
    for (int i = 0; i < ROUNDS; i++) {
        manual[i] = measure(best, time_to_tune, 1.5).rate;
        measurement result = measure(load, time_to_tune, 1.5);
        tuned[i] = result.rate;
        threads = result.threads;
    }
    double ratio = median(tuned, ROUNDS) / median(manual, ROUNDS);
    print_line(json_pack("{s:s, s:s, s:i, s:i, s:f, s:i, s:f, s:f, s:b}", "check", "autotune", "case", name,
                         "best_threads", best.threads, "best_prefetch", best.prefetch, "best_rate",
                         median(manual, ROUNDS), "tuned_threads", threads, "tuned_rate",
                         median(tuned, ROUNDS), "ratio", ratio, "ok", ratio >= 0.9));
}

static void check_autotune(void) {
    check_autotune_on("CPU-bound", (workload){.augment_cpu = 200e-6});
    check_autotune_on("storage-bound", (workload){.read_wait = 5e-3, .augment_cpu = 200e-6});
    check_autotune_on("uneven storage",
                      (workload){.read_wait = 1e-3, .is_uneven = true, .augment_cpu = 200e-6});
    check_autotune_on("bursty consumer",
                      (workload){.augment_cpu = 200e-6, .consumer_wait = 3e-3, .burst = 16});
}

/* Many short pairs in alternating order, because the machine drifts by more than what is being measured. The
 * warm-up holds the first 256 rows, which are all timed, at a cost of some milliseconds for each iterator. */
static void check_statistics_on(const char *name, workload load) {
    double by_rate[STATISTICS_ROUNDS], by_cpu[STATISTICS_ROUNDS], row_seconds[STATISTICS_ROUNDS];
    for (int round = 0; round < STATISTICS_ROUNDS; round++) {
        measurement with[2];
        for (int turn = 0; turn < 2; turn++) {
            load.statistics = (round + turn) % 2;
            with[load.statistics] = measure(load, 0.1, 0.05);
        }
        json_decref(with[true].report);
        by_rate[round] = with[false].rate / with[true].rate - 1;
        by_cpu[round] = with[true].cpu_a_sample / with[false].cpu_a_sample - 1;
        row_seconds[round] = with[false].cpu_a_sample;
    }
    double cost = median(by_rate, STATISTICS_ROUNDS), cpu_cost = median(by_cpu, STATISTICS_ROUNDS);
    print_line(json_pack("{s:s, s:s, s:f, s:f, s:f, s:b}", "check", "statistics", "case", name,
                         "nanoseconds_a_row", 1e9 * median(row_seconds, STATISTICS_ROUNDS), "cost", cost,
                         "cpu_cost", cpu_cost, "ok", cost < 0.02 && cpu_cost < 0.02));
}

static void check_statistics(void) {
    check_statistics_on("tiny rows, one core", (workload){.is_tiny = true, .cores = 1});
    check_statistics_on("tiny rows", (workload){.is_tiny = true});
    check_statistics_on("tiny rows of a stream", (workload){.is_stream = true, .cores = 1});
    check_statistics_on("heavier rows", (workload){.planted_cpu = 50e-6, .augment_cpu = 50e-6});
}

static const struct {
    const char *name;
    void (*run)(void);
} checks[] = {{"verdicts", check_verdicts}, {"autotune", check_autotune}, {"statistics", check_statistics}};

int main(int argc, char **argv) {
    bool is_chosen[COUNTOF(checks)] = {false};
    for (int word = 1; word < argc; word++) {
        size_t found = 0;
        while (found < COUNTOF(checks) && strcmp(checks[found].name, argv[word]) != 0) found++;
        if (found == COUNTOF(checks)) {
            fputs("usage: bottlenecks [verdicts] [autotune] [statistics]\n", stderr);
            return 2;
        }
        is_chosen[found] = true;
    }
    sched_getaffinity(0, sizeof all_cores, &all_cores);
    calibrate_spins();
    for (size_t i = 0; i < COUNTOF(checks); i++)
        if (argc == 1 || is_chosen[i]) checks[i].run();
    return EXIT_SUCCESS;
}
