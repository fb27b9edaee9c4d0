#include "transforms/text/examples.h"

/* The model knows one word, 杭研, and that 了 stands alone. */
#define WEIGHTS                                                                                              \
    "#start\n-1 -3.14e+100 -3.14e+100 -1\n"                                                                  \
    "-3.14e+100 -1 -2 -3.14e+100\n-1 -3.14e+100 -3.14e+100 -1\n-3.14e+100 -1 -2 -3.14e+100\n-1 -3.14e+100 "  \
    "-3.14e+100 -1\n"

static void write_files(void) {
    text_write("dict", "研究 50 v\n研究生 10 n\n生命 30 n\n命 5\n起源 5 n\n");
    text_write("hmm", WEIGHTS "#B\n杭:-1,了:-9\n研:-1\n中:-1\n了:-1,杭:-9,研:-9\n");
    text_write("cut", WEIGHTS "杭:-1\n");
    text_write("uncounted", "研究 50\n生命\n");
}

#define JIEBA(rest) "{'op': 'jieba_tokenizer', 'mp_path': '@/dict', 'hmm_path': '@/hmm'" rest "}"

TEXT_EXAMPLES(
    words, write_files(), {JIEBA(", 'mode': 'mp'"), "研究生命起源，杭研ab", "研究|生命|起源|，|杭|研|a|b"},
    {JIEBA(", 'mode': 'mp'"), "研究生", "研究生"},
    {JIEBA(""), "了杭研生命mp3 1.5x。", "了|杭研|生命|mp3| |1.5|x|。"},
    {JIEBA(", 'mode': 'hmm', 'with_offsets': true"), "杭中研了", "杭中研|了 / 0|9 / 9|12"},
    {JIEBA(""), "", ""},
    {"{'op': 'jieba_tokenizer', 'mp_path': '@/dict'}", "a", "error: the mode mix needs \"hmm_path\""},
    {"{'op': 'jieba_tokenizer', 'mode': 'hmm', 'hmm_path': '@/cut'}", "a", "error: it is cut off"},
    {"{'op': 'jieba_tokenizer', 'mode': 'hmm', 'hmm_path': '@/dict'}", "a",
     "error: five rows of four numbers"},
    {"{'op': 'jieba_tokenizer', 'mode': 'mp', 'mp_path': '@/uncounted'}", "a", "error: uncounted: line 2"})
