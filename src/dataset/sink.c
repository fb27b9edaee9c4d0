#include "dataset/sink.h"

#include "core/failure_watch.h"
#include "core/path.h"
#include "core/remote/lookup.h"
#include "core/staged_file.h"
#include "core/url.h"
#include "dataset/containers/container_sink.h"
#include "dataset/containers/shard_names.h"

#include <stdlib.h>

const char *const hr_sink_format_names[] = {"auto", "mindrecord", "tfrecord", "webdataset", "lmdb", NULL};

hr_status hr_sink_format_of(const char *path, hr_sink_format *out, hr_error *err) {
    static const char *const foreign_endings[] = {".arrow", ".csv", ".h5",  ".hdf5",    ".json",
                                                  ".jsonl", ".npy", ".npz", ".parquet", ".tsv",
                                                  ".txt",   ".zip", NULL};
    *out = HR_SINK_MINDRECORD;
    if (hr_has_ending(path, hr_tfrecord_endings)) *out = HR_SINK_TFRECORD;
    if (hr_has_ending(path, hr_tar_endings)) *out = HR_SINK_TAR;
    if (hr_has_ending(path, hr_lmdb_endings)) *out = HR_SINK_LMDB;
    if (!hr_has_ending(path, foreign_endings)) return HR_OK;
    return hr_fail(err, HR_ERR_INVALID,
                   "%s: Headrace does not write that format; end the name in .mindrecord, .tfrecord, .tar or "
                   ".lmdb, or give \"format\"",
                   path);
}

typedef struct {
    hr_sink base;
    hr_record_sink *records;
} mindrecord_sink;

static uint64_t first_record(const hr_sink *base, size_t shard) {
    return hr_record_sink_first_row(((const mindrecord_sink *)base)->records, shard);
}

static hr_status write_record(hr_sink *base, const hr_tensor *values, const hr_span *seek_entries,
                              hr_error *err) {
    return hr_record_sink_write(((mindrecord_sink *)base)->records, values, seek_entries, err);
}

static hr_status end_records(hr_sink *base, hr_error *err) {
    return hr_record_sink_end_rows(((mindrecord_sink *)base)->records, err);
}

static hr_status checkpoint_records(hr_sink *base, hr_journal *journal, hr_error *err) {
    return hr_record_sink_checkpoint(((mindrecord_sink *)base)->records, journal, err);
}

static hr_status commit_records(hr_sink *base, hr_error *err) {
    hr_record_sink *records = ((mindrecord_sink *)base)->records;
    HR_TRY(hr_record_sink_commit(records, err));
    base->seek_totals = hr_record_sink_seek_totals(records);
    return HR_OK;
}

static void free_records(hr_sink *base) {
    hr_record_sink_free(((mindrecord_sink *)base)->records);
    free(base);
}

static hr_status create_records(const hr_sink_request *request, hr_sink **out, hr_error *err) {
    static const hr_sink_methods methods = {first_record, write_record, commit_records,
                                            free_records, end_records,  .checkpoint = checkpoint_records};
    mindrecord_sink *sink = calloc(1, sizeof *sink);
    if (!sink) return hr_fail_memory(err);
    sink->base.methods = &methods;
    *out = &sink->base;
    return hr_record_sink_create(request->path, request->schema, request->rows, request->options,
                                 &sink->records, err);
}

static const char *mindrecord_option_in(const hr_sink_options *options) {
    if (options->append) return "append";
    if (options->page_size) return "page_size";
    if (options->header_size) return "header_size";
    return options->index_fields.values ? "index_fields" : NULL;
}

static hr_status check_store(hr_sink_format format, const hr_sink_request *request, hr_error *err) {
    HR_TRY(hr_staged_check_path(request->path, err));
    if (format == HR_SINK_LMDB || request->options->append)
        return hr_fail(err, HR_ERR_INVALID, "%s: %s needs a local path", request->path,
                       format == HR_SINK_LMDB ? "LMDB" : "\"append\"");
    hr_remote_forget();
    return hr_path_check_store(request->path, err);
}

static hr_status create(hr_sink_format format, const hr_sink_request *request, hr_sink **out, hr_error *err) {
    static const hr_container_format *const containers[] = {[HR_SINK_TFRECORD] = &hr_tfrecord_format,
                                                            [HR_SINK_TAR] = &hr_tar_format,
                                                            [HR_SINK_LMDB] = &hr_lmdb_format};
    *out = NULL;
    if (hr_is_url(request->path)) HR_TRY(check_store(format, request, err));
    if (format == HR_SINK_MINDRECORD) return create_records(request, out, err);
    const char *misplaced = mindrecord_option_in(request->options);
    if (misplaced)
        return hr_fail(err, HR_ERR_INVALID, "\"%s\" is for MindRecord, not for %s", misplaced,
                       hr_sink_format_names[format]);
    return hr_container_sink_create(containers[format], request, out, err);
}

hr_status hr_sink_create(hr_sink_format format, const hr_sink_request *request, hr_sink **out,
                         hr_error *err) {
    hr_failure_watch watch;
    hr_begin_watch(&watch);
    return hr_end_watch(&watch, create(format, request, out, err), err);
}

void hr_sink_free(hr_sink *sink) {
    if (sink) sink->methods->free(sink);
}
