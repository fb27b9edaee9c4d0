/* The state of a plan's streams as a list of numbers. The same calls write it and read it back, so that the
 * two cannot drift apart. The order of the numbers is part of the state format. */
#ifndef HR_ENGINE_PIPELINE_ARCHIVE_H
#define HR_ENGINE_PIPELINE_ARCHIVE_H

#include "engine/pipeline/ticket.h"

/* Starts as {0}, to write. Failure is sticky, and a number that fails to be read is 0. */
typedef struct {
    bool is_reading;
    hr_buffer written;
    const uint64_t *unread;
    size_t unread_count;
    hr_members unheld; /* the tickets of stream sources that were read, and lack their values */
    hr_status status;  /* HR_ERR_CORRUPT or HR_ERR_MEMORY */
} hr_archive;

void hr_archive_free(hr_archive *archive);

/* Fails the archive unless `condition` holds. Returns whether all is still well. */
bool hr_archive_require(hr_archive *archive, bool condition);

void hr_archive_number(hr_archive *archive, uint64_t *number, uint64_t most);
void hr_archive_flag(hr_archive *archive, bool *flag);

/* At most `most` tickets that came out of the input of the stream `reader`; of a zip, one out of each. */
void hr_archive_members(hr_archive *archive, const hr_node *reader, hr_members *list, size_t most);

#endif
