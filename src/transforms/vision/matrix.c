#include "transforms/vision/matrix.h"

#include <math.h>

static double radians(double degrees) {
    return degrees * (M_PI / 180);
}

/* Exact at quarter turns, which must move whole pixels. */
static double cosine(double degrees) {
    return fabs(fmod(degrees, 180)) == 90 ? 0 : cos(radians(degrees));
}

static double sine(double degrees) {
    return fmod(degrees, 180) == 0 ? 0 : sin(radians(degrees));
}

hr_matrix hr_matrix_of_translation(double right, double down) {
    return (hr_matrix){{{1, 0, -right}, {0, 1, -down}, {0, 0, 1}}};
}

hr_matrix hr_matrix_of_shear(double along_x, double along_y) {
    return (hr_matrix){{{1, along_x, 0}, {along_y, 1 + along_x * along_y, 0}, {0, 0, 1}}};
}

/* Forwards, about the centre: shear along x, shear along y, rotate, scale; then translate. */
hr_matrix hr_matrix_of_affine(const hr_affine_parts *parts) {
    double c = cosine(parts->angle) / parts->scale, s = sine(parts->angle) / parts->scale;
    hr_point centre = parts->centre;
    const hr_matrix undoings[] = {
        hr_matrix_of_translation(centre.x + parts->translate.x, centre.y + parts->translate.y),
        {{{c, s, 0}, {-s, c, 0}, {0, 0, 1}}},
        hr_matrix_of_shear(0, tan(radians(parts->shear.y))),
        hr_matrix_of_shear(tan(radians(parts->shear.x)), 0),
        hr_matrix_of_translation(-centre.x, -centre.y),
    };
    hr_matrix matrix = undoings[0];
    for (size_t i = 1; i < HR_COUNTOF(undoings); i++) matrix = hr_matrix_product(&undoings[i], &matrix);
    return matrix;
}

hr_matrix hr_matrix_of_rotation(double degrees, hr_point centre) {
    return hr_matrix_of_affine(&(hr_affine_parts){.angle = -degrees, .scale = 1, .centre = centre});
}

hr_matrix hr_matrix_product(const hr_matrix *second, const hr_matrix *first) {
    hr_matrix product = {0};
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++)
            for (int i = 0; i < 3; i++) product.at[row][column] += second->at[row][i] * first->at[i][column];
    return product;
}

static double cofactor(const hr_matrix *matrix, int row, int column) {
    const double *next = matrix->at[(row + 1) % 3], *last = matrix->at[(row + 2) % 3];
    return next[(column + 1) % 3] * last[(column + 2) % 3] - next[(column + 2) % 3] * last[(column + 1) % 3];
}

static double determinant(const hr_matrix *matrix) {
    double sum = 0;
    for (int column = 0; column < 3; column++) sum += matrix->at[2][column] * cofactor(matrix, 2, column);
    return sum;
}

hr_matrix hr_matrix_inverse(const hr_matrix *matrix) {
    hr_matrix inverse;
    double divisor = determinant(matrix);
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++)
            inverse.at[column][row] = cofactor(matrix, row, column) / divisor;
    return inverse;
}

hr_bounds hr_matrix_enclose(const hr_matrix *matrix, hr_bounds bounds) {
    hr_bounds around = {INFINITY, INFINITY, -INFINITY, -INFINITY};
    double side = hr_matrix_depth(matrix, (hr_point){bounds.left, bounds.top});
    for (int i = 0; i < 4; i++) {
        hr_point corner = {i & 1 ? bounds.right : bounds.left, i & 2 ? bounds.bottom : bounds.top};
        if (hr_matrix_depth(matrix, corner) * side <= 0) return (hr_bounds){0};
        corner = hr_matrix_apply(matrix, corner);
        around = (hr_bounds){fmin(around.left, corner.x), fmin(around.top, corner.y),
                             fmax(around.right, corner.x), fmax(around.bottom, corner.y)};
    }
    return around;
}

/* Twice the signed area. */
static double triangle(hr_point a, hr_point b, hr_point c) {
    return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
}

/* The map that takes the three unit vectors, and their sum, to the points. */
static bool from_basis(const hr_point points[4], hr_matrix *out) {
    double whole = triangle(points[0], points[1], points[2]);
    for (int i = 0; i < 3; i++) {
        double part = triangle(points[3], points[(i + 1) % 3], points[(i + 2) % 3]);
        if (whole == 0 || part == 0) return false;
        out->at[0][i] = points[i].x * part / whole;
        out->at[1][i] = points[i].y * part / whole;
        out->at[2][i] = part / whole;
    }
    return true;
}

bool hr_matrix_between(const hr_point from[4], const hr_point to[4], hr_matrix *out) {
    hr_matrix source, target;
    if (!from_basis(from, &source) || !from_basis(to, &target)) return false;
    hr_matrix to_basis = hr_matrix_inverse(&source);
    *out = hr_matrix_product(&target, &to_basis);
    return true;
}
