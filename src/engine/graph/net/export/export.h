/* Making a net of what a function builds in a graph. */
#ifndef HR_ENGINE_GRAPH_NET_EXPORT_EXPORT_H
#define HR_ENGINE_GRAPH_NET_EXPORT_EXPORT_H

#include "engine/graph/net/net.h"

typedef struct {
    const char *origin;
    hr_net_build_fn build;
    hr_net_name_fn name_of; /* may be NULL */
    void *context;
    /* Each with the shape of an example. An axis with a name is left free if the network allows that, and
     * axes of one name have one length. Those that are named first are the last to be fixed. */
    const hr_net_port *inputs;
    size_t input_count;
} hr_net_source;

/* On failure *out is NULL. */
HR_MUST_USE hr_status hr_net_export(const hr_net_source *source, hr_net **out, hr_error *err);

#endif
