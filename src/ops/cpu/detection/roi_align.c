/* A sample's weights serve a group of channels. Groups share nothing, so the gradient's sums keep their
 * order. */
#include "ops/detection/roi_align.h"
#include "ops/cpu/cpu.h"
#include "ops/cpu/detection/regions.h"

#include <math.h>

static void pool_regions(const void *context, hr_piece piece) {
    const pooling *p = context;
    for (size_t item = piece.begin; item < piece.end; item++)
        visit_region(p, item / p->groups, item % p->groups);
}

static void spread_regions(const void *context, hr_piece piece) {
    const pooling *p = context;
    for (size_t item = piece.begin; item < piece.end; item++)
        spread_group(p, item / p->groups, item % p->groups);
}

static hr_status check_regions(const pooling *p, hr_error *err) {
    int64_t batch = p->features->shape.dims[0];
    for (size_t region = 0; region < (size_t)p->pooled->shape.dims[0]; region++) {
        const float *roi = p->rois + region * ROI_COLUMNS;
        if (!names_picture(roi, batch))
            return hr_fail(err, HR_ERR_TYPE, "region %zu names picture %g, in a batch of %" PRId64, region,
                           roi[0], batch);
        for (int i = 1; i < ROI_COLUMNS; i++)
            if (!is_near(p->params, roi[i]))
                return hr_fail(err, HR_ERR_TYPE,
                               "region %zu has a corner at %g, which is not within %.0f pixels", region,
                               roi[i], FARTHEST_CORNER);
    }
    return HR_OK;
}

static hr_status run(const hr_kernel_call *call) {
    pooling p = {call->params, .rois = call->in[1]->data, .is_gradient = call->op == &hr_op_roi_align_grad};
    p.features = p.is_gradient ? call->out[0] : call->in[0];
    p.pooled = p.is_gradient ? call->in[0] : call->out[0];
    p.channels = (size_t)p.features->shape.dims[1];
    p.groups = HR_CEIL_DIV(p.channels, GROUP);
    p.plane = hr_shape_span(&p.features->shape, 2, 4);
    p.bins = hr_shape_span(&p.pooled->shape, 2, 4);
    HR_TRY(check_regions(&p, call->err));
    hr_parallel_for(hr_cpu_of(call)->pool, (size_t)call->out[0]->shape.dims[0] * p.groups, 1,
                    p.is_gradient ? spread_regions : pool_regions, &p);
    return HR_OK;
}

const hr_kernel hr_roi_align_kernels[] = {
    {&hr_op_roi_align, .run = run},
    {&hr_op_roi_align_grad, .run = run},
    {0},
};
