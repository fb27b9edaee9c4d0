/* What libheadrace_cuda.so does for the loader. All of it is safe from any thread, but a batch has one user
 * at a time. */
#ifndef HR_ENGINE_PIPELINE_DEVICE_PLUGIN_H
#define HR_ENGINE_PIPELINE_DEVICE_PLUGIN_H

#include "core/error.h"
#include "transforms/gpu/work.h"

typedef struct hr_cuda_queue hr_cuda_queue; /* a GPU, the streams, and the kernels' scratch memory */
typedef struct hr_cuda_batch hr_cuda_batch; /* the events that order the uses of one row's memory */

/* GPU memory, and pinned memory from which its first `used` bytes are filled. */
typedef struct {
    uint8_t *host; /* NULL if only kernels write it */
    uint8_t *device;
    size_t size, used;
} hr_gpu_block;

/* All that makes one row, in this order. */
typedef struct {
    const hr_gpu_block *uploads;
    size_t upload_count;
    const hr_gpu_pass *passes; /* the plug-in provides their `scratch` */
    size_t pass_count;
    const hr_gpu_mixing *mixings;
    size_t mixing_count;
    hr_gpu_block verdicts; /* comes back to the host */
} hr_gpu_job;

typedef struct {
    const char *version; /* must be the library's */

    /* On the calling thread's current GPU, whose number it gives. */
    hr_status (*open)(hr_cuda_queue **out, int *gpu, hr_error *err);
    void (*close)(hr_cuda_queue *queue);

    /* These three are for the workers, and make the queue's GPU the thread's own. Release a block even if its
     * allocation fails. */
    hr_status (*allocate)(hr_cuda_queue *queue, size_t size, bool with_host, hr_gpu_block *out,
                          hr_error *err);
    hr_status (*create_batch)(hr_cuda_queue *queue, hr_cuda_batch **out, hr_error *err);
    hr_status (*submit)(hr_cuda_batch *batch, const hr_gpu_job *job, hr_error *err);

    /* Sleeps until the job is done. */
    hr_status (*await)(hr_cuda_batch *batch, hr_error *err);
    hr_status (*use_on_stream)(hr_cuda_batch *batch, void *stream, hr_error *err);
    hr_status (*download)(hr_cuda_queue *queue, void *host, const void *device, size_t size, hr_error *err);

    /* After it the pinned memory may be written. The next job waits for the streams that used this one. */
    void (*hand_back)(hr_cuda_batch *batch);

    /* Waits for those streams, so it comes before the release of the batch's blocks. */
    void (*destroy_batch)(hr_cuda_batch *batch);
    void (*release)(hr_cuda_queue *queue, hr_gpu_block *block);
} hr_cuda_loader;

HR_API const hr_cuda_loader *hr_cuda_loader_table(void);

#endif
