/* Finding the classes and the pictures in a folder of class folders. */
#ifndef HR_DATASET_SOURCES_FOLDER_SCAN_H
#define HR_DATASET_SOURCES_FOLDER_SCAN_H

#include "core/buffer.h"
#include "core/digest.h"
#include "core/params.h"

typedef struct {
    const char *root, *name; /* `name` is relative to `root` */
    int32_t label;
} hr_scanned_file;

typedef struct {
    /* If `values` is NULL, filled with the class folders' names: those in `training_roots`, sorted, and then
     * any others. So a split that lacks a class gives the rest the labels that they have in training. */
    hr_text_list classes;
    hr_text_list training_roots;
    hr_text_list extensions; /* if `values` is NULL, those of the usual picture formats */
    hr_buffer files;         /* of hr_scanned_file: by root, label and name */
    hr_digest names;         /* of those files; with `classes`, they settle the labels */
    size_t stray_count;
    const char *first_stray;
    json_t *visits; /* while scanning: how often each folder was entered */
} hr_folder_scan;

HR_MUST_USE hr_status hr_scan_folders(hr_folder_scan *scan, hr_text_list roots, hr_arena *arena,
                                      hr_error *err);

/* Without classes: each of `paths` that is a file, and the pictures at any depth in each that is a folder.
 * Names are whole paths. */
HR_MUST_USE hr_status hr_scan_pictures(hr_folder_scan *scan, hr_text_list paths, hr_arena *arena,
                                       hr_error *err);

/* "train", and then the names of held-out splits, the most usual first. */
extern const hr_text_list hr_split_names;

/* Whether the folder holds "train" and other splits, each with class folders, rather than classes. */
bool hr_folder_holds_splits(const char *path);

#endif
