/* Prints the number of samples that a pipeline file or a data set gives. */
#include <headrace/headrace.h>
#include <stdio.h>

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    hr_error err;
    hr_pipeline *pipeline;
    hr_iter *iter = NULL;
    hr_row *row;
    size_t samples = 0;
    hr_status status = hr_pipeline_load(argv[1], NULL, &pipeline, &err);
    if (status == HR_OK) status = hr_iter_open(pipeline, HR_ARGS(hr_int("threads", 2)), &iter, &err);
    while (status == HR_OK && (status = hr_iter_next(iter, &row, &err)) == HR_OK && row) {
        samples += hr_row_samples(row);
        hr_row_free(row);
    }
    if (status == HR_OK) printf("%zu\n", samples);
    if (status != HR_OK) fprintf(stderr, "%s\n", err.message);
    hr_iter_free(iter);
    hr_pipeline_free(pipeline);
    return status != HR_OK;
}
