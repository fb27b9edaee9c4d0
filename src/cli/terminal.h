/* What the program says on standard error while it works: notices, and a progress bar on a terminal. */
#ifndef HR_CLI_TERMINAL_H
#define HR_CLI_TERMINAL_H

#include <headrace/headrace.h>

extern const hr_observer terminal_observer;

/* The same without progress, for the ranks after the first. */
extern const hr_observer barless_observer;

/* Returns false once the user has asked to stop. */
bool show_progress(const char *task, uint64_t done, uint64_t total);

/* Call it before printing anything while a bar may be showing. */
void clear_progress(void);

/* For work that has something to clean up: the first Ctrl-C, SIGTERM or hang-up only makes show_progress()
 * return false. */
void catch_interrupts(void);

bool is_interrupted(void);

double seconds_now(void);

#endif
