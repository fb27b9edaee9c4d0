/* Writing a file under a hidden name and giving it its own only when it is whole and on the disk. */
#ifndef HR_CORE_STAGED_FILE_H
#define HR_CORE_STAGED_FILE_H

#include "core/path.h"

typedef struct hr_staged_file hr_staged_file;

/* Refuses a web URL. */
HR_MUST_USE hr_status hr_staged_check_path(const char *path, hr_error *err);

/* As hr_path_kind_of(), for one who will write or remove by the answer: not being able to look is a failure.
 */
HR_MUST_USE hr_status hr_look_at_output(const char *path, hr_path_kind *kind, hr_error *err);

/* Creates an empty hidden file in the folder of `path`, or for an s3:// URL in that of the cache, from where
 * publishing uploads it. The first in a folder removes those of dead processes. Messages name `path`. */
HR_MUST_USE hr_status hr_staged_create(const char *path, hr_staged_file **out, hr_error *err);

/* Takes up a hidden file that another process wrote, as one that is finished and kept. */
HR_MUST_USE hr_status hr_staged_adopt(const char *path, const char *hidden_path, hr_staged_file **out,
                                      hr_error *err);

HR_MUST_USE hr_status hr_staged_rename_hidden(hr_staged_file *file, const char *hidden_path, hr_error *err);

/* From now on, freeing it does not remove it. */
void hr_staged_keep(hr_staged_file *file);

/* Gaps that are never written read as zeros and take no room on most file systems. */
HR_MUST_USE hr_status hr_staged_write(hr_staged_file *file, uint64_t offset, const void *data, size_t size,
                                      hr_error *err);

/* The hidden name, for a library that writes the file by itself. */
const char *hr_staged_hidden_path(const hr_staged_file *file);

/* Puts what has been written on the disk, unless the file is finished. */
HR_MUST_USE hr_status hr_staged_sync(hr_staged_file *file, hr_error *err);

/* Ends the writing: syncs the bytes and closes the descriptor. */
HR_MUST_USE hr_status hr_staged_finish(hr_staged_file *file, hr_error *err);

/* Opens a finished file for more writes, which must be finished in turn. A set of many files so needs few
 * descriptors. */
HR_MUST_USE hr_status hr_staged_reopen(hr_staged_file *file, hr_error *err);

/* The same, and cuts off what lies past `size`. A shorter file is HR_ERR_CORRUPT. */
HR_MUST_USE hr_status hr_staged_reopen_at(hr_staged_file *file, uint64_t size, hr_error *err);

/* Gives a finished file its name. Unless `replace` is set, a name that is taken is HR_ERR_EXISTS.
 * The name survives a power cut once hr_sync_folder_of() has returned. */
HR_MUST_USE hr_status hr_staged_publish(hr_staged_file *file, bool replace, hr_error *err);

/* Finishes the file, publishes it and syncs its folder. */
HR_MUST_USE hr_status hr_staged_commit(hr_staged_file *file, bool replace, hr_error *err);

/* The same without either sync, for files that are many or often replaced, and that a power cut may take. */
HR_MUST_USE hr_status hr_staged_commit_unsynced(hr_staged_file *file, bool replace, hr_error *err);

/* Stages and commits a file of these bytes. */
HR_MUST_USE hr_status hr_write_whole_file(const char *path, const void *data, size_t size, bool replace,
                                          hr_error *err);

/* Removes the file unless it was published or is kept. NULL is allowed. */
void hr_staged_free(hr_staged_file *file);

HR_MUST_USE hr_status hr_sync_folder_of(const char *path, hr_error *err);

/* Writes all of the bytes to a file that is not staged. Messages name `path`. */
HR_MUST_USE hr_status hr_write_at(int descriptor, const char *path, uint64_t offset, const void *data,
                                  size_t size, hr_error *err);

#endif
