/* The public face of the statistics. */
#include "engine/pipeline/statistics/report.h"

#include "engine/pipeline/iter.h"
#include "headrace/explain.h"

#include <math.h>

enum { REPORT_VERSION = 1, SIGNIFICANT_DIGITS = 6 };

static json_t *describe_step(const hr_activity *activity, const hr_tally *tally) {
    json_t *step = json_object();
    hr_set_or_drop(&step, "name", hr_json_text(activity->name));
    hr_set_or_drop(&step, "kind", json_string(hr_activity_kind_name(activity->kind)));
    hr_set_or_drop(&step, "calls", json_integer((json_int_t)tally->calls));
    hr_set_or_drop(&step, "seconds", json_real(hr_cost_seconds(tally->own)));
    hr_set_or_drop(&step, "waiting_seconds", json_real(tally->own.waiting));
    if (activity->kind == HR_ACTIVITY_DECISION || activity->kind == HR_ACTIVITY_PADDING)
        hr_set_or_drop(&step, "inclusive_seconds", json_real(hr_cost_seconds(tally->whole)));
    if (activity->kind == HR_ACTIVITY_CACHE)
        hr_set_or_drop(&step, "hit_rate", json_real(fmin(hr_ratio(tally->hits, tally->calls), 1)));
    if (activity->run) hr_set_or_drop(&step, "fused", json_boolean(activity->run->count > 1));
    return step;
}

/* The plan's own steps come first, and then those of the engine that had anything to do. */
static json_t *describe_steps(const hr_period *period) {
    const hr_activities *activities = period->activities;
    json_t *steps = json_array();
    for (size_t i = HR_COMMON_ACTIVITIES; i < activities->count; i++) {
        const hr_activity *activity = &activities->items[i];
        hr_append_or_drop(&steps, describe_step(activity, &period->tallies[i]));
    }
    for (size_t i = 0; i < HR_COMMON_ACTIVITIES; i++)
        if (period->tallies[i].calls > 0)
            hr_append_or_drop(&steps, describe_step(&activities->items[i], &period->tallies[i]));
    return steps;
}

static json_t *describe_workers(const hr_period *period) {
    const hr_readings *readings = &period->readings;
    double busy = readings->working + readings->dealing;
    json_t *object = json_object();
    hr_set_or_drop(&object, "threads", json_integer((json_int_t)period->settings.threads));
    hr_set_or_drop(&object, "autotuned", json_boolean(!period->settings.threads_are_fixed));
    hr_set_or_drop(&object, "cores", json_integer((json_int_t)period->settings.cores));
    hr_set_or_drop(&object, "busy_seconds", json_real(busy));
    hr_set_or_drop(&object, "idle_seconds", json_real(fmax(readings->on_duty - busy, 0)));
    hr_set_or_drop(&object, "cpu_seconds", json_real(readings->cpu));
    hr_set_or_drop(&object, "preempted_seconds", json_real(readings->queued));
    return object;
}

static json_t *describe_consumer(const hr_readings *readings) {
    return json_pack("{s:f, s:f}", "waiting_seconds", readings->starved, "between_calls_seconds",
                     fmax(readings->seconds - readings->starved, 0));
}

static json_t *describe_queue(const hr_period *period) {
    json_t *object = json_object();
    hr_set_or_drop(&object, "depth", json_integer((json_int_t)period->settings.depth));
    hr_set_or_drop(&object, "autotuned", json_boolean(period->plan->prefetch == 0));
    hr_set_or_drop(&object, "mean_ready",
                   json_real(hr_ratio(period->readings.ready, period->readings.outputs)));
    hr_set_or_drop(&object, "full_seconds", json_real(period->readings.full));
    return object;
}

static json_t *describe_memory(const hr_budget *budget) {
    return json_pack("{s:I, s:I}", "used_bytes", (json_int_t)budget->used, "budget_bytes",
                     (json_int_t)budget->limit);
}

static json_t *describe(hr_period *period) {
    const hr_readings *readings = &period->readings;
    json_t *report = json_object();
    hr_set_or_drop(&report, "version", json_integer(REPORT_VERSION));
    hr_set_or_drop(&report, "seconds", json_real(readings->seconds));
    hr_set_or_drop(&report, "outputs", json_integer((json_int_t)readings->outputs));
    hr_set_or_drop(&report, "samples", json_integer((json_int_t)readings->samples));
    hr_set_or_drop(&report, "samples_per_second", json_real(hr_ratio(readings->samples, readings->seconds)));
    hr_set_or_drop(&report, "plan", hr_report_plan(period));
    hr_set_or_drop(&report, "steps", describe_steps(period));
    hr_set_or_drop(&report, "workers", describe_workers(period));
    hr_set_or_drop(&report, "consumer", describe_consumer(readings));
    hr_set_or_drop(&report, "queue", describe_queue(period));
    hr_set_or_drop(&report, "memory", describe_memory(&period->plan->memory->budget));
    hr_set_or_drop(&report, "verdict", hr_report_verdict(period));
    return report;
}

static hr_status refuse_without(const char *option, hr_error *err) {
    return hr_fail(err, HR_ERR_INVALID, "the iterator was opened without the option \"%s\"", option);
}

hr_status hr_iter_statistics(hr_iter *iter, char **json, hr_error *err) {
    *json = NULL;
    if (!iter->ledger) return refuse_without("statistics", err);
    hr_period period;
    if (hr_period_take(iter->ledger, iter->queue, &period, err) == HR_OK) {
        json_t *report = describe(&period);
        *json = json_dumps(report, JSON_REAL_PRECISION(SIGNIFICANT_DIGITS));
        json_decref(report);
    }
    hr_arena_free(&period.arena);
    return *json ? HR_OK : hr_fail_memory(err);
}

void hr_iter_reset_statistics(hr_iter *iter) {
    if (!iter->ledger) return;
    hr_readings now = hr_queue_read(iter->queue);
    hr_ledger_reset(iter->ledger, &now);
}

hr_status hr_iter_write_trace(hr_iter *iter, const char *path, hr_error *err) {
    if (!iter->ledger || !iter->ledger->trace) return refuse_without("trace", err);
    return hr_trace_write(iter->ledger->trace, &iter->ledger->activities, path, err);
}
