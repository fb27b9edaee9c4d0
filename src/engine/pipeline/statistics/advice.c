#include "engine/pipeline/statistics/advice.h"

#include "engine/pipeline/autotune.h"

#include <math.h>

static const double least_gain = 1.1;

/* What a seek index saves of a fused decoder's time. It cannot be measured without one, so this is what it
 * is for the recipes of docs/performance.md. */
static const double typical_share_of_walk = 0.45;

/* Threads that wake at random keep the cores busy only if there are some to spare. */
static const double thread_margin = 2;

static void insert(hr_advice_list *list, hr_advice advice) {
    list->failed |= !advice.text;
    size_t place = list->count;
    for (; place > 0 && list->items[place - 1].gain < advice.gain; place--)
        if (place < HR_MOST_ADVICE) list->items[place] = list->items[place - 1];
    if (place < HR_MOST_ADVICE) list->items[place] = advice;
    list->count = HR_MIN(list->count + 1, HR_MOST_ADVICE);
}

void hr_advice_offer(hr_advice_list *list, hr_advice advice) {
    if (advice.gain >= least_gain) insert(list, advice);
}

static bool mostly_computes(const hr_model *model) {
    return model->waiting < 0.1 * model->cpu;
}

/* As many as reach the next limit. */
static size_t useful_threads(const hr_period *period, const hr_model *model) {
    if (mostly_computes(model)) return period->settings.cores;
    double next_limit = fmax(fmax(model->cpu / model->cores, model->serial), model->consumer);
    double threads = ceil(thread_margin * hr_ratio(model->cpu + model->waiting, next_limit));
    double most = HR_MOST_TUNED_THREADS;
    if (period->plan->prefetch)
        most = fmin(most, (double)(period->plan->prefetch * period->plan->largest_work));
    return (size_t)HR_CLAMP(threads, 1, most);
}

static void advise_threads(hr_advice_list *list) {
    hr_period *period = list->period;
    hr_model changed = *list->model;
    size_t threads = useful_threads(period, &changed);
    if (threads <= period->settings.threads || period->settings.more_threads_failed) return;
    changed.threads = (double)threads;
    const char *text = hr_arena_printf(
        &period->arena, "use %zu threads%s%s", threads,
        period->settings.threads_are_fixed ? ", or leave \"threads\" unset" : "",
        mostly_computes(&changed) ? "" : "; the gain assumes that the waits do not grow with their number");
    hr_advice_offer(list, (hr_advice){"threads", text, hr_model_gain(&changed), threads});
}

static void advise_cores(hr_advice_list *list) {
    hr_model changed = *list->model;
    bool has_unused_cores = list->period->settings.threads < list->period->settings.cores;
    bool lacks_only_threads =
        changed.waiting / changed.threads > (changed.cpu + changed.consumer_cpu) / changed.cores;
    if (has_unused_cores || lacks_only_threads) return;
    size_t cores = 2 * list->period->settings.cores;
    changed.cores *= 2;
    changed.threads *= 2;
    const char *text =
        hr_arena_printf(&list->period->arena, "run on %zu cores, with twice the threads", cores);
    hr_advice_offer(list, (hr_advice){"cores", text, hr_model_gain(&changed), cores});
}

/* With more threads than cores, they queue behind each other, and that tells nothing of other programs. */
static void advise_quiet_machine(hr_advice_list *list) {
    const hr_readings *readings = &list->period->readings;
    hr_model changed = *list->model;
    if (list->period->settings.threads > list->period->settings.cores) return;
    double queued_share = hr_ratio(readings->queued, readings->working + readings->dealing);
    changed.slowdown = fmax(changed.slowdown * (1 - queued_share), 1);
    const char *text = "give the workers cores of their own: other work takes them away";
    if (queued_share > 0.2)
        hr_advice_offer(list, (hr_advice){"free_cores", text, hr_model_gain(&changed), 0});
}

static void advise_numbered_rows(hr_advice_list *list, size_t read) {
    hr_period *period = list->period;
    hr_model changed = *list->model;
    changed.serial = fmax(changed.serial - changed.scale * hr_cost_seconds(period->tallies[read].own), 0);
    if (!period->settings.threads_are_fixed) changed.threads = (double)useful_threads(period, &changed);
    const char *text =
        "give the callback its number of rows, so that every thread can read; now only one can";
    hr_advice_offer(list, (hr_advice){"row_count", text, hr_model_gain(&changed), 0});
}

static bool decodes_from(const hr_value *value, const hr_node *source) {
    if (value->kind == &hr_value_stored) return value->node == source;
    for (size_t i = 0; value->kind == &hr_value_chosen && i < value->inputs.count; i++)
        if (decodes_from(value->inputs.items[i], source)) return true;
    return false;
}

static hr_model without_walks(const hr_advice_list *list, size_t read) {
    const hr_period *period = list->period;
    const hr_activity *activities = period->activities->items;
    hr_model changed = *list->model;
    for (size_t i = 0; i < period->activities->count; i++) {
        const hr_tally *tally = &period->tallies[i];
        if (!activities[i].run || !decodes_from(activities[i].value->inputs.items[0], activities[read].node))
            continue;
        double walked_share = hr_ratio(fmin(tally->walked, period->tallies[read].walked), tally->calls);
        hr_model_add(&changed, (hr_cost){.cpu = -typical_share_of_walk * walked_share * tally->own.cpu});
    }
    return changed;
}

static void advise_seek_index(hr_advice_list *list, size_t read) {
    const hr_period *period = list->period;
    const hr_node *source = period->activities->items[read].node;
    if (source->source->is_callback) return;
    hr_model changed = without_walks(list, read);
    hr_advice advice = {
        "seek_index",
        "make the missing or stale seek index with `headrace index`; the gain is typical, not measured", 0,
        0};
    if (!source->source->methods->locate) {
        hr_model_add(&changed, (hr_cost){.cpu = -typical_share_of_walk * period->tallies[read].own.cpu});
        advice.change = "convert";
        advice.text = "read records from `headrace convert`, which have a seek index; the gain is typical, "
                      "not measured";
    } else if (!period->plan->options.seek_index) {
        advice.text = "turn the seek index on; the gain is typical, not measured";
    }
    advice.gain = hr_model_gain(&changed);
    hr_advice_offer(list, advice);
}

static void advise_pad_shape(hr_advice_list *list) {
    hr_cost foreign = list->period->tallies[HR_ACTIVITY_PADDING].whole;
    hr_model changed = *list->model;
    hr_model_add(&changed, (hr_cost){.cpu = -foreign.cpu, .waiting = -foreign.waiting});
    const char *text =
        "fix the padded shape with \"pad_shape\", so that the other ranks' rows need not be made here";
    hr_advice_offer(list, (hr_advice){"pad_shape", text, hr_model_gain(&changed), 0});
}

static void advise_for_consumer(hr_advice_list *list) {
    hr_model changed = *list->model;
    changed.consumer = changed.consumer_cpu = 0;
    const char *text = "speed up the consumer: the pipeline could keep up with this much more";
    insert(list, (hr_advice){"consumer", text, hr_model_gain(&changed), 0});
}

static void advise_for_queue(hr_advice_list *list) {
    hr_advice advice = {"prefetch", "remove the \"prefetch\" stage, or make it deeper",
                        hr_model_gain(list->model), 0};
    if (list->period->settings.lacks_memory) {
        advice.change = "memory";
        advice.text = "raise \"memory\", so that the queue can be deeper";
    }
    insert(list, advice);
}

static void advise_faster_step(hr_advice_list *list, size_t limiting) {
    hr_period *period = list->period;
    hr_model changed = *list->model;
    hr_model_save(&changed, period, limiting, 0.5);
    const char *text = hr_arena_printf(&period->arena, "make \"%s\" twice as fast",
                                       period->activities->items[limiting].name);
    insert(list, (hr_advice){"step", text, hr_model_gain(&changed), 0});
}

static void advise_for_workers(hr_advice_list *list, size_t limiting) {
    const hr_period *period = list->period;
    advise_threads(list);
    advise_cores(list);
    advise_quiet_machine(list);
    advise_pad_shape(list);
    hr_advise_cache(list);
    for (size_t i = 0; i < period->activities->count; i++) {
        const hr_activity *activity = &period->activities->items[i];
        if (activity->kind != HR_ACTIVITY_READ) continue;
        if (activity->node->stream) advise_numbered_rows(list, i);
        if (period->tallies[i].walked > 0) advise_seek_index(list, i);
    }
    if (list->count == 0) advise_faster_step(list, limiting);
}

void hr_advise(hr_advice_list *list, size_t limiting) {
    if (list->model->consumer_limits)
        advise_for_consumer(list);
    else if (list->model->queue_limits)
        advise_for_queue(list);
    else
        advise_for_workers(list, limiting);
}
