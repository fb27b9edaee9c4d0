/* A shuffle means the same wherever it stands among stages that treat each row alone, so it is put where it
 * works best: before a filter, where rows still have numbers, and after a split, whose parts it must not
 * change. */
#include "engine/pipeline/planning/planner.h"

#include <string.h>

static bool keeps_rows(const hr_stage_kind *kind) {
    return kind == &hr_stage_map || kind == &hr_stage_transform || kind == &hr_stage_project ||
           kind == &hr_stage_rename || kind == &hr_stage_cache || kind == &hr_stage_prefetch;
}

static bool filters(const hr_stage_kind *kind) {
    return kind == &hr_stage_filter || kind == &hr_stage_predicate;
}

static void move(size_t *order, size_t from, size_t to) {
    size_t moved = order[from];
    if (from > to) memmove(order + to + 1, order + to, (from - to) * sizeof *order);
    if (from < to) memmove(order + from, order + from + 1, (to - from) * sizeof *order);
    order[to] = moved;
}

static void move_before_filters(const hr_bound_stage *stages, size_t *order, size_t shuffle) {
    size_t target = shuffle;
    for (size_t i = shuffle; i-- > 0;) {
        const hr_stage_kind *kind = stages[order[i]].kind;
        if (filters(kind)) target = i;
        if (!filters(kind) && !keeps_rows(kind)) break;
    }
    move(order, shuffle, target);
}

static void move_after_splits(const hr_bound_stage *stages, size_t count, size_t *order, size_t shuffle) {
    size_t target = shuffle;
    for (size_t i = shuffle + 1; i < count; i++) {
        const hr_stage_kind *kind = stages[order[i]].kind;
        if (kind == &hr_stage_split) target = i;
        if (kind != &hr_stage_split && !keeps_rows(kind)) break;
    }
    move(order, shuffle, target);
}

void hr_plan_reorder(const hr_bound_stage *stages, size_t count, size_t *order) {
    for (size_t i = 0; i < count; i++) order[i] = i;
    for (size_t i = 0; i < count; i++)
        if (stages[order[i]].kind == &hr_stage_shuffle) move_before_filters(stages, order, i);
    for (size_t i = count; i-- > 0;)
        if (stages[order[i]].kind == &hr_stage_shuffle) move_after_splits(stages, count, order, i);
}
