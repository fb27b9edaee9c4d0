/* MindSpore's model files. */
#ifndef HR_ENGINE_GRAPH_FORMATS_MINDIR_MINDIR_H
#define HR_ENGINE_GRAPH_FORMATS_MINDIR_MINDIR_H

#include "engine/graph/net/net.h"

/* An operator that cannot be translated becomes a node "mindspore.NAME". On failure *out is NULL. */
HR_MUST_USE hr_status hr_mindir_read(const char *path, hr_net **out, hr_error *err);

/* The file has fixed shapes: those of `input_shapes`, one for each input, or with NULL the net's own with
 * each free axis at 1. HR_ERR_UNSUPPORTED names every operator that cannot be written. */
HR_MUST_USE hr_status hr_mindir_write(const hr_net *net, const hr_shape *input_shapes, const char *path,
                                      bool replace, hr_error *err);

/* The same from the shape of the first input, if given. Free axes of the others follow those of their name.
 */
HR_MUST_USE hr_status hr_mindir_write_for(const hr_net *net, hr_int_list first_shape, const char *path,
                                          bool replace, hr_error *err);

/* The file's kinds of attribute. Those below 17 are the types of elements. */
enum {
    HR_MINDIR_FLOAT = 1,
    HR_MINDIR_INT64 = 7,
    HR_MINDIR_STRING = 8,
    HR_MINDIR_BOOL = 9,
    HR_MINDIR_TENSORS = 19,
    HR_MINDIR_TUPLE = 20,
    HR_MINDIR_LIST = 21,
};

#endif
