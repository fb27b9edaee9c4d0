#include "transforms/text/token_table.h"

enum { MOST_KEYS = 1 << 30 }; /* so that ids fit in 32 bits */

hr_status hr_token_table_init(hr_token_table *table, size_t most_keys, hr_arena *arena, hr_error *err) {
    if (most_keys > MOST_KEYS)
        return hr_fail(err, HR_ERR_UNSUPPORTED, "there are more than %d tokens", MOST_KEYS);
    size_t count = 4;
    while (count < 2 * most_keys) count *= 2;
    *table = (hr_token_table){.slots = hr_arena_array(arena, count, sizeof *table->slots),
                              .keys = hr_arena_array(arena, count, sizeof *table->keys),
                              .mask = count - 1};
    if (!table->slots || !table->keys) return hr_fail_memory(err);
    /* No key has this size, so none matches an empty slot. */
    for (size_t i = 0; i < count; i++) table->slots[i] = (hr_token_slot){0, UINT32_MAX, HR_NO_TOKEN};
    return HR_OK;
}

bool hr_token_table_put(hr_token_table *table, hr_span key, int32_t id) {
    hr_token_slot *slot = hr_token_find(table, key);
    bool is_new = slot->id == HR_NO_TOKEN;
    *slot = (hr_token_slot){.size = (uint32_t)key.size, .id = id};
    memcpy(&slot->head, key.data, HR_MIN(key.size, sizeof slot->head));
    table->keys[slot - table->slots] = key.data;
    table->longest = HR_MAX(table->longest, key.size);
    return is_new;
}
