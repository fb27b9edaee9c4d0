/* Any bytes as a JPEG. A file that the walk calls clean must give the same pixels through its stored entry
 * with the fastest kernels as without it with the scalar ones. */
#include "transforms/codec/jpeg/walk.h"
#include "views.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    hr_workspace *fast = fresh_workspace(false), *scalar = fresh_workspace(true);
    hr_span jpeg = {data, size}, entry;
    /* What we would hand to libjpeg-turbo is its to fuzz, and a huge frame there would only slow the run. */
    if (hr_jpeg_make_entry(jpeg, fast, &entry, NULL) != HR_OK || entry.size == 0) return 0;

    uint64_t choice = fast->dsp.jpeg.checksum(data, size);
    hr_bitmap indexed, walked;
    if (render_view((hr_encoded){.bytes = jpeg, .seek_entry = entry}, choice, fast, &indexed) != HR_OK)
        abort();
    if (render_view((hr_encoded){.bytes = jpeg}, choice, scalar, &walked) != HR_OK) abort();
    require_same(&indexed, &walked);
    return 0;
}
