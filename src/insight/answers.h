/* What the pages ask for. The server answers as they ask, and a report holds the answers beforehand. The
 * routes are listed in docs/insight.md. */
#ifndef HR_INSIGHT_ANSWERS_H
#define HR_INSIGHT_ANSWERS_H

#include "insight/store.h"

typedef struct {
    const char *route;
    const char *run, *name; /* names, never paths: a run's, and a tag's or a document's; or NULL */
    uint64_t from, to;      /* a curve's points, without `to`; for a picture, its record's place and number */
    uint64_t most;          /* buckets or steps; 0 for the usual number */
} insight_question;

typedef struct {
    const char *type; /* its media type */
    hr_buffer body;
} insight_answer;

/* HR_ERR_INVALID means that there is no such thing. Free out->body even if this fails. */
HR_MUST_USE hr_status insight_ask(insight_store *store, const insight_question *question, insight_answer *out,
                                  hr_error *err);

/* The routes that have files of their own. `tag` is NULL for those that take none. */
typedef hr_status route_function(const insight_run *run, const run_tag *tag, const insight_question *question,
                                 insight_answer *out, hr_error *err);
route_function answer_curve, answer_histograms, answer_pictures, answer_picture, answer_graph,
    answer_document;

/* In JSON, a number that is not finite is "NaN", "Infinity" or "-Infinity". */
void put_text(hr_buffer *out, const char *text);
void put_number(hr_buffer *out, double number);
HR_MUST_USE hr_status answer_with_json(insight_answer *out, json_t *taken, hr_error *err);
json_t *json_of_number(double number);

#define fail_as_changed(err) hr_fail(err, HR_ERR_IO, "the event files have changed since they were read")

#endif
