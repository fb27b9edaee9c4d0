/* Copying between pictures and a matrix that has one window in each row, as [tap][channel of the group]. */
#ifndef HR_OPS_CPU_PICTURES_COLUMNS_H
#define HR_OPS_CPU_PICTURES_COLUMNS_H

#include "ops/cpu/pictures/convolver.h"

/* Some rows and columns of that matrix. */
typedef struct {
    float *data;
    size_t stride, group;
    size_t first_pixel, pixels, first_column, columns;
} hr_columns;

void hr_gather_columns(const hr_convolver *c, const float *x, const hr_columns *block);
void hr_scatter_columns(const hr_convolver *c, float *dx, const hr_columns *block); /* adds */

/* Rows of `width` floats become panels, each [row][panel], and the last is filled with zeros. */
void hr_pack_panels(float *to, size_t panel, const float *from, size_t stride, size_t rows, size_t width);

#endif
