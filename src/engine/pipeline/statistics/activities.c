#include "engine/pipeline/statistics/activities.h"

static const struct {
    const char *kind, *name;
} names[] = {
    [HR_ACTIVITY_ORDERING] = {"ordering", "finding each position's row"},
    [HR_ACTIVITY_BATCHING] = {"batching", "copying rows into outputs"},
    [HR_ACTIVITY_STACKING] = {"batching", "finishing outputs"},
    [HR_ACTIVITY_PADDING] = {"padding", "other ranks' rows, for padding"},
    [HR_ACTIVITY_DEALING] = {"ordering", "dealing the streams"},
    [HR_ACTIVITY_QUEUE] = {"queue", "the queue"},
    [HR_ACTIVITY_READ_AHEAD] = {"read_ahead", "reading ahead"},
    [HR_ACTIVITY_READ] = {"read", NULL},
    [HR_ACTIVITY_TRANSFORMS] = {"transforms", NULL},
    [HR_ACTIVITY_FUNCTION] = {"function", NULL},
    [HR_ACTIVITY_CACHE] = {"cache", NULL},
    [HR_ACTIVITY_DECISION] = {"decision", NULL},
};

const char *hr_activity_kind_name(hr_activity_kind kind) {
    return names[kind].kind;
}

typedef struct {
    hr_activities *list;
    hr_arena *arena;
    json_t *uses; /* of each name */
} lister;

/* A name that is NULL means that memory was short. */
static hr_status add(lister *to, hr_activity activity, hr_error *err) {
    if (!activity.name) return hr_fail_memory(err);
    json_int_t uses = json_integer_value(json_object_get(to->uses, activity.name)) + 1;
    if (json_object_set_new_nocheck(to->uses, activity.name, json_integer(uses)) != 0)
        return hr_fail_memory(err);
    if (uses > 1) activity.name = hr_arena_printf(to->arena, "%s #%lld", activity.name, (long long)uses);
    to->list->items[to->list->count++] = activity;
    return activity.name ? HR_OK : hr_fail_memory(err);
}

static hr_status add_node(lister *to, const hr_node *node, hr_error *err) {
    to->list->of_node[node->id] = node->source || node->measure ? to->list->count : HR_NO_ACTIVITY;
    if (node->source) {
        const char *name =
            hr_arena_printf(to->arena, "read %s", node->source->is_callback ? "callback" : node->name);
        return add(to, (hr_activity){HR_ACTIVITY_READ, name, .node = node}, err);
    }
    if (!node->measure) return HR_OK;
    const char *name = hr_arena_printf(to->arena, "decide %s", node->name);
    return add(to, (hr_activity){HR_ACTIVITY_DECISION, name, .node = node}, err);
}

static const char *name_of_run(hr_arena *arena, const hr_value *value, const hr_run *run) {
    const char *name = value->column.name;
    for (size_t i = 0; name && i < run->count; i++)
        name = hr_arena_printf(arena, "%s%s%s", name, i ? " + " : ": ",
                               run->steps[i].bound.transform->descriptor.name);
    return name;
}

static hr_status add_chain(lister *to, const hr_value *value, hr_error *err) {
    for (const hr_run *run = value->chain.runs; run < value->chain.runs + value->chain.run_count; run++) {
        const char *name = name_of_run(to->arena, value, run);
        HR_TRY(add(to, (hr_activity){HR_ACTIVITY_TRANSFORMS, name, .value = value, .run = run}, err));
    }
    return HR_OK;
}

static bool is_from_function(const hr_value *value) {
    return value->kind == &hr_value_called || value->kind == &hr_value_approved ||
           value->kind == &hr_value_per_batch;
}

/* The activity that the value shares with others; HR_NO_ACTIVITY if it has its own, or is too small to. */
static size_t shared_activity(const hr_activities *list, const hr_value *value) {
    if (value->kind == &hr_value_stored) return list->of_node[value->node->id];
    if (is_from_function(value) && value->index > 0) return list->of_value[value->id - value->index];
    return HR_NO_ACTIVITY;
}

static hr_status add_value(lister *to, const hr_value *value, hr_error *err) {
    hr_activities *list = to->list;
    size_t first = list->count;
    if (is_from_function(value) && value->index == 0) {
        const char *name = ((const hr_function *)value->detail)->params->name;
        HR_TRY(add(to, (hr_activity){HR_ACTIVITY_FUNCTION, name, .value = value}, err));
    } else if (value->kind == &hr_value_cached && value->is_live) {
        const char *name = hr_arena_printf(to->arena, "%s: cache", value->column.name);
        HR_TRY(add(to, (hr_activity){HR_ACTIVITY_CACHE, name, .value = value}, err));
    } else if (value->kind == &hr_value_transformed && value->is_live) {
        HR_TRY(add_chain(to, value, err));
    }
    list->of_value[value->id] = list->count > first ? first : shared_activity(list, value);
    return HR_OK;
}

static hr_status add_all(lister *to, const hr_row_plan *plan, hr_error *err) {
    for (hr_activity_kind kind = 0; kind < HR_COMMON_ACTIVITIES; kind++)
        HR_TRY(add(to, (hr_activity){kind, .name = names[kind].name}, err));
    for (size_t i = 0; i < plan->node_count; i++) HR_TRY(add_node(to, plan->nodes[i], err));
    for (size_t i = 0; i < plan->value_count; i++) HR_TRY(add_value(to, plan->values[i], err));
    return HR_OK;
}

hr_status hr_activities_list(const hr_row_plan *plan, hr_arena *arena, hr_activities *out, hr_error *err) {
    size_t most = HR_COMMON_ACTIVITIES + plan->node_count;
    for (size_t i = 0; i < plan->value_count; i++) most += HR_MAX(plan->values[i]->chain.run_count, 1);
    *out = (hr_activities){
        .items = hr_arena_array(arena, most, sizeof(hr_activity)),
        .of_node = hr_arena_array(arena, plan->node_count, sizeof(size_t)),
        .of_value = hr_arena_array(arena, plan->value_count, sizeof(size_t)),
    };
    lister to = {out, arena, json_object()};
    bool has_room = out->items && out->of_node && out->of_value && to.uses;
    hr_status status = has_room ? add_all(&to, plan, err) : hr_fail_memory(err);
    json_decref(to.uses);
    return status;
}
