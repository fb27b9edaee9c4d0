/* An optimizer's life, and what it remembers. */
#include "train/optimizer/optimizer.h"

#include "core/json.h"
#include "train/registries.h"

#define ENTRY(name, ...) &hr_update_rules[HR_UPDATE_##name].descriptor,
static const hr_descriptor *const rules[] = {HR_EACH_UPDATE_RULE(ENTRY)};

const hr_registry hr_optimizer_registry = {"optimizer", rules, HR_COUNTOF(rules)};

const char *const hr_loss_scaling_names[] = {"auto", "none", "fixed", "dynamic", NULL};

static const hr_param params[] = {
    HR_OPTIMIZER_PARAMS,
    {HR_PARAM(hr_optimizer_options, steps, INT), .fallback = "null", .min = 1, .max = INFINITY,
     .doc = "The steps that the schedule spans, after which the rate stays. In the trainer, by default the "
            "run's."},
};

const hr_descriptor hr_optimizer_options_descriptor = {"optimizing", "The options of hr_optimizer_open().",
                                                       HR_PARAMS(hr_optimizer_options, params)};

hr_safetensors hr_optimizer_states(const hr_optimizer *optimizer) {
    return (hr_safetensors){.tensors = (const hr_named_tensor *)optimizer->states.data,
                            .tensor_count = optimizer->states.size / sizeof(hr_named_tensor)};
}

const char *hr_optimizer_roles(const hr_optimizer *optimizer, hr_arena *arena) {
    return hr_arena_printf(arena, "%s%s", optimizer->rule->states,
                           optimizer->options.accumulate > 1 ? " accumulated" : "");
}

static hr_status list_counters(hr_optimizer *optimizer, hr_error *err) {
#define COUNTER(name, type)                                                                                  \
    {                                                                                                        \
#name, {                                                                                             \
            .dtype = (type), .data = &optimizer->name                                                        \
        }                                                                                                    \
    }
    const hr_named_tensor counters[] = {
        COUNTER(steps, HR_I64),
        COUNTER(updates, HR_I64),
        COUNTER(skipped_steps, HR_I64),
        COUNTER(steady_steps, HR_I64),
        COUNTER(overflows_in_a_row, HR_I64),
        COUNTER(pending_batches, HR_I64),
        COUNTER(pending_share, HR_F64),
        COUNTER(loss_scale, HR_F32),
    };
    hr_buffer_append(&optimizer->states, counters, sizeof counters);
    return optimizer->states.failed ? hr_fail_memory(err) : HR_OK;
}

static hr_status set_up(hr_optimizer *optimizer, json_t *part, hr_error *err) {
    const hr_descriptor *descriptor;
    void *bound;
    HR_TRY(hr_registry_bind(&hr_optimizer_registry, part, &optimizer->arena, &descriptor, &bound, err));
    optimizer->rule = (const hr_update_rule *)descriptor;
    optimizer->params = bound;
    hr_optimizer_options *options = &optimizer->options;
    if (options->schedule) {
        HR_TRY(hr_registry_bind(&hr_schedule_registry, options->schedule, &optimizer->arena, &descriptor,
                                &bound, err));
        optimizer->schedule = (const hr_schedule *)descriptor;
        optimizer->schedule_params = bound;
        options->schedule = NULL;
    }
    optimizer->scaling = options->loss_scaling == HR_SCALING_AUTO ? HR_SCALING_NONE : options->loss_scaling;
    optimizer->loss_scale = (float)options->loss_scale;
    optimizer->planned_steps = options->steps;
    optimizer->learning_rate = optimizer->gradient_norm = NAN;
    return list_counters(optimizer, err);
}

hr_status hr_optimizer_create(json_t *part, const hr_optimizer_options *options, hr_optimizer **out,
                              hr_error *err) {
    *out = NULL;
    hr_arena arena = {0};
    hr_optimizer *optimizer = hr_arena_alloc(&arena, sizeof *optimizer);
    if (!optimizer) return hr_fail_memory(err);
    *optimizer = (hr_optimizer){.options = *options, .arena = arena};
    hr_status status = set_up(optimizer, part, err);
    if (status == HR_OK)
        *out = optimizer;
    else
        hr_optimizer_free(optimizer);
    return status;
}

hr_status hr_optimizer_open(const char *op, const hr_arg *args, const hr_arg *options, hr_optimizer **out,
                            hr_error *err) {
    *out = NULL;
    json_t *part = NULL, *given = NULL;
    hr_arena arena = {0};
    hr_optimizer_options bound;
    hr_status status = hr_json_from_args(op, args, &part, err);
    if (status == HR_OK) status = hr_json_from_args(NULL, options, &given, err);
    if (status == HR_OK)
        status = hr_params_bind(&hr_optimizer_options_descriptor, given, &arena, &bound, err);
    if (status == HR_OK) status = hr_optimizer_create(part, &bound, out, err);
    if (status == HR_OK)
        (*out)->description = json_pack("{s:O, s:O}", "optimizer", part, "optimizing", given);
    if (status == HR_OK && !(*out)->description) {
        hr_optimizer_free(*out);
        *out = NULL;
        status = hr_fail_memory(err);
    }
    json_decref(part);
    json_decref(given);
    hr_arena_free(&arena);
    return status;
}

void hr_optimizer_free(hr_optimizer *optimizer) {
    if (!optimizer) return;
    json_decref(optimizer->description);
    hr_buffer_free(&optimizer->states);
    hr_arena_free(&optimizer->arena);
}

void hr_optimizer_begin_run(hr_optimizer *optimizer, uint64_t steps, hr_dtype precision) {
    if (optimizer->options.loss_scaling == HR_SCALING_AUTO)
        optimizer->scaling = precision == HR_F16 ? HR_SCALING_DYNAMIC : HR_SCALING_NONE;
    optimizer->skipped_steps = 0;
    if (optimizer->options.steps) return;
    optimizer->planned_steps = (int64_t)steps;
    optimizer->steps = 0;
}

hr_status hr_optimizer_get_state(hr_optimizer *optimizer, const char *name, const hr_type *type,
                                 hr_tensor *out, hr_error *err) {
    hr_safetensors states = hr_optimizer_states(optimizer);
    const hr_tensor *known = hr_safetensors_find(&states, name);
    if (known) {
        *out = *known;
        hr_type held = hr_type_of_tensor(known);
        if (hr_type_equal(&held, type)) return HR_OK;
        return hr_fail(err, HR_ERR_TYPE, "the optimizer's \"%s\" is %s, not %s", name,
                       hr_type_format(&held).text, hr_type_format(type).text);
    }
    HR_TRY(hr_expect_float(name, type, HR_ANY_RANK, err));
    HR_TRY(hr_tensor_alloc(out, type->dtype, &type->shape, &optimizer->arena, err));
    memset(out->data, 0, hr_tensor_bytes(out));
    hr_named_tensor entry = {hr_arena_text(&optimizer->arena, name), *out};
    if (entry.name) hr_buffer_append(&optimizer->states, &entry, sizeof entry);
    return entry.name && !optimizer->states.failed ? HR_OK : hr_fail_memory(err);
}

bool hr_optimizer_state(const hr_optimizer *optimizer, size_t index, const char **name, hr_tensor *out) {
    hr_safetensors states = hr_optimizer_states(optimizer);
    if (index >= states.tensor_count) return false;
    *name = states.tensors[index].name;
    *out = states.tensors[index].tensor;
    return true;
}

/* A weight's state ends with one of the rule's roles. */
static bool could_remember(const hr_optimizer *optimizer, const char *name) {
    hr_safetensors states = hr_optimizer_states(optimizer);
    if (hr_safetensors_find(&states, name)) return true;
    const char *dot = strrchr(name, '.');
    if (!dot) return false;
    if (strcmp(dot, ".accumulated") == 0) return optimizer->options.accumulate > 1;
    for (const char *role = optimizer->rule->states; *role;) {
        size_t length = strcspn(++role, " ");
        if (strlen(dot + 1) == length && strncmp(dot + 1, role, length) == 0) return true;
        role += length;
    }
    return false;
}

hr_status hr_optimizer_restore(hr_optimizer *optimizer, const char *name, const hr_tensor *value,
                               hr_error *err) {
    if (!name || !value) return hr_fail(err, HR_ERR_INVALID, "a state needs a name and a value");
    if (!could_remember(optimizer, name))
        return hr_fail(err, HR_ERR_INVALID, "%s has no state \"%s\"", optimizer->rule->descriptor.name, name);
    hr_type type = hr_type_of_tensor(value);
    hr_tensor state;
    HR_TRY(hr_optimizer_get_state(optimizer, name, &type, &state, err));
    optimizer->pending_weights = 0;
    if (hr_tensor_bytes(&state) > 0) memmove(state.data, value->data, hr_tensor_bytes(&state));
    return HR_OK;
}
