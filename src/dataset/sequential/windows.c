#include "dataset/sequential/windows.h"

#include <sched.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* A window reads ahead once rows come in order, or with the small steps of a shard. */
enum { SLOT_COUNT = 256, WINDOW_BYTES = 1 << 16, LONGEST_STEP = 64, LARGEST_SHARED = WINDOW_BYTES / 4 };

typedef struct {
    const hr_sequential_file *file;
    hr_offset_place place; /* after the last record that was read */
    hr_record_range held;
    uint8_t bytes[WINDOW_BYTES];
} window;

/* A thread takes the window of its core while it uses it, and makes another if it finds none. */
typedef struct {
    alignas(64) _Atomic(window *) idle;
} slot;

struct hr_window_rack {
    slot slots[SLOT_COUNT];
};

hr_window_rack *hr_window_rack_new(void) {
    hr_window_rack *rack = aligned_alloc(alignof(hr_window_rack), sizeof *rack);
    for (size_t i = 0; rack && i < SLOT_COUNT; i++) atomic_init(&rack->slots[i].idle, NULL);
    return rack;
}

void hr_window_rack_free(hr_window_rack *rack) {
    for (size_t i = 0; rack && i < SLOT_COUNT; i++) free(rack->slots[i].idle);
    free(rack);
}

static bool holds(const window *view, hr_record_range range) {
    return range.offset >= view->held.offset &&
           range.offset + range.size <= view->held.offset + view->held.size;
}

static hr_status read_through(window *view, uint64_t record, hr_limit limit, hr_arena *arena, hr_span *out,
                              hr_error *err) {
    hr_file *file = view->file->file;
    hr_offset_place before = view->place;
    hr_record_range range = hr_offsets_find(&view->file->index.offsets, record, &view->place);
    HR_TRY(hr_check_bytes(limit, "the row", range.size, err));
    uint8_t *bytes = hr_arena_alloc(arena, HR_MAX(range.size, 1));
    if (!bytes) return hr_fail_memory(err);
    *out = (hr_span){bytes, range.size};
    if (!holds(view, range)) {
        bool is_near = before.record > 0 && record - before.record < LONGEST_STEP &&
                       range.offset + range.size - before.end <= LARGEST_SHARED;
        if (!is_near) return hr_file_read(file, range.offset, range.size, bytes, err);
        size_t size = HR_MIN(WINDOW_BYTES, hr_file_size(file) - range.offset);
        view->held = (hr_record_range){0};
        HR_TRY(hr_file_read(file, range.offset, size, view->bytes, err));
        view->held = (hr_record_range){range.offset, size};
    }
    memcpy(bytes, view->bytes + (range.offset - view->held.offset), range.size);
    return HR_OK;
}

hr_status hr_window_read(hr_window_rack *rack, const hr_sequential_file *file, uint64_t record,
                         hr_limit limit, hr_arena *arena, hr_span *out, hr_error *err) {
    assert(file);
    slot *home = &rack->slots[(unsigned)sched_getcpu() % SLOT_COUNT];
    window *view = atomic_exchange(&home->idle, NULL);
    if (!view) view = calloc(1, sizeof *view);
    if (!view) return hr_fail_memory(err);
    if (view->file != file) {
        view->file = file;
        view->place = (hr_offset_place){0};
        view->held = (hr_record_range){0};
    }
    hr_status status = read_through(view, record, limit, arena, out, err);
    free(atomic_exchange(&home->idle, view));
    return status;
}
