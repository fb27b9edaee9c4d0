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

#endif
