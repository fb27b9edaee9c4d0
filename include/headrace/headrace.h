/* All of Headrace's C interface. */
#ifndef HEADRACE_HEADRACE_H
#define HEADRACE_HEADRACE_H

#include "headrace/catalog.h"
#include "headrace/compression.h"
#include "headrace/explain.h"
#include "headrace/function.h"
#include "headrace/graph.h"
#include "headrace/group.h"
#include "headrace/iter.h"
#include "headrace/limits.h"
#include "headrace/model.h"
#include "headrace/nn.h"
#include "headrace/operator.h"
#include "headrace/optimizer.h"
#include "headrace/pipeline.h"
#include "headrace/records.h"
#include "headrace/replay.h"
#include "headrace/summary.h"
#include "headrace/train.h"
#include "headrace/weights.h"

#endif
