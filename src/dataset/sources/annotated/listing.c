#include "dataset/sources/annotated/listing.h"

#include "core/path.h"
#include "core/text_file.h"
#include "dataset/file_stamp.h"

#include <stdlib.h>
#include <string.h>

void hr_listing_name_row(const hr_source *source, uint64_t row, hr_error *err) {
    const hr_listing *listing = (const hr_listing *)source;
    const char *name = hr_listing_entry(listing, row)->name;
    if (name[0] == '\0')
        hr_error_prefix(err, "%s: row %" PRIu64, listing->list, row);
    else if (name[0] == '/' || strcmp(listing->folder, ".") == 0)
        hr_error_prefix(err, "%s: row %" PRIu64, name, row);
    else
        hr_error_prefix(err, "%s/%s: row %" PRIu64, listing->folder, name, row);
}

/* The names too, because one file may hold several splits. */
bool hr_listing_digest(hr_source *source, hr_digest *digest) {
    const hr_listing *listing = (const hr_listing *)source;
    hr_digest_add(digest, &listing->contents, sizeof listing->contents);
    for (uint64_t row = 0; row < source->rows; row++)
        hr_digest_add_text(digest, hr_listing_entry(listing, row)->name);
    return true;
}

hr_status hr_listing_stamp(hr_source *source, hr_digest *stamp, hr_error *err) {
    const hr_listing *listing = (const hr_listing *)source;
    hr_listing_digest(source, stamp);
    hr_status status = hr_stamp_path(stamp, listing->folder, err);
    hr_arena scratch = {0};
    for (uint64_t row = 0; row < source->rows && status == HR_OK; row++) {
        hr_arena_reset(&scratch);
        status = hr_stamp_row_file(
            stamp, hr_path_join(&scratch, listing->folder, hr_listing_entry(listing, row)->name), err);
    }
    hr_arena_free(&scratch);
    return status;
}

void hr_listing_close(hr_source *source) {
    hr_listing *listing = (hr_listing *)source;
    hr_buffer_free(&listing->entries);
    json_decref(listing->labels);
}

hr_status hr_listing_path(const hr_source_files *files, const char **out, hr_error *err) {
    *out = files->path.values[0];
    if (files->path.count == 1) return HR_OK;
    return hr_fail(err, HR_ERR_INVALID, "this source takes one \"path\"; join several with \"concat\"");
}

hr_status hr_listing_read(hr_listing *listing, const char *path, hr_arena *arena, char **text,
                          hr_error *err) {
    hr_arena scratch = {0};
    hr_span bytes;
    hr_status status = hr_read_text_within(path, HR_LIMIT_LIST_BYTES, &scratch, &bytes, err);
    if (status == HR_OK && memchr(bytes.data, '\0', bytes.size))
        status = hr_fail(err, HR_ERR_CORRUPT, "%s: not a text file", path);
    *text = status == HR_OK ? hr_arena_alloc(arena, bytes.size + 1) : NULL;
    if (*text) {
        memcpy(*text, bytes.data, bytes.size);
        (*text)[bytes.size] = '\0';
        hr_digest_add(&listing->contents, bytes.data, bytes.size);
    } else if (status == HR_OK) {
        status = hr_fail_memory(err);
    }
    hr_arena_free(&scratch);
    return status;
}

hr_list_lines hr_listing_lines(char *text) {
    return (hr_list_lines){.rest = {(const uint8_t *)text, strlen(text)}};
}

char *hr_next_line(hr_list_lines *lines) {
    hr_span line;
    if (!hr_take_listed_line(lines, &line)) return NULL;
    char *text = (char *)line.data;
    text[line.size] = '\0';
    return text;
}

hr_status hr_listing_add(hr_listing *listing, hr_listed entry, hr_error *err) {
    hr_buffer_append(&listing->entries, &entry, sizeof entry);
    if (!entry.name || listing->entries.failed) return hr_fail_memory(err);
    listing->base.rows++;
    return HR_OK;
}

void hr_listing_set_columns(hr_listing *listing, const hr_column *columns, size_t count) {
    hr_schema *schema = &listing->base.schema;
    schema->columns = columns;
    schema->column_count = count;
    schema->picture_column = columns[HR_LISTED_IMAGE].name;
}

hr_status hr_listing_read_file(const char *path, const hr_row_request *request, hr_tensor *value,
                               hr_error *err) {
    if (!path) return hr_fail_memory(err);
    hr_span bytes;
    hr_status status = hr_read_file_within(path, HR_LIMIT_ROW_BYTES, request->arena, &bytes, err);
    if (status == HR_OK)
        return hr_tensor_of_span(value, HR_BYTES, bytes.data, bytes.size, request->arena, err);
    hr_error_append(err, " (row %" PRIu64 ")", request->row);
    return status;
}

hr_status hr_listing_read_row(hr_listing *listing, const hr_row_request *request, hr_tensor *values,
                              hr_error *err) {
    const hr_listed *entry = hr_listing_entry(listing, request->row);
    if (entry->problem) {
        hr_error_set(err, "%s", entry->problem);
        hr_listing_name_row(&listing->base, request->row, err);
        return HR_ERR_CORRUPT;
    }
    if (request->wanted[HR_LISTED_IMAGE])
        HR_TRY(hr_listing_read_file(hr_path_join(request->arena, listing->folder, entry->name), request,
                                    &values[HR_LISTED_IMAGE], err));
    return hr_tensor_of_span(&values[HR_LISTED_FILE_NAME], HR_STRING, entry->name, strlen(entry->name),
                             request->arena, err);
}

hr_status hr_listing_array(const hr_column *column, size_t length, hr_arena *arena, hr_tensor *out,
                           hr_error *err) {
    hr_shape shape = column->shape;
    shape.dims[0] = (int64_t)length;
    size_t size; /* with padding it may be far larger than its file */
    if (hr_shape_bytes(&shape, column->dtype, &size) && hr_is_past_limit(HR_LIMIT_ROW_BYTES, size))
        return hr_fail_limit(err, HR_LIMIT_ROW_BYTES, "\"%s\" would have %zu bytes", column->name, size);
    return hr_tensor_alloc(out, column->dtype, &shape, arena, err);
}

static hr_status set_label(hr_listing *listing, const char *name, size_t label, hr_error *err) {
    if (!listing->labels) listing->labels = json_object();
    bool is_set = json_object_set_new_nocheck(listing->labels, name, json_integer((json_int_t)label)) == 0;
    return is_set ? HR_OK : hr_fail_memory(err);
}

hr_status hr_listing_note_class(hr_listing *listing, const char *name, hr_error *err) {
    return json_object_get(listing->labels, name) ? HR_OK : set_label(listing, name, 0, err);
}

static hr_status sort_noted_classes(hr_listing *listing, hr_text_list *out, hr_error *err) {
    hr_arena *arena = &listing->base.arena;
    const char **names = hr_arena_array(arena, json_object_size(listing->labels), sizeof *names), *name;
    if (!names) return hr_fail_memory(err);
    *out = (hr_text_list){names, 0};
    json_t *label;
    json_object_foreach(listing->labels, name, label) {
        names[out->count] = hr_arena_text(arena, name);
        if (!names[out->count++]) return hr_fail_memory(err);
    }
    qsort(names, out->count, sizeof *names, hr_compare_texts);
    return HR_OK;
}

hr_status hr_listing_set_classes(hr_listing *listing, hr_text_list given, hr_error *err) {
    if (given.values)
        json_object_clear(listing->labels);
    else
        HR_TRY(sort_noted_classes(listing, &given, err));
    for (size_t label = given.count; label-- > 0;)
        HR_TRY(set_label(listing, given.values[label], label, err));
    listing->base.schema.classes = given.values;
    listing->base.schema.class_count = given.count;
    return HR_OK;
}

int32_t hr_listing_label(const hr_listing *listing, const char *name) {
    const json_t *label = json_object_get(listing->labels, name);
    return label ? (int32_t)json_integer_value(label) : -1;
}
