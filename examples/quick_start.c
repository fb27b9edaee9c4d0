#include <headrace/headrace.h>
#include <stdio.h>

int main(int argc, char **argv) {
    const char *folder = argc > 1 ? argv[1] : "/usr/share/datasets/fashion-mnist";

    hr_pipeline *mnist = hr_pipeline_new();
    hr_pipeline_source(mnist, "mnist", HR_ARGS(hr_text("path", folder)));
    hr_pipeline_map(mnist, "image", "rescale", HR_ARGS(hr_number("scale", 1.0 / 255)));
    hr_pipeline_map(mnist, "image", "normalize",
                    HR_ARGS(hr_number("mean", 0.1307), hr_number("std", 0.3081)));
    hr_pipeline_map(mnist, "image", "hwc_to_chw", NULL);
    hr_pipeline_map(mnist, "label", "type_cast", HR_ARGS(hr_text("dtype", "int32")));
    hr_pipeline_stage(mnist, "batch", HR_ARGS(hr_int("size", 64)));

    hr_error err;
    hr_iter *iter;
    hr_row *batch;
    size_t samples = 0;
    hr_status status = hr_iter_open(mnist, NULL, &iter, &err); /* also reports any mistake made above */
    while (status == HR_OK && (status = hr_iter_next(iter, &batch, &err)) == HR_OK && batch) {
        const float *images = hr_row_get(batch, "image")->data; /* [64, 1, 28, 28] */
        const int32_t *labels = hr_row_get(batch, "label")->data;
        if (samples == 0) printf("first label %d, first pixel %.4f\n", labels[0], images[0]);
        samples += hr_row_samples(batch);
        hr_row_free(batch);
    }
    if (status == HR_OK) printf("%zu samples\n", samples);
    if (status != HR_OK) fprintf(stderr, "%s\n", err.message);
    hr_iter_free(iter);
    hr_pipeline_free(mnist);
    return status != HR_OK;
}
