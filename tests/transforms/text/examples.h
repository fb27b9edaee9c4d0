/* Tables of worked examples for the text transforms. */
#ifndef TESTS_TRANSFORMS_TEXT_EXAMPLES_H
#define TESTS_TRANSFORMS_TEXT_EXAMPLES_H

#include "support/pipelines.h"

typedef struct {
    const char *transforms; /* JSON without the brackets, with ' for " and @ for the test's folder */
    const char *text;
    const char
        *expected; /* elements parted by | and columns by " / "; or "error: " and part of the message */
} text_example;

/* What the transforms make of `text`, in the form of `expected`. */
const char *text_result(const char *transforms, const char *text);

void text_check(const text_example *example);
void text_write(const char *name, const char *contents);

#define TEXT_EXAMPLES(name, set_up, ...)                                                                     \
    TEST(name) {                                                                                             \
        static const text_example examples[] = {__VA_ARGS__};                                                \
        set_up;                                                                                              \
        for (size_t i = 0; i < HR_COUNTOF(examples); i++) text_check(&examples[i]);                          \
    }

#endif
