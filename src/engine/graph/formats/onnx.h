/* ONNX files. */
#ifndef HR_ENGINE_GRAPH_FORMATS_ONNX_H
#define HR_ENGINE_GRAPH_FORMATS_ONNX_H

#include "engine/graph/net/net.h"

/* Operators that we cannot run are kept, so that they can be listed. On failure *out is NULL. */
HR_MUST_USE hr_status hr_onnx_read(const char *path, hr_net **out, hr_error *err);

/* The same from memory. `path` is for messages and for external data. */
HR_MUST_USE hr_status hr_onnx_parse(hr_span bytes, const char *path, hr_net **out, hr_error *err);

/* Unless `replace` is set, a name that is taken is HR_ERR_EXISTS. */
HR_MUST_USE hr_status hr_onnx_write(const hr_net *net, const char *path, bool replace, hr_error *err);

#endif
