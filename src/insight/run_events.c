/* Reading a run's events: once for their outline, and again for what a page looks at. */
#include "insight/run.h"

#include "core/cpu.h"
#include "core/json.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum { BYTES_BETWEEN_CLOCKS = 64 << 10, BUCKETS_FOR_A_PLACE = 2, TAG_NUMBER_BYTES = 200 };

void run_forget(insight_run *run) {
    for (size_t i = 0; i < RUN_COUNT(run_tag, run->tags); i++) {
        run_tag *tag = &RUN_ITEMS(run_tag, run->tags)[i];
        free(tag->name);
        hr_buffer_free(&tag->scalars.buckets);
        hr_buffer_free(&tag->histograms.places);
        hr_buffer_free(&tag->images.places);
    }
    hr_buffer_free(&run->tags);
    json_object_clear(run->tag_numbers);
    for (size_t i = 0; i < RUN_COUNT(event_file, run->files); i++) {
        event_file *file = &RUN_ITEMS(event_file, run->files)[i];
        *file =
            (event_file){.name = file->name, .inode = file->inode, .size = file->size, .error = file->error};
    }
    run->has_graph = run->has_steps = run->has_too_many_tags = run->must_reread = false;
}

static run_tag *tag_with_bytes(const insight_run *run, hr_span bytes) {
    const json_t *number = json_object_getn(run->tag_numbers, (const char *)bytes.data, bytes.size);
    return number ? &RUN_ITEMS(run_tag, run->tags)[json_integer_value(number)] : NULL;
}

run_tag *run_find_tag(const insight_run *run, const char *name) {
    run_tag *tags = RUN_ITEMS(run_tag, run->tags),
            *found = tag_with_bytes(run, (hr_span){(const uint8_t *)name, strlen(name)});
    for (size_t i = 0; !found && i < RUN_COUNT(run_tag, run->tags); i++)
        if (strcmp(tags[i].name, name) == 0) found = &tags[i];
    return found;
}

static char *shown_name(hr_span bytes) {
    hr_buffer spelt = {0};
    for (size_t i = 0; i < bytes.size; i++)
        hr_buffer_append(&spelt, bytes.data[i] ? (const void *)&bytes.data[i] : "\\x00",
                         bytes.data[i] ? 1 : 4);
    hr_buffer_append(&spelt, "", 1);
    json_t *text = spelt.failed ? NULL : hr_json_text((const char *)spelt.data);
    char *name = text ? strdup(json_string_value(text)) : NULL;
    json_decref(text);
    hr_buffer_free(&spelt);
    return name;
}

/* NULL if there are too many, or memory is short, which sets run->tags.failed. */
static run_tag *add_tag(insight_run *run, hr_span bytes) {
    size_t number = RUN_COUNT(run_tag, run->tags);
    run->has_too_many_tags = number == MOST_TAGS;
    run_tag *tag = run->has_too_many_tags ? NULL : hr_buffer_extend(&run->tags, sizeof *tag);
    if (!tag) return NULL;
    *tag = (run_tag){.name = shown_name(bytes)};
    if (tag->name && json_object_setn_new_nocheck(run->tag_numbers, (const char *)bytes.data, bytes.size,
                                                  json_integer((json_int_t)number)) == 0)
        return tag;
    free(tag->name);
    run->tags.size -= sizeof *tag;
    run->tags.failed = true;
    return NULL;
}

static bool is_discarded(const insight_run *run, uint64_t place, int64_t step) {
    const run_restart *restarts = RUN_ITEMS(run_restart, run->restarts);
    size_t low = 0, count = RUN_COUNT(run_restart, run->restarts);
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if (restarts[middle].place > place)
            high = middle;
        else
            low = middle + 1;
    }
    return low < count && step >= restarts[low].step; /* the next one has the lowest step of those to come */
}

static void note_restart(insight_run *run, run_restart restart) {
    const run_restart *restarts = RUN_ITEMS(run_restart, run->restarts);
    size_t count = RUN_COUNT(run_restart, run->restarts);
    bool is_known = count > 0 && restarts[count - 1].place >= restart.place;
    if (is_known || !run->has_steps || run->highest_step < restart.step) return;
    while (count > 0 && restarts[count - 1].step >= restart.step) count--;
    run->restarts.size = count * sizeof restart;
    hr_buffer_append(&run->restarts, &restart, sizeof restart);
    run->must_reread = true;
}

typedef struct {
    insight_run *run;
    event_file *file;
    size_t most_buckets;
    hr_arena scratch;
    uint64_t place;
    insight_event event;
} reading;

static void take_graph(reading *now, hr_span graph) {
    if (graph.size == 0) return;
    now->run->has_graph = true;
    now->run->graph_place = now->place;
}

/* A value that lies before its tag's last one shows that two files grow at once. */
static void check_order(reading *now, uint64_t count, uint64_t last_place) {
    now->run->must_reread |= count > 0 && now->place < last_place;
}

static void take_scalar(reading *now, tag_curve *scalars, const event_value *value) {
    curve_point point = {scalars->count, now->event.step, now->event.time, 0};
    check_order(now, scalars->count, scalars->last_place);
    if (value_scalar(value, &now->scratch, &point.value))
        curve_add(scalars, point, now->place, now->most_buckets);
    else
        now->file->unreadable_values++;
    now->run->tags.failed |= scalars->buckets.failed;
}

static void take_place(reading *now, place_list *list) {
    check_order(now, list->count, list->last_place);
    places_add(list, now->place, now->most_buckets / BUCKETS_FOR_A_PLACE);
    now->run->tags.failed |= list->places.failed;
}

static void take_value(reading *now, const event_value *value) {
    insight_run *run = now->run;
    run_tag *tag = tag_with_bytes(run, value->tag);
    if (!tag) tag = add_tag(run, value->tag);
    if (!tag) return;
    if (value->is_tensor && value->is_typed) tag->tensor_kind = value->kind;
    if (is_discarded(run, now->place, now->event.step)) return;
    run->highest_step = run->has_steps ? HR_MAX(run->highest_step, now->event.step) : now->event.step;
    run->has_steps = true;
    switch (value->is_typed ? value->kind : tag->tensor_kind) {
    case KIND_SCALAR: take_scalar(now, &tag->scalars, value); break;
    case KIND_HISTOGRAM:
    case KIND_NUMBERS: take_place(now, &tag->histograms); break;
    case KIND_IMAGE: take_place(now, &tag->images); break;
    case KIND_GRAPH: take_graph(now, value_graph(value)); break;
    case KIND_OTHER: tag->others++; break;
    }
}

static void take_record(reading *now, hr_span record) {
    bool is_event = event_parse(record, &now->event);
    if (is_event) {
        if (now->event.is_restart) note_restart(now->run, (run_restart){now->place, now->event.step});
        take_graph(now, now->event.graph);
        for (event_value value; event_next_value(&now->event, &value);) take_value(now, &value);
    }
    if (!is_event || now->event.values.failed) now->file->unreadable_values++;
}

static bool open_reader(const insight_run *run, const event_file *file, record_reader *reader) {
    struct stat status;
    reader->descriptor = insight_root_get(run->root, run->folder, file->name, S_IFREG, &status);
    return reader->descriptor >= 0;
}

static void close_reader(record_reader *reader) {
    if (reader->descriptor >= 0) close(reader->descriptor);
    hr_buffer_free(&reader->window);
}

/* False if the time ran out first. */
static bool read_file(reading *now, size_t number, double deadline) {
    event_file *file = now->file = &RUN_ITEMS(event_file, now->run->files)[number];
    if (file->size == file->size_at_end) return true;
    record_reader reader = {.size = file->size, .offset = file->offset};
    record_outcome outcome = open_reader(now->run, file, &reader) ? RECORD_WHOLE : RECORD_FAILED;
    uint64_t next_clock = file->offset + BYTES_BETWEEN_CLOCKS;
    while (outcome == RECORD_WHOLE || outcome == RECORD_DAMAGED) {
        if (file->offset >= next_clock || outcome == RECORD_DAMAGED) {
            if (hr_seconds() > deadline) break;
            next_clock = file->offset + BYTES_BETWEEN_CLOCKS;
        }
        hr_span record;
        now->place = place_of(number, file->offset);
        outcome = record_next(&reader, &record);
        if (outcome == RECORD_WHOLE) take_record(now, record);
        if (outcome == RECORD_DAMAGED && file->damaged_bytes == 0) file->first_damage = file->offset;
        if (outcome == RECORD_DAMAGED) file->damaged_bytes += reader.offset - file->offset;
        file->offset = reader.offset;
    }
    if (outcome == RECORD_FAILED) file->error = errno;
    if (outcome == RECORD_FAILED || outcome == RECORD_NONE) file->size_at_end = file->size;
    file->end_mark = end_mark_at(reader.descriptor, file->offset);
    close_reader(&reader);
    now->run->revision++;
    return file->size == file->size_at_end;
}

hr_status run_read(insight_run *run, double deadline, size_t most_buckets, hr_error *err) {
    reading now = {.run = run, .most_buckets = most_buckets};
    for (;;) {
        size_t done = 0, count = RUN_COUNT(event_file, run->files);
        while (done < count && read_file(&now, done, deadline)) done++;
        if (done < count || !run->must_reread) break;
        run_forget(run); /* only now, so that one more pass serves any number of restarts */
    }
    hr_arena_free(&now.scratch);
    return run->tags.failed || run->restarts.failed ? hr_fail_memory(err) : HR_OK;
}

size_t run_memory(const insight_run *run) {
    size_t bytes = run->tags.capacity;
    for (size_t i = 0; i < RUN_COUNT(run_tag, run->tags); i++) {
        const run_tag *tag = &RUN_ITEMS(run_tag, run->tags)[i];
        bytes +=
            tag->scalars.buckets.capacity + tag->histograms.places.capacity + tag->images.places.capacity;
        bytes += TAG_NUMBER_BYTES;
    }
    return bytes;
}

void run_shrink(insight_run *run, size_t most_buckets) {
    for (size_t i = 0; i < RUN_COUNT(run_tag, run->tags); i++) {
        run_tag *tag = &RUN_ITEMS(run_tag, run->tags)[i];
        curve_shrink(&tag->scalars, most_buckets);
        places_shrink(&tag->histograms, most_buckets / BUCKETS_FOR_A_PLACE);
        places_shrink(&tag->images, most_buckets / BUCKETS_FOR_A_PLACE);
    }
}

void run_cursor_close(run_cursor *cursor) {
    if (cursor->is_open) close_reader(&cursor->reader);
    cursor->is_open = false;
}

static bool open_cursor(run_cursor *cursor) {
    size_t number = cursor->place >> OFFSET_BITS;
    if (number >= RUN_COUNT(event_file, cursor->run->files)) return false;
    const event_file *file = &RUN_ITEMS(event_file, cursor->run->files)[number];
    cursor->reader = (record_reader){.size = file->offset, .offset = cursor->place - place_of(number, 0)};
    cursor->is_open = file->offset == 0 || open_reader(cursor->run, file, &cursor->reader);
    if (file->offset == 0) cursor->reader.descriptor = -1; /* it may be one that cannot be opened */
    return cursor->is_open;
}

bool run_next_event(run_cursor *cursor) {
    while (cursor->is_open || open_cursor(cursor)) {
        size_t number = cursor->place >> OFFSET_BITS;
        cursor->place = place_of(number, cursor->reader.offset);
        hr_span record;
        record_outcome outcome = record_next(&cursor->reader, &record);
        if (outcome == RECORD_FAILED) return false;
        if (outcome == RECORD_WHOLE && event_parse(record, &cursor->event)) return true;
        if (outcome != RECORD_NONE) continue;
        run_cursor_close(cursor);
        cursor->place = place_of(number + 1, 0);
    }
    return false;
}

bool run_next_value(run_cursor *cursor, event_value *out) {
    do {
        while (event_next_value(&cursor->event, out)) {
            const run_tag *tag = cursor->tag;
            if (!tag || tag_with_bytes(cursor->run, out->tag) != tag) continue;
            if (is_discarded(cursor->run, cursor->place, cursor->event.step)) continue;
            if (!out->is_typed) out->kind = tag->tensor_kind;
            return true;
        }
    } while (run_next_event(cursor));
    return false;
}
