/* Model files: ONNX and MindIR. */
#ifndef HEADRACE_MODEL_H
#define HEADRACE_MODEL_H

#include "headrace/graph.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A network with its weights, for inputs of any shapes that it allows. Safe to read from several threads. */
typedef struct hr_net hr_net;

HR_API void hr_net_free(hr_net *net); /* NULL is allowed */

#ifdef __cplusplus
}
#endif
#endif
