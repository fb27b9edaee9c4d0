/* What a COCO annotation file holds. It is parsed one element at a time, because a tree of the whole would
 * take ten times the file's size. */
#ifndef HR_DATASET_SOURCES_ANNOTATED_COCO_FILE_H
#define HR_DATASET_SOURCES_ANNOTATED_COCO_FILE_H

#include "core/arena.h"
#include "core/buffer.h"
#include "core/error.h"

typedef enum {
    HR_COCO_BY_CONTENT,
    HR_COCO_DETECTION,
    HR_COCO_STUFF,
    HR_COCO_KEYPOINT,
    HR_COCO_PANOPTIC,
    HR_COCO_CAPTIONING
} hr_coco_task;

/* An image or a category. */
typedef struct {
    int64_t id;
    const char *name;
} hr_coco_named;

/* An object, a panoptic segment, one polygon of an object, or a caption. */
typedef struct hr_coco_note {
    int64_t image_id;
    struct hr_coco_note *next; /* for the reader to link those of an image */
    const char *lacking;       /* what the task needs and it does not have, or NULL */
    int32_t category_id, iscrowd, num_keypoints;
    float bbox[4], area;
    const float *numbers; /* key points, or a polygon */
    size_t number_count;
    const char *caption;
} hr_coco_note;

/* Starts as {0}, but for `task` and `arena`. */
typedef struct {
    hr_coco_task task; /* is settled by the first annotation, if it was HR_COCO_BY_CONTENT */
    hr_arena *arena;
    bool has_images;
    hr_buffer images, categories; /* of hr_coco_named */
    hr_buffer notes;
} hr_coco_file;

HR_MUST_USE hr_status hr_coco_file_parse(hr_coco_file *file, const char *text, hr_error *err);
void hr_coco_file_free(hr_coco_file *file);

#endif
