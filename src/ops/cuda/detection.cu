#include "ops/cuda/gpu.cuh"

extern "C" {
#include "ops/cpu/detection/overlap.h"
#include "ops/cpu/detection/regions.h"
#include "ops/detection/boxes.h"
}

namespace hr_cuda {

/* One block, since each box must wait for the verdict on all better ones. */
static __global__ void suppress_boxes(view boxes, view verdicts, size_t count, double threshold) {
    bool *stays = (bool *)verdicts.data;
    for (size_t i = threadIdx.x; i < count; i += blockDim.x) stays[i] = true;
    for (size_t better = 0; better < count; better++) {
        __syncthreads();
        for (size_t i = better + 1 + threadIdx.x; stays[better] && i < count; i += blockDim.x)
            if (overlap(&boxes.as<box>(better), &boxes.as<box>(i)) > threshold) stays[i] = false;
    }
}

static hr_status suppress(call_t call) {
    HR_LAUNCH(suppress_boxes, 1, BLOCK, 0, gpu_of(call).stream, view(call->in[0]), view(call->out[0]),
              count_of(call->out[0]), params_of<hr_suppress_params>(call).iou_threshold);
    return launched(call);
}

static hr_status visit_regions(call_t call, bool is_gradient) {
    const hr_roi_align_params params = params_of<hr_roi_align_params>(call);
    const hr_tensor features = is_gradient ? *call->out[0] : *call->in[0],
                    pooled = is_gradient ? *call->in[0] : *call->out[0];
    const float *rois = (const float *)call->in[1]->data;
    size_t channels = features.shape.dims[1], groups = HR_CEIL_DIV(channels, GROUP);
    size_t plane = span_of(&features, 2, 4), bins = span_of(&pooled, 2, 4);
    fault_report no_picture(call, "region %.0f names picture %g, in a batch of %.0f");
    fault_report too_far(call, "region %.0f has a corner at %g, which is not within %.0f pixels");
    auto check = [=] __device__(size_t region) {
        const float *roi = rois + region * ROI_COLUMNS;
        if (!names_picture(roi, features.shape.dims[0]))
            no_picture((double)region, roi[0], (double)features.shape.dims[0]);
        for (int i = 1; i < ROI_COLUMNS; i++)
            if (!is_near(&params, roi[i])) too_far((double)region, roi[i], FARTHEST_CORNER);
    };
    HR_TRY(for_each(call, pooled.shape.dims[0], check));
    return for_each(call, call->out[0]->shape.dims[0] * groups, [=] __device__(size_t item) {
        if (too_far.record->is_set) return;
        pooling p = {&params, &features, &pooled, rois, channels, groups, plane, bins, is_gradient};
        if (is_gradient)
            spread_group(&p, item / groups, item % groups);
        else
            visit_region(&p, item / groups, item % groups);
    });
}

static hr_status roi_align(call_t call) {
    return visit_regions(call, false);
}
static hr_status roi_align_grad(call_t call) {
    return visit_regions(call, true);
}

const named_kernel detection_kernels[] = {
    {"suppress", suppress, NULL, FLOAT32_ONLY},
    {"roi_align", roi_align, NULL, FLOAT32_ONLY},
    {"roi_align_grad", roi_align_grad, NULL, FLOAT32_ONLY},
    {},
};

} // namespace hr_cuda
