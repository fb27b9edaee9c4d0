/* Telling whether a source still holds the data that it held. */
#ifndef HR_DATASET_FINGERPRINT_H
#define HR_DATASET_FINGERPRINT_H

#include "core/digest.h"
#include "dataset/source.h"

/* For a saved state: a small JSON object that is quick to make, and stays the same when the data is copied
 * or moved. Release it with json_decref(). */
HR_MUST_USE hr_status hr_source_fingerprint(hr_source *source, json_t **out, hr_error *err);

/* HR_ERR_INVALID, saying what differs, unless both are of the same data. `saved` is not trusted. */
HR_MUST_USE hr_status hr_fingerprint_compare(const json_t *saved, const json_t *present, hr_error *err);

/* For a cache on disk: changes whenever any row may have changed. */
HR_MUST_USE hr_status hr_source_stamp(hr_source *source, hr_digest *out, hr_error *err);

/* For a source's `digest` method: adds the shape and the elements, or what they point at. */
void hr_digest_add_tensor(hr_digest *digest, const hr_tensor *tensor);

/* Number `index` of `count` rows that are spread evenly from the first to the last of `rows`. */
uint64_t hr_spaced_row(uint64_t index, uint64_t count, uint64_t rows);

#endif
