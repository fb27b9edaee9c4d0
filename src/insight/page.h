/* The one HTML document that holds every page, put together from the files that the build embeds. */
#ifndef HR_INSIGHT_PAGE_H
#define HR_INSIGHT_PAGE_H

#include "core/buffer.h"
#include "core/error.h"

typedef struct {
    const char *name, *text;
} embedded_file;

/* Made by cmake/embed.cmake. The last has no name. */
extern const embedded_file insight_files[];

/* How each page and report starts. */
#define PAGE_START "<!doctype html>\n<!-- Headrace Insight -->\n"

typedef struct {
    char text[300];
} page_policy;

/* Appends the document, which lacks only its optional end tags, so that a report's data can follow. It holds
 * its Content-Security-Policy, which lets no script run but its own, and nothing be fetched but answers. */
HR_MUST_USE hr_status page_write(bool is_report, hr_buffer *out, page_policy *policy, hr_error *err);

/* Fails if this build lacks the chart library. */
HR_MUST_USE hr_status page_check(hr_error *err);

#endif
