/* What a backend adds if its tensors lie in memory that the host cannot touch. Work is queued on one stream,
 * in order, and is finished only after `wait`. */
#ifndef HR_OPS_ACCELERATOR_H
#define HR_OPS_ACCELERATOR_H

#include "core/error.h"

enum { HR_ACCELERATOR_ALIGNMENT = 256 }; /* of an allocation */

typedef struct hr_accelerator hr_accelerator;
struct hr_accelerator {
    void *stream; /* a cudaStream_t */

    /* Before a thread's other calls. */
    hr_status (*enter)(hr_accelerator *self, hr_error *err);

    hr_status (*allocate)(void **out, size_t size, const char *purpose, hr_error *err);
    void (*release)(void *memory); /* NULL is allowed */
    bool (*holds)(const void *address);

    /* Either side may be the host's, which is read at once and written by the next `wait`. */
    hr_status (*copy)(hr_accelerator *self, void *to, const void *from, size_t size, hr_error *err);
    hr_status (*clear)(hr_accelerator *self, void *memory, size_t size, hr_error *err);

    /* Also fails with what a kernel has found since the last wait, such as an index outside its axis. */
    hr_status (*wait)(hr_accelerator *self, hr_error *err);

    /* Between these two, kernels are captured and not run. Each must have run before. */
    hr_status (*begin_capture)(hr_accelerator *self, hr_error *err);
    hr_status (*end_capture)(hr_accelerator *self, void **capture, hr_error *err);
    hr_status (*replay)(hr_accelerator *self, void *capture, hr_error *err);
    void (*free_capture)(void *capture);

    /* For transfers between ranks, which go on beside the kernels. None of this may be captured. */
    void *side_stream;
    hr_status (*order_streams)(hr_accelerator *self, void *first, void *then,
                               hr_error *err); /* for the work so far */
    hr_status (*poll_side_stream)(hr_accelerator *self, bool *is_idle, hr_error *err);
};

#endif
