#include "dataset/cache/compressor.h"

#include <sched.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <zstd.h>

enum { SHELF_COUNT = 256, LEVEL = 1 };

/* A thread takes a context off the shelf while it uses it, and makes another if it finds none. */
typedef struct {
    alignas(64) _Atomic(ZSTD_CCtx *) packer;
    _Atomic(ZSTD_DCtx *) unpacker;
} shelf;

struct hr_compressor {
    shelf shelves[SHELF_COUNT];
};

hr_compressor *hr_compressor_new(void) {
    hr_compressor *compressor = aligned_alloc(alignof(hr_compressor), sizeof *compressor);
    for (size_t i = 0; compressor && i < SHELF_COUNT; i++) {
        atomic_init(&compressor->shelves[i].packer, NULL);
        atomic_init(&compressor->shelves[i].unpacker, NULL);
    }
    return compressor;
}

void hr_compressor_free(hr_compressor *compressor) {
    for (size_t i = 0; compressor && i < SHELF_COUNT; i++) {
        ZSTD_freeCCtx(compressor->shelves[i].packer);
        ZSTD_freeDCtx(compressor->shelves[i].unpacker);
    }
    free(compressor);
}

static shelf *nearest_shelf(hr_compressor *compressor) {
    return &compressor->shelves[(unsigned)sched_getcpu() % SHELF_COUNT];
}

size_t hr_compress(hr_compressor *compressor, hr_span plain, void *into, size_t capacity) {
    shelf *home = nearest_shelf(compressor);
    ZSTD_CCtx *context = atomic_exchange(&home->packer, NULL);
    if (!context) context = ZSTD_createCCtx();
    if (!context) return 0;
    size_t size = ZSTD_compressCCtx(context, into, capacity, plain.data, plain.size, LEVEL);
    ZSTD_freeCCtx(atomic_exchange(&home->packer, context));
    return ZSTD_isError(size) ? 0 : size;
}

hr_status hr_decompress(hr_compressor *compressor, hr_span frame, size_t limit, hr_arena *scratch,
                        hr_span *out, hr_error *err) {
    size_t size = ZSTD_getFrameContentSize(frame.data, frame.size); /* its errors are huge sizes */
    if (size > limit) return hr_fail(err, HR_ERR_CORRUPT, "it is not a zstd frame of a possible size");
    uint8_t *plain = hr_arena_alloc(scratch, size);
    if (!plain) return hr_fail_memory(err);

    shelf *home = nearest_shelf(compressor);
    ZSTD_DCtx *context = atomic_exchange(&home->unpacker, NULL);
    if (!context) context = ZSTD_createDCtx();
    if (!context) return hr_fail_memory(err);
    size = ZSTD_decompressDCtx(context, plain, size, frame.data, frame.size);
    ZSTD_freeDCtx(atomic_exchange(&home->unpacker, context));
    if (ZSTD_isError(size)) return hr_fail(err, HR_ERR_CORRUPT, "zstd: %s", ZSTD_getErrorName(size));
    *out = (hr_span){plain, size};
    return HR_OK;
}
