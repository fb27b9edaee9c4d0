#include "transforms/text/wordpiece.h"

static hr_status collect_suffixes(hr_wordpiece *self, hr_arena *arena, hr_error *err) {
    const hr_token_table *all = &self->vocabulary.table;
    HR_TRY(hr_token_table_init(&self->suffixes, self->vocabulary.count, arena, err));
    for (const hr_token_slot *slot = all->slots; slot <= all->slots + all->mask; slot++) {
        if (slot->id == HR_NO_TOKEN) continue;
        hr_span key = hr_token_key(all, slot);
        if (hr_span_starts_with(key, self->suffix_indicator))
            hr_token_table_put(&self->suffixes, hr_span_between(key, self->indicator_size, key.size),
                               slot->id);
    }
    return HR_OK;
}

hr_status hr_wordpiece_prepare(hr_wordpiece *self, const hr_vocabulary_params *vocabulary,
                               hr_out_type out_type, hr_binder *binder, hr_error *err) {
    HR_TRY(hr_vocabulary_load(vocabulary, binder, &self->vocabulary, err));
    self->indicator_size = strlen(self->suffix_indicator);
    self->safe_size = (size_t)self->max_chars_per_token;
    if (self->max_bytes_per_token)
        self->safe_size = HR_MIN(self->safe_size, (size_t)self->max_bytes_per_token);
    self->unknown = (hr_token){hr_span_of_text(self->unknown_token), HR_NO_TOKEN};
    if (out_type == HR_OUT_INT)
        HR_TRY(hr_vocabulary_require(&self->vocabulary, "unknown token", self->unknown_token, &self->unknown,
                                     err));
    return collect_suffixes(self, binder->arena, err);
}

static bool is_too_long(const hr_wordpiece *self, hr_span word) {
    if (word.size <= self->safe_size) return false;
    if (self->max_bytes_per_token && word.size > (size_t)self->max_bytes_per_token) return true;
    int64_t characters = 0;
    for (size_t i = 0; i < word.size; i++) characters += !U8_IS_TRAIL(word.data[i]);
    return characters > self->max_chars_per_token;
}

/* NULL if no key starts `rest`. Keys are whole characters, so a cut within one finds nothing. */
static const hr_token_slot *longest_match(const hr_token_table *table, hr_span rest) {
    for (size_t size = HR_MIN(rest.size, table->longest); size > 0; size--) {
        const hr_token_slot *slot = hr_token_find_padded(table, (hr_span){rest.data, size});
        if (slot->id != HR_NO_TOKEN) return slot;
    }
    return NULL;
}

static bool add_pieces(const hr_wordpiece *self, hr_span word, size_t start, hr_tokens *out) {
    for (size_t at = 0; at < word.size;) {
        const hr_token_table *table = at ? &self->suffixes : &self->vocabulary.table;
        const hr_token_slot *slot = longest_match(table, hr_span_between(word, at, word.size));
        if (!slot) return false;
        hr_token piece = {.id = slot->id};
        if (!out->ids) {
            size_t indicator = at ? self->indicator_size : 0; /* it still stands before a suffix's key */
            piece.text = (hr_span){hr_token_key(table, slot).data - indicator, slot->size + indicator};
        }
        hr_tokens_add(out, piece, start + at, start + at + slot->size);
        at += slot->size;
    }
    return true;
}

void hr_wordpiece_cut(const hr_wordpiece *self, hr_span word, size_t start, hr_tokens *out) {
    size_t count_before = out->count;
    if (!is_too_long(self, word) && add_pieces(self, word, start, out)) return;
    out->count = count_before;
    hr_token unknown = self->unknown;
    if (unknown.text.size == 0) unknown.text = word;
    hr_tokens_add(out, unknown, start, start + word.size);
}
