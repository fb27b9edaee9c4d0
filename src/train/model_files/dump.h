/* The metadata that marks a dump as ours. One that another tool wrote has none. */
#ifndef HR_TRAIN_MODEL_FILES_DUMP_H
#define HR_TRAIN_MODEL_FILES_DUMP_H

#define HR_DUMP_VERSION_KEY "headrace_dump"
#define HR_DUMP_VERSION "1"

#endif
