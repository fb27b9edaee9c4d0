#include "dataset/samplers/harness.h"

#include "dataset/samplers/registry.h"

#include <math.h>

#define DECLARE(name) extern const hr_stage_kind hr_stage_##name;
HR_EACH_SAMPLER(DECLARE)

#define ENTRY(name) &hr_stage_##name.descriptor,
static const hr_descriptor *const entries[] = {HR_EACH_SAMPLER(ENTRY)};
static const hr_registry registry = {"sampler", entries, HR_COUNTOF(entries)};

static hr_status bind_text(const hr_descriptor *descriptor, const char *text, void *params, hr_error *err) {
    char *json = hr_arena_text(test_arena(), text);
    for (char *quote = strchr(json, '\''); quote; quote = strchr(quote, '\'')) *quote = '"';
    json_t *object = json_loads(json, 0, NULL);
    ck_assert_msg(object, "not JSON: %s", json);
    hr_status status = hr_params_bind(descriptor, object, test_arena(), params, err);
    json_decref(object);
    return status;
}

static hr_status try_open(const char *name, const char *text, sampler_input input, sampler *out,
                          hr_error *err) {
    const hr_descriptor *descriptor;
    HR_TRY(hr_registry_find(&registry, name, &descriptor, err));
    void *params = hr_arena_alloc(test_arena(), descriptor->params_size);
    HR_TRY(bind_text(descriptor, text, params, err));
    out->kind = (const hr_stage_kind *)descriptor;
    out->context = (hr_stage_context){
        .params = params, .input_count = input.rows, .seed = 7, .ordinal = 1, .batch_size = input.batch_size};
    if (out->kind->prepare) HR_TRY(out->kind->prepare(&out->context, input.values, test_arena(), err));
    return out->kind->count(&out->context, &out->count, err);
}

sampler sampler_open(const char *name, const char *params, sampler_input input) {
    hr_error err = {0};
    sampler opened = {0};
    ASSERT_OK(try_open(name, params, input, &opened, &err));
    return opened;
}

const char *sampler_refusal(const char *name, const char *params, sampler_input input) {
    hr_error err = {0};
    sampler opened;
    ck_assert_int_eq(try_open(name, params, input, &opened, &err), HR_ERR_INVALID);
    return hr_arena_text(test_arena(), err.message);
}

uint64_t sampler_row(const sampler *opened, uint64_t epoch, uint64_t index) {
    hr_position input = opened->kind->trace(&opened->context, (hr_position){epoch, index});
    /* Not ck_assert(), which makes a system call each time that it passes. */
    if (input.epoch != epoch || input.index >= opened->context.input_count)
        ck_abort_msg("position %" PRIu64 " gave row %" PRIu64 " of epoch %" PRIu64, index, input.index,
                     input.epoch);
    return input.index;
}

uint64_t *sampler_epoch(const sampler *opened, uint64_t epoch) {
    uint64_t *rows = hr_arena_array(test_arena(), opened->count, sizeof *rows);
    for (uint64_t i = 0; i < opened->count; i++) rows[i] = sampler_row(opened, epoch, i);
    return rows;
}

const char *sampler_text(const sampler *opened, uint64_t epoch) {
    const char *text = "";
    for (uint64_t i = 0; i < opened->count; i++)
        text =
            hr_arena_printf(test_arena(), "%s%s%" PRIu64, text, i ? " " : "", sampler_row(opened, epoch, i));
    return text;
}

uint64_t *sampler_tally(const sampler *opened, uint64_t epoch) {
    uint64_t *tally = hr_arena_array(test_arena(), opened->context.input_count, sizeof *tally);
    for (uint64_t i = 0; i < opened->count; i++) tally[sampler_row(opened, epoch, i)]++;
    return tally;
}

void assert_frequency(uint64_t hits, uint64_t trials, double chance) {
    double mean = (double)trials * chance, margin = 4 * sqrt(mean * (1 - chance));
    ck_assert_msg(fabs((double)hits - mean) <= margin, "%" PRIu64 " hits, expected %.0f +- %.0f", hits, mean,
                  margin);
}
