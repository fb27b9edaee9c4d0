#include "train/recording/events.h"

#include "core/json.h"
#include "core/protobuf.h"
#include "dataset/containers/tfrecord_frame.h"
#include "train/recording/event_shape.h"

#include <errno.h>
#include <fcntl.h>
#include <time.h>
#include <unistd.h>

enum { SESSION_START = 1, DATA_CLASS_TENSOR = 2 };

double hr_unix_time(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static ProtobufCBinaryData bytes_of(const void *data, size_t size) {
    return (ProtobufCBinaryData){size, (uint8_t *)data};
}

static void add_event(hr_events *events, HrEvent__Event *event, uint64_t step) {
    event->has_wall_time = event->has_step = true;
    event->wall_time = hr_unix_time();
    event->step = (int64_t)step;
    size_t size = hr_event__event__get_packed_size(event);
    uint8_t *record = hr_buffer_extend(&events->pending, HR_TFRECORD_HEAD + size + HR_TFRECORD_TAIL);
    if (!record) return;
    uint8_t *body = record + HR_TFRECORD_HEAD;
    hr_event__event__pack(event, body);
    hr_store_u64le(record, size);
    hr_store_u32le(record + HR_TFRECORD_LENGTH, hr_tfrecord_checksum(record, HR_TFRECORD_LENGTH));
    hr_store_u32le(body + size, hr_tfrecord_checksum(body, size));
}

static bool is_ascii(const char *text) {
    while (*text && (unsigned char)*text < 128) text++;
    return !*text;
}

/* TensorBoard gives up on an event whose tag is not UTF-8. */
static void add_value(hr_events *events, const char *tag, uint64_t step, HrEvent__Value *value) {
    json_t *escaped = NULL;
    if (!is_ascii(tag)) tag = json_string_value(escaped = hr_json_text(tag));
    events->pending.failed |= !tag;
    if (!tag) return;
    value->has_tag = true;
    value->tag = bytes_of(tag, strlen(tag));
    HrEvent__Summary summary = HR_EVENT__SUMMARY__INIT;
    summary.n_value = 1;
    summary.value = &value;
    HrEvent__Event event = HR_EVENT__EVENT__INIT;
    event.summary = &summary;
    add_event(events, &event, step);
    json_decref(escaped);
}

hr_status hr_events_create(hr_events *events, const char *path, uint64_t first_step, hr_error *err) {
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0) return hr_fail_errno(err, "%s: cannot create", path);
    *events = (hr_events){.path = path, .descriptor = descriptor};

    HrEvent__Event version = HR_EVENT__EVENT__INIT, start = HR_EVENT__EVENT__INIT;
    version.file_version = (char *)"brain.Event:2";
    add_event(events, &version, 0);
    HrEvent__SessionLog log = HR_EVENT__SESSION_LOG__INIT;
    log.has_status = true;
    log.status = SESSION_START;
    start.session_log = &log;
    add_event(events, &start, first_step);
    return HR_OK;
}

void hr_events_free(hr_events *events) {
    if (events->path) close(events->descriptor);
    hr_buffer_free(&events->pending);
}

hr_status hr_events_flush(hr_events *events, hr_error *err) {
    hr_buffer *pending = &events->pending;
    while (pending->size > 0) {
        ssize_t wrote = write(events->descriptor, pending->data, pending->size);
        if (wrote < 0 && errno == EINTR) continue;
        if (wrote < 0) return hr_fail_errno(err, "%s: cannot write", events->path);
        pending->size -= (size_t)wrote;
        memmove(pending->data, pending->data + wrote, pending->size);
    }
    return pending->failed ? hr_fail_memory(err) : HR_OK;
}

void hr_events_scalar(hr_events *events, const char *tag, uint64_t step, double value) {
    HrEvent__Value entry = HR_EVENT__VALUE__INIT;
    entry.has_simple_value = true;
    entry.simple_value = (float)value;
    add_value(events, tag, step, &entry);
}

void hr_events_histogram(hr_events *events, const char *tag, uint64_t step, hr_histogram histogram) {
    HrEvent__Histogram message = HR_EVENT__HISTOGRAM__INIT;
    message.has_min = message.has_max = message.has_num = message.has_sum = message.has_sum_squares = true;
    message.min = histogram.min;
    message.max = histogram.max;
    message.num = histogram.count;
    message.sum = histogram.sum;
    message.sum_squares = histogram.sum_of_squares;
    message.n_bucket_limit = message.n_bucket = histogram.bucket_count;
    message.bucket_limit = histogram.right_edges;
    message.bucket = histogram.buckets;
    HrEvent__Value entry = HR_EVENT__VALUE__INIT;
    entry.histo = &message;
    add_value(events, tag, step, &entry);
}

void hr_events_image(hr_events *events, const char *tag, uint64_t step, hr_span png, hr_size size,
                     int channels) {
    HrEvent__Image image = HR_EVENT__IMAGE__INIT;
    image.has_height = image.has_width = image.has_channels = image.has_encoded = true;
    image.height = size.height;
    image.width = size.width;
    image.channels = channels;
    image.encoded = bytes_of(png.data, png.size);
    HrEvent__Value entry = HR_EVENT__VALUE__INIT;
    entry.image = &image;
    add_value(events, tag, step, &entry);
}

void hr_events_tensor(hr_events *events, const char *tag, uint64_t step, const hr_tensor *numbers) {
    static const int32_t type_codes[HR_DTYPE_COUNT] = {
        [HR_BOOL] = 10, [HR_I8] = 6,   [HR_I16] = 5,  [HR_I32] = 3,  [HR_I64] = 9,
        [HR_U8] = 4,    [HR_U16] = 17, [HR_U32] = 22, [HR_U64] = 23, [HR_F16] = 19,
        [HR_BF16] = 14, [HR_F32] = 1,  [HR_F64] = 2};
    hr_event_shape shape;
    hr_event_shape_init(&shape, &numbers->shape);
    HrEvent__Tensor tensor = HR_EVENT__TENSOR__INIT;
    tensor.has_dtype = true;
    tensor.dtype = type_codes[numbers->dtype];
    tensor.shape = &shape.message;
    tensor.content = bytes_of(numbers->data, hr_tensor_bytes(numbers));
    tensor.has_content = tensor.content.len > 0;

    HrEvent__PluginData plugin = HR_EVENT__PLUGIN_DATA__INIT;
    plugin.plugin_name = (char *)"tensors";
    HrEvent__Metadata metadata = HR_EVENT__METADATA__INIT;
    metadata.plugin_data = &plugin;
    metadata.has_data_class = true;
    metadata.data_class = DATA_CLASS_TENSOR;
    HrEvent__Value entry = HR_EVENT__VALUE__INIT;
    entry.tensor = &tensor;
    entry.metadata = &metadata;
    add_value(events, tag, step, &entry);
}

void hr_events_graph(hr_events *events, hr_span graph_def) {
    HrEvent__Event event = HR_EVENT__EVENT__INIT;
    event.has_graph_def = true;
    event.graph_def = bytes_of(graph_def.data, graph_def.size);
    add_event(events, &event, 0);
}
