/* Histograms and pictures, which are read from their records when a page wants them. */
#include "insight/answers.h"

#include "insight/histogram.h"

#include <math.h>
#include <stdio.h>

enum { MOST_STEPS = MOST_BUCKETS, USUAL_HISTOGRAMS = 128 };

/* Writes the keys of one step's object. */
typedef hr_status step_writer(const run_cursor *cursor, const event_value *value, hr_arena *arena,
                              hr_buffer *out, hr_error *err);

static bool find_value(run_cursor *cursor, bool wants_picture, event_value *out) {
    uint64_t place = cursor->place;
    while (run_next_value(cursor, out) && cursor->place == place)
        if (wants_picture ? out->kind == KIND_IMAGE
                          : out->kind == KIND_HISTOGRAM || out->kind == KIND_NUMBERS)
            return true;
    return false;
}

static void put_field(hr_buffer *out, const char *before, double number) {
    put_text(out, before);
    put_number(out, fabs(number) < 1e38 && number != trunc(number) ? (float)number : number);
}

static hr_status put_histogram(const run_cursor *cursor, const event_value *value, hr_arena *arena,
                               hr_buffer *out, hr_error *err) {
    (void)cursor;
    histogram made;
    HR_TRY(histogram_of(value, arena, &made, err));
    put_field(out, "\"count\":", made.count);
    put_field(out, ",\"mean\":", made.mean);
    put_field(out, ",\"deviation\":", made.deviation);
    for (size_t i = 0; i < HISTOGRAM_QUANTILES; i++)
        put_field(out, i ? "," : ",\"quantiles\":[", made.quantiles[i]);
    for (size_t i = 0; i < HISTOGRAM_BINS; i++)
        put_field(out, i ? "," : "],\"bins\":[", round(made.bins[i] * 100) / 100);
    put_text(out, "]");
    return HR_OK;
}

static hr_status put_pictures(const run_cursor *cursor, const event_value *value, hr_arena *arena,
                              hr_buffer *out, hr_error *err) {
    picture_list pictures;
    HR_TRY(value_pictures(value, arena, &pictures, err));
    char text[80];
    snprintf(text, sizeof text, "\"place\":\"%" PRIu64 "\",\"count\":%zu", cursor->place, pictures.count);
    put_text(out, text);
    return HR_OK;
}

static hr_status put_step(run_cursor *cursor, step_writer *write, hr_arena *arena, hr_buffer *out,
                          hr_error *err) {
    event_value value;
    if (!find_value(cursor, write == put_pictures, &value)) return fail_as_changed(err);
    put_field(out, "{\"step\":", (double)cursor->event.step);
    put_text(out, ",");
    hr_status status = write(cursor, &value, arena, out, err);
    if (status != HR_OK) hr_error_prefix(err, "%s, step %" PRId64, cursor->tag->name, cursor->event.step);
    put_text(out, "}");
    return status;
}

static hr_status put_steps(const insight_run *run, const run_tag *tag, const place_list *list, uint64_t most,
                           step_writer *write, hr_buffer *out, hr_error *err) {
    uint64_t places[MOST_STEPS];
    size_t count = places_choose(list, HR_CLAMP(most, 2, MOST_STEPS), places);
    hr_arena arena = {0};
    hr_status status = HR_OK;
    put_field(out, "{\"count\":", (double)list->count);
    put_text(out, ",\"steps\":[");
    for (size_t i = 0; i < count && status == HR_OK; i++) {
        run_cursor cursor = {.run = run, .tag = tag, .place = places[i]};
        if (i > 0) put_text(out, ",");
        status = put_step(&cursor, write, &arena, out, err);
        run_cursor_close(&cursor);
        hr_arena_reset(&arena);
    }
    put_text(out, "]}");
    hr_arena_free(&arena);
    return status;
}

hr_status answer_histograms(const insight_run *run, const run_tag *tag, const insight_question *question,
                            insight_answer *out, hr_error *err) {
    uint64_t most = question->most ? question->most : USUAL_HISTOGRAMS;
    return put_steps(run, tag, &tag->histograms, most, put_histogram, &out->body, err);
}

hr_status answer_pictures(const insight_run *run, const run_tag *tag, const insight_question *question,
                          insight_answer *out, hr_error *err) {
    uint64_t most = question->most ? question->most : MOST_STEPS;
    return put_steps(run, tag, &tag->images, most, put_pictures, &out->body, err);
}

/* Never a type that can hold a script, as SVG can. */
static const char *type_of_picture(hr_span bytes) {
    if (hr_span_starts_with(bytes, "\xFF\xD8")) return "image/jpeg";
    return hr_span_starts_with(bytes, "GIF8") ? "image/gif" : "image/png";
}

hr_status answer_picture(const insight_run *run, const run_tag *tag, const insight_question *question,
                         insight_answer *out, hr_error *err) {
    run_cursor cursor = {.run = run, .tag = tag, .place = question->from};
    hr_arena arena = {0};
    event_value value;
    picture_list pictures = {0};
    hr_status status =
        find_value(&cursor, true, &value) ? value_pictures(&value, &arena, &pictures, err) : HR_OK;
    if (status == HR_OK && question->to >= pictures.count)
        status = hr_fail(err, HR_ERR_INVALID, "there is no such picture");
    if (status == HR_OK) {
        hr_span picture = pictures.items[question->to];
        out->type = type_of_picture(picture);
        hr_buffer_append(&out->body, picture.data, picture.size);
    }
    hr_arena_free(&arena);
    run_cursor_close(&cursor);
    return status;
}
