/* Maps of the plane, in pixels: x runs right, y runs down, and the first pixel's centre is at (0.5, 0.5). */
#ifndef HR_TRANSFORMS_VISION_MATRIX_H
#define HR_TRANSFORMS_VISION_MATRIX_H

#include "transforms/vision/geometry.h"

typedef struct {
    double x, y;
} hr_point;

typedef struct {
    double left, top, right, bottom;
} hr_bounds;

/* Takes (x, y, 1) to a multiple of (x', y', 1). The last row of an affine map is 0, 0, 1. */
typedef struct {
    double at[3][3];
} hr_matrix;

/* The arguments of torchvision's affine(). Angles are in degrees, and `angle` is clockwise. */
typedef struct {
    double angle;
    hr_point translate;
    double scale; /* above 0 */
    hr_point shear;
    hr_point centre;
} hr_affine_parts;

static inline hr_point hr_centre_of(hr_size size) {
    return (hr_point){size.width / 2.0, size.height / 2.0};
}

/* Each of these four leads back, from the result to the picture, as a warp needs. */

hr_matrix hr_matrix_of_affine(const hr_affine_parts *parts);

/* Anticlockwise, as torchvision's rotate(). */
hr_matrix hr_matrix_of_rotation(double degrees, hr_point centre);

/* About the top left corner, by these tangents, as in AutoAugment. */
hr_matrix hr_matrix_of_shear(double along_x, double along_y);

hr_matrix hr_matrix_of_translation(double right, double down);

/* The map that takes four points to four others. Returns false if three of either lie on a line. */
bool hr_matrix_between(const hr_point from[4], const hr_point to[4], hr_matrix *out);

/* `second` after `first`. */
hr_matrix hr_matrix_product(const hr_matrix *second, const hr_matrix *first);
hr_matrix hr_matrix_inverse(const hr_matrix *matrix);

/* The smallest upright box around where the corners go. Empty if a horizon runs between them. */
hr_bounds hr_matrix_enclose(const hr_matrix *matrix, hr_bounds bounds);

static inline bool hr_matrix_is_affine(const hr_matrix *matrix) {
    return matrix->at[2][0] == 0 && matrix->at[2][1] == 0 && matrix->at[2][2] == 1;
}

/* Its sign tells the two sides of a perspective's horizon apart. */
static inline double hr_matrix_depth(const hr_matrix *matrix, hr_point point) {
    return matrix->at[2][0] * point.x + matrix->at[2][1] * point.y + matrix->at[2][2];
}

static inline hr_point hr_matrix_apply(const hr_matrix *matrix, hr_point point) {
    const double(*at)[3] = matrix->at;
    double depth = hr_matrix_depth(matrix, point);
    return (hr_point){(at[0][0] * point.x + at[0][1] * point.y + at[0][2]) / depth,
                      (at[1][0] * point.x + at[1][1] * point.y + at[1][2]) / depth};
}

#endif
