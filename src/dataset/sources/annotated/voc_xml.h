/* The objects of one VOC annotation file. */
#ifndef HR_DATASET_SOURCES_ANNOTATED_VOC_XML_H
#define HR_DATASET_SOURCES_ANNOTATED_VOC_XML_H

#include "core/arena.h"
#include "core/error.h"

enum {
    HR_VOC_XMIN,
    HR_VOC_YMIN,
    HR_VOC_XMAX,
    HR_VOC_YMAX,
    HR_VOC_DIFFICULT,
    HR_VOC_TRUNCATED,
    HR_VOC_NUMBERS
};

typedef struct {
    const char *name;               /* or NULL */
    double numbers[HR_VOC_NUMBERS]; /* NaN for a corner that is absent, and for what is not a number */
} hr_voc_object;

typedef struct {
    const hr_voc_object *items;
    size_t count;
} hr_voc_objects;

/* It needs hr_expat_load(). The message starts with the path. */
HR_MUST_USE hr_status hr_voc_xml_read(const char *path, hr_arena *arena, hr_voc_objects *out, hr_error *err);

#endif
