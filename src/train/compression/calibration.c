#include "train/compression/calibration.h"

#include "core/cpu.h"
#include "headrace/unstable.h"

/* Every watched value of a run is kept until its end, so a batch is run in slices. */
enum { ROWS_A_RUN = 4 };

typedef struct {
    hr_net net; /* a view of the real one, whose outputs are the values */
    hr_predictor *predictor;
    hr_histogram *histograms;
    hr_tensor *inputs;
    size_t rows;
} calibration;

/* Of the column of the input's name, or of "image" for a net's only input. */
static hr_status slice_column(const hr_net *net, size_t input, const hr_row *batch, size_t first,
                              size_t count, hr_tensor *out, hr_error *err) {
    const char *name = net->inputs[input].column.name;
    const hr_tensor *column = hr_row_get(batch, name);
    if (!column && net->input_count == 1) column = hr_row_get(batch, "image");
    if (!column)
        return hr_fail(err, HR_ERR_INVALID, "the pipeline has no column \"%s\" for the model to take", name);
    size_t rows = column->shape.rank ? column->shape.dims[0] : 0;
    if (rows < first + count)
        return hr_fail(err, HR_ERR_TYPE, "the column \"%s\" has no entry for each row", name);
    *out = *column;
    out->shape.dims[0] = (int64_t)count;
    out->data = (uint8_t *)column->data + hr_tensor_bytes(column) / rows * first;
    return HR_OK;
}

static hr_status watch_slice(calibration *c, const hr_row *batch, size_t first, size_t count, hr_error *err) {
    for (size_t i = 0; i < c->net.input_count; i++)
        HR_TRY(slice_column(&c->net, i, batch, first, count, &c->inputs[i], err));
    const hr_tensor *values;
    HR_TRY(hr_predictor_run(c->predictor, c->inputs, c->net.input_count, &values, err));
    for (size_t i = 0; i < c->net.output_count; i++) {
        const char *name = c->net.outputs[i].column.name;
        if (values[i].dtype != HR_F32)
            return hr_fail(err, HR_ERR_TYPE, "%s: \"%s\" is not float32", c->net.origin, name);
        if (!hr_histogram_add(&c->histograms[i], values[i].data, hr_shape_count(&values[i].shape)))
            return hr_fail(err, HR_ERR_TYPE, "%s: \"%s\" is NaN or infinite in one of rows %zu to %zu",
                           c->net.origin, name, c->rows, c->rows + count - 1);
    }
    c->rows += count;
    return HR_OK;
}

/* In slices that hold no padding. */
static hr_status watch_batch(calibration *c, const hr_row *batch, size_t most_rows, hr_error *err) {
    size_t rows = hr_row_samples(batch);
    const bool *valid = hr_row_validity(batch, rows);
    for (size_t first = 0; first < rows && c->rows < most_rows;) {
        size_t longest = HR_MIN(HR_MIN(ROWS_A_RUN, rows - first), most_rows - c->rows), count = 0;
        while (count < longest && (!valid || valid[first + count])) count++;
        if (count > 0) HR_TRY(watch_slice(c, batch, first, count, err));
        first += HR_MAX(count, 1);
    }
    return HR_OK;
}

static hr_status watch_batches(calibration *c, hr_iter *iter, size_t most_rows, hr_error *err) {
    if (!hr_iter_batched(iter))
        return hr_fail(err, HR_ERR_INVALID, "the calibration's pipeline needs a batch stage");
    hr_status status = hr_iter_require_marked_padding(iter, err);
    if (status != HR_OK) hr_error_prefix(err, "the calibration's pipeline");
    hr_iter_set_epochs(iter, 0, 1);
    while (status == HR_OK && c->rows < most_rows) {
        hr_row *batch;
        HR_TRY(hr_iter_next(iter, &batch, err));
        if (!batch) break;
        status = watch_batch(c, batch, most_rows, err);
        hr_row_free(batch);
    }
    if (status == HR_OK && c->rows == 0)
        return hr_fail(err, HR_ERR_INVALID, "the calibration's pipeline has no rows");
    return status;
}

hr_status hr_calibrate(const hr_net *net, hr_text_list values, const hr_pipeline *pipeline,
                       const hr_quantize_options *options, hr_levels *out, hr_error *err) {
    hr_arena arena = {0};
    calibration c = {*net, .histograms = hr_arena_array(&arena, values.count, sizeof *c.histograms),
                     .inputs = hr_arena_array(&arena, net->input_count, sizeof *c.inputs)};
    c.net.outputs = hr_arena_array(&arena, values.count, sizeof *c.net.outputs);
    c.net.output_count = values.count;
    hr_status status = c.histograms && c.inputs && c.net.outputs ? HR_OK : hr_fail_memory(err);
    for (size_t i = 0; status == HR_OK && i < values.count; i++)
        c.net.outputs[i].column = (hr_column){values.values[i], HR_F32, {.rank = -1}};
    const hr_arg *threads = HR_ARGS(hr_int("threads", options->threads ? options->threads : hr_cpu_count()));
    hr_iter *iter = NULL;
    if (status == HR_OK) status = hr_predictor_open(&c.net, threads, &c.predictor, err);
    if (status == HR_OK) status = hr_iter_open(pipeline, threads, &iter, err);
    if (status == HR_OK) status = watch_batches(&c, iter, (size_t)options->rows, err);
    for (size_t i = 0; status == HR_OK && i < values.count; i++)
        out[i] = hr_histogram_levels(&c.histograms[i]);
    hr_iter_free(iter);
    hr_predictor_free(c.predictor);
    hr_arena_free(&arena);
    return status;
}

static const hr_param params[] = {
    {HR_PARAM(hr_quantize_options, rows, INT), .fallback = "256", .min = 1, .max = 0x1p48,
     .doc = "The most rows to calibrate on, from the start of the first epoch."},
    {HR_PARAM(hr_quantize_options, threads, INT), .fallback = "null", .min = 1, .max = 1024,
     .doc = "By default one for each core. It never changes the result."},
};

const hr_descriptor hr_quantize_descriptor = {"quantization", "The options of hr_net_quantize().",
                                              HR_PARAMS(hr_quantize_options, params)};
