#include "engine/pipeline/statistics/period.h"

static hr_cost sum_of_costs(const hr_period *period) {
    hr_cost sum = {0};
    for (size_t i = 0; i < period->activities->count; i++) {
        sum.brief_cpu += period->tallies[i].own.brief_cpu;
        sum.cpu += period->tallies[i].own.cpu;
        sum.waiting += period->tallies[i].own.waiting;
    }
    return sum;
}

/* The workers' processor time is known exactly. Brief spans are the least certain, so they take up the
 * difference as far as is plausible, and all spans share the rest. Their waiting is only known to lie between
 * two bounds. */
static hr_cost scales_to_fit(hr_cost sum, const hr_readings *readings) {
    double brief = HR_CLAMP(hr_ratio(readings->cpu - sum.cpu, sum.brief_cpu), 0.1, 1);
    double all = hr_ratio(readings->cpu, sum.cpu + brief * sum.brief_cpu);
    double busy = readings->working + readings->dealing;
    double least_waiting = HR_MIN(busy - readings->cpu - readings->queued, 2 * sum.waiting);
    double waiting = HR_CLAMP(sum.waiting, least_waiting, busy);
    return (hr_cost){brief * all, all, hr_ratio(waiting, sum.waiting)};
}

static hr_cost scaled(hr_cost cost, hr_cost scales) {
    return (hr_cost){.cpu = cost.brief_cpu * scales.brief_cpu + cost.cpu * scales.cpu,
                     .waiting = cost.waiting * scales.waiting};
}

hr_status hr_period_take(hr_ledger *ledger, hr_queue *queue, hr_period *out, hr_error *err) {
    *out = (hr_period){ledger->plan, &ledger->activities, .settings = hr_queue_get_settings(queue)};
    size_t count = ledger->activities.count;
    pthread_mutex_lock(&ledger->lock);
    hr_readings start = ledger->period_start;
    out->tallies = hr_arena_copy(&out->arena, ledger->tallies, count * sizeof *out->tallies);
    out->sizes = hr_arena_copy(&out->arena, ledger->sizes, ledger->plan->value_count * sizeof *out->sizes);
    pthread_mutex_unlock(&ledger->lock);
    if (!out->tallies || !out->sizes) return hr_fail_memory(err);

    hr_readings now = hr_queue_read(queue);
    out->readings = hr_readings_since(&start, &now);
    hr_cost scales = scales_to_fit(sum_of_costs(out), &out->readings);
    for (hr_tally *tally = out->tallies; tally < out->tallies + count; tally++) {
        tally->own = scaled(tally->own, scales);
        tally->whole = scaled(tally->whole, scales);
    }
    return HR_OK;
}
