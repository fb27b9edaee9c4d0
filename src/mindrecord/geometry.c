/* Every page but a shard's last is padded to its full size, which argues for small pages. A row that outgrows
 * the page forces all that came before to be laid out again, which argues for large ones. */
#include "mindrecord/geometry.h"

enum {
    ALIGNMENT = 4096,
    PAGES_A_SHARD = 16, /* about one of them is padding */
    LARGEST_RECORDS_A_PAGE = 4,
    USUAL_PAGE_LIMIT = 64 << 20, /* a reader goes through a whole page to find its first row */
    ROOMY_PAGE = 32 << 20,       /* MindSpore's default, which rows seldom outgrow */
    ROOMY_HEADER = 16 << 20,     /* likewise: it lists some 2 TiB of such pages */
    HEADER_BYTES_A_PAGE = 256,
    HEADER_MARGIN = 16,
};

void hr_row_sizes_add(hr_row_sizes *sizes, const hr_span records[HR_RECORD_KINDS], bool starts_shard) {
    sizes->rows++;
    for (int kind = 0; kind < HR_RECORD_KINDS; kind++) {
        uint64_t size = HR_RECORD_PREFIX + records[kind].size;
        if (starts_shard) sizes->this_shard[kind] = 0;
        sizes->this_shard[kind] += size;
        sizes->total[kind] += size;
        sizes->fullest_shard[kind] = HR_MAX(sizes->fullest_shard[kind], sizes->this_shard[kind]);
        sizes->largest_record = HR_MAX(sizes->largest_record, size);
    }
}

/* What the fullest shard is expected to hold. */
typedef struct {
    double raw, blob, rows;
    bool certain;
} forecast;

static forecast forecast_shard(const hr_record_options *options, const hr_row_sizes *sizes) {
    uint64_t rows = options->rows / options->shards + (options->rows % options->shards != 0);
    forecast shard = {(double)sizes->fullest_shard[HR_RECORD_RAW],
                      (double)sizes->fullest_shard[HR_RECORD_BLOB], (double)rows,
                      .certain = sizes->rows == options->rows};
    if (shard.certain || options->rows == HR_UNKNOWN) return shard;
    double scale = shard.rows / (double)sizes->rows;
    shard.raw = HR_MAX(shard.raw, scale * (double)sizes->total[HR_RECORD_RAW]);
    shard.blob = HR_MAX(shard.blob, scale * (double)sizes->total[HR_RECORD_BLOB]);
    return shard;
}

static double choose_page_size(const forecast *shard, size_t shards, uint64_t largest_record) {
    /* A page for each kind pads nothing if the fuller comes first. It is also the only compact layout for
     * rows that are mostly raw, since each further raw page brings a blob page with it. */
    double bytes = HR_MAX(shard->raw, shard->blob);
    if (shard->certain && bytes <= USUAL_PAGE_LIMIT) return bytes;
    double with_margin = bytes * 1.125;
    if (shard->raw > shard->blob / 2 && with_margin <= HR_RECORD_MAX_PAGE) return with_margin;

    double page = HR_MIN(bytes / PAGES_A_SHARD, USUAL_PAGE_LIMIT);
    /* Laying out many shards again would cost more than some padding in each. */
    double cautious = HR_MIN(bytes * (double)shards / 256, bytes / 4);
    page = HR_MAX(page, HR_MIN(cautious, ROOMY_PAGE));
    return HR_MAX(page, HR_MIN((double)largest_record * LARGEST_RECORDS_A_PAGE, with_margin));
}

static double roomy_page_size(uint64_t largest_record) {
    return HR_MAX((double)largest_record * LARGEST_RECORDS_A_PAGE, ROOMY_PAGE);
}

static double choose_header_size(const forecast *shard, uint64_t page_size, uint64_t bare_header) {
    double groups = 1 + (shard->raw + shard->blob) / (double)page_size;
    groups = HR_MIN(groups * (shard->certain ? 2 : HEADER_MARGIN), shard->rows);
    return (double)bare_header + groups * HR_RECORD_KINDS * HEADER_BYTES_A_PAGE;
}

static uint64_t aligned_within(double size, uint64_t least, uint64_t most) {
    uint64_t within = (uint64_t)HR_CLAMP(size, (double)least, (double)most);
    return HR_ROUND_UP(within, ALIGNMENT);
}

hr_record_layout hr_choose_layout(const hr_record_options *options, const hr_row_sizes *sizes,
                                  uint64_t bare_header, hr_record_geometry least) {
    forecast shard = forecast_shard(options, sizes);
    bool open_ended = options->rows == HR_UNKNOWN; /* so there is no total to suit */
    hr_record_layout layout = {{options->header_size, options->page_size}, .first_page = HR_RECORD_BLOB};
    if (options->page_size == 0) {
        double size = open_ended ? roomy_page_size(sizes->largest_record)
                                 : choose_page_size(&shard, options->shards, sizes->largest_record);
        uint64_t smallest = HR_MAX(least.page_size, HR_RECORD_MIN_PAGE);
        layout.geometry.page_size = aligned_within(size, smallest, HR_RECORD_MAX_PAGE);
        if (shard.raw > shard.blob) layout.first_page = HR_RECORD_RAW;
    }
    if (options->header_size == 0) {
        double size = open_ended ? (double)bare_header + ROOMY_HEADER
                                 : choose_header_size(&shard, layout.geometry.page_size, bare_header);
        uint64_t smallest = HR_MAX(least.header_size, HR_RECORD_MIN_HEADER);
        layout.geometry.header_size = aligned_within(size, smallest, HR_RECORD_MAX_HEADER);
    }
    return layout;
}
