/* The parts of a TensorBoard event; see schemas/event.proto. A file holds millions, so they are found in
 * place, and only the larger messages within are unpacked, when they are wanted. */
#ifndef HR_INSIGHT_EVENT_H
#define HR_INSIGHT_EVENT_H

#include "core/arena.h"
#include "core/bytes.h"
#include "core/error.h"
#include "schemas/event.pb-c.h"

typedef enum { KIND_OTHER, KIND_SCALAR, KIND_HISTOGRAM, KIND_NUMBERS, KIND_IMAGE, KIND_GRAPH } value_kind;

typedef struct {
    double time;
    int64_t step;
    bool is_restart; /* what was written earlier, from this step on, no longer counts */
    hr_span graph;   /* a GraphDef, or empty */
    hr_cursor values;
} insight_event;

typedef struct {
    hr_span tag, body;
    bool is_tensor; /* `body` is a Tensor, as TensorFlow 2 writes everything */
    bool is_typed;  /* otherwise it is a tensor of the same kind as its tag's earlier ones */
    value_kind kind;
} event_value;

/* False if these bytes are no event. */
bool event_parse(hr_span record, insight_event *out);

/* False after the last one, and at damage, which sets event->values.failed. */
bool event_next_value(insight_event *event, event_value *out);

/* False if it is not one number. */
bool value_scalar(const event_value *value, hr_arena *scratch, double *out);

/* A value of KIND_GRAPH has a GraphDef for each function that ran. This is the largest, or empty. */
hr_span value_graph(const event_value *value);

typedef struct {
    const hr_span *items;
    size_t count;
} picture_list;

HR_MUST_USE hr_status value_pictures(const event_value *value, hr_arena *arena, picture_list *out,
                                     hr_error *err);

typedef struct {
    double *items;
    size_t count;
} number_list;

HR_MUST_USE hr_status tensor_numbers(hr_span tensor, hr_arena *arena, number_list *out, hr_error *err);

#endif
