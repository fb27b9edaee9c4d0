/* The families of operators, in the order of the reference. Each NAME is an hr_op_family hr_NAME_ops. */
#ifndef HR_OPS_FAMILIES_H
#define HR_OPS_FAMILIES_H

/* clang-format off */
#define HR_EACH_OP_FAMILY(DO) \
    DO(elementwise) \
    DO(activation) \
    DO(reduction) \
    DO(shape) \
    DO(variable) \
    /* the end of the basics */ \
    DO(transpose) \
    DO(slice) \
    DO(pad) \
    DO(concat) \
    DO(gather) \
    DO(scatter) \
    DO(ranking) \
    DO(creation) \
    DO(block) \
    DO(resampling) \
    DO(scan) \
    DO(norm) \
    DO(random) \
    DO(quality) \
    DO(box) \
    DO(roi_align) \
    /* the end of arrays */ \
    DO(matrix) \
    DO(softmax) \
    DO(layer_norm) \
    DO(dropout) \
    DO(attention) \
    DO(lstm) \
    DO(cross_entropy) \
    DO(loss) \
    DO(ctc) \
    /* the end of matrices and sequences */ \
    DO(channel) \
    DO(convolution) \
    DO(pooling) \
    DO(batch_norm) \
    DO(channels_last) \
    DO(quantization) \
    DO(integer) \
    /* the end of pictures */ \
    DO(update) \
    DO(collective) \
    /* the end of training */
/* clang-format on */

#endif
