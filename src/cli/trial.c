#include "trial.h"

#include "arrays.h"
#include "terminal.h"

#include <math.h>
#include <stdio.h>

enum { BEFORE, AFTER, TIMED_RUNS = 5 };

typedef struct {
    const hr_net *const *nets;
    hr_predictor *predictors[2];
    double seconds[2]; /* the least for the first batch */
    size_t timed_rows, rows, classified, labelled;
    size_t right[2], agreeing, disputed; /* the last are right in one model only */
    double squared_change, squared_output;
} trial;

static size_t highest_of(const hr_tensor *scores, size_t row) {
    size_t classes = (size_t)scores->shape.dims[1], best = 0;
    for (size_t i = 1; i < classes; i++)
        if (hr_tensor_number(scores, row * classes + i) > hr_tensor_number(scores, row * classes + best))
            best = i;
    return best;
}

/* Of the first output. It holds classes if it has a row of several scores for each sample. */
static void score(trial *t, const hr_tensor *const outputs[2], const hr_row *batch) {
    const hr_shape *shape = &outputs[BEFORE]->shape;
    const hr_tensor *labels = hr_row_get(batch, "label");
    const bool *valid = validity_of(outputs[BEFORE], batch);
    size_t rows = valid ? (size_t)shape->dims[0] : hr_row_samples(batch), count = hr_shape_count(shape);
    for (size_t row = 0; row < rows; row++) t->rows += !valid || valid[row];
    for (size_t i = 0; i < count; i++) {
        if (valid && !valid[i * rows / count]) continue;
        double before = hr_tensor_number(outputs[BEFORE], i),
               change = hr_tensor_number(outputs[AFTER], i) - before;
        t->squared_output += before * before;
        t->squared_change += change * change;
    }
    if (shape->rank != 2 || (size_t)shape->dims[0] < rows || shape->dims[1] < 2) return;
    bool has_labels =
        labels && labels->dtype <= HR_F64 && hr_shape_count(&labels->shape) == (size_t)shape->dims[0];
    for (size_t row = 0; row < rows; row++) {
        if (valid && !valid[row]) continue;
        t->classified++;
        size_t chosen[] = {highest_of(outputs[BEFORE], row), highest_of(outputs[AFTER], row)};
        t->agreeing += chosen[BEFORE] == chosen[AFTER];
        if (!has_labels) continue;
        double label = hr_tensor_number(labels, row);
        for (int side = BEFORE; side <= AFTER; side++) t->right[side] += (double)chosen[side] == label;
        t->disputed += ((double)chosen[BEFORE] == label) != ((double)chosen[AFTER] == label);
        t->labelled++;
    }
}

/* The first batch is run again and again, by turns, and its first run, which compiles, is never the least. */
static hr_status try_batch(trial *t, const hr_row *batch, hr_error *err) {
    arrays inputs;
    const hr_tensor *outputs[2];
    hr_status status = arrays_of_batch(t->nets[BEFORE], batch, &inputs, err);
    bool is_timed = t->rows == 0;
    for (int run = 0; status == HR_OK && run < (is_timed ? 2 * (1 + TIMED_RUNS) : 2); run++) {
        int side = run % 2;
        double start = seconds_now();
        status = hr_predictor_run(t->predictors[side], inputs.tensors, inputs.count, &outputs[side], err);
        if (is_timed) t->seconds[side] = fmin(t->seconds[side], seconds_now() - start);
    }
    if (is_timed) t->timed_rows = hr_row_samples(batch);
    if (status == HR_OK) score(t, outputs, batch);
    return status;
}

static hr_status try_rows(const arguments *args, trial *t, const hr_pipeline *rows, hr_error *err) {
    const hr_arg *threads = flag_value(args, "threads"), *options = threads ? HR_ARGS(*threads) : NULL;
    hr_iter *iter;
    hr_status status = hr_iter_open(rows, options, &iter, err);
    if (status == HR_OK && (hr_iter_length(iter) == HR_ENDLESS || !hr_iter_batched(iter)))
        status = fail(err, HR_ERR_INVALID, "the rows to score must come in batches, and end");
    if (status == HR_OK) status = require_marked_padding(iter, err);
    for (int side = BEFORE; status == HR_OK && side <= AFTER; side++)
        status = hr_predictor_open(t->nets[side], options, &t->predictors[side], err);
    if (status == HR_OK) hr_iter_set_epochs(iter, 0, 1);
    for (bool has_more = true; status == HR_OK && has_more;) {
        hr_row *batch;
        status = hr_iter_next(iter, &batch, err);
        has_more = batch != NULL;
        if (batch && hr_row_samples(batch) > 0) status = try_batch(t, batch, err);
        hr_row_free(batch);
    }
    for (int side = BEFORE; side <= AFTER; side++) hr_predictor_free(t->predictors[side]);
    hr_iter_free(iter);
    return status;
}

/* Null where there was nothing to measure. */
static json_t *ratio(double part, double whole) {
    return isfinite(part / whole) ? json_real(part / whole) : json_null();
}

static json_t *side_of(const trial *t, int side) {
    char *text = NULL;
    json_t *facts = hr_net_describe(t->nets[side], &text, NULL) == HR_OK ? json_loads(text, 0, NULL) : NULL;
    json_t *report =
        json_pack("{sO sO so so}", "parameter_bytes", json_object_get(facts, "parameter_bytes"),
                  "zero_parameters", json_object_get(facts, "zero_parameters"), "rows_per_second",
                  ratio((double)t->timed_rows, t->rows ? t->seconds[side] : 0), "accuracy",
                  ratio((double)t->right[side], (double)t->labelled));
    json_decref(facts);
    hr_free(text);
    return report;
}

hr_status try_models(const arguments *args, const hr_net *const nets[2], const hr_pipeline *rows,
                     json_t **out, hr_error *err) {
    trial t = {nets, .seconds = {INFINITY, INFINITY}};
    hr_status status = rows ? try_rows(args, &t, rows, err) : HR_OK;
    if (status != HR_OK) return status;
    double gain = (double)t.right[AFTER] - (double)t.right[BEFORE], labelled = (double)t.labelled;
    *out = json_pack("{so so sI sI so so so}", "before", side_of(&t, BEFORE), "after", side_of(&t, AFTER),
                     "rows", (json_int_t)t.rows, "batch", (json_int_t)t.timed_rows, "accuracy_change_error",
                     ratio(sqrt((double)t.disputed - gain * gain / labelled), labelled), "same_class",
                     ratio((double)t.agreeing, (double)t.classified), "output_change",
                     ratio(sqrt(t.squared_change), sqrt(t.squared_output)));
    return *out ? HR_OK : fail(err, HR_ERR_MEMORY, "out of memory");
}

/* NaN for a null. */
static double figure(const json_t *report, const char *side, const char *key) {
    const json_t *value = json_object_get(side ? json_object_get(report, side) : report, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static void print_ratio(const json_t *report, const char *title, const char *key, int decimals) {
    double before = figure(report, "before", key), after = figure(report, "after", key);
    if (isnan(before)) return;
    printf("%-16s %12.*f %12.*f", title, decimals, before, decimals, after);
    printf(before > 0 ? "   %.3fx\n" : "\n", after / before);
}

void print_trial(const arguments *args, const json_t *report) {
    if (flag_value(args, "json")) {
        json_dumpf(report, stdout, JSON_REAL_PRECISION(6));
        putchar('\n');
        return;
    }
    printf("%-16s %12s %12s\n", "", "before", "after");
    print_ratio(report, "bytes of weights", "parameter_bytes", 0);
    print_ratio(report, "zeros among them", "zero_parameters", 0);
    print_ratio(report, "rows a second", "rows_per_second", 1);
    double before = 100 * figure(report, "before", "accuracy"),
           after = 100 * figure(report, "after", "accuracy");
    double same = figure(report, NULL, "same_class"), change = figure(report, NULL, "output_change");
    if (!isnan(before))
        printf("%-16s %11.2f%% %11.2f%%   %+.2f points, with a standard error of %.2f\n", "accuracy", before,
               after, after - before, 100 * figure(report, NULL, "accuracy_change_error"));
    if (!isnan(same)) printf("%-16s %.2f%% of rows\n", "same top class", 100 * same);
    if (!isnan(change)) printf("%-16s %.2f%% of its root mean square\n", "output changes by", 100 * change);
    if (figure(report, NULL, "rows") > 0)
        printf("%-16s %.0f, timed in a batch of %.0f\n", "rows", figure(report, NULL, "rows"),
               figure(report, NULL, "batch"));
    else
        puts("No rows were run; --eval gives some, for the speed and the accuracy.");
}
