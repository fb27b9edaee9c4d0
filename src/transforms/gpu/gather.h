/* The host's share of decoding on the GPU: it reads and checks the rows that a view needs, and copies the
 * segments that lie in it. */
#ifndef HR_TRANSFORMS_GPU_GATHER_H
#define HR_TRANSFORMS_GPU_GATHER_H

#include "transforms/codec/picture.h"
#include "transforms/gpu/work.h"

/* Memory that the host writes, and that the GPU will have a copy of. Both are aligned to HR_GPU_ALIGNMENT. */
typedef struct {
    uint8_t *host, *device;
} hr_gpu_room;

typedef struct {
    hr_status (*reserve)(void *context, size_t size, hr_gpu_room *out, hr_error *err);
    void *context;
} hr_gpu_staging;

/* Makes `out` a picture without jitter or erasing. It is HR_GPU_LEFT_OUT if it is for the CPU, which also
 * knows what to do about damage. */
HR_MUST_USE hr_status hr_gpu_gather(const hr_picture *picture, const hr_view *view,
                                    const hr_gpu_staging *staging, hr_workspace *work, hr_gpu_picture *out,
                                    hr_error *err);

/* For a result of `size`. At most once. */
void hr_gpu_add_jitter(hr_gpu_picture *picture, const hr_jitter *jitter, hr_size size);

#endif
