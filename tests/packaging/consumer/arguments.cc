/* Uses HR_ARGS from C++, and prints the size of each batch of a picture folder. */
#include <cstdio>
#include <headrace/headrace.h>

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    const auto kept = HR_ARGS(hr_int("size", 4), hr_bool("drop_remainder", true));
    hr_pipeline *pipeline = hr_pipeline_new();
    hr_pipeline_source(pipeline, "image_folder", HR_ARGS(hr_text("path", argv[1])));
    hr_pipeline_stage(pipeline, "batch", kept);

    hr_error err;
    hr_iter *iter;
    hr_row *batch;
    hr_status status = hr_iter_open(pipeline, nullptr, &iter, &err);
    while (status == HR_OK && (status = hr_iter_next(iter, &batch, &err)) == HR_OK && batch) {
        std::printf("%zu\n", hr_row_samples(batch));
        hr_row_free(batch);
    }
    if (status != HR_OK) std::fprintf(stderr, "%s\n", err.message);
    hr_iter_free(iter);
    hr_pipeline_free(pipeline);
    return status != HR_OK;
}
