/* Reading a file that may be compressed with gzip or zstd. */
#ifndef HR_CORE_GZIP_H
#define HR_CORE_GZIP_H

#include "core/file.h"

enum { HR_DEFLATE_BEST_RATIO = 1032 };

/* Gives the bytes of a file in order, decompressed if it begins as gzip or zstd does. Members or frames may
 * follow each other. Messages start with the path. */
typedef struct hr_stream hr_stream;

/* Tells by the first four bytes. */
bool hr_is_compressed(hr_span start);

HR_MUST_USE hr_status hr_stream_open(const char *path, hr_stream **out, hr_error *err);

/* The same for a file that is open already, and must outlive the stream. */
HR_MUST_USE hr_status hr_stream_borrow(hr_file *file, hr_stream **out, hr_error *err);
void hr_stream_close(hr_stream *stream); /* NULL is allowed */

/* The most bytes that the stream could give, for refusing a size before allocating it. */
uint64_t hr_stream_bound(const hr_stream *stream);

/* How many times their size the bytes so far have unpacked to, rounded down. */
uint64_t hr_stream_expansion(const hr_stream *stream);

/* *got is less than `size` only at the end, and by then the file's checksum has been checked. After a failure
 * it counts the bytes that came before the fault. Data past the limit on expansion or on the window is
 * HR_ERR_UNSUPPORTED. */
HR_MUST_USE hr_status hr_stream_read(hr_stream *stream, void *into, size_t size, size_t *got, hr_error *err);

/* A shortcut, several times as fast, for a file of one sound gzip member that fits in memory. Gives all of
 * its bytes from the start. For any other file it gives false and leaves the stream as it was, to say what is
 * wrong.
 */
bool hr_stream_unpack_whole(hr_stream *stream, hr_arena *arena, hr_span *out);

#endif
