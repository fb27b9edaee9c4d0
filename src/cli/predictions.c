#include "predictions.h"

#include "print.h"

#include <headrace/unstable.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { USUAL_TOP = 5 };

hr_status begin_predictions(const arguments *args, const hr_net *net, predictions *out, hr_error *err) {
    *out = (predictions){.net = net, .top = flag_count(args, "top", USUAL_TOP)};
    while (hr_net_output(net, out->output_count)) out->output_count++;
    const char *classes = hr_net_metadata(net, "headrace_classes");
    out->classes = classes ? json_loads(classes, 0, NULL) : NULL;
    if (classes && !json_is_array(out->classes))
        return fail(err, HR_ERR_CORRUPT, "%s: the names of its classes are damaged", args->operands[0]);
    return flag_value(args, "output") ? split_paths(args, "output", out->output_count, &out->files, err)
                                      : HR_OK;
}

void free_predictions(predictions *all) {
    json_decref(all->classes);
    free(all->files.text);
    for (size_t i = 0; i < MOST_ARRAYS; i++) free(all->gathered[i].data);
}

static size_t bytes_of(const hr_tensor *tensor) {
    return hr_shape_count(&tensor->shape) * hr_dtype_size(tensor->dtype);
}

static bool has_rows_like(const hr_shape *a, const hr_shape *b) {
    return a->rank > 0 && a->rank == b->rank &&
           memcmp(&a->dims[1], &b->dims[1], (size_t)(a->rank - 1) * sizeof a->dims[0]) == 0;
}

static hr_status gather(hr_tensor *all, const hr_tensor *more, const char *path, hr_error *err) {
    if (all->data && !has_rows_like(&all->shape, &more->shape))
        return fail(err, HR_ERR_TYPE, "%s: the batches' outputs differ in shape, so they make no array",
                    path);
    size_t before = all->data ? bytes_of(all) : 0;
    uint8_t *data = realloc(all->data, before + bytes_of(more) + 1);
    if (!data) return fail(err, HR_ERR_MEMORY, "out of memory");
    if (bytes_of(more)) memcpy(data + before, more->data, bytes_of(more));
    int64_t rows = (all->data ? all->shape.dims[0] : 0) + more->shape.dims[0];
    *all = (hr_tensor){more->dtype, more->shape, data};
    all->shape.dims[0] = rows;
    return HR_OK;
}

static hr_tensor row_of(const hr_tensor *batch, size_t row) {
    hr_tensor one = {batch->dtype, {batch->shape.rank - 1, {0}}, NULL};
    for (int axis = 0; axis < one.shape.rank; axis++) one.shape.dims[axis] = batch->shape.dims[axis + 1];
    one.data = (uint8_t *)batch->data + row * bytes_of(&one);
    return one;
}

/* NaN comes first, and equals keep their order. */
static bool comes_before(const hr_tensor *scores, size_t a, size_t b) {
    double first = hr_tensor_number(scores, a), second = hr_tensor_number(scores, b);
    if (isnan(first) != isnan(second)) return isnan(first);
    return first > second || (!(first < second) && a < b);
}

static void print_top(const predictions *all, const hr_tensor *scores) {
    size_t count = hr_shape_count(&scores->shape), last = count;
    fputs(", \"top\": [", stdout);
    for (size_t place = 0; place < all->top && place < count; place++) {
        size_t best = count;
        for (size_t i = 0; i < count; i++)
            if ((last == count || comes_before(scores, last, i)) &&
                (best == count || comes_before(scores, i, best)))
                best = i;
        printf("%s{\"label\": %zu, ", place ? ", " : "", best);
        const char *name = json_string_value(json_array_get(all->classes, best));
        if (name) {
            fputs("\"class\": ", stdout);
            print_text(name);
            fputs(", ", stdout);
        }
        fputs("\"score\": ", stdout);
        print_double(hr_tensor_number(scores, best));
        putchar('}');
        last = best;
    }
    putchar(']');
}

static hr_status print_lines(predictions *all, const hr_tensor *scores, const hr_row *batch, hr_error *err) {
    if (all->output_count != 1 || scores->shape.rank != 2)
        return fail(err, HR_ERR_INVALID,
                    "the model does not give one list of scores for each row, so give --output");
    const hr_tensor *names = batch ? hr_row_get(batch, "file_name") : NULL;
    const bool *valid = validity_of(scores, batch);
    size_t count = (size_t)scores->shape.dims[0];
    for (size_t row = 0; row < count; row++) {
        if (valid && !valid[row]) continue;
        printf("{\"row\": %" PRIu64, all->rows++);
        if (names && names->shape.rank == 1 && hr_shape_count(&names->shape) == count) {
            hr_tensor name = row_of(names, row);
            fputs(", \"file_name\": ", stdout);
            print_value(&name, false);
        }
        hr_tensor own = row_of(scores, row);
        print_top(all, &own);
        puts("}");
    }
    return HR_OK;
}

/* Closes the gaps that rows which are not `valid` leave among the last `count` of `all`. */
static void drop_invalid(hr_tensor *all, const bool *valid, size_t count) {
    size_t first = (size_t)all->shape.dims[0] - count, kept = first;
    for (size_t i = 0; i < count; i++) {
        if (!valid[i]) continue;
        hr_tensor from = row_of(all, first + i), to = row_of(all, kept++);
        memmove(to.data, from.data, bytes_of(&from));
    }
    all->shape.dims[0] = (int64_t)kept;
}

hr_status add_predictions(predictions *all, const hr_tensor *outputs, const hr_row *batch, hr_error *err) {
    if (all->files.count == 0) return print_lines(all, &outputs[0], batch, err);
    hr_status status = HR_OK;
    for (size_t i = 0; status == HR_OK && i < all->files.count; i++) {
        const bool *valid = validity_of(&outputs[i], batch);
        status = gather(&all->gathered[i], &outputs[i], all->files.paths[i], err);
        if (status == HR_OK && valid)
            drop_invalid(&all->gathered[i], valid, (size_t)outputs[i].shape.dims[0]);
    }
    return status;
}

hr_status save_predictions(const predictions *all, hr_error *err) {
    hr_status status = HR_OK;
    for (size_t i = 0; status == HR_OK && i < all->files.count; i++)
        status = all->gathered[i].data
                     ? hr_save_npy(all->files.paths[i], &all->gathered[i], true, err)
                     : fail(err, HR_ERR_TYPE, "%s: there were no rows to predict", all->files.paths[i]);
    return status;
}
