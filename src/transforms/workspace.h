/* What one thread needs in order to run transforms. */
#ifndef HR_TRANSFORMS_WORKSPACE_H
#define HR_TRANSFORMS_WORKSPACE_H

#include "core/arena.h"
#include "transforms/draw_listener.h"
#include "transforms/kernels/dsp.h"

typedef struct {
    hr_dsp dsp;
    hr_arena scratch;                    /* taken back after each sample */
    struct hr_jpeg_tables *jpeg;         /* made on first use, and kept because pictures often share them */
    const hr_draw_listener *listener;    /* or NULL */
    struct hr_move_log *moves;           /* NULL unless other columns follow the picture */
    struct hr_mixture *deferred_mixture; /* if set, a mix only says here what is to be done to the pictures */
    struct hr_thread_state *states;
} hr_workspace;

void hr_workspace_init(hr_workspace *work, unsigned cpu_flags);
void hr_workspace_free(hr_workspace *work);

/* What a transform keeps for this thread from sample to sample: `size` bytes, zero at first, for each
 * `owner`. `clear`, unless NULL, is called on them at the end. Returns NULL when memory is short. */
void *hr_workspace_state(hr_workspace *work, const void *owner, size_t size, void (*clear)(void *state));

#endif
