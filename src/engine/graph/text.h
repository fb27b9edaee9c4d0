/* A graph as text, a node to a line. */
#ifndef HR_ENGINE_GRAPH_TEXT_H
#define HR_ENGINE_GRAPH_TEXT_H

#include "core/buffer.h"
#include "engine/graph/graph.h"

/* Appends to `text`, without a closing NUL. */
void hr_graph_print(const hr_graph *graph, const char *heading, hr_buffer *text);

#endif
