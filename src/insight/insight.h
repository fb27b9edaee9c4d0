/* The dashboard, as the command sees it. */
#ifndef HR_INSIGHT_INSIGHT_H
#define HR_INSIGHT_INSIGHT_H

#include <headrace/base.h>

enum { INSIGHT_USUAL_PORT = -1 };

typedef struct {
    const char *address;   /* to listen on, in numbers; NULL for 127.0.0.1 */
    const char *host_name; /* a further name by which browsers may reach it, or NULL */
    int port;              /* 0 for any that is free; INSIGHT_USUAL_PORT for the first free one from 6060 */
} insight_listening;

typedef struct {
    char text[100];
} insight_url;

/* Answers on threads of its own until the process ends. A process calls it once. */
HR_MUST_USE hr_status insight_serve(const char *folder, const insight_listening *listening, insight_url *out,
                                    hr_error *err);

/* Waits for the answer that is being made, refuses all later ones, and frees what was read. */
void insight_stop_serving(void);

/* Writes the pages and their data as one file. It replaces an earlier report, and other files only with
 * `force`. */
HR_MUST_USE hr_status insight_export(const char *folder, const char *path, bool force,
                                     const hr_observer *observer, hr_error *err);

#endif
