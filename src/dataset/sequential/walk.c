#include "dataset/sequential/walk.h"

#include <stdlib.h>

struct hr_record_walk {
    hr_input input; /* closed between files */
    size_t file;
    uint64_t next_row;
};

hr_record_walk *hr_record_walk_new(void) {
    return calloc(1, sizeof(hr_record_walk));
}

void hr_record_walk_free(hr_record_walk *walk) {
    if (walk) hr_input_close(&walk->input);
    free(walk);
}

hr_status hr_find_record(hr_sequential *source, size_t file, hr_input *input, bool *found, hr_error *err) {
    *found = false;
    hr_input_mark(input);
    hr_status status = source->format->find(source, file, input, found, err);
    if (status == HR_ERR_CORRUPT) hr_error_append(err, "; no row after this one can be found in the file");
    return status;
}

static void go_to_start_of(hr_sequential *source, size_t file) {
    hr_record_walk *walk = source->walk;
    hr_input_close(&walk->input);
    walk->file = file;
    walk->next_row = source->files[file].first_row;
}

static void leave_file(hr_sequential *source) {
    hr_record_walk *walk = source->walk;
    hr_input_close(&walk->input);
    if (++walk->file < source->file_count) source->files[walk->file].first_row = walk->next_row;
}

static hr_status step(hr_sequential *source, bool keeps, bool *found, hr_error *err) {
    hr_record_walk *walk = source->walk;
    const hr_sequential_file *file = &source->files[walk->file];
    if (!walk->input.file) HR_TRY(hr_input_open(&walk->input, file->file, file->is_compressed, err));
    walk->input.keeps = keeps;
    return hr_find_record(source, walk->file, &walk->input, found, err);
}

hr_status hr_record_walk_to(hr_sequential *source, uint64_t row, hr_arena *arena, hr_sequential_record *out,
                            hr_error *err) {
    hr_record_walk *walk = source->walk;
    if (row != walk->next_row) {
        size_t nearest = hr_sequential_file_of(source, row);
        if (row < walk->next_row || nearest > walk->file) go_to_start_of(source, nearest);
    }
    while (walk->file < source->file_count) {
        bool found = false, is_wanted = walk->next_row == row;
        hr_status status = step(source, is_wanted, &found, err);
        if (status == HR_ERR_UNSUPPORTED) {
            hr_error_append(err, "; the rest of the file is not read");
        } else if (status != HR_OK && status != HR_ERR_CORRUPT) {
            /* It may pass, so it must not renumber the rows. */
            go_to_start_of(source, walk->file);
            return status;
        }
        bool is_row = found || status != HR_OK;
        walk->next_row += is_row;
        if (!found || status != HR_OK) leave_file(source);
        if (!is_row || !is_wanted) continue;
        if (status != HR_OK) return status;
        hr_span bytes = hr_input_marked(&walk->input);
        *out = (hr_sequential_record){walk->file, {hr_arena_copy(arena, bytes.data, bytes.size), bytes.size}};
        return out->bytes.data ? HR_OK : hr_fail_memory(err);
    }
    return HR_OK;
}
