#ifndef HEADRACE_NATIVE_SUMMARY_H
#define HEADRACE_NATIVE_SUMMARY_H

#include "native.h"

extern PyType_Spec summary_spec;

#endif
