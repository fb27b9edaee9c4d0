/* The inside of a reader, shared by the files that open it, read rows and check indexes. */
#ifndef HR_MINDRECORD_OPEN_SET_H
#define HR_MINDRECORD_OPEN_SET_H

#include "mindrecord/header.h"
#include "mindrecord/reader.h"
#include "mindrecord/row_table.h"

#include <pthread.h>
#include <stdatomic.h>

/* A group's tables are built when a row of it is first read, and do not change after that. */
typedef struct {
    pthread_mutex_t building;
    _Atomic(hr_row_table *) tables[HR_RECORD_KINDS];
} hr_group_tables;

typedef struct {
    hr_file *file;
    hr_file *remote_index;   /* its .db, if both are in an object store */
    hr_record_header header; /* with the reader's mapping, and without the set's names and identifier */
    hr_group_tables *tables; /* one for each group */
} hr_open_shard;

struct hr_record_reader {
    hr_arena arena;
    const hr_record_mapping *mapping;
    hr_record_shard *summaries;
    hr_open_shard *shards;
    size_t shard_count;
    uint64_t rows;
    const char *set_id;
    atomic_size_t kept_bytes; /* of raw pages that tables hold */
};

#endif
