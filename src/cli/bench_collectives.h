/* `headrace bench --collectives`. */
#ifndef HR_CLI_BENCH_COLLECTIVES_H
#define HR_CLI_BENCH_COLLECTIVES_H

#include "command.h"

hr_status bench_collectives(const arguments *args, hr_error *err);

#endif
