#include "mindrecord/draft.h"

#include "mindrecord/scan.h"

#include <stdlib.h>

hr_draft *hr_draft_new(const hr_set_plan *plan, hr_record_layout layout) {
    hr_draft *draft = calloc(1, sizeof *draft + plan->options.shards * sizeof *draft->shards);
    if (!draft) return NULL;
    draft->plan = plan;
    draft->layout = layout;
    draft->started = draft->finished = plan->own.first;
    draft->rows = hr_plan_first_row(plan, plan->own.first);
    return draft;
}

static hr_status finish_open_shard(hr_draft *draft, hr_error *err) {
    if (draft->finished == draft->started) return HR_OK;
    return hr_shard_finish(&draft->shards[draft->finished++], err);
}

static hr_status plan_next_shard(hr_draft *draft, hr_error *err) {
    hr_record_header header = draft->plan->header;
    header.geometry = draft->layout.geometry;
    header.shard_id = draft->started++;
    return hr_shard_plan(&draft->shards[header.shard_id], draft->plan->shard_paths[header.shard_id], &header,
                         draft->layout.first_page, draft->plan->options.checksums, err);
}

static hr_status start_next_shard(hr_draft *draft, hr_error *err) {
    HR_TRY(finish_open_shard(draft, err));
    HR_TRY(plan_next_shard(draft, err));
    return hr_shard_start(&draft->shards[draft->started - 1], err);
}

hr_status hr_draft_add(hr_draft *draft, const hr_span records[HR_RECORD_KINDS], hr_error *err) {
    /* Rows also come from hidden files, which may be damaged. */
    uint64_t size = HR_RECORD_PREFIX + HR_MAX(records[HR_RECORD_RAW].size, records[HR_RECORD_BLOB].size);
    if (draft->rows >= draft->plan->options.rows || size > draft->layout.geometry.page_size)
        return hr_fail(err, HR_ERR_CORRUPT, "%s: the rows that were put aside have changed",
                       draft->plan->path);
    while (draft->rows == hr_plan_first_row(draft->plan, draft->started))
        HR_TRY(start_next_shard(draft, err));
    draft->rows++;
    return hr_shard_add(&draft->shards[draft->started - 1], records, err);
}

/* Between rows, the last shard that was started is open, and the others are finished. */
hr_status hr_draft_checkpoint(hr_draft *draft, hr_journal *journal, hr_error *err) {
    size_t started = draft->started;
    HR_TRY(HR_JOURNAL_VALUE(journal, started, err));
    if (started == 0 || started > draft->plan->options.shards) return hr_fail_journal(err);
    draft->finished = started - 1;
    draft->rows = 0;
    for (size_t i = 0; i < started; i++) {
        if (i == draft->started) HR_TRY(plan_next_shard(draft, err));
        HR_TRY(hr_shard_checkpoint(&draft->shards[i], i == draft->finished, journal, err));
        if (draft->rows != hr_plan_first_row(draft->plan, i)) return hr_fail_journal(err);
        draft->rows += draft->shards[i].rows;
    }
    return draft->rows <= hr_plan_first_row(draft->plan, started) ? HR_OK : hr_fail_journal(err);
}

static hr_status visit_shard(const hr_shard_writer *shard, hr_spool_visitor *visit, void *context,
                             hr_error *err) {
    hr_file *file;
    hr_status status = hr_file_open(hr_staged_hidden_path(shard->data_file), &file, err);
    if (status == HR_OK) status = hr_scan_records(file, &shard->header, visit, context, err);
    hr_file_close(file);
    return status;
}

hr_status hr_draft_drain(hr_draft *draft, hr_spool_visitor *visit, void *context, hr_error *err) {
    HR_TRY(finish_open_shard(draft, err));
    for (size_t i = draft->plan->own.first; i < draft->started; i++) {
        HR_TRY(visit_shard(&draft->shards[i], visit, context, err));
        hr_shard_release(&draft->shards[i]); /* so that the disk holds only one shard twice */
    }
    return HR_OK;
}

hr_status hr_draft_finish(hr_draft *draft, hr_error *err) {
    while (draft->started < draft->plan->own.end) HR_TRY(start_next_shard(draft, err));
    return finish_open_shard(draft, err);
}

hr_status hr_draft_seal(hr_draft *draft, uint64_t *needed, hr_error *err) {
    hr_buffer encoded = {0};
    hr_status status = HR_OK;
    *needed = 0;
    for (size_t i = draft->plan->own.first; i < draft->finished && status == HR_OK && *needed == 0; i++) {
        hr_shard_writer *shard = &draft->shards[i];
        shard->header.set_id = draft->plan->header.set_id;
        shard->header.bytes_saved = draft->plan->header.bytes_saved;
        status = hr_header_encode(&shard->header, &draft->plan->known_shards, &encoded, err);
        if (encoded.size > shard->header.geometry.header_size)
            *needed = encoded.size;
        else if (status == HR_OK)
            status = hr_shard_seal(shard, (hr_span){encoded.data, encoded.size}, err);
    }
    hr_buffer_free(&encoded);
    return status;
}

void hr_draft_free(hr_draft *draft) {
    for (size_t i = 0; draft && i < draft->started; i++) hr_shard_release(&draft->shards[i]);
    free(draft);
}
