/* roi_align's work on one region, for the CPU and the GPU. */
#ifndef HR_OPS_CPU_DETECTION_REGIONS_H
#define HR_OPS_CPU_DETECTION_REGIONS_H

#include "core/portable.h"
#include "ops/detection/roi_align.h"

#include <math.h>

enum { GROUP = 16, ROI_COLUMNS = 5 };

/* The number of samples grows with a region, so a wild one would never finish. */
#define FARTHEST_CORNER 0x1p20

/* A region along one axis. */
typedef struct {
    double start, bin;
    int64_t samples, pixels; /* in a bin, and in the picture */
} extent;

HR_PORTABLE extent extent_of(const hr_roi_align_params *params, float low, float high, int64_t bins,
                             int64_t pixels) {
    double side = ((double)high - low) * params->spatial_scale;
    double bin = (params->aligned ? side : fmax(side, 1.0)) / (double)bins;
    return (extent){low * params->spatial_scale - (params->aligned ? 0.5 : 0), bin,
                    params->sampling_ratio ? params->sampling_ratio : (int64_t)ceil(bin), pixels};
}

typedef struct {
    int64_t pixel[2];
    float weight[2];
} neighbours;

/* False for a sample more than a pixel outside the picture, which counts as 0. */
HR_PORTABLE bool locate(const extent *e, int64_t bin, int64_t sample, neighbours *out) {
    double at = e->start + e->bin * ((double)bin + ((double)sample + 0.5) / (double)e->samples);
    if (at < -1 || at > (double)e->pixels) return false;
    at = HR_CLAMP(at, 0, (double)(e->pixels - 1));
    int64_t low = (int64_t)at;
    float share = (float)(at - (double)low);
    *out = (neighbours){{low, HR_MIN(low + 1, e->pixels - 1)}, {1 - share, share}};
    return true;
}

typedef struct {
    const hr_roi_align_params *params;
    const hr_tensor *features, *pooled;
    const float *rois;
    size_t channels, groups, plane, bins;
    bool is_gradient;
} pooling;

/* One bin of `count` channels, and the first of their planes. */
HR_PORTABLE void visit_bin(const pooling *p, const extent *y, const extent *x, int64_t row, int64_t column,
                           float *bin, float *planes, size_t count) {
    float scale = 1 / (float)HR_MAX(y->samples * x->samples, 1), values[GROUP] = {0};
    for (size_t c = 0; p->is_gradient && c < count; c++) values[c] = bin[c * p->bins] * scale;
    neighbours down, across;
    for (int64_t i = 0; i < y->samples; i++) {
        if (!locate(y, row, i, &down)) continue;
        for (int64_t j = 0; j < x->samples; j++) {
            if (!locate(x, column, j, &across)) continue;
            for (int corner = 0; corner < 4; corner++) {
                float *pixel = planes + down.pixel[corner / 2] * x->pixels + across.pixel[corner % 2];
                float weight = down.weight[corner / 2] * across.weight[corner % 2];
                if (p->is_gradient)
                    for (size_t c = 0; c < count; c++) pixel[c * p->plane] += weight * values[c];
                else
                    for (size_t c = 0; c < count; c++) values[c] += weight * pixel[c * p->plane];
            }
        }
    }
    for (size_t c = 0; !p->is_gradient && c < count; c++) bin[c * p->bins] = values[c] * scale;
}

HR_PORTABLE void visit_region(const pooling *p, size_t region, size_t group) {
    const float *roi = p->rois + region * ROI_COLUMNS;
    const int64_t *bins = p->pooled->shape.dims + 2, *pixels = p->features->shape.dims + 2;
    extent y = extent_of(p->params, roi[2], roi[4], bins[0], pixels[0]);
    extent x = extent_of(p->params, roi[1], roi[3], bins[1], pixels[1]);
    size_t first = group * GROUP, count = HR_MIN((size_t)GROUP, p->channels - first);
    float *planes = (float *)p->features->data + ((size_t)roi[0] * p->channels + first) * p->plane;
    float *bin = (float *)p->pooled->data + (region * p->channels + first) * p->bins;
    for (int64_t row = 0; row < bins[0]; row++)
        for (int64_t column = 0; column < bins[1]; column++)
            visit_bin(p, &y, &x, row, column, bin++, planes, count);
}

/* The gradient of one group of one picture's channels. */
HR_PORTABLE void spread_group(const pooling *p, size_t picture, size_t group) {
    size_t first = group * GROUP;
    memset((float *)p->features->data + (picture * p->channels + first) * p->plane, 0,
           HR_MIN((size_t)GROUP, p->channels - first) * p->plane * sizeof(float));
    for (size_t region = 0; region < (size_t)p->pooled->shape.dims[0]; region++)
        if ((size_t)p->rois[region * ROI_COLUMNS] == picture) visit_region(p, region, group);
}

HR_PORTABLE bool names_picture(const float *roi, int64_t batch) {
    return roi[0] >= 0 && roi[0] < (double)batch && roi[0] == floorf(roi[0]);
}

HR_PORTABLE bool is_near(const hr_roi_align_params *params, float corner) {
    return fabs(corner * params->spatial_scale) <= FARTHEST_CORNER;
}

#endif
