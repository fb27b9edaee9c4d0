/* What one thread needs in order to run transforms. */
#ifndef HR_TRANSFORMS_WORKSPACE_H
#define HR_TRANSFORMS_WORKSPACE_H

#include "core/arena.h"
#include "transforms/draw_listener.h"
#include "transforms/kernels/dsp.h"

typedef struct {
    hr_dsp dsp;
    hr_arena scratch;                 /* taken back after each sample */
    struct hr_jpeg_tables *jpeg;      /* made on first use, and kept because pictures often share them */
    const hr_draw_listener *listener; /* or NULL */
} hr_workspace;

void hr_workspace_init(hr_workspace *work, unsigned cpu_flags);
void hr_workspace_free(hr_workspace *work);

#endif
