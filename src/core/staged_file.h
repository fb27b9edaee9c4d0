/* Writing a file under a hidden name and giving it its own only when it is whole and on the disk. */
#ifndef HR_CORE_STAGED_FILE_H
#define HR_CORE_STAGED_FILE_H

#include "core/error.h"

typedef struct hr_staged_file hr_staged_file;

/* Refuses a web URL. */
HR_MUST_USE hr_status hr_staged_check_path(const char *path, hr_error *err);

/* Creates an empty hidden file in the folder of `path`, or for an s3:// URL in that of the cache, from where
 * publishing uploads it. Messages name `path`. */
HR_MUST_USE hr_status hr_staged_create(const char *path, hr_staged_file **out, hr_error *err);

/* Gaps that are never written read as zeros and take no room on most file systems. */
HR_MUST_USE hr_status hr_staged_write(hr_staged_file *file, uint64_t offset, const void *data, size_t size,
                                      hr_error *err);

/* The hidden name, for a library that writes the file by itself. */
const char *hr_staged_hidden_path(const hr_staged_file *file);

/* Ends the writing: syncs the bytes and closes the descriptor. */
HR_MUST_USE hr_status hr_staged_finish(hr_staged_file *file, hr_error *err);

/* The same without the sync, for a file that is replaced often and that a power cut may take. */
HR_MUST_USE hr_status hr_staged_finish_unsynced(hr_staged_file *file, hr_error *err);

/* Opens a finished file for more writes, which must be finished in turn. A set of many files so needs few
 * descriptors. */
HR_MUST_USE hr_status hr_staged_reopen(hr_staged_file *file, hr_error *err);

/* Gives a finished file its name. Unless `replace` is set, a name that is taken is HR_ERR_EXISTS.
 * The name survives a power cut once hr_sync_folder_of() has returned. */
HR_MUST_USE hr_status hr_staged_publish(hr_staged_file *file, bool replace, hr_error *err);

/* Removes the file unless it was published. NULL is allowed. */
void hr_staged_free(hr_staged_file *file);

HR_MUST_USE hr_status hr_sync_folder_of(const char *path, hr_error *err);

#endif
