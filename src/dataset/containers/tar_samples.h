/* A sample of a tar file: the members that follow each other under one key. */
#ifndef HR_DATASET_CONTAINERS_TAR_SAMPLES_H
#define HR_DATASET_CONTAINERS_TAR_SAMPLES_H

#include "core/bytes.h"
#include "dataset/containers/tar_header.h"
#include "dataset/sequential/sequential.h"

/* As the `find` of an hr_sequential_format. `stored_schema` is the file's, or empty. */
HR_MUST_USE hr_status hr_tar_find_sample(hr_sequential *source, hr_span stored_schema, hr_input *input,
                                         bool *found, hr_error *err);

/* The comment of a global header where the input stands; empty if there is none. */
HR_MUST_USE hr_status hr_tar_peek_comment(hr_input *input, hr_span *out, hr_error *err);

typedef struct {
    hr_tar_entry entry;
    size_t key_length;
    const char *suffix; /* tidied, within the entry's name; NULL after the last member */
    bool is_gzipped;
    hr_span bytes;
} hr_tar_member;

/* `sample` is over the bytes of one that was found. */
HR_MUST_USE hr_status hr_tar_next_member(hr_cursor *sample, hr_tar_member *out, hr_error *err);

#endif
