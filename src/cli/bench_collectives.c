#include "bench_collectives.h"

#include "terminal.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    LEAST_BYTES = 256,
    DEFAULT_MOST_BYTES = 64 << 20,
    GROWTH = 4,
    MOST_LINKS = 64,
    CHAIN_BYTES = 256 << 20
};

typedef enum { ALL_REDUCE, ALL_GATHER, REDUCE_SCATTER, BROADCAST } collective;

static const char *const names[] = {"all_reduce", "all_gather", "reduce_scatter", "broadcast"};

typedef struct {
    int rank, ranks;
    hr_device *device;
    double least_seconds;
    bool as_json;

    collective op;
    size_t part; /* the whole tensor has this many float32 for each rank */
    hr_tensor input;
} trial;

/* Small whole numbers, so that a sum in any order is exact. */
static float value_at(size_t rank, size_t index) {
    return (float)((index + 7 * rank) % 251);
}

static float expected_at(const trial *run, size_t index) {
    if (run->op == ALL_GATHER) return value_at(index / run->part, index % run->part);
    if (run->op == BROADCAST) return value_at(0, index);
    if (run->op == REDUCE_SCATTER) index += (size_t)run->rank * run->part;
    float sum = 0;
    for (int rank = 0; rank < run->ranks; rank++) sum += value_at((size_t)rank, index);
    return sum;
}

static size_t whole_bytes(const trial *run) {
    return run->part * (size_t)run->ranks * sizeof(float);
}

/* `links` calls on one input, of which only the last is fetched. */
static hr_status compile_chain(const trial *run, int links, hr_plan **out, hr_error *err) {
    *out = NULL;
    hr_graph *graph = hr_graph_new(NULL);
    if (!graph) return fail(err, HR_ERR_MEMORY, "out of memory");
    hr_ref input = hr_graph_input(graph, &run->input), result = HR_NO_REF;
    for (int i = 0; i < links; i++) result = hr_graph_apply(graph, names[run->op], &input, 1, NULL);
    hr_graph_output(graph, result);
    return hr_graph_compile(graph, run->device, NULL, out, err);
}

static hr_status check(const trial *run, const hr_tensor *result, hr_error *err) {
    size_t count = run->op == REDUCE_SCATTER ? run->part : run->part * (size_t)run->ranks;
    if (result->shape.dims[0] != (int64_t)count)
        return fail(err, HR_ERR_IO, "%s gives %lld values, expected %zu", names[run->op],
                    (long long)result->shape.dims[0], count);
    const float *got = result->data;
    for (size_t i = 0; i < count; i++)
        if (got[i] != expected_at(run, i))
            return fail(err, HR_ERR_IO, "%s of %zu bytes: value %zu is %g, expected %g", names[run->op],
                        whole_bytes(run), i, (double)got[i], (double)expected_at(run, i));
    return HR_OK;
}

static hr_status take_longest(const trial *run, double *seconds, hr_error *err) {
    hr_graph *graph = hr_graph_new(run->device);
    if (!graph) return fail(err, HR_ERR_MEMORY, "out of memory");
    float own = (float)*seconds;
    hr_ref input = hr_graph_input(graph, &(hr_tensor){HR_F32, {0}, &own});
    hr_ref longest = hr_graph_apply(graph, "all_reduce", &input, 1, HR_ARGS(hr_text("reduction", "max")));
    hr_status status = hr_graph_status(graph, err);
    hr_tensor result;
    if (status == HR_OK && hr_graph_peek(graph, longest, &result)) *seconds = *(const float *)result.data;
    hr_graph_free(graph);
    return status;
}

/* The fastest run, on the slowest rank. The first two, which a GPU spends on connecting and capturing, are
 * slow. */
static hr_status time_plan(const trial *run, hr_plan *plan, double *fastest, hr_error *err) {
    double total = 0;
    for (int done = 0; done < 3 || total < run->least_seconds; done++) {
        double start = seconds_now();
        hr_status status = hr_plan_run(plan, &run->input, 1, err);
        double seconds = seconds_now() - start;
        if (status == HR_OK && done < 3) status = check(run, hr_plan_output(plan, 0), err);
        if (status == HR_OK) status = take_longest(run, &seconds, err);
        if (status != HR_OK) return status;
        if (done == 0 || seconds < *fastest) *fastest = seconds;
        if (done > 1) total += seconds;
    }
    return HR_OK;
}

static hr_status time_chain(const trial *run, int links, double *seconds, hr_error *err) {
    hr_plan *plan;
    hr_status status = compile_chain(run, links, &plan, err);
    if (status == HR_OK) status = time_plan(run, plan, seconds, err);
    hr_plan_free(plan);
    return status;
}

/* The bytes that each rank must send, for each of the whole tensor. */
static double bus_factor(const trial *run) {
    double others = (run->ranks - 1.0) / run->ranks;
    return run->op == BROADCAST ? run->ranks > 1 : run->op == ALL_REDUCE ? 2 * others : others;
}

static void report(const trial *run, double seconds) {
    double bus = bus_factor(run) * (double)whole_bytes(run) / seconds;
    if (run->as_json)
        printf("{\"op\": \"%s\", \"ranks\": %d, \"bytes\": %zu, \"seconds\": %.4g, \"bus_bytes_per_second\": "
               "%.0f}\n",
               names[run->op], run->ranks, whole_bytes(run), seconds, bus);
    else
        printf("%-14s %10zu bytes %12.1f us %9.3f GB/s\n", names[run->op], whole_bytes(run), seconds * 1e6,
               bus / 1e9);
    fflush(stdout);
}

/* A run also copies to the device and back, which the difference between two chains leaves out. Where noise
 * swamps that difference, the mean of the longer chain stands in. */
static hr_status measure(trial *run, hr_error *err) {
    size_t count = run->op == ALL_GATHER ? run->part : run->part * (size_t)run->ranks;
    float *values = malloc(count * sizeof *values);
    if (!values) return fail(err, HR_ERR_MEMORY, "out of memory for %zu bytes", whole_bytes(run));
    for (size_t i = 0; i < count; i++) values[i] = value_at((size_t)run->rank, i);
    run->input = (hr_tensor){HR_F32, {1, {(int64_t)count}}, values};
    size_t affordable = CHAIN_BYTES / whole_bytes(run);
    int links = affordable >= MOST_LINKS ? MOST_LINKS : (int)affordable + 2;
    double one = 0, all = 0;
    hr_status status = time_chain(run, 1, &one, err);
    if (status == HR_OK) status = time_chain(run, links, &all, err);
    if (status == HR_OK && run->rank == 0) report(run, all > one ? (all - one) / (links - 1) : all / links);
    free(values);
    return status;
}

static hr_status measure_all(trial *run, const arguments *args, hr_error *err) {
    uint64_t most_bytes = flag_count(args, "max-bytes", DEFAULT_MOST_BYTES);
    if (most_bytes < LEAST_BYTES || most_bytes > 1 << 30)
        return fail(err, HR_ERR_INVALID, "--max-bytes must be from %d to %d", LEAST_BYTES, 1 << 30);
    hr_status status = hr_device_open(
        HR_ARGS(hr_text("device", flag_text(args, "device")), hr_int("threads", 1)), &run->device, err);
    for (run->op = ALL_REDUCE; run->op <= BROADCAST; run->op++) {
        for (size_t bytes = LEAST_BYTES; status == HR_OK && bytes <= most_bytes; bytes *= GROWTH) {
            run->part = (bytes / sizeof(float) - 1) / (size_t)run->ranks + 1;
            status = measure(run, err);
        }
    }
    return status;
}

static hr_status check_usage(const arguments *args, hr_error *err) {
    static const char *const unused[] = {"epochs",  "shard",         "usage", "bad-rows",
                                         "threads", "no-seek-index", "memory"};
    if (args->operands[0]) return fail(err, HR_ERR_INVALID, "--collectives takes no INPUT");
    for (size_t i = 0; i < COUNTOF(unused); i++)
        if (flag_value(args, unused[i]))
            return fail(err, HR_ERR_INVALID, "--%s is not for --collectives", unused[i]);
    return HR_OK;
}

hr_status bench_collectives(const arguments *args, hr_error *err) {
    const hr_arg *seconds = flag_value(args, "seconds");
    trial run = {.least_seconds = seconds ? seconds->number : 0.05,
                 .as_json = flag_value(args, "json") != NULL};
    hr_status status = hr_group_join(&run.rank, &run.ranks, err);
    if (status != HR_OK) return status;
    status = check_usage(args, err);
    if (status == HR_OK && run.ranks == 1)
        fprintf(stderr, "headrace: warning: one rank sends nothing; start several with mpirun\n");
    if (status == HR_OK) status = measure_all(&run, args, err);
    status = hr_group_agree(status, err);
    hr_device_free(run.device);
    if (run.rank > 0) err->message[0] = '\0'; /* rank 0 has the same failure, and prints it */
    return status;
}
