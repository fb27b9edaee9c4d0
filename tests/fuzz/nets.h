/* What the fuzz targets do with a network that was read. */
#ifndef TESTS_FUZZ_NETS_H
#define TESTS_FUZZ_NETS_H

#include "engine/graph/net/net.h"

/* Describes it, runs it if it is small, and frees it. */
void fuzz_net(hr_net *net);

#endif
