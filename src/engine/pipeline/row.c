#include "engine/pipeline/row.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };

typedef struct {
    bool is_loose;
    size_t offset; /* in bytes into `fixed`, or in tensors into `loose` */
    size_t sample_bytes;
} column_layout;

struct hr_row_pool {
    hr_arena arena;
    hr_schema schema;
    bool batched;
    bool stored_batches; /* each row of the source is a batch already */
    column_layout *layouts;
    size_t fixed_bytes, loose_count;

    pthread_mutex_t lock; /* guards what follows */
    hr_row *free_rows;
    size_t rows_out;
    bool released;
};

static hr_status lay_out(hr_row_pool *pool, const hr_row_plan *plan, hr_error *err) {
    hr_schema columns_only = {.columns = plan->schema.columns, .column_count = plan->schema.column_count};
    HR_TRY(hr_schema_clone(&pool->schema, &columns_only, &pool->arena, err));
    pool->batched = plan->batched;
    pool->stored_batches = plan->schema.batched && !plan->batched;
    pool->layouts = hr_arena_array(&pool->arena, pool->schema.column_count, sizeof *pool->layouts);
    if (!pool->layouts) return hr_fail_memory(err);
    for (size_t i = 0; i < pool->schema.column_count; i++) {
        const hr_column *column = &pool->schema.columns[i];
        column_layout *layout = &pool->layouts[i];
        layout->is_loose = hr_dtype_is_span(column->dtype) || !hr_shape_is_known(&column->shape);
        if (layout->is_loose) {
            layout->offset = pool->loose_count;
            pool->loose_count += plan->largest_item;
            continue;
        }
        size_t bytes;
        if (!hr_shape_bytes(&column->shape, column->dtype, &layout->sample_bytes) ||
            __builtin_mul_overflow(layout->sample_bytes, plan->largest_item, &bytes) ||
            bytes > (size_t)1 << 46)
            return hr_fail(err, HR_ERR_MEMORY, "a batch of column \"%s\" would not fit in memory",
                           column->name);
        layout->offset = pool->fixed_bytes;
        pool->fixed_bytes += HR_ROUND_UP(bytes, CACHE_LINE);
    }
    return HR_OK;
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
    pthread_mutex_destroy(&row->arena_lock);
    hr_arena_free(&row->arena);
    free(row->values);
    free(row->notes);
    free(row->fixed);
    free(row);
}

static void destroy_pool(hr_row_pool *pool) {
    pthread_mutex_destroy(&pool->lock);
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

/* Huge pages spare a large batch thousands of page faults and translation misses. */
static uint8_t *allocate_fixed(size_t size) {
    size_t alignment = size >= (size_t)2 * HUGE_PAGE ? HUGE_PAGE : CACHE_LINE;
    uint8_t *memory = aligned_alloc(alignment, HR_ROUND_UP(HR_MAX(size, 1), alignment));
    if (memory && alignment == HUGE_PAGE) madvise(memory, size, MADV_HUGEPAGE);
    return memory;
}

static hr_row *create_row(hr_row_pool *pool) {
    size_t columns = pool->schema.column_count;
    hr_row *row = calloc(1, sizeof *row);
    if (!row) return NULL;
    row->pool = pool;
    pthread_mutex_init(&row->arena_lock, NULL);
    row->values = calloc(columns + pool->loose_count, sizeof *row->values);
    row->notes = calloc(columns, sizeof *row->notes);
    row->fixed = allocate_fixed(pool->fixed_bytes);
    if (!row->values || !row->notes || !row->fixed) {
        destroy_row(row);
        return NULL;
    }
    row->loose = row->values + columns;
    for (size_t i = 0; i < columns; i++) {
        const hr_column *column = &pool->schema.columns[i];
        hr_shape shape = pool->batched ? hr_shape_prepend(&column->shape, 0) : column->shape;
        row->values[i] = (hr_tensor){column->dtype, shape, hr_row_slot(row, i, 0)};
    }
    return row;
}

hr_status hr_row_take(hr_row_pool *pool, hr_item item, hr_row **out, hr_error *err) {
    pthread_mutex_lock(&pool->lock);
    hr_row *row = pool->free_rows ? pool->free_rows : create_row(pool);
    if (row) {
        pool->free_rows = row->next_free;
        pool->rows_out++;
    }
    pthread_mutex_unlock(&pool->lock);
    *out = row;
    if (!row) return hr_fail(err, HR_ERR_MEMORY, "out of memory for a batch of %zu bytes", pool->fixed_bytes);
    hr_arena_reset(&row->arena);
    row->item = item;
    row->failure = (hr_span){0};
    atomic_store_explicit(&row->pending, item.samples, memory_order_relaxed);
    for (size_t i = 0; pool->batched && i < pool->schema.column_count; i++)
        row->values[i].shape.dims[0] = (int64_t)item.samples;
    return HR_OK;
}

void *hr_row_slot(const hr_row *row, size_t column, size_t sample) {
    const column_layout *layout = &row->pool->layouts[column];
    return layout->is_loose ? NULL : row->fixed + layout->offset + sample * layout->sample_bytes;
}

hr_status hr_row_put(hr_row *row, size_t column, size_t sample, const hr_tensor *value, hr_error *err) {
    const column_layout *layout = &row->pool->layouts[column];
    if (!layout->is_loose) {
        void *slot = hr_row_slot(row, column, sample);
        if (value->data != slot && layout->sample_bytes) memcpy(slot, value->data, layout->sample_bytes);
        return HR_OK;
    }
    pthread_mutex_lock(&row->arena_lock);
    hr_status status = hr_tensor_clone(&row->loose[layout->offset + sample], value, &row->arena, err);
    pthread_mutex_unlock(&row->arena_lock);
    return status;
}

hr_status hr_row_keep(hr_row *row, hr_span *bytes, hr_error *err) {
    pthread_mutex_lock(&row->arena_lock);
    bytes->data = hr_arena_copy(&row->arena, bytes->data, bytes->size);
    pthread_mutex_unlock(&row->arena_lock);
    return bytes->data ? HR_OK : hr_fail_memory(err);
}

static hr_status stack(hr_row *row, size_t index, size_t *sample, hr_error *err) {
    const hr_column *column = &row->pool->schema.columns[index];
    const hr_tensor *parts = row->loose + row->pool->layouts[index].offset;
    size_t count = row->item.samples;
    hr_shape shape = count ? parts[0].shape : column->shape;
    for (int axis = 0; axis < shape.rank; axis++) shape.dims[axis] = HR_MAX(shape.dims[axis], 0);
    for (size_t i = 1; i < count; i++) {
        if (hr_shape_equal(&parts[i].shape, &shape)) continue;
        *sample = i;
        return hr_fail(err, HR_ERR_TYPE, "batch: column \"%s\" is %s here, but %s in the batch's first row",
                       column->name, hr_shape_format(&parts[i].shape).text, hr_shape_format(&shape).text);
    }
    hr_shape stacked = hr_shape_prepend(&shape, (int64_t)count);
    HR_TRY(hr_tensor_alloc(&row->values[index], column->dtype, &stacked, &row->arena, err));
    size_t bytes = hr_shape_count(&shape) * hr_dtype_size(column->dtype);
    for (size_t i = 0; i < count; i++)
        memcpy((uint8_t *)row->values[index].data + i * bytes, parts[i].data, bytes);
    return HR_OK;
}

hr_status hr_row_finish(hr_row *row, size_t *sample, hr_error *err) {
    const hr_row_pool *pool = row->pool;
    *sample = 0;
    for (size_t i = 0; i < pool->schema.column_count; i++) {
        if (!pool->layouts[i].is_loose) continue;
        if (pool->batched)
            HR_TRY(stack(row, i, sample, err));
        else
            row->values[i] = row->loose[pool->layouts[i].offset];
    }
    return HR_OK;
}

size_t hr_row_bytes(const hr_row *row) {
    const hr_row_pool *pool = row->pool;
    return pool->fixed_bytes + row->arena.total +
           (pool->schema.column_count + pool->loose_count) * sizeof(hr_tensor);
}

const hr_tensor *hr_row_get(const hr_row *row, const char *column) {
    int found = hr_schema_find(&row->pool->schema, column);
    return found < 0 ? NULL : &row->values[found];
}

const hr_tensor *hr_row_at(const hr_row *row, size_t column) {
    return column < row->pool->schema.column_count ? &row->values[column] : NULL;
}

size_t hr_row_samples(const hr_row *row) {
    const hr_shape *first = &row->values[0].shape;
    return row->pool->stored_batches && first->rank > 0 ? (size_t)first->dims[0] : row->item.samples;
}
