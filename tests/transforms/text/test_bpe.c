#include "transforms/text/examples.h"

#include <jansson.h>

/* A space is spelled U+0120 and a line feed U+010A. "bc" merges before "ab", so "abc" is never reached. */
#define SPACE "\u0120"
#define FEED "\u010A"
static const char *const merged[] = {"bc", "ab",          "abc", (SPACE "a"), "aa",  "aaaa",
                                     "'s", (SPACE SPACE), "12",  "a1",        "<s>", "</s>"};
#define RULES "b c\na b\nab c\n" SPACE " a\na a\naa aa\n' s\n" SPACE " " SPACE "\n1 2\na 1\n"

/* Each byte's id is the byte, and those of `merged` follow from 256. */
static json_t *vocabulary(void) {
    json_t *object = json_object();
    for (int byte = 0; byte < 256; byte++) {
        int code = byte;
        if (byte <= 32) code = 256 + byte;
        if (byte >= 127 && byte <= 160) code = 289 + byte - 127;
        if (byte == 173) code = 323;
        char two[] = {(char)(0xC0 | code >> 6), (char)(0x80 | (code & 63)), 0}, one[] = {(char)code, 0};
        json_object_set_new(object, code < 128 ? one : two, json_integer(byte));
    }
    for (size_t i = 0; i < HR_COUNTOF(merged); i++)
        json_object_set_new(object, merged[i], json_integer(256 + (json_int_t)i));
    return object;
}

static void write_json(const char *name, json_t *value) {
    ck_assert_int_eq(json_dump_file(value, test_path(name), 0), 0);
    json_decref(value);
}

/* `change` replaces parts of a file like RoBERTa's. */
static void write_tokenizer(const char *name, json_t *change) {
    json_t *root =
        json_pack("{s:n, s:{s:s, s:b}, s:{s:s, s:[s,i], s:[s,i]}, s:[{s:s, s:i, s:b}, {s:s, s:i, s:b}], "
                  "s:{s:o, s:[s, [s,s]]}}",
                  "normalizer", "pre_tokenizer", "type", "ByteLevel", "add_prefix_space", false,
                  "post_processor", "type", "RobertaProcessing", "cls", "<s>", 266, "sep", "</s>", 267,
                  "added_tokens", "content", "<m>", "id", 900, "lstrip", true, "content", "<m>>", "id", 901,
                  "rstrip", true, "model", "vocab", vocabulary(), "merges", "a b", "a", "a");
    json_object_update_recursive(root, change);
    json_decref(change);
    write_json(name, root);
}

static void write_files(void) {
    write_json("vocab.json", vocabulary());
    text_write("merges.txt", "#version: 0.2\n" RULES);
    text_write("cut.txt", "a b\nab");
    text_write("foreign.txt", "x y\n");
    text_write("letters.json", "{\"a\": 0}");
    write_tokenizer("good.json", json_object());
    write_tokenizer("nfc.json", json_pack("{s:{s:s}}", "normalizer", "type", "NFC"));
    write_tokenizer("dropout.json", json_pack("{s:{s:f}}", "model", "dropout", 0.1));
    write_tokenizer("split.json", json_pack("{s:{s:s}}", "pre_tokenizer", "type", "Sequence"));
    write_tokenizer("template.json", json_pack("{s:{s:s}}", "post_processor", "type", "TemplateProcessing"));
}

#define FILES(vocab, merges) "{'op': 'bpe_tokenizer', 'vocab': '@/" vocab "', 'merges': '@/" merges "'"
#define PAIR(rest) FILES("vocab.json", "merges.txt") rest "}"
#define WHOLE(name, rest) "{'op': 'bpe_tokenizer', 'out_type': 'int', 'tokenizer': '@/" name "'" rest "}"

TEXT_EXAMPLES(merges, write_files(), {PAIR(""), "abc", "a|bc"},
              {PAIR(""), "aaaaaaa ab", "aaaa|aa|a|" SPACE "|ab"},
              {PAIR(""), "a's 's a12", "a|'s|" SPACE "|'|s|" SPACE "a|12"},
              {PAIR(""), "a   a\n\na  ", "a|" SPACE SPACE "|" SPACE "a|" FEED "|" FEED "|a|" SPACE SPACE},
              {PAIR(", 'out_type': 'int'"), "\u00E9\u00ADab", "195|169|194|173|257"},
              {PAIR(", 'add_prefix_space': true, 'special_tokens': '<s>'"), "a<s>a",
               SPACE "a|<s>|" SPACE "a"},
              {PAIR(", 'out_type': 'int', 'eos_token': '</s>', 'max_length': 3"), "xyz", "120|121|267"},
              {PAIR(""), "", ""},
              {WHOLE("good.json", ""), "ab \u3000<m> x <m>> aa", "266|257|900|32|120|32|901|260|267"},
              {WHOLE("good.json", ", 'add_special_tokens': false"), "ab", "257"},
              {WHOLE("good.json", ", 'bos_token': '<m>'"), "", "900|267"})

TEXT_EXAMPLES(refusals, write_files(),
              {FILES("vocab.json", "cut.txt") "}", "a", "error: cut.txt: line 2: a rule is two tokens"},
              {FILES("vocab.json", "foreign.txt") "}", "a", "error: line 1: \"xy\" is not in the vocabulary"},
              {FILES("letters.json", "merges.txt") "}", "a", "error: it is not byte-level"},
              {WHOLE("nfc.json", ""), "a", "error: nfc.json: \"normalizer\" is set"},
              {WHOLE("dropout.json", ""), "a", "error: \"dropout\" is set"},
              {WHOLE("split.json", ""), "a", "error: the pre_tokenizer is Sequence"},
              {WHOLE("template.json", ""), "a", "error: TemplateProcessing is not supported"},
              {WHOLE("vocab.json", ""), "a", "error: it is not BPE"},
              {"{'op': 'bpe_tokenizer'}", "a", "error: give either"})

TEST(a_long_word_merges_from_the_left) {
    enum { FOURS = 25000 };
    write_files();
    char *word = hr_arena_array(test_arena(), 4 * FOURS + 2, 1);
    memset(word, 'a', 4 * FOURS + 1);
    const char *result = text_result(PAIR(""), word);
    ck_assert_uint_eq(strlen(result), 5 * FOURS + 1);
    ck_assert_str_eq(result + 5 * (FOURS - 1), "aaaa|a");
}
