/* The text transforms and their files. A byte chooses the limits and one the transforms; then come the text,
 * and the one or two files that they read. */
#include "choices.h"
#include "fuzz.h"
#include "transforms/binder.h"

#include <jansson.h>

/* With ' for ". One with offsets stands alone. */
static const char *const lists[] = {
    "[{'op': 'bert_tokenizer', 'vocab': 'first', 'lower_case': true, 'preserve_unused_token': true, "
    "'with_offsets': true}]",
    "[{'op': 'bert_tokenizer', 'vocab': 'first', 'out_type': 'int', 'max_length': 9, 'normalization_form': "
    "'nfkd'}]",
    "[{'op': 'basic_tokenizer', 'keep_whitespace': true}, {'op': 'wordpiece_tokenizer', 'vocab': "
    "'second.json', 'unknown_token': ''}]",
    "[{'op': 'bpe_tokenizer', 'vocab': 'second.json', 'merges': 'first', 'add_prefix_space': true}]",
    "[{'op': 'bpe_tokenizer', 'tokenizer': 'second.json', 'out_type': 'int'}]",
    "[{'op': 'jieba_tokenizer', 'mp_path': 'first', 'hmm_path': 'second.json', 'with_offsets': true}]",
    "[{'op': 'whitespace_tokenizer'}, {'op': 'lookup', 'vocab': 'first', 'delimiter': ',', 'special_tokens': "
    "['?'], 'unknown_token': '?'}]",
    "[{'op': 'regex_tokenizer', 'delim_pattern': '[ ,]+|x*', 'keep_delim_pattern': ',', 'with_offsets': "
    "true}]",
    "[{'op': 'case_fold'}, {'op': 'regex_replace', 'pattern': '(.)a', 'replace': '$1$1$1$1$1'}, {'op': "
    "'unicode_char_tokenizer'}]",
    "[{'op': 'whitespace_tokenizer'}, {'op': 'to_number', 'data_type': 'int16'}]",
    "[{'op': 'whitespace_tokenizer'}, {'op': 'to_number', 'data_type': 'float16'}]",
};

static json_t *parse_list(const char *text, hr_arena *arena) {
    char *json = hr_arena_text(arena, text);
    if (!json) abort();
    for (char *quote = json; (quote = strchr(quote, '\''));) *quote = '"';
    json_t *list = json_loads(json, 0, NULL);
    if (!list) abort();
    return list;
}

static void check_offsets(const hr_tensor *out, size_t text_size) {
    const uint32_t *starts = out[1].data, *limits = out[2].data;
    for (int64_t i = 0; i < out[0].shape.dims[0]; i++)
        if (starts[i] > limits[i] || limits[i] > text_size) abort();
}

static void apply(hr_transform_list steps, hr_span text) {
    hr_workspace work = {0};
    hr_workspace_init(&work, 0);
    text.data = hr_arena_copy(&work.scratch, text.data, text.size); /* so that a read past its end shows */
    hr_tensor in = {.dtype = HR_STRING, .data = &text}, out[3];
    hr_call call = {.transform = steps.items->transform, .params = steps.items->params, .work = &work};
    bool has_offsets = hr_transform_is_joint(call.transform, call.params);
    hr_joint_values values = {.in = &in, .count = 1, .out = out, .arena = &work.scratch};
    hr_status status = has_offsets ? call.transform->apply_columns(&call, &values, NULL)
                                   : hr_transforms_apply(steps, &call, &in, out, NULL);
    if (status == HR_OK) fuzz_touch(out);
    if (status == HR_OK && has_offsets) check_offsets(out, text.size);
    hr_workspace_free(&work);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    hr_span rest = {data, size};
    fuzz_choose_limits(&rest);
    hr_arena arena = {0};
    json_t *list = parse_list(FUZZ_PICK(&rest, lists), &arena);
    hr_span text = fuzz_next_part(&rest);
    fuzz_write("first", fuzz_next_part(&rest));
    fuzz_write("second.json", rest);
    hr_cleanup *cleanups = NULL;
    hr_binder binder = {.arena = &arena, .folder = fuzz_folder(), .cleanups = &cleanups};
    hr_transform_list steps;
    if (hr_bind_transforms(&binder, list, &steps, NULL) == HR_OK) apply(steps, text);
    hr_run_cleanups(cleanups);
    json_decref(list);
    hr_arena_free(&arena);
    return 0;
}
