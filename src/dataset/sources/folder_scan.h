/* Finding the classes and the pictures in a folder of class folders. */
#ifndef HR_DATASET_SOURCES_FOLDER_SCAN_H
#define HR_DATASET_SOURCES_FOLDER_SCAN_H

#include "core/buffer.h"
#include "core/params.h"

typedef struct {
    const char *root, *name; /* `name` is relative to `root` */
    int32_t label;
} hr_scanned_file;

typedef struct {
    hr_text_list classes;    /* if `values` is NULL, filled with the class folders' names, sorted */
    hr_text_list extensions; /* if `values` is NULL, those of the usual picture formats */
    hr_buffer files;         /* of hr_scanned_file: by root, label and name */
    size_t stray_count;
    const char *first_stray;
} hr_folder_scan;

HR_MUST_USE hr_status hr_scan_folders(hr_folder_scan *scan, hr_text_list roots, hr_arena *arena,
                                      hr_error *err);

/* Whether the folder holds "train" and other splits, each with class folders, rather than classes. */
bool hr_folder_holds_splits(const char *path);

#endif
