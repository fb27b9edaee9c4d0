/* A buffered reader that goes through a plain, gzip or zstd file from its start. One thread at a time.
 * Messages give the cause without the path. It holds as much as it is asked to, so callers check limits. */
#ifndef HR_DATASET_SEQUENTIAL_INPUT_H
#define HR_DATASET_SEQUENTIAL_INPUT_H

#include "core/buffer.h"
#include "core/gzip.h"

/* Offsets count decompressed bytes. Formats read only `offset`. */
typedef struct {
    uint64_t offset; /* of the next byte */
    uint64_t mark;   /* where the present record starts */
    bool keeps;      /* the bytes from the mark on stay in the buffer */

    hr_file *file;
    hr_stream *stream; /* NULL for a plain file */
    hr_buffer buffer;
    uint64_t buffer_offset;
    size_t read_size;
    bool has_ended;
    hr_status fault; /* held back until the bytes before it have been used */
    hr_error cause;
} hr_input;

/* `file` must outlive the input. Close it even after a failure; closing {0} is allowed. */
HR_MUST_USE hr_status hr_input_open(hr_input *input, hr_file *file, bool is_compressed, hr_error *err);
void hr_input_close(hr_input *input);

/* Shows the next bytes without stepping over them: at least `count`, often more, and fewer only at the end of
 * the file. They are valid until the next call of any kind. A compressed file that is cut off is a failure.
 */
HR_MUST_USE hr_status hr_input_peek(hr_input *input, size_t count, hr_span *out, hr_error *err);

/* Steps over `count` bytes, without reading them if it can. Fewer are HR_ERR_CORRUPT: "the file is cut off".
 */
HR_MUST_USE hr_status hr_input_skip(hr_input *input, uint64_t count, hr_error *err);

/* The same for bytes that belong to no record: they are not kept, and the mark moves past them. */
HR_MUST_USE hr_status hr_input_discard(hr_input *input, uint64_t count, hr_error *err);

/* Says that the record starts here: what came before is no part of it. */
static inline void hr_input_mark(hr_input *input) {
    input->mark = input->offset;
}

/* From the mark to the offset. Only if `keeps` is set. */
static inline hr_span hr_input_marked(const hr_input *input) {
    return (hr_span){input->buffer.data + (input->mark - input->buffer_offset), input->offset - input->mark};
}

/* Like hr_peek_file(), but decompresses. */
size_t hr_peek_decompressed(const char *path, void *into, size_t size);

/* Like hr_path_has_suffix(), but ".gz", ".gzip", ".zst" or ".zstd" may follow the suffix. */
bool hr_path_has_format_suffix(const char *path, const char *suffix);

#endif
