/* A data set's seek index as its source uses it. Whatever is wrong with it is a warning, given once, and only
 * when it has cost a decoder some speed. Safe from several threads. */
#ifndef HR_DATASET_SEEK_INDEX_H
#define HR_DATASET_SEEK_INDEX_H

#include "dataset/seek_sink.h"
#include "transforms/codec/encoded.h"

typedef struct hr_seek_index hr_seek_index;

/* A row of one of the data files, and a column of the schema. */
typedef struct {
    size_t file;
    uint64_t row;
    size_t column;
} hr_seek_place;

/* The arguments must outlive the index. Fails only for lack of memory, or if cancelled; close it even then.
 */
HR_MUST_USE hr_status hr_seek_index_open(const hr_data_file *files, size_t count, const hr_schema *schema,
                                         const hr_observer *observer, hr_seek_index **out, hr_error *err);
void hr_seek_index_close(hr_seek_index *index); /* NULL is allowed */

/* Sets the picture's `seek_entry`, if there is one. */
HR_MUST_USE hr_status hr_seek_index_attach(hr_seek_index *index, hr_seek_place place, hr_arena *arena,
                                           hr_encoded *picture, hr_error *err);

/* Says that the entry will be attached soon. */
void hr_seek_index_prefetch(hr_seek_index *index, hr_seek_place place);

/* Says so earlier still, for the offsets that locate it. */
void hr_seek_index_prefetch_offsets(hr_seek_index *index, hr_seek_place place);

/* After decoding: warns if the picture had to do without an entry that it should have had. */
void hr_seek_index_review(hr_seek_index *index, hr_seek_place place, const hr_encoded *picture);

#endif
