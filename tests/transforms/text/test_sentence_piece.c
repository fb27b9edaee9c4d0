#include "core/buffer.h"
#include "transforms/text/examples.h"

#define GAP "\u2581"

enum { NORMAL = 1, UNKNOWN = 2, CONTROL = 3 };

/* One entry of the protocol buffer: 1 is the text, 2 the score and 3 the type. */
static void add_piece(hr_buffer *model, const char *text, float score, uint8_t type) {
    uint8_t size = (uint8_t)strlen(text);
    hr_buffer_append(model, (uint8_t[]){0x0A, size + 9, 0x0A, size}, 4);
    hr_buffer_append(model, text, size);
    hr_buffer_append(model, "\x15", 1);
    hr_buffer_append(model, &score, sizeof score);
    hr_buffer_append(model, (uint8_t[]){0x18, type}, 2);
}

/* "▁a" and "bc" score -4 together, and "▁ab" and "c" only -6. */
static void write_models(void) {
    hr_buffer model = {0};
    add_piece(&model, "<unk>", 0, UNKNOWN);
    add_piece(&model, "</s>", 0, CONTROL);
    add_piece(&model, GAP "a", -2, NORMAL);
    add_piece(&model, GAP "ab", -1, NORMAL);
    add_piece(&model, "bc", -2, NORMAL);
    add_piece(&model, "c", -5, NORMAL);
    test_write_file(test_path("model"), model.data, model.size);
    test_write_file(test_path("cut"), model.data, model.size - 3);
    text_write("empty", "");
    hr_buffer_free(&model);
}

#define PIECES(name, rest) "{'op': 'sentence_piece_tokenizer', 'model': '@/" name "'" rest "}"
#define IDS ", 'out_type': 'int'"

TEXT_EXAMPLES(pieces, write_models(), {PIECES("model", ""), "abc  abx", GAP "a|bc|" GAP "ab|x"},
              {PIECES("model", IDS), "abc  abx", "2|4|3|0"},
              {PIECES("model", IDS ", 'add_eos': true, 'max_length': 3"), "abc ab", "2|4|1"},
              {PIECES("model", IDS), "", ""}, {PIECES("model", IDS), "\xFF", "error: not UTF-8"},
              {PIECES("model", IDS ", 'add_bos': true"), "a", "error: no token for \"add_bos\""},
              {PIECES("model", ", 'add_eos': true"), "a", "error: need the \"out_type\" int"},
              {PIECES("cut", ""), "a", "error: cut: it is not a whole SentencePiece model"},
              {PIECES("empty", ""), "a", "error: not a whole SentencePiece model"})
