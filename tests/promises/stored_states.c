#include "promises/stored_states.h"

#define FLAT_MAP "{'op': 'flat_map', 'columns': 'tokens', 'size': 2}"

static const struct {
    const char *name, *join, *first, *second, *stages;
} pipelines[STORED_STATES] = {
    {"filter_shuffle_batch", "concat", "", "{'op': 'filter', 'column': 'tokens', 'length': true}",
     "{'op': 'shuffle', 'buffer_size': 5}, {'op': 'skip', 'count': 1}, {'op': 'padded_batch', 'size': 2}"},
    {"zip_flat_map", "zip", "{'op': 'repeat', 'count': 2}",
     "{'op': 'project', 'columns': 'row'}, {'op': 'rename', 'input_columns': 'row', 'output_columns': "
     "'other'}",
     FLAT_MAP},
    {"mix_pack", "mix", "{'op': 'shuffle'}", "",
     "{'op': 'pack', 'columns': 'tokens', 'length': 7, 'bins': 3}"},
    {"split_pack_shuffle", "mix", FLAT_MAP, "",
     "{'op': 'pack', 'columns': 'tokens', 'length': 3, 'split': true}, {'op': 'shuffle', 'buffer_size': 3}"},
    {"repeat_bucket", "concat", "", "{'op': 'repeat', 'count': 2}",
     "{'op': 'cache'}, {'op': 'bucket_batch_by_length', 'column': 'tokens', 'bucket_boundaries': [3, 6], "
     "'bucket_batch_sizes': 2, 'pad_to_bucket_boundary': true}, {'op': 'shuffle', 'buffer_size': 2}"},
};

static hr_status refuse_three(void *context, const hr_tensor *inputs, hr_sample *outputs, hr_error *err) {
    (void)context;
    if (inputs->shape.dims[0] == 3) return hr_fail(err, HR_ERR_CORRUPT, "three tokens");
    return hr_sample_set(outputs, 0, inputs, err);
}

/* The bad row makes the streams save their buffers while those are still a few rows. Beneath "zip" it would
 * end the run, so there row 0 goes bad after the join. */
hr_iter *open_stored_pipeline(size_t which) {
    static test_corpus indexed = {.rows = 6}, sequential = {.rows = 6, .is_sequential = true};
    bool is_zip = strcmp(pipelines[which].join, "zip") == 0;
    sequential.bad_row = is_zip ? 0 : 1;
    bool is_mix = strcmp(pipelines[which].join, "mix") == 0;
    hr_pipeline *pipeline =
        test_join(pipelines[which].join, test_corpus_pipeline(&indexed, pipelines[which].first),
                  test_corpus_pipeline(&sequential, pipelines[which].second),
                  is_mix ? HR_ARGS(hr_numbers("weights", (double[]){1, 2}, 2)) : NULL);
    if (is_zip)
        hr_pipeline_transform(pipeline, refuse_three, NULL, &(hr_column){"tokens", HR_I32, {1, {-1}}}, 1,
                              HR_ARGS(hr_text("name", "refuse_three"), hr_text("columns", "tokens")));
    test_add_stages(pipeline, "%s", pipelines[which].stages);
    hr_pipeline_on_error(pipeline, HR_ARGS(hr_text("on_error", "skip")));
    hr_iter *iter = test_open(pipeline, HR_ARGS(hr_int("threads", 1)));
    hr_iter_set_epochs(iter, 0, 1);
    return iter;
}

const char *stored_path(size_t which, const char *extension) {
    return hr_arena_printf(test_arena(), PROJECT_ROOT "/tests/promises/stored/state_1/%s.%s",
                           pipelines[which].name, extension);
}
