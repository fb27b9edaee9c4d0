#include "transforms/audio/mp3.h"

#include "core/bytes.h"
#include "core/value_size.h"
#include "transforms/audio/sound_container.h"

enum { HEADER_BYTES = 4, MARK_BYTES = 4 };

typedef struct {
    size_t size; /* 0 if there is no frame */
    int samples, rate;
} frame;

/* In thousands of bits a second. 0 stands for a free rate, with which a header does not give the size. */
static int bit_rate_of(bool is_first_version, int layer, int index) {
    static const uint16_t first[3][16] = {
        {0, 32, 64, 96, 128, 160, 192, 224, 256, 288, 320, 352, 384, 416, 448},
        {0, 32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384},
        {0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320},
    };
    static const uint16_t later[2][16] = {
        {0, 32, 48, 56, 64, 80, 96, 112, 128, 144, 160, 176, 192, 224, 256},
        {0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160},
    };
    return is_first_version ? first[layer - 1][index] : later[layer > 1][index];
}

typedef struct {
    int samples, rate; /* both 0 if these bytes are no header */
    size_t size;       /* of the frame without its padding; 0 at a free bit rate */
    size_t padding;
} header;

static header header_at(hr_span file, size_t at) {
    enum { VERSION_1 = 3, BAD_BIT_RATE = 15 };
    static const int rates[4][4] = {{11025, 12000, 8000}, {0}, {22050, 24000, 16000}, {44100, 48000, 32000}};
    if (at > file.size || file.size - at < HEADER_BYTES) return (header){0};
    const uint8_t *bytes = file.data + at;
    int version = bytes[1] >> 3 & 3, layer = 4 - (bytes[1] >> 1 & 3), padding = bytes[2] >> 1 & 1;
    if (bytes[0] != 0xFF || bytes[1] < 0xE0 || layer == 4) return (header){0};
    int rate = rates[version][bytes[2] >> 2 & 3];
    if (rate == 0 || bytes[2] >> 4 == BAD_BIT_RATE) return (header){0};

    int bit_rate = 1000 * bit_rate_of(version == VERSION_1, layer, bytes[2] >> 4);
    int samples = layer == 3 && version != VERSION_1 ? 576 : 1152, slot_bytes = 1;
    if (layer == 1) {
        samples = 384;
        slot_bytes = 4;
    }
    size_t slots = (size_t)(samples / 8 / slot_bytes * bit_rate / rate);
    return (header){samples, rate, slots * slot_bytes, (size_t)padding * slot_bytes};
}

static bool is_free_like(header some, header first) {
    return some.rate && some.size == 0 && some.rate == first.rate && some.samples == first.samples;
}

/* At a free bit rate, only the distance to the next header gives the size of the frames, and a third header
 * confirms it. 0 if no such stream starts here. */
static size_t free_size_at(hr_span file, size_t at) {
    enum { LARGEST_FRAME = 3460 }; /* that libsndfile's decoder takes */
    header first = header_at(file, at);
    if (!is_free_like(first, first)) return 0;
    for (size_t size = HEADER_BYTES; size <= LARGEST_FRAME; size++) {
        size_t second_at = at + size + first.padding;
        header second = header_at(file, second_at);
        if (!is_free_like(second, first)) continue;
        return is_free_like(header_at(file, second_at + size + second.padding), first) ? size : 0;
    }
    return 0;
}

/* One that the file cuts off is none, and so is one of a free bit rate if `free_size` is 0. */
static frame frame_at(hr_span file, size_t at, size_t free_size) {
    header found = header_at(file, at);
    size_t size = found.size ? found.size : free_size;
    if (found.rate == 0 || size == 0 || size + found.padding > file.size - at) return (frame){0};
    return (frame){size + found.padding, found.samples, found.rate};
}

static bool are_alike(frame a, frame b) {
    return a.size && b.size && a.samples == b.samples && a.rate == b.rate;
}

/* Any bytes may look like one header, but hardly like two in a row. */
static bool starts_run(hr_span file, size_t at, size_t free_size) {
    frame first = frame_at(file, at, free_size);
    return are_alike(first, frame_at(file, at + first.size, free_size));
}

typedef struct {
    size_t count, largest; /* the latter in bytes */
    size_t end;            /* of the last */
} frame_census;

/* `file` starts with a frame. What lies between frames, such as the tags of joined files, is passed over. */
static hr_status count_frames(hr_span file, size_t free_size, frame_census *out, hr_error *err) {
    frame first = frame_at(file, 0, free_size);
    *out = (frame_census){0};
    for (size_t at = 0; at < file.size;) {
        frame next = frame_at(file, at, free_size);
        bool follows = at == out->end && are_alike(first, next);
        if (!follows && !starts_run(file, at, free_size)) {
            if (free_size_at(file, at))
                return hr_fail(err, HR_ERR_UNSUPPORTED, "the file changes to another free MP3 bit rate");
            size_t tags = hr_id3_size((hr_span){file.data + at, file.size - at});
            at += HR_MAX(tags, 1);
            continue;
        }
        if (!are_alike(first, next))
            return hr_fail(err, HR_ERR_UNSUPPORTED,
                           "the file joins MP3 streams of different rates or layers");
        at += next.size;
        *out = (frame_census){out->count + 1, HR_MAX(out->largest, next.size), at};
    }
    return HR_OK;
}

/* A first frame with this mark holds a header instead of sound. NULL if it has none. */
static const uint8_t *find_header_mark(hr_span file) {
    enum { MARK_WITHIN = 42 };
    if (file.size < MARK_WITHIN) return NULL;
    const uint8_t *mark = memmem(file.data, MARK_WITHIN, "Xing", MARK_BYTES);
    return mark ? mark : memmem(file.data, MARK_WITHIN, "Info", MARK_BYTES);
}

/* Those that follow the header, or 0 if none counts them. */
static size_t stated_frames(hr_span file) {
    enum { HAS_COUNT = 1 };
    const uint8_t *mark = find_header_mark(file);
    if (!mark) return 0;
    hr_cursor cursor = {.data = mark, .size = file.size - (size_t)(mark - file.data), .position = MARK_BYTES};
    return hr_read_u32be(&cursor) & HAS_COUNT ? hr_read_u32be(&cursor) : 0;
}

bool hr_mp3_states_length(hr_span file) {
    return stated_frames(file) > 0;
}

hr_status hr_mp3_expose_all(hr_span *file, hr_arena *arena, int64_t *length, hr_error *err) {
    enum { MISCOUNTED_FRAMES = 2 }; /* an encoder may be this far out, within the silence at the end */
    *length = 0;
    hr_span sound = *file;
    size_t free_size = free_size_at(sound, 0);
    if (!starts_run(sound, 0, free_size)) return HR_OK;
    frame first = frame_at(sound, 0, free_size);
    size_t stated = stated_frames(sound);
    if (find_header_mark(sound)) sound = (hr_span){sound.data + first.size, sound.size - first.size};
    frame_census frames;
    HR_TRY(count_frames(sound, free_size, &frames, err));
    if (stated && frames.count <= stated + MISCOUNTED_FRAMES) return HR_OK;
    *length = (int64_t)frames.count * first.samples;
    HR_TRY(hr_check_value_size(HR_F32, &(hr_shape){2, {1, *length}}, err));

    /* The guess is the file's size over a frame's. The zeros that raise it are never read. */
    size_t size = HR_MAX(frames.end, (frames.count + 1) * (frames.largest + 1));
    uint8_t *copy = hr_arena_array(arena, size, 1);
    if (!copy) return hr_fail_memory(err);
    memcpy(copy, sound.data, frames.end);
    *file = (hr_span){copy, size};
    return HR_OK;
}
