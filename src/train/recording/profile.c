#include "train/recording/profile.h"

#include "core/json.h"
#include "core/json_building.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    const char *op, *scope;
    hr_phase phase;
    double calls, seconds;
} operator_total;

typedef struct {
    size_t place; /* of its operator */
    hr_interval interval;
} span;

void hr_profile_free(hr_profile *profile) {
    for (size_t i = 0; i < HR_TRACED_BATCHES; i++) hr_buffer_free(&profile->traced[i].spans);
    hr_buffer_free(&profile->operators);
    json_decref(profile->places);
    hr_arena_free(&profile->arena);
}

static double computing_of(hr_batch_times times) {
    return times.finished - times.received - times.excluded;
}

void hr_profile_add_batch(hr_profile *profile, hr_batch_times times) {
    profile->batches++;
    profile->waiting += times.received - times.asked;
    profile->computing += computing_of(times);
}

static operator_total *operators_of(const hr_profile *profile) {
    return (operator_total *)profile->operators.data;
}

static size_t operator_count(const hr_profile *profile) {
    return profile->operators.size / sizeof(operator_total);
}

/* Graphs come and go with the batches' shapes, so a node is known by its names. */
static bool find_place(hr_profile *profile, const hr_graph_node *node, size_t *out) {
    operator_total total = {node->op->descriptor.name, node->scope ? node->scope : "", hr_phase_of(node), 0,
                            0};
    char key[512];
    snprintf(key, sizeof key, "%d %s %s", total.phase, total.op, total.scope);
    const json_t *known = json_object_get(profile->places, key);
    *out = known ? (size_t)json_integer_value(known) : operator_count(profile);
    if (known) return true;

    if (!profile->places) profile->places = json_object();
    total.op = hr_arena_text(&profile->arena, total.op);
    total.scope = hr_arena_text(&profile->arena, total.scope);
    profile->operators.failed |=
        !total.op || !total.scope ||
        json_object_set_new_nocheck(profile->places, key, json_integer((json_int_t)*out)) != 0;
    hr_buffer_append(&profile->operators, &total, sizeof total);
    return !profile->operators.failed;
}

void hr_profile_add_nodes(hr_profile *profile, uint64_t step, hr_batch_times times, const hr_graph *graph,
                          const hr_interval *intervals) {
    hr_traced_batch *traced = &profile->traced[profile->timed_batches++ % HR_TRACED_BATCHES];
    profile->timed_computing += computing_of(times);
    traced->step = step;
    traced->times = times;
    traced->spans.size = 0;
    for (size_t n = 0; n < graph->node_count && !profile->operators.failed; n++) {
        span timed = {.interval = intervals[n]};
        if (graph->nodes[n].op->storage == HR_STORAGE_VIEW) continue;
        if (!find_place(profile, &graph->nodes[n], &timed.place)) return;
        operators_of(profile)[timed.place].calls++;
        operators_of(profile)[timed.place].seconds += timed.interval.end - timed.interval.start;
        hr_buffer_append(&traced->spans, &timed, sizeof timed);
    }
    profile->operators.failed |= traced->spans.failed;
}

static int slower_first(const void *left, const void *right) {
    const operator_total *a = left, *b = right;
    return (a->seconds < b->seconds) - (a->seconds > b->seconds);
}

/* `scale` turns a sum over the timed batches into a mean of all. */
static json_t *describe_operators(const hr_profile *profile, double scale) {
    size_t count = operator_count(profile);
    operator_total *sorted = calloc(count + 1, sizeof *sorted);
    if (!sorted) return NULL;
    for (size_t i = 0; i < count; i++) sorted[i] = operators_of(profile)[i];
    qsort(sorted, count, sizeof *sorted, slower_first);
    json_t *list = json_array();
    for (const operator_total *total = sorted; total < sorted + count; total++)
        hr_append_or_drop(&list,
                          json_pack("{s:o, s:o, s:s, s:f, s:f}", "op", hr_json_text(total->op), "scope",
                                    hr_json_text(total->scope), "phase", hr_phase_names[total->phase],
                                    "calls", total->calls / (double)profile->timed_batches, "seconds",
                                    total->seconds * scale));
    free(sorted);
    return list;
}

json_t *hr_profile_describe(const hr_profile *profile) {
    if (profile->operators.failed) return NULL;
    double batches = (double)HR_MAX(profile->batches, 1);
    double waiting = profile->waiting / batches, computing = profile->computing / batches;
    double scale = profile->timed_computing > 0 ? computing / profile->timed_computing : 0;
    double phases[HR_PHASES] = {0}, other = computing;
    for (size_t i = 0; i < operator_count(profile); i++)
        phases[operators_of(profile)[i].phase] += operators_of(profile)[i].seconds * scale;

    json_t *seconds = json_pack("{s:f, s:f}", "total", waiting + computing, "waiting", waiting);
    for (size_t phase = 0; phase < HR_PHASES; phase++) {
        hr_set_or_drop(&seconds, hr_phase_names[phase], json_real(phases[phase]));
        other -= phases[phase];
    }
    hr_set_or_drop(&seconds, "other", json_real(fmax(other, 0)));
    return json_pack("{s:I, s:I, s:o, s:o}", "batches", (json_int_t)profile->batches, "timed_batches",
                     (json_int_t)profile->timed_batches, "seconds", seconds, "operators",
                     describe_operators(profile, scale));
}

/* The format counts microseconds. Eighths of one are exact in binary, so spans that touch do not overlap. */
static double trace_time(double seconds) {
    return round(seconds * 8e6) / 8;
}

static json_t *trace_event(const char *name, const char *category, hr_interval interval, double origin,
                           json_t *arguments) {
    double start = trace_time(interval.start - origin), end = trace_time(interval.end - origin);
    return json_pack("{s:o, s:s, s:s, s:i, s:i, s:f, s:f, s:o}", "name", hr_json_text(name), "cat", category,
                     "ph", "X", "pid", 1, "tid", 1, "ts", start, "dur", end - start, "args", arguments);
}

static void trace_batch(const hr_profile *profile, const hr_traced_batch *batch, double origin,
                        json_t **events) {
    hr_interval whole = {batch->times.asked, batch->times.finished};
    hr_interval wait = {batch->times.asked, batch->times.received};
    json_t *step = json_pack("{s:I}", "step", (json_int_t)batch->step);
    hr_append_or_drop(events, trace_event("batch", "batch", whole, origin, step));
    hr_append_or_drop(events, trace_event("waiting for data", "waiting", wait, origin, json_object()));
    const span *spans = (const span *)batch->spans.data;
    for (size_t i = 0; i < batch->spans.size / sizeof *spans; i++) {
        const operator_total *total = &operators_of(profile)[spans[i].place];
        json_t *scope = json_pack("{s:o}", "scope", hr_json_text(total->scope));
        hr_append_or_drop(
            events, trace_event(total->op, hr_phase_names[total->phase], spans[i].interval, origin, scope));
    }
}

/* The timed batches may lie far apart, so they are moved up to each other. */
json_t *hr_profile_trace(const hr_profile *profile) {
    json_t *events = json_array();
    double shown = 0;
    uint64_t first = profile->timed_batches - HR_MIN(profile->timed_batches, HR_TRACED_BATCHES);
    for (uint64_t number = first; number < profile->timed_batches; number++) {
        const hr_traced_batch *batch = &profile->traced[number % HR_TRACED_BATCHES];
        trace_batch(profile, batch, batch->times.asked - shown, &events);
        shown += 1.05 * (batch->times.finished - batch->times.asked);
    }
    return json_pack("{s:o}", "traceEvents", events);
}
