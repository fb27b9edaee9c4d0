/* Data sets that are a folder with one file, or one folder, for each split. */
#ifndef HR_DATASET_TABLES_SPLIT_FILES_H
#define HR_DATASET_TABLES_SPLIT_FILES_H

#include "dataset/source.h"

enum { HR_MOST_SPLITS = 3 };

/* Entries that are not needed are NULL. */
typedef struct {
    const char *names[2];               /* the forms that a name may have, with %s for the split */
    const char *splits[HR_MOST_SPLITS]; /* the default first */
} hr_split_files;

/* With a `usage` of NULL, whether there is any split. */
bool hr_split_files_exist(const hr_split_files *names, const char *folder, const char *usage);

/* The paths that the usage asks for, in each folder in turn. With "all", every split must be there. */
HR_MUST_USE hr_status hr_split_files_choose(const hr_split_files *names, const hr_source_files *folders,
                                            hr_arena *arena, hr_text_list *out, hr_error *err);

#endif
