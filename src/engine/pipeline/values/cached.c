#include "engine/pipeline/evaluator.h"

/* Which sample a value is of, whatever the order: its rows in the sources, and the choices on the way. */
typedef struct {
    uint64_t words[HR_CACHE_MOST_WORDS];
    size_t count;
    const hr_node *last;
} identity;

static void add_word(identity *id, const hr_node *node, uint64_t word) {
    if (node == id->last) return;
    if (id->count == HR_CACHE_MOST_WORDS) {
        hr_digest digest = {0};
        hr_digest_add(&digest, id->words, sizeof id->words);
        *id = (identity){{digest.low, digest.high}, 2, NULL};
    }
    id->words[id->count++] = word;
    id->last = node;
}

static void identify(identity *id, const hr_value *value, const hr_place *place) {
    if (value->kind == &hr_value_stored) add_word(id, value->node, place->at[value->node->id].index);
    if (value->kind == &hr_value_chosen || value->kind == &hr_value_piece)
        add_word(id, value->node, place->choices[value->node->id]);
    if (value->kind == &hr_value_chosen) {
        identify(id, value->inputs.items[place->choices[value->node->id]], place);
        return;
    }
    for (size_t i = 0; i < value->inputs.count; i++) identify(id, value->inputs.items[i], place);
}

static hr_status look_up(hr_evaluator *evaluator, const hr_value *value, void *into, hr_error *err) {
    (void)into;
    const hr_cached *cached = value->detail;
    const hr_value *input = value->inputs.items[0];
    identity id;
    id.count = 0;
    id.last = NULL;
    identify(&id, input, &evaluator->place);
    hr_cache_key key = {cached->recipe, id.words, id.count};
    hr_tensor *out = &evaluator->values[value->id];
    bool found;
    HR_TRY(hr_cache_get(cached->cache, &key, &value->column, &evaluator->work.scratch, out, &found, err));
    if (found) {
        hr_meter_count_hit(&evaluator->meter);
        return HR_OK;
    }
    evaluator->cache_suffices = false;
    HR_TRY(hr_evaluate(evaluator, input, NULL, err));
    *out = evaluator->values[input->id];
    return hr_cache_put(cached->cache, &key, out, &evaluator->work.scratch, err);
}

const hr_value_kind hr_value_cached = {"cache", look_up};
