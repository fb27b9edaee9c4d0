/* Files of named tensors: safetensors (also sharded), MindSpore's .ckpt and NumPy's .npz. */
#ifndef HEADRACE_WEIGHTS_H
#define HEADRACE_WEIGHTS_H

#include "headrace/tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Safe to read from several threads. */
typedef struct hr_weights hr_weights;

/* Reads the whole of a file, whose contents tell its format, or the weights in a run's or a model's folder.
 * Ownership: free *out with hr_weights_free(). On failure it is NULL. */
HR_API HR_MUST_USE hr_status hr_weights_open(const char *path, hr_weights **out, hr_error *err);
HR_API void hr_weights_free(hr_weights *weights); /* NULL is allowed */

/* Gives a tensor's name as the file has it, or NULL past the last. Both live as long as `weights`. */
HR_API const char *hr_weights_get(const hr_weights *weights, size_t index, hr_tensor *out);

/* Overwrites a model's tensors, knowing the names of timm, torchvision and MindSpore. `observer`, which may
 * be NULL, is told what was left out, and every misfit if the message has no room for all. Options: see
 * `headrace help weights_fill`. Errors:  HR_ERR_TYPE for tensors that are missing, extra or misshapen. A
 * failure changes nothing. */
HR_API HR_MUST_USE hr_status hr_weights_fill(const hr_weights *weights, const char *const *names,
                                             const hr_tensor *tensors, size_t count, const hr_arg *options,
                                             const hr_observer *observer, hr_error *err);

/* Writes the format of the extension, atomically; safetensors if that names none.
 * Options: see `headrace help weights_save`. */
HR_API HR_MUST_USE hr_status hr_weights_save(const char *const *names, const hr_tensor *tensors, size_t count,
                                             const char *path, const hr_arg *options, hr_error *err);

/* The same for another file's tensors, with its metadata. `observer` may be NULL. */
HR_API HR_MUST_USE hr_status hr_weights_convert(const char *from, const char *to, const hr_arg *options,
                                                const hr_observer *observer, hr_error *err);

#ifdef __cplusplus
}
#endif
#endif
