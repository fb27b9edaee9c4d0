/* Jieba's two files, in the text formats of cppjieba, which MindSpore reads too. */
#ifndef HR_TRANSFORMS_TEXT_JIEBA_MODEL_H
#define HR_TRANSFORMS_TEXT_JIEBA_MODEL_H

#include "transforms/text/strings.h"
#include "transforms/text/token_table.h"

/* All weights are logarithms of probabilities. The files write this for that of zero. */
#define HR_JIEBA_IMPOSSIBLE (-3.14e100)

typedef struct {
    hr_token_table words; /* to a place in `weights`; 0 for what only starts a word */
    double *weights;      /* the first is that of the rarest word */
} hr_jieba_dictionary;

/* A character begins a word, ends one, is in the middle of one, or is a word alone. */
enum { HR_JIEBA_BEGIN, HR_JIEBA_END, HR_JIEBA_MIDDLE, HR_JIEBA_ALONE, HR_JIEBA_STATES };

/* A hidden Markov model of those states. */
typedef struct {
    double start[HR_JIEBA_STATES], transition[HR_JIEBA_STATES][HR_JIEBA_STATES];
    hr_token_table characters[HR_JIEBA_STATES]; /* to a place in `emission` */
    double *emission[HR_JIEBA_STATES];
} hr_jieba_hmm;

HR_MUST_USE hr_status hr_jieba_read_dictionary(const char *path, hr_binder *binder, hr_jieba_dictionary *out,
                                               hr_error *err);
HR_MUST_USE hr_status hr_jieba_read_hmm(const char *path, hr_binder *binder, hr_jieba_hmm *out,
                                        hr_error *err);

#endif
