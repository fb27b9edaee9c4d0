#include "engine/pipeline/ticket.h"

#include "dataset/cache/flat_value.h"

#include <stdlib.h>

hr_status hr_ticket_create(const hr_node *node, hr_position position, uint64_t choice,
                           const hr_member *members, size_t count, hr_ticket **out, hr_error *err) {
    hr_ticket *ticket = *out = malloc(sizeof *ticket + count * sizeof *members);
    if (!ticket) return hr_fail_memory(err);
    *ticket = (hr_ticket){1, node, position, choice, .member_count = count};
    for (size_t i = 0; i < count; i++) ticket->members[i] = members[i];
    return HR_OK;
}

hr_ticket *hr_ticket_retain(hr_ticket *ticket) {
    atomic_fetch_add_explicit(&ticket->references, 1, memory_order_relaxed);
    return ticket;
}

static bool must_hold(const hr_ticket *ticket) {
    return ticket->node->source && ticket->node->stream;
}

void hr_ticket_release(hr_ticket *ticket) {
    if (!ticket || atomic_fetch_sub(&ticket->references, 1) > 1) return;
    for (size_t i = 0; i < ticket->member_count; i++) hr_ticket_release(ticket->members[i].ticket);
    if (ticket->memory) {
        hr_budget_return(&ticket->memory->budget, ticket->held_bytes);
        if (must_hold(ticket)) atomic_fetch_sub(&ticket->memory->streamed_bytes, ticket->held_bytes);
        hr_arena_free(&ticket->arena);
    }
    free(ticket);
}

static size_t room_for(const hr_ticket *ticket, const hr_tensor *tensor) {
    enum { LEAST_ARENA = 1024 };
    size_t overhead = sizeof(hr_held) + (ticket->held ? 0 : LEAST_ARENA);
    return overhead + hr_tensor_bytes(tensor) + hr_spanned_bytes(tensor);
}

hr_status hr_ticket_hold(hr_ticket *ticket, const hr_value *value, const hr_tensor *tensor,
                         hr_plan_memory *memory, hr_error *err) {
    size_t bytes = room_for(ticket, tensor), streamed = 0;
    if (must_hold(ticket)) {
        hr_budget_take(&memory->budget, bytes);
        streamed = atomic_fetch_add(&memory->streamed_bytes, bytes) + bytes;
    } else if (!hr_budget_try(&memory->budget, bytes)) {
        return HR_OK;
    }
    ticket->memory = memory;
    ticket->held_bytes += bytes;
    if (streamed > memory->budget.limit)
        return hr_fail(err, HR_ERR_MEMORY,
                       "the rows of a stream that wait in buffers need more than the %zu MB of \"memory\"",
                       memory->budget.limit / 1000000);
    hr_held *held = hr_arena_alloc(&ticket->arena, sizeof *held);
    if (!held) return hr_fail_memory(err);
    *held = (hr_held){.next = ticket->held, .value = value->id};
    HR_TRY(hr_tensor_clone(&held->tensor, tensor, &ticket->arena, err));
    ticket->held = held;
    return HR_OK;
}

hr_status hr_members_add(hr_members *list, hr_member member, hr_error *err) {
    hr_member *room = hr_buffer_extend(&list->buffer, sizeof member);
    if (room) {
        *room = member;
        return HR_OK;
    }
    hr_ticket_release(member.ticket);
    return hr_fail_memory(err);
}

void hr_members_free(hr_members *list) {
    for (size_t i = 0; i < hr_members_count(list); i++) hr_ticket_release(hr_members_at(list, i)->ticket);
    hr_buffer_free(&list->buffer);
}
