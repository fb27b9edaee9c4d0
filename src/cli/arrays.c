#include "arrays.h"

#include <headrace/unstable.h>
#include <stdlib.h>
#include <string.h>

hr_status split_paths(const arguments *args, const char *name, size_t wanted, path_list *out, hr_error *err) {
    *out = (path_list){.text = strdup(flag_text(args, name))};
    if (!out->text) return fail(err, HR_ERR_MEMORY, "out of memory");
    char *rest = out->text;
    while (rest && out->count < MOST_ARRAYS) out->paths[out->count++] = strsep(&rest, wanted > 1 ? "," : "");
    if (out->count == wanted && !rest) return HR_OK;
    return fail(err, HR_ERR_INVALID, "--%s needs %zu files for this model; see headrace model inspect", name,
                wanted);
}

size_t count_inputs(const hr_net *net) {
    size_t count = 0;
    while (hr_net_input(net, count)) count++;
    return count;
}

/* As one batch of all its rows. */
static hr_status read_array(const char *path, hr_row **out, hr_error *err) {
    hr_pipeline *pipeline = hr_pipeline_new();
    hr_pipeline_source(pipeline, "npy", HR_ARGS(hr_text("path", path)));
    hr_iter *iter;
    hr_status status = hr_iter_open(pipeline, NULL, &iter, err);
    uint64_t rows = status == HR_OK ? hr_iter_samples(iter) : 0;
    hr_iter_free(iter);
    iter = NULL;
    if (status == HR_OK && rows == 0) status = fail(err, HR_ERR_TYPE, "%s: the array has no rows", path);
    hr_pipeline_stage(pipeline, "batch", HR_ARGS(hr_int("size", (int64_t)rows)));
    if (status == HR_OK) status = hr_iter_open(pipeline, NULL, &iter, err);
    if (status == HR_OK) hr_iter_set_epochs(iter, 0, 1);
    if (status == HR_OK) status = hr_iter_next(iter, out, err);
    hr_iter_free(iter);
    hr_pipeline_free(pipeline);
    return status;
}

hr_status read_arrays(const arguments *args, const hr_net *net, arrays *out, hr_error *err) {
    *out = (arrays){0};
    path_list files;
    hr_status status = split_paths(args, "input", count_inputs(net), &files, err);
    for (; status == HR_OK && out->count < files.count; out->count++) {
        status = read_array(files.paths[out->count], &out->rows[out->count], err);
        if (status == HR_OK) out->tensors[out->count] = *hr_row_at(out->rows[out->count], 0);
    }
    free(files.text);
    return status;
}

void free_arrays(arrays *all) {
    for (size_t i = 0; i < all->count; i++) hr_row_free(all->rows[i]);
}

hr_status arrays_of_batch(const hr_net *net, const hr_row *batch, arrays *out, hr_error *err) {
    *out = (arrays){.count = count_inputs(net)};
    if (out->count > MOST_ARRAYS)
        return fail(err, HR_ERR_UNSUPPORTED, "the model has more than %d inputs", MOST_ARRAYS);
    for (size_t i = 0; i < out->count; i++) {
        const char *name = hr_net_input(net, i)->name;
        const hr_tensor *column = hr_row_get(batch, name);
        if (!column && out->count == 1) column = hr_row_get(batch, "image");
        if (!column)
            return fail(err, HR_ERR_INVALID, "the pipeline has no column \"%s\" for the model to take", name);
        out->tensors[i] = *column;
    }
    return HR_OK;
}

hr_status require_marked_padding(const hr_iter *iter, hr_error *err) {
    hr_error cause;
    hr_status status = hr_iter_require_marked_padding(iter, &cause);
    return status == HR_OK ? HR_OK : fail(err, status, "the pipeline: %s", cause.message);
}

const bool *validity_of(const hr_tensor *output, const hr_row *batch) {
    return batch && output->shape.rank > 0 ? hr_row_validity(batch, (size_t)output->shape.dims[0]) : NULL;
}
