#include "transforms/text/examples.h"

#define BASIC(rest) "{'op': 'basic_tokenizer'" rest "}"
#define LOWER ", 'lower_case': true"

TEXT_EXAMPLES(words, (void)0, {BASIC(""), "Don't stop\t$5,", "Don|'|t|stop|$|5|,"},
              {BASIC(LOWER), "AZ@[az`", "az|@|[|az|`"},
              {BASIC(LOWER), "Caf\u00C9\u2014\u4E2D\u6587\u0130x \uD55C",
               "cafe|\u2014|\u4E2D|\u6587|ix|\u1112\u1161\u11AB"},
              {BASIC(""),
               "a\x01\x02\x7F\u200B\uFFFD"
               "b\u00A0\u00C9\u20AC",
               "ab|\u00C9\u20AC"},
              {BASIC(LOWER), "a[MASK]b [mask] [unused1] [CLS", "a|[MASK]|b|[|mask|]|[|unused1|]|[|cls"},
              {BASIC(", 'preserve_unused_token': true, 'preserve_special_tokens': false"),
               "[unused12][unused][SEP]", "[unused12]|[|unused|]|[|SEP|]"},
              {BASIC(", 'keep_whitespace': true"), "a \tb ", "a| \t|b| "},
              {BASIC(", 'normalization_form': 'nfkc'"), "\uFB01n", "fin"},
              {BASIC(LOWER ", 'with_offsets': true"), " \u00C9a\u4E2D[SEP]!",
               "ea|\u4E2D|[SEP]|! / 1|4|7|12 / 4|7|12|13"},
              {BASIC(", 'with_offsets': true, 'normalization_form': 'nfc'"), "a",
               "error: use normalize_utf8 first"},
              {BASIC(""), "", ""})

#define VOCABULARY                                                                                           \
    "'word_list': ['[UNK]', '[CLS]', '[SEP]', 'un', 'una', '##ff', '##able', '##a', '\u00E9', '##\u00E9', "  \
    "'.', 'unbelievables', '##unbelievable']"
#define PIECES(rest) "{'op': 'whitespace_tokenizer'}, {'op': 'wordpiece_tokenizer', " VOCABULARY rest "}"
#define BERT(rest) "{'op': 'bert_tokenizer', " VOCABULARY rest "}"
#define IDS ", 'out_type': 'int'"

TEXT_EXAMPLES(pieces, (void)0,
              {PIECES(""), "unaffable unaffx able unbelievablesunbelievable",
               "una|##ff|##able|[UNK]|[UNK]|unbelievables|##unbelievable"},
              {PIECES(", 'unknown_token': ''"), "unx", "unx"},
              {PIECES(", 'with_offsets': true"), "un unff x", "un|un|##ff|[UNK] / 0|0|2|0 / 2|2|4|1"},
              {PIECES(", 'max_chars_per_token': 2"), "\u00E9\u00E9 \u00E9\u00E9\u00E9 una",
               "\u00E9|##\u00E9|[UNK]|[UNK]"},
              {PIECES(", 'max_bytes_per_token': 3"), "\u00E9\u00E9 una", "[UNK]|una"},
              {PIECES(", 'suffix_indicator': ''"), "unun.", "un|un|."},
              {PIECES(IDS ", 'unknown_token': '?'"), "un", "error: the unknown token \"?\" is not in"},
              {BERT(LOWER), "Unable.", "[UNK]|."}, {BERT(LOWER IDS), "UnAffable.[SEP]x", "1|4|5|6|10|2|0|2"},
              {BERT(IDS), "", "1|2"}, {BERT(IDS ", 'max_length': 4"), "unaffable un", "1|4|5|2"},
              {BERT(IDS ", 'max_length': 2, 'add_special_tokens': false"), "un un un", "3|3"},
              {BERT(LOWER IDS ", 'with_offsets': true"), "\u00DCnff .", "1|3|5|10|2 / 0|0|3|6|0 / 0|3|5|7|0"},
              {"{'op': 'bert_tokenizer', 'word_list': '[UNK]'" IDS "}", "a", "error: \"[CLS]\" is not in"})

DATA_TEST(the_real_vocabulary, "text") {
    const char *path = test_data_path("text/bert-base-uncased-vocab.txt");
    const char *bert =
        hr_arena_printf(test_arena(), "{'op': 'bert_tokenizer', 'vocab': '%s'" LOWER IDS "}", path);
    text_check(
        &(text_example){bert, "Hello [MASK] the World[PAD]\U0001F600", "101|7592|103|1996|2088|0|100|102"});
    const char *lookup = hr_arena_printf(test_arena(),
                                         "{'op': 'whitespace_tokenizer'}, {'op': 'lookup', 'vocab': '%s', "
                                         "'special_tokens': '<next>', 'special_first': false}",
                                         path);
    text_check(&(text_example){lookup, "##ing <next>", "2075|30522"});
}

DATA_TEST(the_words_of_shakespeare, "text") {
    hr_span file = test_read_file(test_data_path("text/tinyshakespeare.txt"));
    const char *text = hr_arena_printf(test_arena(), "%.*s", (int)file.size, (const char *)file.data);
    size_t words = 1;
    for (const char *at = text_result("{'op': 'whitespace_tokenizer'}", text); *at; at++) words += *at == '|';
    ck_assert_uint_eq(words, 202651);
}
