#include "transforms/audio/sound_file.h"

#include "core/library.h"
#include "core/value_size.h"
#include "transforms/audio/mp3.h"
#include "transforms/audio/signal.h"
#include "transforms/audio/sound_container.h"

#include <pthread.h>
#include <sndfile.h>
#include <string.h>

static struct {
    __typeof__(sf_open_virtual) *sf_open_virtual;
    __typeof__(sf_readf_float) *sf_readf_float;
    __typeof__(sf_read_short) *sf_read_short;
    __typeof__(sf_error) *sf_error;
    __typeof__(sf_strerror) *sf_strerror;
    __typeof__(sf_close) *sf_close;
} api;

hr_status hr_sound_load_library(hr_error *err) {
    static const hr_symbol symbols[] = {HR_SYMBOL(api, sf_open_virtual), HR_SYMBOL(api, sf_readf_float),
                                        HR_SYMBOL(api, sf_read_short),   HR_SYMBOL(api, sf_error),
                                        HR_SYMBOL(api, sf_strerror),     HR_SYMBOL(api, sf_close)};
    static hr_library library = {
        .file = "libsndfile.so.1", .package = "libsndfile1", .symbols = symbols, HR_COUNTOF(symbols)};
    return hr_library_load(&library, err);
}

typedef struct {
    const uint8_t *data;
    sf_count_t size, position;
    hr_wav_tags hidden;
} memory_file;

static sf_count_t memory_size(void *file) {
    return ((memory_file *)file)->size;
}

static sf_count_t memory_tell(void *file) {
    return ((memory_file *)file)->position;
}

static sf_count_t memory_seek(sf_count_t offset, int whence, void *context) {
    memory_file *file = context;
    sf_count_t from = whence == SEEK_END ? file->size : 0, position;
    if (whence == SEEK_CUR) from = file->position;
    if (__builtin_add_overflow(from, offset, &position) || position < 0) return -1;
    file->position = position;
    return position;
}

static sf_count_t memory_read(void *into, sf_count_t count, void *context) {
    memory_file *file = context;
    count = HR_MIN(count, file->size - file->position);
    if (count <= 0) return 0;
    memcpy(into, file->data + file->position, (size_t)count);
    hr_wav_tags_hide(&file->hidden, (size_t)file->position, into, (size_t)count);
    file->position += count;
    return count;
}

/* One at a time: libsndfile writes the cause of a failure to open, and its log, to globals. */
static hr_status open_sound(memory_file *file, SF_INFO *info, SNDFILE **out, hr_error *err) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    SF_VIRTUAL_IO io = {memory_size, memory_seek, memory_read, NULL, memory_tell};
    *info = (SF_INFO){0};
    file->hidden = hr_wav_tags_of((hr_span){file->data, (size_t)file->size});
    pthread_mutex_lock(&lock);
    *out = api.sf_open_virtual(&io, SFM_READ, info, file);
    if (!*out) hr_error_set(err, "cannot be read as sound: %s", api.sf_strerror(NULL));
    pthread_mutex_unlock(&lock);
    file->hidden = (hr_wav_tags){0};
    return *out ? HR_OK : HR_ERR_CORRUPT;
}

static void mix_channels(float *values, size_t frames, size_t channels) {
    for (size_t t = 0; t < frames; t++) {
        float sum = 0;
        for (size_t channel = 0; channel < channels; channel++) sum += values[t * channels + channel];
        values[t] = sum / (float)channels;
    }
}

static hr_status arrange(float *interleaved, size_t frames, size_t channels, bool to_mono, hr_arena *arena,
                         hr_tensor *out, hr_error *err) {
    if (channels == 1 || to_mono) {
        if (channels > 1) mix_channels(interleaved, frames, channels);
        *out = (hr_tensor){HR_F32, {2, {1, (int64_t)frames}}, interleaved};
        return HR_OK;
    }
    HR_TRY(hr_tensor_alloc(out, HR_F32, &(hr_shape){2, {(int64_t)channels, (int64_t)frames}}, arena, err));
    float *planar = out->data;
    for (size_t channel = 0; channel < channels; channel++)
        for (size_t t = 0; t < frames; t++)
            planar[channel * frames + t] = interleaved[t * channels + channel];
    return HR_OK;
}

static hr_status check_header(const SF_INFO *info, hr_error *err) {
    if (info->frames == SF_COUNT_MAX)
        return hr_fail(err, HR_ERR_UNSUPPORTED, "the file does not say how long it is");
    if (info->frames <= 0 || info->channels <= 0)
        return hr_fail(err, HR_ERR_CORRUPT, "the file holds no samples");
    if (info->samplerate <= 0 || info->samplerate > HR_HIGHEST_SAMPLE_RATE)
        return hr_fail(err, HR_ERR_CORRUPT, "the sample rate is %d Hz", info->samplerate);
    return hr_check_value_size(HR_F32, &(hr_shape){2, {info->channels, info->frames}}, err);
}

/* The same values as libsndfile's own conversion gives, but that is not vectorised. Returns the frames read.
 */
static sf_count_t read_16_bits(SNDFILE *sound, const SF_INFO *info, float *out) {
    short block[8192]; /* libsndfile allows 1024 channels */
    sf_count_t room = (sf_count_t)HR_COUNTOF(block) / info->channels * info->channels;
    sf_count_t done = 0, total = info->frames * info->channels;
    while (done < total) {
        sf_count_t count = api.sf_read_short(sound, block, HR_MIN(room, total - done));
        if (count <= 0 || api.sf_error(sound) != SF_ERR_NO_ERROR) break;
        for (sf_count_t i = 0; i < count; i++) out[done + i] = (float)block[i] / 32768;
        done += count;
    }
    return done / info->channels;
}

/* `is_guess` says that the file may be shorter than `info` has it. */
static hr_status read_samples(SNDFILE *sound, bool is_guess, SF_INFO *info, hr_arena *arena, float **out,
                              hr_error *err) {
    HR_TRY(check_header(info, err));
    *out = hr_arena_alloc(arena, (size_t)(info->frames * info->channels) * sizeof **out);
    if (!*out) return hr_fail_memory(err);
    sf_count_t frames = (info->format & SF_FORMAT_SUBMASK) == SF_FORMAT_PCM_16
                            ? read_16_bits(sound, info, *out)
                            : api.sf_readf_float(sound, *out, info->frames);
    if (frames <= 0 || (frames < info->frames && !is_guess))
        return hr_fail(err, HR_ERR_CORRUPT,
                       "the file is cut off or damaged: it gave %" PRId64 " of %" PRId64 " frames", frames,
                       info->frames);
    if (api.sf_error(sound) != SF_ERR_NO_ERROR)
        return hr_fail(err, HR_ERR_CORRUPT, "the file is damaged: %s", api.sf_strerror(sound));
    info->frames = frames;
    return HR_OK;
}

hr_status hr_sound_decode(hr_span file, bool to_mono, hr_arena *arena, hr_sound *out, hr_error *err) {
    HR_TRY(hr_sound_check_whole(file, err));
    file = hr_without_id3(file); /* with a tag in front, libsndfile takes a WAV file to end early */
    file = hr_wave64_without_trailer(file);
    HR_TRY(hr_wav_mend_list(&file, arena, err));
    file = hr_mp3_out_of_wav(file);
    int64_t counted;
    HR_TRY(hr_mp3_expose_all(&file, arena, &counted, err));
    memory_file memory = {.data = file.data, .size = (sf_count_t)file.size};
    SF_INFO info;
    SNDFILE *sound;
    float *interleaved = NULL;
    HR_TRY(open_sound(&memory, &info, &sound, err));
    if (counted) info.frames = counted;
    bool is_mp3 = (info.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_MPEG;
    bool is_guess = is_mp3 && !counted && !hr_mp3_states_length(file);
    hr_status status = read_samples(sound, is_guess, &info, arena, &interleaved, err);
    api.sf_close(sound);
    HR_TRY(status);
    out->sample_rate = info.samplerate;
    return arrange(interleaved, (size_t)info.frames, (size_t)info.channels, to_mono, arena, &out->waveform,
                   err);
}
