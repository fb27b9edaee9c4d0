/* Saying what limits a pipeline. */
#include "engine/pipeline/statistics/advice.h"
#include "engine/pipeline/statistics/report.h"

static hr_model without(const hr_period *period, hr_model model, size_t activity) {
    hr_model_save(&model, period, activity, 1);
    return model;
}

/* The one without which the workers would be fastest. Where two limits are equally tight no activity alone
 * makes a difference, and the small second term then picks the largest. */
static size_t limiting_activity(const hr_period *period, const hr_model *model) {
    size_t best = 0;
    double best_seconds = 0;
    for (size_t i = 0; i < period->activities->count; i++) {
        hr_model rest = without(period, *model, i);
        double seconds = hr_model_worker_seconds(&rest) + 0.1 * (rest.cpu + rest.waiting) / rest.threads;
        if (i > 0 && seconds >= best_seconds) continue;
        best = i;
        best_seconds = seconds;
    }
    return best;
}

static bool is_storage(const hr_period *period, size_t activity) {
    hr_activity_kind kind = period->activities->items[activity].kind;
    hr_cost cost = period->tallies[activity].own;
    bool reads = kind == HR_ACTIVITY_READ || kind == HR_ACTIVITY_READ_AHEAD || kind == HR_ACTIVITY_CACHE;
    return reads && cost.waiting > cost.cpu;
}

typedef struct {
    const char *limit, *text;
    const char *step; /* or NULL */
    double gain_if_free;
} finding;

static finding blame_activity(hr_period *period, const hr_model *model, size_t activity) {
    const char *name = period->activities->items[activity].name;
    hr_cost cost = period->tallies[activity].own;
    double percent = 100 * hr_ratio(model->scale * hr_cost_seconds(cost), model->cpu + model->waiting);
    bool storage = is_storage(period, activity);
    const char *text = hr_arena_printf(
        &period->arena, "%s limits the pipeline: \"%s\" takes %.0f%% of the workers' time, mostly %s",
        storage ? "storage" : "a stage", name, percent, cost.waiting > cost.cpu ? "waiting" : "computing");
    hr_model rest = without(period, *model, activity);
    return (finding){storage ? "storage" : "stage", text, name, hr_model_gain(&rest)};
}

static json_t *describe_advice(const hr_advice_list *list) {
    json_t *items = list->failed ? NULL : json_array();
    for (const hr_advice *advice = list->items; items && advice < list->items + list->count; advice++) {
        json_t *item = json_pack("{s:s, s:o, s:f}", "change", advice->change, "text",
                                 hr_json_text(advice->text), "gain", advice->gain);
        if (advice->number) hr_set_or_drop(&item, "number", json_integer((json_int_t)advice->number));
        hr_append_or_drop(&items, item);
    }
    return items;
}

static json_t *describe(finding found, const hr_advice_list *advice) {
    if (!found.text) return NULL;
    json_t *object = json_object();
    hr_set_or_drop(&object, "limit", json_string(found.limit));
    hr_set_or_drop(&object, "step", found.step ? hr_json_text(found.step) : json_null());
    hr_set_or_drop(&object, "text", hr_json_text(found.text));
    hr_set_or_drop(&object, "gain", json_real(advice->count ? advice->items[0].gain : 1));
    hr_set_or_drop(&object, "gain_if_free", json_real(found.gain_if_free));
    hr_set_or_drop(&object, "advice", describe_advice(advice));
    return object;
}

static finding judge(hr_period *period, const hr_model *model, hr_advice_list *advice) {
    static const char unknown[] = "no output was taken, so nothing can be judged";
    static const char consumer[] = "the consumer limits the pipeline: it hardly waits for data";
    static const char queue[] = "the queue limits the pipeline: workers lack room while the consumer waits";
    if (period->readings.outputs == 0 || model->cpu + model->waiting == 0)
        return (finding){"unknown", unknown, NULL, 1};
    size_t limiting = limiting_activity(period, model);
    hr_advise(advice, limiting);
    if (model->consumer_limits) return (finding){"consumer", consumer, NULL, advice->items[0].gain};
    if (model->queue_limits) return (finding){"queue", queue, NULL, advice->items[0].gain};
    return blame_activity(period, model, limiting);
}

json_t *hr_report_verdict(hr_period *period) {
    hr_model model = hr_model_of(period);
    hr_advice_list advice = {period, .model = &model};
    return describe(judge(period, &model, &advice), &advice);
}
