#include "transforms/codec/jpeg/rewrite.h"

#include "core/buffer.h"
#include "core/bytes.h"
#include "transforms/codec/jpeg/turbo.h"
#include "transforms/codec/picture.h"

#include <jerror.h>

enum { OUTPUT_STEP = 1 << 16 };

/* libjpeg's own memory destination would leak its buffer when an error jumps out. */
typedef struct {
    struct jpeg_destination_mgr manager;
    hr_buffer bytes;
} destination;

typedef struct {
    hr_turbo_guard guard;
    struct jpeg_decompress_struct reader;
    struct jpeg_compress_struct writer;
    destination output;
    hr_span original; /* to repack; or */
    hr_bitmap pixels; /* to encode */
    int quality;
} rewriting;

static boolean grow_output(j_compress_ptr codec) {
    destination *output = (destination *)codec->dest;
    output->manager.next_output_byte = hr_buffer_extend(&output->bytes, OUTPUT_STEP);
    output->manager.free_in_buffer = OUTPUT_STEP;
    if (output->bytes.failed) ERREXIT1(codec, JERR_OUT_OF_MEMORY, 0);
    return TRUE;
}

static void start_output(j_compress_ptr codec) {
    grow_output(codec);
}

static void end_output(j_compress_ptr codec) {
    destination *output = (destination *)codec->dest;
    output->bytes.size -= output->manager.free_in_buffer;
}

static bool starts_with(jpeg_saved_marker_ptr marker, int kind, const char *name) {
    return marker->marker == kind && hr_span_starts_with((hr_span){marker->data, marker->data_length}, name);
}

static hr_status transcode(rewriting *job) {
    j_decompress_ptr reader = &job->reader;
    jpeg_save_markers(reader, JPEG_COM, 0xFFFF);
    for (int application = 0; application < 16; application++)
        jpeg_save_markers(reader, JPEG_APP0 + application, 0xFFFF);
    HR_TRY(hr_turbo_read_header(reader, job->original));
    bool is_one_baseline_scan = !reader->arith_code && !jpeg_has_multiple_scans(reader);
    if (is_one_baseline_scan || (reader->num_components != 1 && reader->num_components != 3)) return HR_OK;

    jvirt_barray_ptr *coefficients = jpeg_read_coefficients(reader);
    jpeg_copy_critical_parameters(reader, &job->writer);
    job->writer.optimize_coding = TRUE;
    jpeg_write_coefficients(&job->writer, coefficients);
    for (jpeg_saved_marker_ptr marker = reader->marker_list; marker; marker = marker->next) {
        bool is_written_anew =
            starts_with(marker, JPEG_APP0, "JFIF") || starts_with(marker, JPEG_APP0 + 14, "Adobe");
        if (!is_written_anew)
            jpeg_write_marker(&job->writer, marker->marker, marker->data, marker->data_length);
    }
    jpeg_finish_compress(&job->writer);
    return HR_OK;
}

static hr_status encode(rewriting *job) {
    j_compress_ptr writer = &job->writer;
    writer->image_width = (JDIMENSION)job->pixels.size.width;
    writer->image_height = (JDIMENSION)job->pixels.size.height;
    writer->input_components = 3;
    writer->in_color_space = JCS_RGB;
    jpeg_set_defaults(writer);
    jpeg_set_quality(writer, job->quality, TRUE);
    jpeg_start_compress(writer, TRUE);
    for (size_t y = 0; y < writer->image_height; y++) {
        JSAMPROW row = (JSAMPROW)job->pixels.data + y * writer->image_width * 3;
        jpeg_write_scanlines(writer, &row, 1);
    }
    jpeg_finish_compress(writer);
    return HR_OK;
}

static hr_status run_guarded(rewriting *job) {
    if (setjmp(job->guard.escape)) return job->guard.status;
    jpeg_create_decompress(&job->reader);
    jpeg_create_compress(&job->writer);
    job->writer.dest = &job->output.manager;
    return job->pixels.data ? encode(job) : transcode(job);
}

static hr_status rewrite(rewriting *job, hr_span *jpeg, hr_arena *arena, hr_error *err) {
    job->reader.err = job->writer.err = hr_turbo_guard_init(&job->guard, false, err);
    job->output.manager = (struct jpeg_destination_mgr){NULL, 0, start_output, grow_output, end_output};
    hr_status status = run_guarded(job);
    jpeg_destroy_compress(&job->writer);
    jpeg_destroy_decompress(&job->reader);
    hr_buffer *written = &job->output.bytes;
    if (status == HR_OK && written->size > 0) {
        *jpeg = (hr_span){hr_arena_copy(arena, written->data, written->size), written->size};
        if (!jpeg->data) status = hr_fail_memory(err);
    }
    hr_buffer_free(written);
    return status;
}

hr_status hr_jpeg_repack(hr_span *jpeg, hr_workspace *work, hr_error *err) {
    hr_jpeg_header header;
    if (hr_jpeg_parse_header(*jpeg, &header)) return HR_OK;
    return rewrite(&(rewriting){.original = *jpeg}, jpeg, &work->scratch, err);
}

static int scaled_side(int side, int longer, int max_side) {
    return (int)HR_MAX(((int64_t)side * max_side + longer / 2) / longer, 1);
}

hr_status hr_jpeg_shrink(hr_span *jpeg, int max_side, int quality, hr_workspace *work, hr_error *err) {
    static const hr_decode_options upright = {.apply_exif = true};
    hr_encoded encoded = {.bytes = *jpeg};
    hr_picture picture;
    HR_TRY(hr_picture_open(&picture, &encoded, &upright, work, err));
    hr_size size = picture.size;
    int longer = HR_MAX(size.width, size.height);
    if (longer <= max_side) return HR_OK;

    hr_placement smaller = hr_placement_of((hr_box){0, 0, size.width, size.height});
    smaller.size =
        (hr_size){scaled_side(size.width, longer, max_side), scaled_side(size.height, longer, max_side)};
    smaller.antialias = true;
    hr_view view = hr_view_of_whole(size);
    hr_view_compose(&view, &smaller);
    rewriting job = {.quality = quality};
    HR_TRY(hr_picture_to_bitmap(&picture, &view, work, &job.pixels, err));
    return rewrite(&job, jpeg, &work->scratch, err);
}
