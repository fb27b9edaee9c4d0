/* The checkpoint of a long write: some values, and the staged files that they describe, which then outlast
 * the process. One function both saves and loads a thing, by passing each of its fields in turn. Only the
 * holder of the output's lock may use its journal. */
#ifndef HR_CORE_JOURNAL_H
#define HR_CORE_JOURNAL_H

#include "core/buffer.h"
#include "core/digest.h"
#include "core/publication.h"

typedef struct hr_journal hr_journal;

/* `path` is the output's. Free the journal even if this fails. */
HR_MUST_USE hr_status hr_journal_open(const char *path, hr_journal **out, hr_error *err);

/* Leaves the last checkpoint on the disk. NULL is allowed. */
void hr_journal_free(hr_journal *journal);

/* The names of its files begin with this too. */
const char *hr_journal_path(const hr_journal *journal);

bool hr_journal_has_checkpoint(const hr_journal *journal);

/* Removes the checkpoint and its files, and any that were meant for one. */
HR_MUST_USE hr_status hr_journal_discard(hr_journal *journal, hr_error *err);

/* Has the publication of the output remove the checkpoint too, so that none outlasts its work. `journal` may
 * be NULL. */
HR_MUST_USE hr_status hr_journal_retire(const hr_journal *journal, hr_publication *publication,
                                        hr_error *err);

/* A checkpoint that is damaged, is of another version or has lost a file is HR_ERR_CORRUPT, here or from any
 * later call, with only the cause in the message. */
HR_MUST_USE hr_status hr_journal_begin_loading(hr_journal *journal, hr_error *err);
void hr_journal_begin_saving(hr_journal *journal);
bool hr_journal_is_loading(const hr_journal *journal);

/* Ends either. Once saving has ended, the new checkpoint is on the disk, and has replaced the last. */
HR_MUST_USE hr_status hr_journal_end(hr_journal *journal, hr_error *err);

/* A value without pointers or padding. */
HR_MUST_USE hr_status hr_journal_bytes(hr_journal *journal, void *value, size_t size, hr_error *err);
#define HR_JOURNAL_VALUE(journal, value, err) hr_journal_bytes(journal, &(value), sizeof(value), err)

/* Saves a digest of something that must not change, or refuses a checkpoint that has another. */
HR_MUST_USE hr_status hr_journal_match(hr_journal *journal, hr_digest present, const char *cause,
                                       hr_error *err);

/* Loads into an empty buffer. */
HR_MUST_USE hr_status hr_journal_buffer(hr_journal *journal, hr_buffer *buffer, hr_error *err);

/* Saving syncs the file, which may be NULL, and whose bytes so far must not change until it is finished.
 * Loading gives it back for `path`, finished: see hr_staged_reopen_at(). */
HR_MUST_USE hr_status hr_journal_file(hr_journal *journal, hr_staged_file **file, const char *path,
                                      hr_error *err);

/* For a loaded value that cannot be right. */
#define hr_fail_journal(err) hr_fail(err, HR_ERR_CORRUPT, "it is damaged")

#endif
