/* Dropout's draw for one position, for the CPU and the GPU. */
#ifndef HR_OPS_CPU_SEQUENCES_DROPOUT_HASH_H
#define HR_OPS_CPU_SEQUENCES_DROPOUT_HASH_H

#include "core/portable.h"

/* A resumed run depends on every draw, so the hash must not change. It ends as MurmurHash3's does. */
HR_PORTABLE uint32_t hr_dropout_hash(uint32_t position, uint32_t first_key, uint32_t second_key) {
    uint32_t hash = position * 0x9E3779B9u + first_key;
    hash = ((hash ^ hash >> 16) * 0x85EBCA6Bu) ^ second_key;
    hash = (hash ^ hash >> 13) * 0xC2B2AE35u;
    return hash ^ hash >> 16;
}

#endif
