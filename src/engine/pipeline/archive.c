#include "engine/pipeline/archive.h"

void hr_archive_free(hr_archive *archive) {
    hr_buffer_free(&archive->written);
    hr_members_free(&archive->unheld);
}

bool hr_archive_require(hr_archive *archive, bool condition) {
    if (!condition && archive->status == HR_OK) archive->status = HR_ERR_CORRUPT;
    return archive->status == HR_OK;
}

void hr_archive_number(hr_archive *archive, uint64_t *number, uint64_t most) {
    if (!archive->is_reading) {
        hr_buffer_append(&archive->written, number, sizeof *number);
        if (archive->written.failed) archive->status = HR_ERR_MEMORY;
        return;
    }
    *number = 0;
    if (!hr_archive_require(archive, archive->unread_count > 0 && *archive->unread <= most)) return;
    *number = *archive->unread++;
    archive->unread_count--;
}

void hr_archive_flag(hr_archive *archive, bool *flag) {
    uint64_t number = *flag;
    hr_archive_number(archive, &number, 1);
    *flag = number;
}

static bool is_zip(const hr_node *node) {
    return node->join && !node->join->pick;
}

static uint64_t last_choice(const hr_node *node) {
    if (node->join) return is_zip(node) ? 0 : node->input_count - 1;
    if (node->stage == &hr_stage_bucket_batch_by_length)
        return ((const hr_batch_params *)node->context.params)->bucket_boundaries.count;
    return node->stage == &hr_stage_flat_map ? INT64_MAX : 0;
}

static void write_member(hr_archive *archive, const hr_node *reader, hr_member member);
static hr_ticket *read_ticket(hr_archive *archive, const hr_node *issuer);

static void transfer_segment(hr_archive *archive, const hr_node *reader, hr_member *member) {
    if (reader->stage != &hr_stage_pack) return;
    hr_archive_number(archive, &member->start, INT64_MAX);
    hr_archive_number(archive, &member->length, reader->most_members);
}

/* Tickets are shared with other threads, so this only reads them. */
static void write_ticket(hr_archive *archive, const hr_ticket *ticket) {
    uint64_t numbers[] = {ticket->position.epoch, ticket->position.index, ticket->choice,
                          ticket->member_count};
    for (size_t i = 0; i < (ticket->member_count ? 4 : 2); i++) hr_archive_number(archive, &numbers[i], 0);
    for (size_t i = 0; i < ticket->member_count; i++) {
        write_member(archive, ticket->node, ticket->members[i]);
    }
}

static void keep(hr_archive *archive, hr_members *list, hr_member member) {
    if (member.ticket && hr_members_add(list, member, NULL) != HR_OK) archive->status = HR_ERR_MEMORY;
}

static void read_members(hr_archive *archive, const hr_node *reader, uint64_t choice, uint64_t count,
                         hr_members *list) {
    uint64_t length = 0;
    for (size_t i = 0; i < count && archive->status == HR_OK; i++) {
        size_t input = is_zip(reader) ? i : reader->join ? choice : 0;
        hr_member member = {.ticket = read_ticket(archive, reader->inputs[input]->issuer)};
        transfer_segment(archive, reader, &member);
        length += member.length;
        keep(archive, list, member);
    }
    hr_archive_require(archive, length <= reader->most_members); /* for a pack, that is its length */
}

static hr_ticket *read_ticket(hr_archive *archive, const hr_node *issuer) {
    hr_position position = {0};
    hr_archive_number(archive, &position.epoch, UINT64_MAX);
    hr_archive_number(archive, &position.index, INT64_MAX);
    hr_archive_require(archive, issuer->stream || position.index < issuer->count);
    uint64_t choice = 0, count = 0;
    hr_members members = {0};
    if (issuer->stream && !issuer->source) {
        hr_archive_number(archive, &choice, last_choice(issuer));
        hr_archive_number(archive, &count, issuer->most_members);
        hr_archive_require(archive, count >= (is_zip(issuer) ? issuer->input_count : 1));
        read_members(archive, issuer, choice, count, &members);
    }
    hr_ticket *ticket = NULL;
    if (archive->status == HR_OK)
        archive->status = hr_ticket_create(issuer, position, choice, (hr_member *)members.buffer.data, count,
                                           &ticket, NULL);
    if (ticket) members.buffer.size = 0;
    hr_members_free(&members);
    if (ticket && issuer->stream && issuer->source)
        keep(archive, &archive->unheld, (hr_member){.ticket = hr_ticket_retain(ticket)});
    return ticket;
}

static void write_member(hr_archive *archive, const hr_node *reader, hr_member member) {
    write_ticket(archive, member.ticket);
    transfer_segment(archive, reader, &member);
}

void hr_archive_members(hr_archive *archive, const hr_node *reader, hr_members *list, size_t most) {
    uint64_t count = hr_members_count(list);
    hr_archive_number(archive, &count, most);
    if (archive->is_reading) {
        read_members(archive, reader, 0, count, list);
        return;
    }
    for (size_t i = 0; i < count; i++) write_member(archive, reader, *hr_members_at(list, i));
}
