/* The algorithms that timing has chosen, kept between runs in a text file. It is only a cache: where it
 * cannot be read or written, or is of another version, they are timed again. A key is one line without a tab.
 */
#ifndef HR_OPS_CUDA_CHOICES_H
#define HR_OPS_CUDA_CHOICES_H

/* The last that was remembered, or -1. */
int hr_recall_choice(const char *key);

void hr_remember_choice(const char *key, int choice);

#endif
