#include "engine/pipeline/read_ahead.h"

#include "transforms/codec/jpeg/jpeg.h"
#include "transforms/vision/orientation.h"

/* Enough requests in flight to keep a solid-state disk busy. */
enum { SAMPLES_AHEAD = 32, SAMPLES_AHEAD_A_THREAD = 4 };

static hr_item item_at(const hr_row_plan *plan, uint64_t first_epoch, uint64_t item, uint64_t count) {
    if (item >= count) return (hr_item){0};
    return hr_row_plan_item(plan, (hr_position){first_epoch + item / plan->length, item % plan->length});
}

hr_lookahead hr_look_ahead(const hr_row_plan *plan, uint64_t first_epoch, uint64_t item, uint64_t count) {
    if (!plan->locates_pictures) return (hr_lookahead){0};
    uint64_t samples = SAMPLES_AHEAD + SAMPLES_AHEAD_A_THREAD * (uint64_t)plan->options.threads;
    uint64_t distance = HR_CEIL_DIV(samples, HR_MAX(plan->largest_item, 1));
    return (hr_lookahead){item_at(plan, first_epoch, item + distance, count),
                          item_at(plan, first_epoch, item + 2 * distance, count)};
}

/* A failure is ignored here: the read itself will meet it, in its turn. */
static void hint_picture(const hr_row_plan *plan, const hr_picture_request *request,
                         const hr_chain_context *context) {
    hr_encoded picture;
    hr_seek_entry entry;
    if (plan->source->methods->locate(plan->source, request, &picture, NULL) != HR_OK) return;
    if (!hr_seek_entry_open(&entry, picture.seek_entry, picture.bytes.size, &context->work->dsp.jpeg)) {
        hr_file_prefetch(picture.extent.file, picture.extent.offset, picture.extent.size);
        return;
    }
    hr_jpeg_prefetch(
        &picture.extent, &entry,
        hr_chain_reach(&plan->chains[request->column], context, entry.picture, entry.orientation));
}

void hr_read_ahead(const hr_row_plan *plan, const hr_lookahead *ahead, size_t sample, size_t column,
                   hr_position *keys, hr_workspace *work) {
    hr_picture_request request = {
        .column = column, .with_entry = plan->options.seek_index, .arena = &work->scratch};
    if (request.with_entry && sample < ahead->entries.samples) {
        request.row = hr_row_plan_trace(plan, ahead->entries, sample, NULL);
        plan->source->methods->expect(plan->source, &request);
    }
    if (sample < ahead->pictures.samples) {
        request.row = hr_row_plan_trace(plan, ahead->pictures, sample, keys);
        hint_picture(plan, &request, &(hr_chain_context){plan->seed, keys, work, NULL});
    }
}
