#include "engine/pipeline/row.h"

#include "core/pages.h"

#include "engine/pipeline/device/device_row.h"
#include "headrace/unstable.h"

#include <stdlib.h>
#include <string.h>

typedef enum { FIXED, LOOSE, ELSEWHERE /* made by the GPU, or from a whole batch */ } storage;

typedef struct {
    hr_column column; /* without its name */
    storage kind;
    size_t offset; /* in bytes into `fixed`, or in tensors into `loose` */
    size_t sample_bytes;
} slot_layout;

struct hr_row_pool {
    hr_arena arena;
    hr_schema schema;
    bool batched;
    bool stored_batches; /* each row of the source is a batch already */
    bool pads;
    slot_layout *layouts;
    size_t slot_count, largest_item, fixed_bytes, loose_count;
    hr_gpu *gpu; /* or NULL */

    pthread_mutex_t lock; /* guards what follows */
    hr_row *free_rows;
    size_t rows_out;
    bool released;
};

static hr_status lay_out_slot(hr_row_pool *pool, const hr_slot *slot, slot_layout *layout, hr_error *err) {
    const hr_column *column = &slot->column;
    layout->column = (hr_column){NULL, column->dtype, column->shape};
    pool->pads |= slot->padding != NULL;
    if (slot->value->kind == &hr_value_per_batch || slot->recipe) {
        layout->kind = ELSEWHERE;
        return HR_OK;
    }
    if (slot->padding || hr_dtype_is_span(column->dtype) || !hr_shape_is_known(&column->shape)) {
        layout->kind = LOOSE;
        layout->offset = pool->loose_count;
        pool->loose_count += pool->largest_item;
        return HR_OK;
    }
    size_t bytes;
    if (!hr_shape_bytes(&column->shape, column->dtype, &layout->sample_bytes) ||
        __builtin_mul_overflow(layout->sample_bytes, pool->largest_item, &bytes) || bytes > (size_t)1 << 46)
        return hr_fail(err, HR_ERR_MEMORY, "a batch of column \"%s\" would not fit in memory", column->name);
    layout->offset = pool->fixed_bytes;
    pool->fixed_bytes += HR_ROUND_UP(bytes, HR_CACHE_LINE);
    return HR_OK;
}

static hr_status lay_out(hr_row_pool *pool, const hr_row_plan *plan, hr_error *err) {
    hr_schema columns_only = {.columns = plan->schema.columns, .column_count = plan->schema.column_count};
    HR_TRY(hr_schema_clone(&pool->schema, &columns_only, &pool->arena, err));
    pool->batched = plan->batch != NULL;
    pool->stored_batches = plan->schema.batched;
    pool->slot_count = plan->slot_count;
    pool->largest_item = plan->largest_item;
    pool->layouts = hr_arena_array(&pool->arena, pool->slot_count, sizeof *pool->layouts);
    if (!pool->layouts) return hr_fail_memory(err);
    for (size_t i = 0; i < pool->slot_count; i++)
        HR_TRY(lay_out_slot(pool, &plan->slots[i], &pool->layouts[i], err));
    return plan->options.device == HR_DEVICE_CUDA ? hr_gpu_open(plan, &pool->gpu, err) : HR_OK;
}

hr_status hr_row_pool_create(const hr_row_plan *plan, hr_row_pool **out, hr_error *err) {
    *out = calloc(1, sizeof **out);
    if (!*out) return hr_fail_memory(err);
    pthread_mutex_init(&(*out)->lock, NULL);
    hr_status status = lay_out(*out, plan, err);
    if (status == HR_OK) return HR_OK;
    hr_row_pool_release(*out);
    *out = NULL;
    return status;
}

static void destroy_row(hr_row *row) {
    pthread_mutex_destroy(&row->lock);
    hr_arena_free(&row->arena);
    free(row->values);
    free(row->notes);
    free(row->longest);
    free(row->is_gap);
    if (row->device)
        hr_device_row_destroy(row->device);
    else
        free(row->fixed);
    free(row);
}

static void destroy_pool(hr_row_pool *pool) {
    pthread_mutex_destroy(&pool->lock);
    hr_gpu_release(pool->gpu);
    hr_arena_free(&pool->arena);
    free(pool);
}

void hr_row_pool_release(hr_row_pool *pool) {
    if (!pool) return;
    pthread_mutex_lock(&pool->lock);
    hr_row *row = pool->free_rows;
    pool->released = true;
    bool is_last = pool->rows_out == 0;
    pthread_mutex_unlock(&pool->lock);
    while (row) {
        hr_row *next = row->next_free;
        destroy_row(row);
        row = next;
    }
    if (is_last) destroy_pool(pool);
}

void hr_row_free(hr_row *row) {
    if (!row) return;
    hr_row_pool *pool = row->pool;
    hr_ticket_release(row->item.ticket);
    hr_bad_rows_free(row->bad);
    if (row->device) hr_device_row_hand_back(row);
    pthread_mutex_lock(&pool->lock);
    bool is_kept = !pool->released;
    bool is_last = --pool->rows_out == 0 && pool->released;
    if (is_kept) {
        row->next_free = pool->free_rows;
        pool->free_rows = row;
    }
    pthread_mutex_unlock(&pool->lock);
    if (!is_kept) destroy_row(row);
    if (is_last) destroy_pool(pool);
}

static hr_status allocate_row(hr_row_pool *pool, hr_row *row, hr_error *err) {
    size_t slots = pool->slot_count;
    row->pool = pool;
    pthread_mutex_init(&row->lock, NULL);
    row->shown = row->values = calloc(slots + pool->loose_count, sizeof *row->values);
    row->notes = calloc(slots, sizeof *row->notes);
    row->longest = calloc(slots, sizeof *row->longest);
    row->is_gap = calloc(pool->largest_item + 1, sizeof *row->is_gap);
    if (pool->gpu)
        HR_TRY(hr_device_row_create(pool->gpu, row, pool->fixed_bytes, err));
    else
        row->fixed = hr_allocate_block(pool->fixed_bytes);
    if (!row->values || !row->notes || !row->longest || !row->is_gap || !row->fixed)
        return hr_fail(err, HR_ERR_MEMORY, "out of memory for a batch of %zu bytes", pool->fixed_bytes);
    row->loose = row->values + slots;
    for (size_t i = 0; i < slots; i++) {
        const hr_column *column = &pool->layouts[i].column;
        hr_shape shape = pool->batched ? hr_shape_prepend(&column->shape, 0) : column->shape;
        row->values[i] = (hr_tensor){column->dtype, shape, hr_row_place(row, i, 0)};
    }
    return HR_OK;
}

static hr_status create_row(hr_row_pool *pool, hr_row **out, hr_error *err) {
    hr_row *row = calloc(1, sizeof *row);
    if (!row) return hr_fail_memory(err);
    hr_status status = allocate_row(pool, row, err);
    if (status == HR_OK)
        *out = row;
    else
        destroy_row(row);
    return status;
}

size_t hr_row_pool_row_bytes(const hr_row_pool *pool) {
    size_t on_gpu = pool->gpu ? hr_gpu_row_bytes(pool->gpu) : 0;
    return pool->fixed_bytes + on_gpu + (pool->slot_count + pool->loose_count) * sizeof(hr_tensor);
}

hr_status hr_row_take(hr_row_pool *pool, const hr_item *item, hr_row **out, hr_error *err) {
    pthread_mutex_lock(&pool->lock);
    hr_row *row = pool->free_rows;
    hr_status status = row ? HR_OK : create_row(pool, &row, err);
    if (row) {
        pool->free_rows = row->next_free;
        pool->rows_out++;
    }
    pthread_mutex_unlock(&pool->lock);
    *out = row;
    if (!row) return status;
    hr_arena_reset(&row->arena);
    row->item = *item;
    row->bad = NULL;
    if (row->gaps) memset(row->is_gap, 0, pool->largest_item);
    row->gaps = 0;
    if (pool->pads) memset(row->longest, 0, pool->slot_count * sizeof *row->longest);
    atomic_store_explicit(&row->pending, item->work.count, memory_order_relaxed);
    return HR_OK;
}

void *hr_row_place(const hr_row *row, size_t slot, size_t sample) {
    const slot_layout *layout = &row->pool->layouts[slot];
    return layout->kind == FIXED ? row->fixed + layout->offset + sample * layout->sample_bytes : NULL;
}

hr_tensor *hr_row_loose(const hr_row *row, size_t slot) {
    const slot_layout *layout = &row->pool->layouts[slot];
    return layout->kind == LOOSE ? row->loose + layout->offset : NULL;
}

hr_status hr_row_put(hr_row *row, size_t slot, size_t sample, const hr_tensor *value, hr_error *err) {
    const slot_layout *layout = &row->pool->layouts[slot];
    if (layout->kind == FIXED) {
        void *place = hr_row_place(row, slot, sample);
        if (value->data != place && layout->sample_bytes) memcpy(place, value->data, layout->sample_bytes);
        return HR_OK;
    }
    pthread_mutex_lock(&row->lock);
    hr_status status = hr_tensor_clone(&row->loose[layout->offset + sample], value, &row->arena, err);
    pthread_mutex_unlock(&row->lock);
    return status;
}

hr_status hr_row_keep(hr_row *row, hr_span *bytes, hr_error *err) {
    pthread_mutex_lock(&row->lock);
    bytes->data = hr_arena_copy(&row->arena, bytes->data, bytes->size);
    pthread_mutex_unlock(&row->lock);
    return bytes->data ? HR_OK : hr_fail_memory(err);
}

void hr_row_stretch(hr_row *row, size_t slot, const hr_shape *shape) {
    pthread_mutex_lock(&row->lock);
    int64_t *longest = row->longest[slot].dims;
    for (int axis = 0; axis < shape->rank; axis++) longest[axis] = HR_MAX(longest[axis], shape->dims[axis]);
    pthread_mutex_unlock(&row->lock);
}

void hr_row_leave_gap(hr_row *row, size_t sample) {
    pthread_mutex_lock(&row->lock);
    row->is_gap[sample] = true;
    row->gaps++;
    pthread_mutex_unlock(&row->lock);
}

void hr_row_add_bad(hr_row *row, hr_bad_row *bad) {
    pthread_mutex_lock(&row->lock);
    hr_bad_row **link = &row->bad;
    while (*link && (*link)->sample < bad->sample) link = &(*link)->next;
    bad->next = *link;
    *link = bad;
    pthread_mutex_unlock(&row->lock);
}

size_t hr_row_bytes(const hr_row *row) {
    return hr_row_pool_row_bytes(row->pool) + row->arena.total;
}

const hr_tensor *hr_row_get(const hr_row *row, const char *column) {
    int found = hr_schema_find(&row->pool->schema, column);
    return found < 0 ? NULL : &row->shown[found];
}

const hr_tensor *hr_row_at(const hr_row *row, size_t column) {
    return column < row->pool->schema.column_count ? &row->shown[column] : NULL;
}

const bool *hr_row_validity(const hr_row *batch, size_t count) {
    const hr_tensor *marks = hr_row_get(batch, "_valid");
    return marks && marks->dtype == HR_BOOL && hr_shape_count(&marks->shape) == count ? marks->data : NULL;
}

size_t hr_row_samples(const hr_row *row) {
    const hr_shape *first = &row->values[0].shape;
    return row->pool->stored_batches && first->rank > 0 ? (size_t)first->dims[0] : row->samples;
}
