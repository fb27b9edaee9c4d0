#include "engine/pipeline/convert_options.h"

#include "engine/pipeline/checkpoints.h"

#define SINK_PARAM(field, kind)                                                                              \
    .name = #field, .type = HR_PARAM_##kind, .offset = offsetof(hr_convert_options, sink.field)

static const hr_param params[] = {
    HR_RUN_PARAMS,
    {HR_PARAM(hr_convert_options, format, CHOICE), .choices = hr_sink_format_names, .fallback = "\"auto\"",
     .doc = "By default the output's extension decides: .tfrecord, .tar or .lmdb, and MindRecord for any "
            "other."},
    {SINK_PARAM(shards, INT), .fallback = "1", .min = 1, .max = 1000,
     .doc = "How many files the rows are divided among."},
    {SINK_PARAM(force, BOOL), .fallback = "false", .doc = "Replaces a set of the same name."},
    {SINK_PARAM(append, BOOL), .fallback = "false",
     .doc = "Adds the rows after those of an existing MindRecord set."},
    {SINK_PARAM(page_size, INT), .fallback = "null", .min = 1 << 15, .max = 1 << 28,
     .doc = "MindRecord's page size in bytes. By default it suits the rows."},
    {SINK_PARAM(header_size, INT), .fallback = "null", .min = 1 << 14, .max = 1 << 27,
     .doc = "The room for MindRecord's header in bytes. By default, what it needs."},
    {SINK_PARAM(index_fields, TEXTS), .fallback = "null",
     .doc = "The scalar columns to copy into the .db files. By default, every one that can be."},
    {HR_PARAM(hr_convert_options, repack, BOOL), .fallback = "false",
     .doc = "Rewrites progressive and arithmetic JPEGs as baseline ones, with the same pixels, so that they "
            "can be indexed."},
    {HR_PARAM(hr_convert_options, max_side, INT), .fallback = "null", .min = 1, .max = 65500,
     .doc = "Shrinks a JPEG whose longer side exceeds this, and encodes it again."},
    {HR_PARAM(hr_convert_options, quality, INT), .fallback = "90", .min = 1, .max = 100,
     .doc = "The quality of a JPEG that was shrunk."},
    {HR_PARAM(hr_convert_options, resume, CHOICE), .choices = hr_resume_names, .fallback = "\"auto\"",
     .doc = "Whether checkpoints are kept, and a conversion that was interrupted continues from its last. By "
            "default they are, unless the pipeline calls functions of yours, which may have changed."},
    {HR_PARAM(hr_convert_options, checkpoint_seconds, INT), .fallback = "30", .max = 1e9,
     .doc = "The time before the first checkpoint, and between two. With 0 there is one after every row."},
    {HR_PARAM(hr_convert_options, all_ranks, BOOL), .fallback = "false",
     .doc = "Every rank of mpirun makes this same call, and they write one set together. Without it, a call "
            "involves no other rank."},
};

const hr_descriptor hr_convert_options_descriptor = {"convert_options", "The options of hr_convert().",
                                                     HR_PARAMS(hr_convert_options, params)};

hr_digest hr_convert_options_digest(const hr_convert_options *options) {
    const hr_sink_options *sink = &options->sink;
    const int64_t numbers[] = {options->format,   options->repack, options->max_side, options->quality,
                               options->run.fuse, sink->shards,    sink->page_size,   sink->header_size,
                               sink->append,      sink->seek_index};
    hr_digest digest = {0};
    hr_digest_add(&digest, numbers, sizeof numbers);
    for (size_t i = 0; i < sink->index_fields.count; i++)
        hr_digest_add_text(&digest, sink->index_fields.values[i]);
    return digest;
}
