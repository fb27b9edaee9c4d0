/* Reading a file that may be gzipped. */
#ifndef HR_CORE_GZIP_H
#define HR_CORE_GZIP_H

#include "core/error.h"

/* Gives the bytes of a file in order, inflated if it begins as gzip does. Messages start with the path. */
typedef struct hr_stream hr_stream;

HR_MUST_USE hr_status hr_stream_open(const char *path, hr_stream **out, hr_error *err);
void hr_stream_close(hr_stream *stream); /* NULL is allowed */

/* The most bytes that the stream could give, for refusing a size before allocating it. */
uint64_t hr_stream_bound(const hr_stream *stream);

/* *got is less than `size` only at the end, and by then a gzip file's checksum has been checked. */
HR_MUST_USE hr_status hr_stream_read(hr_stream *stream, void *into, size_t size, size_t *got, hr_error *err);

#endif
