#include "transforms/text/examples.h"

#define WORDS "{'op': 'whitespace_tokenizer'}, "

TEXT_EXAMPLES(normal_forms, (void)0, {"{'op': 'normalize_utf8'}", "\uFB01 e\u0301 \u2460", "fi \u00E9 1"},
              {"{'op': 'normalize_utf8', 'normalize_form': 'nfc'}", "\uFB01 e\u0301", "\uFB01 \u00E9"},
              {"{'op': 'normalize_utf8', 'normalize_form': 'nfd'}", "\uFB01\u00E9\uD55C",
               "\uFB01e\u0301\u1112\u1161\u11AB"},
              {"{'op': 'normalize_utf8', 'normalize_form': 'nfkd'}", "\u3389\u3389\u00E9", "kcalkcale\u0301"},
              {"{'op': 'normalize_utf8', 'normalize_form': 'none'}", "\uFB01", "\uFB01"},
              {WORDS "{'op': 'case_fold'}", "Stra\u00DFe \uFF21\u00ADB ABC", "strasse|ab|abc"},
              {"{'op': 'case_fold'}", "", ""})

TEXT_EXAMPLES(plain_tokenizers, (void)0,
              {"{'op': 'whitespace_tokenizer', 'with_offsets': true}", " a\u3000\u00E9b\t\nc\xC2\x85",
               "a|\u00E9b|c / 1|5|10 / 2|8|11"},
              {"{'op': 'whitespace_tokenizer'}", " ", ""},
              {"{'op': 'unicode_char_tokenizer', 'with_offsets': true}", "a\u4E2D\U0001F600",
               "a|\u4E2D|\U0001F600 / 0|1|4 / 1|4|8"},
              {WORDS "{'op': 'whitespace_tokenizer'}", "a", "error: expected one string"})

TEXT_EXAMPLES(invalid_text_is_a_bad_row, (void)0,
              {"{'op': 'case_fold'}", "caf\xE9", "error: not UTF-8: byte 3 is 0xE9"},
              {"{'op': 'unicode_char_tokenizer'}", "a\xE4\xB8", "error: byte 1 is 0xE4"},
              {"{'op': 'basic_tokenizer'}", "\xC0\x80", "error: not UTF-8"},
              {"{'op': 'regex_tokenizer', 'delim_pattern': 'a'}", "\xED\xA0\x80", "error: not UTF-8"},
              {"{'op': 'lookup', 'word_list': 'a', 'unknown_token': 'a'}", "\xF4\x90\x80\x80",
               "error: not UTF-8"})

#define REPLACE(pattern, replace)                                                                            \
    "{'op': 'regex_replace', 'pattern': '" pattern "', 'replace': '" replace "'}"

TEXT_EXAMPLES(regular_expressions, (void)0,
              {REPLACE("(\\\\p{L}+) (?<n>\\\\d)", "${n}$1\\\\$"), "\u00E9a 1, b 2.", "1\u00E9a$, 2b$."},
              {REPLACE("a", "0123456789"), "aaa-", "012345678901234567890123456789-"},
              {REPLACE("x*", "-"), "a\U0001F600", "-a-\U0001F600-"}, {REPLACE(".", ""), "abc", ""},
              {REPLACE("^", "a"), "", "a"},
              {"{'op': 'regex_replace', 'pattern': 'a', 'replace': 'b', 'replace_all': false}", "caa", "cba"},
              {REPLACE("a", "$1"), "a", "error: names a group that the pattern lacks"},
              {REPLACE("a(", ""), "a", "error: the pattern \"a(\" is wrong at character 2"},
              {REPLACE("(a+)+$", ""), "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!",
               "error: backtracks too much"},
              {"{'op': 'regex_tokenizer', 'delim_pattern': '[\\\\s,]', 'keep_delim_pattern': ',', "
               "'with_offsets': true}",
               "\U0001F600a, \u00E9", "\U0001F600a|,|\u00E9 / 0|5|7 / 5|6|9"},
              {"{'op': 'regex_tokenizer', 'delim_pattern': '(?=[A-Z])'}", "OneTwo", "One|Two"},
              {"{'op': 'regex_tokenizer', 'delim_pattern': '(a+)+$'}",
               "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!", "error: backtracks too much"})

static void write_vocabularies(void) {
    text_write("lines.txt", "\xEF\xBB\xBF"
                            "a\r\n\r\nb \r\nlong-token-one\r\nlong-token-two");
    text_write("counts.csv", "a,9\nb,7\nc,1\n");
    text_write("ids.JSON", "{\"a\": 7, \"b\": 300}");
    text_write("cut.json", "{\"a\": 7,\n\"b");
    text_write("latin.txt", "a\ncaf\xE9\n");
    text_write("empty.txt", "");
}

#define LOOKUP(rest) WORDS "{'op': 'lookup', " rest "}"

TEXT_EXAMPLES(vocabularies, write_vocabularies(),
              {LOOKUP("'vocab': '@/lines.txt'"), "long-token-two b a long-token-one", "4|2|0|3"},
              {LOOKUP("'vocab': '@/counts.csv', 'delimiter': ',', 'vocab_size': 2, 'special_tokens': ['<p>', "
                      "'<u>'], 'unknown_token': '<u>'"),
               "a b c", "2|3|1"},
              {LOOKUP("'vocab': '@/ids.JSON', 'special_tokens': '<u>', 'special_first': false"), "b <u> a",
               "300|301|7"},
              {LOOKUP("'word_list': ['x', 'y'], 'data_type': 'uint8'"), "y x", "1|0"},
              {LOOKUP("'word_dict': {'x': 5}"), "x", "5"},
              {LOOKUP("'word_list': 'x'"), "x y", "error: \"y\" is not in the vocabulary"},
              {LOOKUP("'word_list': 'x', 'unknown_token': 'u'"), "x",
               "error: the unknown token \"u\" is not in"},
              {LOOKUP("'word_list': ['x', 'x']"), "x", "error: \"x\" is already in"},
              {LOOKUP("'word_dict': {'x': -1}"), "x", "error: the id of \"x\" must be"},
              {LOOKUP("'vocab': '@/ids.JSON', 'data_type': 'uint8'"), "a", "error: go up to 300"},
              {LOOKUP("'vocab': '@/cut.json'"), "a", "error: cut.json: line 2"},
              {LOOKUP("'vocab': '@/latin.txt'"), "a", "error: latin.txt: line 2 is not UTF-8"},
              {LOOKUP("'vocab': '@/empty.txt'"), "a", "error: the vocabulary is empty"},
              {LOOKUP("'vocab': '@/ids.JSON', 'word_list': 'a'"), "a", "error: give one of"})

#define NUMBERS(type) WORDS "{'op': 'to_number', 'data_type': '" type "'}"

TEXT_EXAMPLES(numbers, (void)0, {NUMBERS("int8"), "-128 +127 007", "-128|127|7"},
              {NUMBERS("uint64"), "18446744073709551615", "1.844674407e+19"},
              {NUMBERS("float32"), "0.5 -1e3 inf", "0.5|-1000|inf"},
              {"{'op': 'to_number', 'data_type': 'int32'}", " 12\r", "12"},
              {"{'op': 'to_number', 'data_type': 'int32'}", "", "error: \"\" is not a whole number"},
              {NUMBERS("int8"), "128", "error: 128 is out of range for int8"},
              {NUMBERS("uint32"), "-1", "error: out of range"},
              {NUMBERS("uint64"), "-1", "error: out of range"},
              {NUMBERS("int64"), "9223372036854775808", "error: out of range"},
              {NUMBERS("float16"), "70000", "error: out of range"},
              {NUMBERS("float64"), "1e999", "error: out of range"},
              {NUMBERS("int32"), "1.5", "error: \"1.5\" is not a whole number"},
              {NUMBERS("float32"), "1,5", "error: not a decimal number"},
              {NUMBERS("float32"), "0x10", "error: not a decimal number"})

TEXT_EXAMPLES(adding_and_truncating, (void)0, {WORDS "{'op': 'add_token', 'token': '<s>'}", "a b", "<s>|a|b"},
              {WORDS "{'op': 'add_token', 'token': '<s>'}", "", "<s>"},
              {"{'op': 'add_token', 'token': '</s>', 'begin': false}", "a b", "a b|</s>"},
              {NUMBERS("int16") ", {'op': 'add_token', 'id': 0, 'begin': false}", "4 5", "4|5|0"},
              {NUMBERS("int8") ", {'op': 'add_token', 'id': 200}", "4", "error: a type that holds"},
              {WORDS "{'op': 'add_token'}", "a", "error: give either"},
              {WORDS "{'op': 'truncate', 'max_seq_len': 2}", "a b c", "a|b"},
              {WORDS "{'op': 'truncate', 'max_seq_len': 4}", "a b c", "a|b|c"},
              {NUMBERS("int16") ", {'op': 'one_hot', 'num_classes': 3}, {'op': 'truncate', 'max_seq_len': 2}",
               "1 0 2", "0|1|1|0|0|0"},
              {"{'op': 'truncate', 'max_seq_len': 2}", "abc", "error: needs a tokenizer first"})

LOOP_TEST(pairs_lose_the_end_of_the_longer, 9) {
    int32_t ids[] = {1, 2, 3, 4, 5, 6};
    for (int64_t lengths = 0; lengths < 36; lengths++) {
        int64_t first = 1 + lengths / 6, second = 1 + lengths % 6;
        hr_pipeline *pipeline = hr_pipeline_new();
        hr_pipeline_arrays(pipeline, (const char *[]){"a", "b"},
                           (hr_tensor[]){{HR_I32, {2, {1, first}}, ids}, {HR_I32, {2, {1, second}}, ids}}, 2);
        test_add_stages(pipeline,
                        "{'op': 'map', 'columns': ['a', 'b'], 'transforms': [{'op': "
                        "'truncate_sequence_pair', 'max_length': %d}]}",
                        _i);
        while (first + second > _i) --*(first > second ? &first : &second);
        hr_iter *iter = test_open(pipeline, HR_ARGS(hr_int("threads", 1)));
        hr_row *row = test_next(iter);
        ck_assert_int_eq(hr_row_get(row, "a")->shape.dims[0], first);
        ck_assert_int_eq(hr_row_get(row, "b")->shape.dims[0], second);
        if (second) ck_assert_mem_eq(hr_row_get(row, "b")->data, ids, second * sizeof *ids);
        hr_row_free(row);
        hr_iter_free(iter);
    }
}
