/* What flows through the streams of a plan: not a sample, but the means to make it. A ticket is a few
 * numbers, so every rank can follow the whole order cheaply, and a state can hold those that wait in buffers.
 */
#ifndef HR_ENGINE_PIPELINE_TICKET_H
#define HR_ENGINE_PIPELINE_TICKET_H

#include "engine/pipeline/plan.h"

typedef struct hr_ticket hr_ticket;

/* A ticket within another. In a pack, `start` and `length` say which part of the sequence. */
typedef struct {
    hr_ticket *ticket;
    uint64_t start, length;
} hr_member;

/* A value that was made for a decision, kept so that it need not be made again. */
typedef struct hr_held {
    struct hr_held *next;
    size_t value;
    hr_tensor tensor;
} hr_held;

struct hr_ticket {
    atomic_size_t references;
    const hr_node *node; /* its issuer; if that is indexed, the position says everything */
    hr_position position;
    uint64_t choice; /* a join's input, flat_map's piece, or a batch's bucket */

    hr_held *held;
    hr_arena arena;
    hr_plan_memory *memory; /* which `held_bytes` are charged to */
    size_t held_bytes;

    size_t member_count;
    hr_member members[];
};

/* Takes over the members' references, unless it fails. */
HR_MUST_USE hr_status hr_ticket_create(const hr_node *node, hr_position position, uint64_t choice,
                                       const hr_member *members, size_t count, hr_ticket **out,
                                       hr_error *err);
hr_ticket *hr_ticket_retain(hr_ticket *ticket);
void hr_ticket_release(hr_ticket *ticket); /* NULL is allowed */

/* Copies a value into the ticket if the budget allows. A stream source's ticket must hold its values, so for
 * that it is an error if they do not fit. */
HR_MUST_USE hr_status hr_ticket_hold(hr_ticket *ticket, const hr_value *value, const hr_tensor *tensor,
                                     hr_plan_memory *memory, hr_error *err);

/* A list of members. Starts as {0}. */
typedef struct {
    hr_buffer buffer;
} hr_members;

static inline size_t hr_members_count(const hr_members *list) {
    return list->buffer.size / sizeof(hr_member);
}

static inline hr_member *hr_members_at(const hr_members *list, size_t index) {
    return (hr_member *)list->buffer.data + index;
}

/* Takes over the reference, even if it fails. */
HR_MUST_USE hr_status hr_members_add(hr_members *list, hr_member member, hr_error *err);
void hr_members_free(hr_members *list);

#endif
