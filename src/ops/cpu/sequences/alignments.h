/* CTC's two passes over one sequence, for the CPU and the GPU. */
#ifndef HR_OPS_CPU_SEQUENCES_ALIGNMENTS_H
#define HR_OPS_CPU_SEQUENCES_ALIGNMENTS_H

#include "core/portable.h"

#include <math.h>

typedef struct {
    const int64_t *labels;
    const float *logs; /* [time, classes] */
    size_t blank, time, states, classes;
} sequence;

HR_PORTABLE size_t class_of(const sequence *s, size_t state) {
    return state % 2 == 0 ? s->blank : (size_t)s->labels[state / 2];
}

/* Whether a path may enter the state without the one before, which is then a blank between different labels.
 */
HR_PORTABLE bool is_reached_by_skip(const sequence *s, size_t state) {
    return state >= 2 && state < s->states && class_of(s, state) != class_of(s, state - 2);
}

HR_PORTABLE double add_logs(double a, double b) {
    if (a == -INFINITY || b == -INFINITY) return a == -INFINITY ? b : a;
    return fmax(a, b) + log1p(exp(-fabs(a - b)));
}

/* Row t of `paths` holds the chances of each state after t steps. Returns that of the whole target. */
HR_PORTABLE double go_forward(const sequence *s, double *paths) {
    for (size_t state = 0; state < s->states; state++) paths[state] = state == 0 ? 0 : -INFINITY;
    for (size_t t = 0; t < s->time; t++, paths += s->states) {
        for (size_t state = 0; state < s->states; state++) {
            double sum = state > 0 ? add_logs(paths[state], paths[state - 1]) : paths[state];
            if (is_reached_by_skip(s, state)) sum = add_logs(sum, paths[state - 2]);
            paths[s->states + state] = sum + s->logs[t * s->classes + class_of(s, state)];
        }
    }
    return s->states > 1 ? add_logs(paths[s->states - 1], paths[s->states - 2]) : paths[0];
}

/* `endings` holds the chances of finishing from each state. */
HR_PORTABLE void go_backward(const sequence *s, const double *paths, double total, double *endings,
                             float *slopes) {
    for (size_t state = 0; state < s->states; state++)
        endings[state] = state + 2 >= s->states ? 0 : -INFINITY;
    for (size_t t = s->time; t-- > 0;) {
        for (size_t state = 0; state < s->states; state++) {
            size_t at = t * s->classes + class_of(s, state);
            slopes[at] -= (float)exp(paths[(t + 1) * s->states + state] + endings[state] - total);
            endings[state] += s->logs[at];
        }
        for (size_t state = 0; state + 1 < s->states; state++) {
            endings[state] = add_logs(endings[state], endings[state + 1]);
            if (is_reached_by_skip(s, state + 2))
                endings[state] = add_logs(endings[state], endings[state + 2]);
        }
    }
}

#endif
