/* Finding a COCO data set's annotation file and pictures, however they are laid out. */
#ifndef HR_DATASET_SOURCES_ANNOTATED_COCO_LAYOUT_H
#define HR_DATASET_SOURCES_ANNOTATED_COCO_LAYOUT_H

#include "dataset/sources/annotated/coco_file.h"

/* Whether the path is an annotation file, or a folder whose "annotations" holds one. */
bool hr_coco_recognise(const char *path);

/* The annotation file of a split in such a folder. */
HR_MUST_USE hr_status hr_coco_find_file(const char *root, hr_coco_task task, const char *usage,
                                        hr_arena *arena, const char **out, hr_error *err);

/* The usual folder that has the picture `name`; NULL if there is none. */
const char *hr_coco_find_pictures(const char *annotation_file, const char *name, hr_arena *arena);

#endif
