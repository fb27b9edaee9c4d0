/* From a graph to a plan, through the passes. */
#ifndef HR_ENGINE_GRAPH_COMPILE_H
#define HR_ENGINE_GRAPH_COMPILE_H

#include "engine/graph/plan.h"

typedef struct {
    hr_text_list without, show;
    bool recompute, check_nan;
} hr_compile_options;

extern const hr_descriptor hr_compile_options_descriptor;

/* hr_graph_compile() with its options bound. */
HR_MUST_USE hr_status hr_graph_compile_with(hr_graph *graph, hr_device *device,
                                            const hr_compile_options *options, hr_plan **out, hr_error *err);

#endif
