#include "mindrecord/set_totals.h"

#include "core/bytes.h"

#include <stdlib.h>

/* The digest is a polynomial in this odd number, so that those of two runs give that of both. */
static const uint64_t multiplier = 0x9E3779B97F4A7C15u;

static uint64_t mix(uint64_t digest, uint64_t word) {
    digest = (digest ^ word) * multiplier;
    return digest ^ digest >> 32;
}

static uint64_t add_to_digest(uint64_t digest, hr_span bytes) {
    digest = mix(digest, bytes.size);
    size_t at = 0;
    for (; bytes.size - at >= sizeof(uint64_t); at += sizeof(uint64_t))
        digest = mix(digest, hr_load_u64le(bytes.data + at));
    for (; at < bytes.size; at++) digest = mix(digest, bytes.data[at]);
    return digest;
}

void hr_set_totals_add(hr_set_totals *totals, const hr_span records[HR_RECORD_KINDS]) {
    uint64_t of_row = 1;
    for (int kind = 0; kind < HR_RECORD_KINDS; kind++) of_row = add_to_digest(of_row, records[kind]);
    totals->digest = totals->digest * multiplier + of_row;
    totals->rows++;
}

static void append_run(hr_set_totals *totals, const hr_set_totals *run) {
    for (uint64_t factor = multiplier, left = run->rows; left; factor *= factor, left /= 2)
        if (left % 2) totals->digest *= factor;
    totals->digest += run->digest;
    totals->rows += run->rows;
    totals->bytes_saved += run->bytes_saved;
}

hr_status hr_set_totals_join(hr_set_totals *totals, const hr_record_options *options, hr_error *err) {
    if (!options->team) return HR_OK;
    void *gathered;
    hr_status status = hr_team_gather(options->team, totals, sizeof *totals, &gathered, err);
    const hr_set_totals *runs = gathered;
    int ranks = status == HR_OK ? hr_group_size() : 0;
    *totals = (hr_set_totals){0};
    for (int rank = 0; rank < ranks; rank++) append_run(totals, &runs[rank]);
    /* After skipped rows the shards end elsewhere for each number of ranks, and such sets must not mix. */
    for (int rank = 0; totals->rows != options->rows && rank < ranks; rank++)
        totals->digest = mix(totals->digest, runs[rank].rows);
    free(gathered);
    return status;
}

static hr_row_sizes sizes_of_all(const hr_row_sizes *by_rank) {
    hr_row_sizes all = {0};
    for (const hr_row_sizes *part = by_rank; part < by_rank + hr_group_size(); part++) {
        all.rows += part->rows;
        all.largest_record = HR_MAX(all.largest_record, part->largest_record);
        for (int kind = 0; kind < HR_RECORD_KINDS; kind++) {
            all.total[kind] += part->total[kind];
            all.fullest_shard[kind] = HR_MAX(all.fullest_shard[kind], part->fullest_shard[kind]);
        }
    }
    return all;
}

static hr_record_layout choose(const hr_record_options *options, const hr_row_sizes *by_rank,
                               uint64_t sample_bytes, uint64_t bare_header) {
    hr_row_sizes all = sizes_of_all(by_rank);
    if (by_rank->total[HR_RECORD_RAW] + by_rank->total[HR_RECORD_BLOB] > sample_bytes) {
        hr_record_layout layout = hr_choose_layout(options, by_rank, bare_header, (hr_record_geometry){0});
        if (all.largest_record <= layout.geometry.page_size) return layout;
    }
    return hr_choose_layout(options, &all, bare_header, (hr_record_geometry){0});
}

hr_status hr_choose_joint_layout(const hr_record_options *options, const hr_row_sizes *own,
                                 uint64_t sample_bytes, uint64_t bare_header, hr_record_layout *out,
                                 hr_error *err) {
    void *by_rank;
    hr_status status = hr_team_gather(options->team, own, sizeof *own, &by_rank, err);
    if (status == HR_OK) *out = choose(options, by_rank, sample_bytes, bare_header);
    free(by_rank);
    return status;
}
