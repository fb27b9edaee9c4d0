/* Runs an ONNX model of one input on a file of raw float32 rows, and prints each row of its first output.
 * It needs only the runtime library.
 *
 *   run_model MODEL.onnx ROWS.bin */
#include <headrace/model.h>
#include <stdio.h>
#include <stdlib.h>

static void print_elements(const hr_tensor *tensor) {
    for (size_t i = 0; i < hr_shape_count(&tensor->shape); i++)
        printf("%s%.9g", i ? " " : "", hr_tensor_number(tensor, i));
    putchar('\n');
}

static hr_status predict_rows(const hr_net *net, hr_predictor *predictor, FILE *rows, hr_error *err) {
    const hr_column *input = hr_net_input(net, 0);
    hr_tensor row = {HR_F32, {0}, NULL};
    if (input) row.shape = input->shape;
    row.shape.dims[0] = 1;
    bool is_known = row.shape.rank > 0;
    for (int axis = 0; axis < row.shape.rank; axis++) is_known &= row.shape.dims[axis] > 0;
    size_t size = is_known ? hr_shape_count(&row.shape) * sizeof(float) : 0, got = 0;
    row.data = is_known ? malloc(size) : NULL;
    hr_status status = HR_OK;
    while (row.data && status == HR_OK && (got = fread(row.data, 1, size, rows)) == size) {
        const hr_tensor *outputs;
        status = hr_predictor_run(predictor, &row, 1, &outputs, err);
        if (status == HR_OK) print_elements(&outputs[0]);
    }
    if (status == HR_OK && (!row.data || got > 0 || ferror(rows))) {
        snprintf(err->message, sizeof err->message, "cannot read whole rows for this model");
        status = HR_ERR_IO;
    }
    free(row.data);
    return status;
}

int main(int argc, char **argv) {
    FILE *rows = argc == 3 ? fopen(argv[2], "rb") : NULL;
    if (!rows) {
        fputs("usage: run_model MODEL.onnx ROWS.bin\n", stderr);
        return 2;
    }
    hr_error err;
    hr_net *net;
    hr_predictor *predictor = NULL;
    hr_status status = hr_net_open(argv[1], NULL, &net, &err);
    if (status == HR_OK) status = hr_predictor_open(net, NULL, &predictor, &err);
    if (status == HR_OK) status = predict_rows(net, predictor, rows, &err);
    if (status != HR_OK) fprintf(stderr, "%s\n", err.message);
    hr_predictor_free(predictor);
    hr_net_free(net);
    fclose(rows);
    return status != HR_OK;
}
