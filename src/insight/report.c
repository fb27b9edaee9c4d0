/* The pages with every answer that they ask for, in one file. Each answer is a line of three words: its
 * question, "ok" or "failed", and its deflated bytes. The first and last are in Base64, which is no markup.
 */
#include "insight/insight.h"

#include "core/staged_file.h"
#include "insight/answers.h"
#include "insight/page.h"

#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

/* What the whole report may hold. A tag gets an equal share, between the two bounds that follow. */
typedef struct {
    uint64_t in_all, least, most;
} allowance;

static const allowance CURVE_BUCKETS = {200000, 64, 8192}, HISTOGRAM_STEPS = {20000, 8, 128},
                       PICTURE_STEPS = {400, 2, 16};

typedef struct {
    insight_store store;
    const hr_observer *observer;
    hr_staged_file *file;
    uint64_t written;
    hr_buffer pending;
    uint64_t buckets, histogram_steps, picture_steps; /* for each tag */
} report;

static void put_base64(hr_buffer *out, const uint8_t *data, size_t size) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < size; at += 3) {
        uint8_t bytes[4] = {0};
        size_t count = HR_MIN(size - at, 3);
        memcpy(bytes + 1, data + at, count);
        char word[4];
        for (size_t i = 0; i < 4; i++) word[i] = digits[hr_load_u32be(bytes) >> (18 - 6 * i) & 63];
        hr_buffer_append(out, word, count + 1); /* browsers need no padding */
    }
}

static void put_deflated(hr_buffer *out, const uint8_t *data, size_t size) {
    uLongf packed_size = compressBound(size);
    uint8_t *packed = malloc(packed_size);
    if (packed && compress(packed, &packed_size, data, size) == Z_OK)
        put_base64(out, packed, packed_size);
    else
        out->failed = true;
    free(packed);
}

/* As pages/answers.js spells it. */
static void put_question(hr_buffer *out, const insight_question *question) {
    bool is_picture = strcmp(question->route, "picture") == 0;
    char place[50];
    snprintf(place, sizeof place, "%" PRIu64 " %" PRIu64, question->from, question->to);
    const char *parts[] = {question->route, question->run, question->name, is_picture ? place : NULL};
    hr_buffer key = {0};
    for (size_t i = 0; i < HR_COUNTOF(parts); i++)
        hr_buffer_append(&key, parts[i] ? parts[i] : "", parts[i] ? strlen(parts[i]) + 1 : 1);
    put_base64(out, key.data, key.size);
    out->failed |= key.failed;
    hr_buffer_free(&key);
}

static hr_status flush(report *out, hr_error *err) {
    if (out->pending.failed) return hr_fail_memory(err);
    HR_TRY(hr_staged_write(out->file, out->written, out->pending.data, out->pending.size, err));
    out->written += out->pending.size;
    out->pending.size = 0;
    return HR_OK;
}

/* An answer that fails is shown as the server's would be. If `parsed` is given, it gets the JSON, or NULL. */
static hr_status add(report *out, insight_question question, json_t **parsed, hr_error *err) {
    insight_answer answer;
    hr_error cause;
    bool is_answered = insight_ask(&out->store, &question, &answer, &cause) == HR_OK;
    hr_span body = {answer.body.data, answer.body.size};
    if (parsed) *parsed = is_answered ? json_loadb((const char *)body.data, body.size, 0, NULL) : NULL;
    if (!is_answered) {
        hr_notice(out->observer, "%s: %s", question.run ? question.run : "the runs", cause.message);
        body = (hr_span){(const uint8_t *)cause.message, strlen(cause.message)};
    }
    put_question(&out->pending, &question);
    put_text(&out->pending, is_answered ? " ok " : " failed ");
    put_deflated(&out->pending, body.data, body.size);
    put_text(&out->pending, "\n");
    hr_buffer_free(&answer.body);
    return flush(out, err);
}

static hr_status add_pictures(report *out, const char *run, const char *tag, hr_error *err) {
    json_t *list;
    hr_status status =
        add(out, (insight_question){"pictures", run, tag, .most = out->picture_steps}, &list, err);
    const json_t *steps = json_object_get(list, "steps");
    for (size_t i = 0; i < json_array_size(steps); i++) {
        const json_t *step = json_array_get(steps, i);
        uint64_t place = strtoull(json_string_value(json_object_get(step, "place")), NULL, 10);
        uint64_t count = (uint64_t)json_integer_value(json_object_get(step, "count"));
        for (uint64_t number = 0; number < count && status == HR_OK; number++)
            status = add(out, (insight_question){"picture", run, tag, place, number, 0}, NULL, err);
    }
    json_decref(list);
    return status;
}

/* The page shows the sheets of samples.json in place of the events' copies of them. */
static hr_status add_document(report *out, const char *run, const char *name, bool *has_sheets,
                              hr_error *err) {
    json_t *samples = NULL;
    bool names_sheets = strcmp(name, "samples.json") == 0;
    hr_status status =
        add(out, (insight_question){"document", run, name, 0, 0, 0}, names_sheets ? &samples : NULL, err);
    const json_t *batches = json_object_get(samples, "batches");
    for (size_t i = 0; i < json_array_size(batches) && status == HR_OK; i++) {
        const char *sheet = json_string_value(json_object_get(json_array_get(batches, i), "sheet"));
        status = add(out, (insight_question){"document", run, sheet, 0, 0, 0}, NULL, err);
        *has_sheets = true;
    }
    json_decref(samples);
    return status;
}

static hr_status add_tag(report *out, const char *run, const run_tag *tag, bool has_sheets, hr_error *err) {
    if (tag->scalars.count > 0)
        HR_TRY(add(out,
                   (insight_question){"curve", run, tag->name, 0, tag->scalars.shift ? tag->scalars.count : 0,
                                      out->buckets},
                   NULL, err));
    if (tag->histograms.count > 0)
        HR_TRY(add(out, (insight_question){"histograms", run, tag->name, .most = out->histogram_steps}, NULL,
                   err));
    if (tag->images.count == 0 || (has_sheets && strcmp(tag->name, "samples") == 0)) return HR_OK;
    return add_pictures(out, run, tag->name, err);
}

static hr_status add_run(report *out, const insight_run *run, hr_error *err) {
    bool has_sheets = false;
    HR_TRY(add(out, (insight_question){.route = "run", .run = run->name}, NULL, err));
    if (run->has_graph) HR_TRY(add(out, (insight_question){.route = "graph", .run = run->name}, NULL, err));
    for (size_t i = 0; i < RUN_DOCUMENT_COUNT; i++)
        if (run->stamps[i]) HR_TRY(add_document(out, run->name, run_documents[i], &has_sheets, err));
    for (size_t i = 0; i < RUN_COUNT(run_tag, run->tags); i++)
        HR_TRY(add_tag(out, run->name, &RUN_ITEMS(run_tag, run->tags)[i], has_sheets, err));
    return HR_OK;
}

static uint64_t share_of(allowance allowed, uint64_t tags) {
    return HR_CLAMP(allowed.in_all / HR_MAX(tags, 1), allowed.least, allowed.most);
}

static void share_out(report *out) {
    uint64_t long_curves = 0, histograms = 0, pictures = 0;
    for (size_t i = 0; i < store_run_count(&out->store); i++) {
        const hr_buffer *tags = &store_run(&out->store, i)->tags;
        for (size_t j = 0; j < RUN_COUNT(run_tag, *tags); j++) {
            const run_tag *tag = &RUN_ITEMS(run_tag, *tags)[j];
            long_curves += tag->scalars.count > CURVE_BUCKETS.least;
            histograms += tag->histograms.count > 0;
            pictures += tag->images.count > 0;
        }
    }
    out->buckets = share_of(CURVE_BUCKETS, long_curves);
    out->histogram_steps = share_of(HISTOGRAM_STEPS, histograms);
    out->picture_steps = share_of(PICTURE_STEPS, pictures);
}

static hr_status read_everything(report *out, hr_error *err) {
    store_progress progress;
    do {
        HR_TRY(store_advance(&out->store, 0.1, err));
        progress = store_progress_of(&out->store);
        HR_TRY(hr_progress(out->observer, "reading", progress.total_bytes - progress.unread_bytes,
                           progress.total_bytes, err));
    } while (progress.is_searching || progress.unread_bytes > 0);
    for (size_t i = 0; i < json_array_size(out->store.notes); i++)
        hr_notice(out->observer, "%s", json_string_value(json_array_get(out->store.notes, i)));
    return HR_OK;
}

static hr_status write_report(report *out, hr_error *err) {
    page_policy policy;
    HR_TRY(page_write(true, &out->pending, &policy, err));
    put_text(&out->pending, "<script type=\"text/plain\" id=\"answers\">\n");
    HR_TRY(add(out, (insight_question){.route = "runs"}, NULL, err));
    share_out(out);
    for (size_t i = 0, count = store_run_count(&out->store); i < count; i++) {
        HR_TRY(hr_progress(out->observer, "writing", i, count, err));
        HR_TRY(add_run(out, store_run(&out->store, i), err));
    }
    put_text(&out->pending, "</script>\n");
    HR_TRY(flush(out, err));
    return hr_staged_finish(out->file, err);
}

static bool is_report(const char *path) {
    char start[sizeof PAGE_START] = "";
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "rb") : NULL;
    if (!file) return false;
    bool is_read = fread(start, sizeof start - 1, 1, file) == 1;
    fclose(file);
    return is_read && strcmp(start, PAGE_START) == 0;
}

hr_status insight_export(const char *folder, const char *path, bool force, const hr_observer *observer,
                         hr_error *err) {
    HR_TRY(page_check(err));
    report out = {.observer = observer};
    hr_status status = store_open(folder, &out.store, err);
    if (status == HR_OK) status = hr_staged_create(path, &out.file, err);
    if (status == HR_OK) status = read_everything(&out, err);
    if (status == HR_OK && store_run_count(&out.store) == 0)
        status =
            hr_fail(err, HR_ERR_IO,
                    "%s holds no runs; give the --out folder of headrace train, or one above it", folder);
    if (status == HR_OK) status = write_report(&out, err);
    if (status == HR_OK) status = hr_staged_publish(out.file, force || is_report(path), err);
    if (status == HR_ERR_EXISTS) hr_error_append(err, "; it is no report, so only --force replaces it");
    hr_staged_free(out.file);
    hr_buffer_free(&out.pending);
    store_close(&out.store);
    return status;
}
