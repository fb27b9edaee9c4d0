#include "mindrecord/placer.h"

#include "mindrecord/set_totals.h"

enum {
    SAMPLE_BYTES = 8 << 20, /* rows wait in memory up to this much, and their sizes decide the layout */
    LEAST_HEADER_BYTES_A_PAGE = 140, /* no entry of the page table is shorter */
};

_Static_assert((int)HR_SPOOL_PARTS == (int)HR_RECORD_KINDS, "a spooled item is the records of a row");

hr_placer hr_placer_start(hr_set_plan *plan) {
    return (hr_placer){plan, .shard = plan->own.first,
                       .waiting = {.path = plan->path, .memory_limit = SAMPLE_BYTES}};
}

uint64_t hr_placer_next_row(const hr_placer *placer) {
    return hr_plan_first_row(placer->plan, placer->plan->own.first) + placer->sizes.rows;
}

static hr_status add_to_draft(void *draft, const hr_span records[HR_RECORD_KINDS], hr_error *err) {
    return hr_draft_add(draft, records, err);
}

static hr_status move_rows_into(hr_placer *placer, hr_record_layout layout, hr_error *err) {
    hr_draft *old = placer->draft;
    placer->draft = hr_draft_new(placer->plan, layout);
    hr_status status = placer->draft ? HR_OK : hr_fail_memory(err);
    if (status == HR_OK)
        status = old ? hr_draft_drain(old, add_to_draft, placer->draft, err)
                     : hr_spool_drain(&placer->waiting, add_to_draft, placer->draft, err);
    hr_draft_free(old);
    return status;
}

/* Chooses a layout for the sizes seen so far, and moves the earlier rows into it. */
static hr_status lay_out(hr_placer *placer, hr_record_geometry least, hr_error *err) {
    const hr_record_options *options = &placer->plan->options;
    hr_record_layout layout;
    if (options->team && !placer->draft)
        HR_TRY(hr_choose_joint_layout(options, &placer->sizes, SAMPLE_BYTES, placer->plan->bare_header,
                                      &layout, err));
    else
        layout = hr_choose_layout(options, &placer->sizes, placer->plan->bare_header, least);
    return move_rows_into(placer, layout, err);
}

/* Sizes at least double each time, here and for pages, so that a set is laid out again only a few times. */
static hr_status enlarge_header(hr_placer *placer, uint64_t needed, hr_error *err) {
    hr_record_geometry now = placer->draft->layout.geometry;
    if (placer->plan->options.header_size || now.header_size == HR_RECORD_MAX_HEADER) {
        bool pages_can_grow = !placer->plan->options.page_size && now.page_size < HR_RECORD_MAX_PAGE;
        if (!pages_can_grow) return hr_fail_header_size(placer->plan, now.header_size, needed, err);
        return lay_out(placer, (hr_record_geometry){now.header_size, 4 * now.page_size}, err);
    }
    return lay_out(placer, (hr_record_geometry){4 * needed, now.page_size}, err);
}

static hr_status make_room(hr_placer *placer, hr_error *err) {
    if (!placer->draft) return lay_out(placer, (hr_record_geometry){0}, err);
    hr_record_geometry now = placer->draft->layout.geometry;
    if (placer->sizes.largest_record > now.page_size)
        return lay_out(placer, (hr_record_geometry){now.header_size, 2 * now.page_size}, err);
    uint64_t pages = placer->draft->shards[placer->shard].pages;
    uint64_t needed = placer->plan->bare_header + pages * LEAST_HEADER_BYTES_A_PAGE;
    return needed > now.header_size ? enlarge_header(placer, needed, err) : HR_OK;
}

static bool rows_must_wait(const hr_placer *placer) {
    const hr_record_options *options = &placer->plan->options;
    if (options->rows == HR_UNKNOWN && options->shards > 1) return true; /* no telling where a shard ends */
    return placer->sizes.total[HR_RECORD_RAW] + placer->sizes.total[HR_RECORD_BLOB] <= SAMPLE_BYTES;
}

hr_status hr_placer_add(hr_placer *placer, const hr_span records[HR_RECORD_KINDS], hr_error *err) {
    uint64_t row = hr_placer_next_row(placer);
    while (row == hr_plan_first_row(placer->plan, placer->shard + 1)) placer->shard++;
    hr_row_sizes_add(&placer->sizes, records, row == hr_plan_first_row(placer->plan, placer->shard));

    if (rows_must_wait(placer)) return hr_spool_add(&placer->waiting, records, err);
    HR_TRY(make_room(placer, err));
    return hr_draft_add(placer->draft, records, err);
}

static bool is_possible(const hr_record_layout *layout) {
    hr_record_geometry sizes = layout->geometry;
    return sizes.header_size >= HR_RECORD_MIN_HEADER && sizes.header_size <= HR_RECORD_MAX_HEADER &&
           sizes.page_size >= HR_RECORD_MIN_PAGE && sizes.page_size <= HR_RECORD_MAX_PAGE;
}

hr_status hr_placer_checkpoint(hr_placer *placer, hr_journal *journal, hr_error *err) {
    hr_record_layout layout = placer->draft ? placer->draft->layout : (hr_record_layout){0};
    uint64_t first_page = layout.first_page;
    HR_TRY(HR_JOURNAL_VALUE(journal, placer->sizes, err));
    HR_TRY(HR_JOURNAL_VALUE(journal, placer->shard, err));
    HR_TRY(HR_JOURNAL_VALUE(journal, layout.geometry, err));
    HR_TRY(HR_JOURNAL_VALUE(journal, first_page, err));
    HR_TRY(hr_spool_checkpoint(&placer->waiting, journal, err));
    const hr_record_options *options = &placer->plan->options;
    if (placer->shard >= options->shards || placer->sizes.rows > options->rows) return hr_fail_journal(err);
    if (layout.geometry.page_size == 0) return HR_OK;

    layout.first_page = first_page == HR_RECORD_RAW ? HR_RECORD_RAW : HR_RECORD_BLOB;
    if (!is_possible(&layout)) return hr_fail_journal(err);
    if (!placer->draft) placer->draft = hr_draft_new(placer->plan, layout);
    if (!placer->draft) return hr_fail_memory(err);
    HR_TRY(hr_draft_checkpoint(placer->draft, journal, err));
    return placer->draft->rows == placer->sizes.rows ? HR_OK : hr_fail_journal(err);
}

uint64_t hr_placer_rows_in_shard(const hr_placer *placer, size_t shard) {
    uint64_t end = HR_MIN(hr_plan_first_row(placer->plan, shard + 1), hr_placer_next_row(placer));
    return end - HR_MIN(hr_plan_first_row(placer->plan, shard), end);
}

/* Rows that already lie in shards stay there, unless the last shard has less than half of its share. */
static bool must_divide_anew(const hr_placer *placer) {
    const hr_record_options *options = &placer->plan->options;
    if (placer->sizes.rows == options->rows || options->team) return false;
    if (!placer->draft) return true;
    size_t last = options->shards - 1;
    uint64_t share = options->rows - hr_plan_first_row(placer->plan, last);
    return last > 0 && 2 * hr_placer_rows_in_shard(placer, last) < share;
}

static hr_status add_again(void *placer, const hr_span records[HR_RECORD_KINDS], hr_error *err) {
    return hr_placer_add(placer, records, err);
}

/* Starts again with the true count, which gives the files that knowing it all along would have. */
static hr_status divide_anew(hr_placer *placer, hr_error *err) {
    hr_draft *draft = placer->draft;
    hr_spool waiting = placer->waiting;
    placer->plan->options.rows = placer->sizes.rows;
    placer->sizes = (hr_row_sizes){0};
    placer->shard = 0;
    placer->draft = NULL;
    placer->waiting = (hr_spool){.path = waiting.path, .memory_limit = waiting.memory_limit};

    if (!draft) return hr_spool_drain(&waiting, add_again, placer, err);
    hr_status status = hr_draft_drain(draft, add_again, placer, err);
    hr_draft_free(draft);
    return status;
}

hr_status hr_placer_end_rows(hr_placer *placer, hr_error *err) {
    if (must_divide_anew(placer)) return divide_anew(placer, err);
    /* The other ranks may be waiting for this since the middle of their rows. */
    return placer->plan->options.team && !placer->draft ? lay_out(placer, (hr_record_geometry){0}, err)
                                                        : HR_OK;
}

/* The shards of a set have one geometry, so all ranks take the largest that any has come to need. */
static hr_status match_geometry(hr_placer *placer, hr_error *err) {
    hr_record_layout layout = placer->draft->layout;
    uint64_t largest[] = {layout.geometry.header_size, layout.geometry.page_size};
    HR_TRY(hr_team_reduce(placer->plan->options.team, largest, HR_COUNTOF(largest), HR_GROUP_MAX, err));
    if (largest[0] == layout.geometry.header_size && largest[1] == layout.geometry.page_size) return HR_OK;
    layout.geometry = (hr_record_geometry){largest[0], largest[1]};
    return move_rows_into(placer, layout, err);
}

hr_status hr_placer_seal(hr_placer *placer, hr_error *err) {
    if (!placer->draft) HR_TRY(lay_out(placer, (hr_record_geometry){0}, err));
    for (;;) {
        uint64_t needed;
        HR_TRY(match_geometry(placer, err));
        HR_TRY(hr_draft_finish(placer->draft, err));
        HR_TRY(hr_draft_seal(placer->draft, &needed, err));
        uint64_t most_needed = needed;
        HR_TRY(hr_team_reduce(placer->plan->options.team, &most_needed, 1, HR_GROUP_MAX, err));
        if (most_needed == 0) return HR_OK;
        if (needed > 0) HR_TRY(enlarge_header(placer, needed, err));
    }
}

void hr_placer_free(hr_placer *placer) {
    hr_draft_free(placer->draft);
    hr_spool_free(&placer->waiting);
}
