/* Carrying a set's seek entries over to the index of the set that is made by appending to it. */
#ifndef HR_DATASET_OLD_SEEK_ENTRIES_H
#define HR_DATASET_OLD_SEEK_ENTRIES_H

#include "dataset/seek_sink.h"
#include "mindrecord/reader.h"

/* Adds one for every row and seekable column. Only a JPEG that has none yet is read. */
HR_MUST_USE hr_status hr_add_old_seek_entries(hr_record_reader *old, hr_seek_sink *sink, hr_error *err);

#endif
