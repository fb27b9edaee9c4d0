/* The two 16-bit float types. Narrowing rounds to nearest, ties to even. */
#ifndef HR_CORE_HALF_H
#define HR_CORE_HALF_H

#include <stdint.h>

uint16_t hr_f16_from_float(float value);
float hr_f16_to_float(uint16_t half);
uint16_t hr_bf16_from_float(float value);
float hr_bf16_to_float(uint16_t half);

#endif
