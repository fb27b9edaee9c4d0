#include "command.h"
#include "terminal.h"

#include <inttypes.h>
#include <stdio.h>

/* Without a launcher, "all ranks" is this one. */
static hr_status convert(const hr_pipeline *pipeline, const arguments *args, uint64_t *rows, hr_error *err) {
    option_list options = options_with(args, HR_ARGS(hr_bool("all_ranks", true)));
    return hr_convert(pipeline, args->operands[1], options.list, rows, err);
}

static hr_status run(const arguments *args, hr_error *err) {
    int rank;
    hr_status status = hr_group_join(&rank, NULL, err);
    if (status != HR_OK) return status;
    catch_interrupts();
    double start = seconds_now();
    hr_pipeline *pipeline;
    uint64_t rows = 0;
    status = hr_group_agree(load_input(args, &pipeline, err), err);
    if (rank > 0) hr_pipeline_observe(pipeline, &(hr_observer){.progress = barless_observer.progress});
    if (status == HR_OK) status = convert(pipeline, args, &rows, err);
    hr_pipeline_free(pipeline);
    if (status == HR_OK && rank == 0)
        printf("%s: %" PRIu64 " rows in %.2f s\n", args->operands[1], rows, seconds_now() - start);
    if (status == HR_ERR_EXISTS) suggest_force(err);
    if (rank > 0) err->message[0] = '\0'; /* rank 0 has the same failure, and prints it */
    return status;
}

static const flag flags[] = {
    {"format", FLAG_TEXT, "NAME", "format",
     "mindrecord, tfrecord, webdataset or lmdb. By default OUT's extension decides."},
    {"shards", FLAG_COUNT, "N", "shards", "Divides the rows among N files, numbered from 0."},
    {"force", FLAG_ON, NULL, "force", "Replaces a set of the same name."},
    {"append", FLAG_ON, NULL, "append", "Adds the rows after those of an existing MindRecord set."},
    {"repack", FLAG_ON, NULL, "repack",
     "Rewrites progressive JPEGs as baseline, with the same pixels, so that they get indexed."},
    {"max-side", FLAG_COUNT, "N", "max_side",
     "Shrinks JPEGs whose longer side exceeds N, and encodes them again."},
    {"quality", FLAG_COUNT, "Q", "quality", "The quality of a JPEG that was shrunk; 90 by default."},
    {"index-fields", FLAG_NAMES, "A,B", "index_fields",
     "The columns to copy into the .db files; by default, all that can be."},
    {"page-size", FLAG_COUNT, "BYTES", "page_size", "MindRecord's page size; by default it suits the rows."},
    {"header-size", FLAG_COUNT, "BYTES", "header_size",
     "The room for MindRecord's header; by default, what it needs."},
    {"resume", FLAG_TEXT, "auto|never", "resume",
     "By default, a conversion that was interrupted continues from its last checkpoint."},
    {"checkpoint-seconds", FLAG_COUNT, "N", "checkpoint_seconds",
     "The time between checkpoints; 30 by default."},
    USAGE_FLAG,
    BAD_ROWS_FLAG,
    RUN_FLAGS,
};

const command convert_command = {
    "convert",
    "INPUT OUT",
    2,
    2,
    "Writes a data set or a pipeline's output as MindRecord, TFRecord, tar or LMDB.",
    flags,
    COUNTOF(flags),
    run};
