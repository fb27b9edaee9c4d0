/* The samplers: stages that choose rows. Each NAME is the kind hr_stage_NAME, in NAME.c.
 * Where a kind has `prepare`, it must have succeeded before `count` or `trace` is called. */
#ifndef HR_DATASET_SAMPLERS_REGISTRY_H
#define HR_DATASET_SAMPLERS_REGISTRY_H

#define HR_EACH_SAMPLER(DO)                                                                                  \
    DO(sequential_sampler)                                                                                   \
    DO(random_sampler)                                                                                       \
    DO(subset_sampler)                                                                                       \
    DO(subset_random_sampler)                                                                                \
    DO(weighted_random_sampler)                                                                              \
    DO(class_balanced_sampler)                                                                               \
    DO(pk_sampler)                                                                                           \
    DO(distributed_sampler)                                                                                  \
    DO(block_shuffle)

#endif
