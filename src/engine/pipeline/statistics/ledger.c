#include "engine/pipeline/statistics/ledger.h"

#include "core/cpu.h"
#include "core/thread_time.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { CALIBRATIONS = 8 };

static void calibrate(hr_ledger *ledger) {
    int account = hr_thread_account_open(hr_thread_number());
    ledger->clock_seconds = ledger->accounts_seconds = INFINITY;
    for (int i = 0; i < CALIBRATIONS; i++) {
        double first = hr_seconds();
        double second = hr_seconds();
        hr_thread_accounts_read(account);
        ledger->accounts_seconds = fmin(ledger->accounts_seconds, hr_seconds() - second);
        ledger->clock_seconds = fmin(ledger->clock_seconds, second - first);
    }
    hr_thread_account_close(account);
}

static hr_status fill(hr_ledger *ledger, const hr_row_plan *plan, hr_error *err) {
    HR_TRY(hr_activities_list(plan, &ledger->arena, &ledger->activities, err));
    ledger->tallies = hr_arena_array(&ledger->arena, ledger->activities.count, sizeof *ledger->tallies);
    ledger->sizes = hr_arena_array(&ledger->arena, plan->value_count, sizeof *ledger->sizes);
    if (plan->options.trace) ledger->trace = hr_trace_create();
    if (!ledger->tallies || !ledger->sizes || (plan->options.trace && !ledger->trace))
        return hr_fail_memory(err);
    calibrate(ledger);
    return HR_OK;
}

hr_status hr_ledger_create(const hr_row_plan *plan, hr_ledger **out, hr_error *err) {
    hr_ledger *ledger = *out = calloc(1, sizeof *ledger);
    if (!ledger) return hr_fail_memory(err);
    ledger->plan = plan;
    ledger->cores = (size_t)hr_cpu_count();
    ledger->threads = (size_t)plan->options.threads;
    pthread_mutex_init(&ledger->lock, NULL);
    hr_status status = fill(ledger, plan, err);
    if (status == HR_OK) return HR_OK;
    hr_ledger_free(ledger);
    *out = NULL;
    return status;
}

void hr_ledger_free(hr_ledger *ledger) {
    if (!ledger) return;
    pthread_mutex_destroy(&ledger->lock);
    hr_trace_free(ledger->trace);
    hr_arena_free(&ledger->arena);
    free(ledger);
}

void hr_ledger_reset(hr_ledger *ledger, const hr_readings *now) {
    pthread_mutex_lock(&ledger->lock);
    ledger->period_start = *now;
    memset(ledger->tallies, 0, ledger->activities.count * sizeof *ledger->tallies);
    memset(ledger->sizes, 0, ledger->plan->value_count * sizeof *ledger->sizes);
    pthread_mutex_unlock(&ledger->lock);
    if (ledger->trace) hr_trace_clear(ledger->trace);
}
