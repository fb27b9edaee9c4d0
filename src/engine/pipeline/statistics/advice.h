/* The changes that would make a pipeline faster, each with the gain that the model gives it. */
#ifndef HR_ENGINE_PIPELINE_STATISTICS_ADVICE_H
#define HR_ENGINE_PIPELINE_STATISTICS_ADVICE_H

#include "engine/pipeline/statistics/model.h"

enum { HR_MOST_ADVICE = 8 };

typedef struct {
    const char *change; /* a fixed word, for programs */
    const char *text;
    double gain;
    size_t number; /* the threads, cores or depth to use; or 0 */
} hr_advice;

/* Starts as {period, model}. Its texts lie in the period's arena. */
typedef struct {
    hr_period *period;
    const hr_model *model;
    hr_advice items[HR_MOST_ADVICE]; /* the greatest gain first */
    size_t count;
    bool failed; /* for lack of memory */
} hr_advice_list;

/* `limiting` is the activity that holds the workers back most. */
void hr_advise(hr_advice_list *list, size_t limiting);

/* For the advisers. Keeps the advice if its gain is worth a change. A NULL text fails the list. */
void hr_advice_offer(hr_advice_list *list, hr_advice advice);

/* cache_advice.c */
void hr_advise_cache(hr_advice_list *list);

#endif
