#include "insight/answers.h"

#include "core/json.h"
#include "core/path.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static const double SECONDS_FOR_CATCHING_UP = 0.1;

void put_text(hr_buffer *out, const char *text) {
    hr_buffer_append(out, text, strlen(text));
}

static const char *name_of_odd(double number) {
    if (isnan(number)) return "NaN";
    return number > 0 ? "Infinity" : "-Infinity";
}

/* With the fewest digits that give it back, as a float32 if it is one: 0.1, and not 0.100000001. */
void put_number(hr_buffer *out, double number) {
    char text[40];
    bool is_whole = fabs(number) < 1e15 && number == trunc(number);
    bool is_single = fabs(number) < 1e38 && (double)(float)number == number;
    if (!isfinite(number)) snprintf(text, sizeof text, "\"%s\"", name_of_odd(number));
    if (is_whole) snprintf(text, sizeof text, "%" PRId64, (int64_t)number);
    for (int digits = is_single ? 7 : 15; isfinite(number) && !is_whole && digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, number);
        if ((is_single ? strtof(text, NULL) : strtod(text, NULL)) == number) break;
    }
    put_text(out, text);
}

json_t *json_of_number(double number) {
    return isfinite(number) ? json_real(number) : json_string(name_of_odd(number));
}

static int append_to_buffer(const char *text, size_t size, void *buffer) {
    hr_buffer_append(buffer, text, size);
    return 0;
}

hr_status answer_with_json(insight_answer *out, json_t *taken, hr_error *err) {
    bool is_written = taken && json_dump_callback(taken, append_to_buffer, &out->body, JSON_COMPACT) == 0;
    json_decref(taken);
    return is_written ? HR_OK : hr_fail_memory(err);
}

/* A list that could not take an entry is dropped, and json_pack() then fails on it. */
static void append(json_t **list, json_t *entry) {
    if (json_array_append_new(*list, entry) == 0) return;
    json_decref(*list);
    *list = NULL;
}

static hr_status answer_runs(insight_store *store, insight_answer *out, hr_error *err) {
    HR_TRY(store_advance(store, SECONDS_FOR_CATCHING_UP, err));
    json_t *runs = json_array();
    for (size_t i = 0; i < store_run_count(store); i++) {
        const insight_run *run = store_run(store, i);
        append(&runs, json_pack("{ss sI sf sb}", "name", run->name, "revision", (json_int_t)run->revision,
                                "modified", run->modified, "is_read", run_unread_bytes(run) == 0));
    }
    store_progress progress = store_progress_of(store);
    json_t *answer = json_pack(
        "{so sI so sO sb sI sI}", "folder", hr_json_text(hr_path_name(store->root.path)), "time",
        (json_int_t)time(NULL), "runs", runs, "notes", store->notes, "is_searching", progress.is_searching,
        "total_bytes", (json_int_t)progress.total_bytes, "unread_bytes", (json_int_t)progress.unread_bytes);
    return answer_with_json(out, answer, err);
}

#define add_note(notes, ...)                                                                                 \
    do {                                                                                                     \
        hr_error words;                                                                                      \
        hr_error_set(&words, __VA_ARGS__);                                                                   \
        append(notes, hr_json_text(words.message));                                                          \
    } while (0)

static json_t *notes_on(const insight_run *run) {
    json_t *notes = json_array();
    for (size_t i = 0; i < RUN_COUNT(event_file, run->files); i++) {
        const event_file *file = &RUN_ITEMS(event_file, run->files)[i];
        if (file->error)
            add_note(&notes, "%s cannot be read: %s.", file->name, strerror(file->error));
        else if (file->size == file->size_at_end && file->offset < file->size)
            add_note(&notes, "%s ends in a half-written record, at byte %" PRIu64 ".", file->name,
                     file->offset);
        if (file->damaged_bytes)
            add_note(&notes, "%s is damaged at byte %" PRIu64 "; %" PRIu64 " bytes are left out.", file->name,
                     file->first_damage, file->damaged_bytes);
        if (file->unreadable_values)
            add_note(&notes, "%s has values that cannot be read: %" PRIu64 ".", file->name,
                     file->unreadable_values);
    }
    if (run->has_too_many_tags) add_note(&notes, "Only the first %d tags are shown.", MOST_TAGS);
    return notes;
}

static json_t *documents_of(const insight_run *run) {
    json_t *documents = json_array();
    for (size_t i = 0; i < RUN_DOCUMENT_COUNT; i++)
        if (run->stamps[i])
            append(&documents, json_pack("[sI]", run_documents[i], (json_int_t)run->stamps[i]));
    return documents;
}

static void list_tag(json_t **list, const run_tag *tag, uint64_t count, uint64_t last_place) {
    if (count > 0) append(list, json_pack("[sII]", tag->name, (json_int_t)count, (json_int_t)last_place));
}

static hr_status answer_run(const insight_run *run, const run_tag *no_tag, const insight_question *question,
                            insight_answer *out, hr_error *err) {
    (void)no_tag;
    (void)question;
    json_t *scalars = json_array(), *histograms = json_array(), *images = json_array(),
           *others = json_array();
    for (size_t i = 0; i < RUN_COUNT(run_tag, run->tags); i++) {
        const run_tag *tag = &RUN_ITEMS(run_tag, run->tags)[i];
        list_tag(&scalars, tag, tag->scalars.count, tag->scalars.last_place);
        list_tag(&histograms, tag, tag->histograms.count, tag->histograms.last_place);
        list_tag(&images, tag, tag->images.count, tag->images.last_place);
        list_tag(&others, tag, tag->others, 0);
    }
    json_t *graph = run->has_graph ? json_integer((json_int_t)run->graph_place) : json_null();
    json_t *answer =
        json_pack("{so so so so so so so}", "scalars", scalars, "histograms", histograms, "images", images,
                  "others", others, "graph", graph, "documents", documents_of(run), "notes", notes_on(run));
    return answer_with_json(out, answer, err);
}

static const struct {
    const char *name;
    route_function *answer;
    bool takes_tag;
} routes[] = {
    {"run", answer_run, false},
    {"document", answer_document, false},
    {"graph", answer_graph, false},
    {"curve", answer_curve, true},
    {"histograms", answer_histograms, true},
    {"pictures", answer_pictures, true},
    {"picture", answer_picture, true},
};

static hr_status dispatch(insight_store *store, const insight_question *question, insight_answer *out,
                          hr_error *err) {
    if (strcmp(question->route, "runs") == 0) return answer_runs(store, out, err);
    for (size_t i = 0; i < HR_COUNTOF(routes); i++) {
        if (strcmp(question->route, routes[i].name) != 0) continue;
        const insight_run *run = question->run ? store_find(store, question->run) : NULL;
        if (!run) return hr_fail(err, HR_ERR_INVALID, "there is no such run");
        const run_tag *tag = routes[i].takes_tag && question->name ? run_find_tag(run, question->name) : NULL;
        if (routes[i].takes_tag && !tag) return hr_fail(err, HR_ERR_INVALID, "the run has no such tag");
        return routes[i].answer(run, tag, question, out, err);
    }
    return hr_fail(err, HR_ERR_INVALID, "there is no such route");
}

hr_status insight_ask(insight_store *store, const insight_question *question, insight_answer *out,
                      hr_error *err) {
    *out = (insight_answer){.type = "application/json"};
    HR_TRY(dispatch(store, question, out, err));
    return out->body.failed ? hr_fail_memory(err) : HR_OK;
}
