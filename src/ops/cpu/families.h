/* The families of CPU kernels. Each NAME is a list hr_NAME_kernels. */
#ifndef HR_OPS_CPU_FAMILIES_H
#define HR_OPS_CPU_FAMILIES_H

/* clang-format off */

/* These define the operators. */
#define HR_EACH_SCALAR_FAMILY(DO) \
    DO(elementwise) \
    DO(reduction) \
    DO(variable) \
    /* the end of the basics */ \
    DO(moving) \
    DO(indexing) \
    DO(ranking) \
    DO(scan) \
    DO(random) \
    DO(suppress) \
    DO(roi_align) \
    /* the end of arrays */ \
    DO(matrix) \
    DO(gelu) \
    DO(softmax) \
    DO(layer_norm) \
    DO(dropout) \
    DO(attention) \
    DO(lstm) \
    DO(loss) \
    DO(ctc) \
    /* the end of matrices and sequences */ \
    DO(channel) \
    DO(convolution) \
    DO(pooling) \
    DO(batch_norm) \
    DO(quantization) \
    DO(integer) \
    /* the end of pictures */ \
    DO(update) \
    DO(collective) \
    /* the end of training */

/* These replace them where they can, the best first. */
#define HR_EACH_FAST_FAMILY(DO) \
    /* the end of arrays */ \
    DO(blas) \
    /* the end of matrices and sequences */ \
    DO(depthwise) \
    DO(winograd) \
    DO(product_convolution) \
    DO(batch_norm_last) \
    DO(pooling_last) \
    DO(convolution_detour) \
    DO(direct_convolution) \
    DO(vector_channel) \
    DO(vector_pooling) \
    DO(integer_winograd) \
    DO(integer_product) \
    DO(integer_elementwise) \
    /* the end of pictures */ \
    /* the end of training */

/* clang-format on */

#endif
