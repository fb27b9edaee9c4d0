#include "core/error.h"

#include "core/url.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void hr_error_set(hr_error *err, const char *format, ...) {
    if (!err) return;
    va_list args;
    va_start(args, format);
    vsnprintf(err->message, sizeof err->message, format, args);
    va_end(args);
    hr_scrub_urls(err->message);
}

void hr_error_append(hr_error *err, const char *format, ...) {
    if (!err) return;
    size_t used = strlen(err->message);
    va_list args;
    va_start(args, format);
    vsnprintf(err->message + used, sizeof err->message - used, format, args);
    va_end(args);
    hr_scrub_urls(err->message);
}

void hr_error_prefix(hr_error *err, const char *format, ...) {
    if (!err) return;
    hr_error cause = *err;
    va_list args;
    va_start(args, format);
    /* A very long place is cut short, so that the cause keeps its room. */
    size_t room = sizeof err->message - HR_MIN(strlen(cause.message) + 2, sizeof err->message / 2);
    vsnprintf(err->message, room, format, args);
    va_end(args);
    hr_error_append(err, ": %s", cause.message);
}

void hr_error_set_errno(hr_error *err, const char *format, ...) {
    if (!err) return;
    char words[128];
    hr_error_set(err, "%s", strerror_r(errno, words, sizeof words));
    hr_error place;
    va_list args;
    va_start(args, format);
    vsnprintf(place.message, sizeof place.message, format, args);
    va_end(args);
    hr_error_prefix(err, "%s", place.message);
}

void hr_notice(const hr_observer *observer, const char *format, ...) {
    if (!observer || !observer->notice) return;
    hr_error text;
    va_list args;
    va_start(args, format);
    vsnprintf(text.message, sizeof text.message, format, args);
    va_end(args);
    hr_scrub_urls(text.message);
    observer->notice(observer->context, text.message);
}

hr_status hr_progress(const hr_observer *observer, const char *task, uint64_t done, uint64_t total,
                      hr_error *err) {
    if (!observer || !observer->progress) return HR_OK;
    if (observer->progress(observer->context, task, done, total)) return HR_OK;
    return hr_fail(err, HR_ERR_CANCELLED, "%s: cancelled", task);
}
