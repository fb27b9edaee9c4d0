#include "engine/pipeline/pacing.h"

/* Long enough that waking a thread costs about one percent, short enough that no worker waits long for
 * another. */
static const double run_seconds = 500e-6;

/* Beyond its least depth, the queue holds no more than this. */
static const size_t queue_bytes = (size_t)8 << 20;

/* Nor is it deepened beyond this, or beyond a quarter of the budget. */
static const size_t deepened_queue_bytes = (size_t)256 << 20;

/* What a thread takes beside its scratch memory: the used part of its stack, mainly. */
static const size_t bare_thread_bytes = (size_t)128 << 10;

enum { RUNS_A_THREAD = 2, SAMPLES_A_THREAD = 4 };

static void adjust(hr_pacing *pacing) {
    double affordable = pacing->sample_seconds > 0 ? run_seconds / pacing->sample_seconds : 1;
    size_t run = (size_t)HR_CLAMP(affordable, 1, (double)pacing->item_samples * (HR_LONGEST_RUN_ITEMS - 1));

    size_t runs = RUNS_A_THREAD * pacing->threads;
    size_t wanted = HR_CEIL_DIV(run * runs, pacing->item_samples);
    size_t fitting = pacing->item_bytes > 0 ? (size_t)((double)queue_bytes / pacing->item_bytes) : 0;
    size_t depth = HR_MIN(HR_MIN(wanted, fitting), HR_DEEPEST_PREFETCH);
    pacing->depth = pacing->fixed_depth ? pacing->fixed_depth : HR_MAX(depth, pacing->least_depth);

    run = HR_MIN(run, pacing->depth * pacing->item_samples / runs);
    if (run > pacing->item_samples)
        run -= run % pacing->item_samples; /* whole outputs stay in one core's cache */
    pacing->run_samples = HR_MAX(run, 1);
    pacing->run_items = HR_CEIL_DIV(pacing->run_samples, pacing->item_samples);
}

static void set_least_depth(hr_pacing *pacing) {
    size_t to_keep_busy = HR_CEIL_DIV(SAMPLES_A_THREAD * pacing->threads, pacing->item_samples);
    size_t depth = HR_MAX(to_keep_busy, pacing->tuned_depth);
    pacing->least_depth =
        pacing->fixed_depth ? pacing->fixed_depth : HR_CLAMP(depth, pacing->shallowest, HR_DEEPEST_PREFETCH);
    adjust(pacing);
}

void hr_pacing_init(hr_pacing *pacing, const hr_row_plan *plan, size_t row_bytes) {
    *pacing = (hr_pacing){
        .threads = (size_t)plan->options.threads,
        .item_samples = HR_MAX(plan->largest_work, 1),
        .fixed_depth = plan->prefetch,
        .shallowest = plan->options.device == HR_DEVICE_CUDA ? 3 : 2,
        .budget = &plan->memory->budget,
        .row_bytes = row_bytes,
        .streamed_bytes = &plan->memory->streamed_bytes,
        .paid_threads = (size_t)plan->options.threads,
    };
    set_least_depth(pacing);
    pacing->untuned_depth = pacing->least_depth;
}

static size_t output_bytes(const hr_pacing *pacing) {
    return HR_MAX(pacing->row_bytes, (size_t)pacing->item_bytes);
}

size_t hr_pacing_affordable_threads(const hr_pacing *pacing) {
    size_t used = pacing->budget->used, limit = pacing->budget->limit;
    size_t queued_bytes = SAMPLES_A_THREAD * output_bytes(pacing) / pacing->item_samples;
    size_t bytes_a_thread = bare_thread_bytes + pacing->thread_bytes + queued_bytes;
    return pacing->paid_threads + (limit - HR_MIN(used, limit)) / bytes_a_thread;
}

void hr_pacing_set_threads(hr_pacing *pacing, size_t threads) {
    if (threads > pacing->paid_threads) {
        hr_budget_take(pacing->budget,
                       (threads - pacing->paid_threads) * (bare_thread_bytes + pacing->thread_bytes));
        pacing->paid_threads = threads;
    }
    pacing->threads = threads;
    set_least_depth(pacing);
}

void hr_pacing_deepen(hr_pacing *pacing) {
    size_t bytes = HR_MIN(deepened_queue_bytes, pacing->budget->limit / 4);
    size_t depth = HR_MIN(2 * pacing->depth, bytes / HR_MAX(output_bytes(pacing), 1));
    pacing->tuned_depth = HR_MAX(pacing->tuned_depth, depth);
    set_least_depth(pacing);
}

static double blend(double average, double latest) {
    return average > 0 ? average + (latest - average) / 8 : latest;
}

void hr_pacing_observe(hr_pacing *pacing, size_t samples, double seconds, size_t item_bytes) {
    if (samples > 0) pacing->sample_seconds = blend(pacing->sample_seconds, seconds / (double)samples);
    if (item_bytes > 0) pacing->item_bytes = blend(pacing->item_bytes, (double)item_bytes);
    adjust(pacing);
}

/* One output is always allowed, whatever the budget. */
static bool reserve(hr_pacing *pacing, size_t outputs) {
    size_t needed = outputs * output_bytes(pacing);
    if (needed <= pacing->reserved) return true;
    if (outputs == 1) hr_budget_take(pacing->budget, needed - pacing->reserved);
    pacing->lacks_memory = outputs > 1 && !hr_budget_try(pacing->budget, needed - pacing->reserved);
    if (!pacing->lacks_memory) pacing->reserved = needed;
    return !pacing->lacks_memory;
}

/* A stream fails if its waiting rows pass the budget, and tuning must never be the cause. */
static bool crowds_streams(const hr_pacing *pacing, size_t queued) {
    return pacing->least_depth > pacing->untuned_depth && queued >= pacing->untuned_depth &&
           *pacing->streamed_bytes > pacing->budget->limit / 4;
}

bool hr_pacing_make_room(hr_pacing *pacing, size_t queued, size_t ready_bytes) {
    bool is_wanted = queued < pacing->least_depth || (queued < pacing->depth && ready_bytes < queue_bytes);
    return is_wanted && !crowds_streams(pacing, queued) && reserve(pacing, queued + 1);
}
