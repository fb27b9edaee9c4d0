/* Streams, events and graphs. Work runs as late as CUDA's rules allow: when something waits for it. */
#include "simulator.h"

#include <deque>
#include <memory>
#include <vector>

using work_item = std::function<void()>;

struct CUgraph_st {
    std::vector<work_item> work;
    bool is_spoilt = false;
};

struct CUstream_st {
    bool is_blocking = true; /* ordered against the default stream */
    bool is_destroyed = false;
    std::deque<work_item> waiting;
    size_t started = 0;
    CUgraph_st *capture = nullptr;
};

/* A place in a stream. */
struct CUevent_st {
    CUstream_st *stream = nullptr;
    size_t position = 0;
};

namespace simulated {

constexpr size_t MOST_WAITING = 4096;

/* The first is the default stream. Streams stay, so that events and late callers can point to them. */
static std::deque<CUstream_st> &streams = *new std::deque<CUstream_st>(1);
static thread_local CUgraph_st *own_capture;
static size_t graph_launches;

static CUstream_st *resolve(cudaStream_t stream) {
    if (!stream || stream == cudaStreamLegacy) return &streams[0];
    if (stream->is_destroyed) die("a stream", "it is used after cudaStreamDestroy");
    return stream;
}

static CUevent_st end_of(CUstream_st *stream) {
    return {stream, stream->started + stream->waiting.size()};
}

static bool is_reached(CUevent_st place) {
    return !place.stream || place.stream->started >= place.position;
}

static void run_until(CUevent_st place) {
    if (is_reached(place)) return;
    device_access access;
    while (!is_reached(place)) {
        work_item work = std::move(place.stream->waiting.front());
        place.stream->waiting.pop_front();
        place.stream->started++;
        work();
    }
}

static void add_wait(CUstream_st *stream, CUevent_st place) {
    if (!is_reached(place)) stream->waiting.push_back([place] { run_until(place); });
}

static CUstream_st *ordered(cudaStream_t handle) {
    CUstream_st *stream = resolve(handle), *first = &streams[0];
    for (CUstream_st &other : streams) {
        bool one_is_default = (stream == first) != (&other == first);
        if (one_is_default && stream->is_blocking && other.is_blocking) add_wait(stream, end_of(&other));
    }
    return stream;
}

bool is_capturing(cudaStream_t stream) {
    return resolve(stream)->capture != nullptr;
}

cudaError_t refuse_during_capture() {
    if (!own_capture) return cudaSuccess;
    own_capture->is_spoilt = true;
    return fail(cudaErrorStreamCaptureUnsupported);
}

cudaError_t enqueue(cudaStream_t handle, work_item work) {
    if (is_capturing(handle)) {
        handle->capture->work.push_back(std::move(work));
        return cudaSuccess;
    }
    CUstream_st *stream = ordered(handle);
    stream->waiting.push_back(std::move(work));
    if (stream->waiting.size() > MOST_WAITING) run_until({stream, stream->started + MOST_WAITING / 2});
    return cudaSuccess;
}

} // namespace simulated

using namespace simulated;

cudaError_t cudaDeviceSynchronize() {
    locked lock(mutex);
    if (cudaError_t error = refuse_during_capture()) return error;
    for (CUstream_st &stream : streams) run_until(end_of(&stream));
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *out, unsigned flags) {
    locked lock(mutex);
    *out = &streams.emplace_back();
    (*out)->is_blocking = !(flags & cudaStreamNonBlocking);
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    locked lock(mutex);
    resolve(stream)->is_destroyed = true;
    return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    locked lock(mutex);
    if (cudaError_t error = refuse_during_capture()) return error;
    run_until(end_of(ordered(stream)));
    return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned) {
    locked lock(mutex);
    if (is_capturing(stream)) return fail(cudaErrorStreamCaptureIsolation);
    add_wait(ordered(stream), *event);
    return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *out, unsigned) {
    *out = new CUevent_st;
    return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    delete event;
    return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    locked lock(mutex);
    if (is_capturing(stream)) return fail(cudaErrorStreamCaptureUnsupported);
    *event = end_of(ordered(stream));
    return cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    locked lock(mutex);
    if (cudaError_t error = refuse_during_capture()) return error;
    run_until(*event);
    return cudaSuccess;
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
    locked lock(mutex);
    if (is_reached(*event)) return cudaSuccess;
    run_until(*event);
    return cudaErrorNotReady;
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
    locked lock(mutex);
    if (cudaError_t error = refuse_during_capture()) return error;
    CUevent_st end = end_of(ordered(stream));
    return cudaEventQuery(&end);
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode) {
    locked lock(mutex);
    if (resolve(stream) == &streams[0] || own_capture) return fail(cudaErrorStreamCaptureUnsupported);
    stream->capture = own_capture = new CUgraph_st;
    return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *out) {
    locked lock(mutex);
    *out = nullptr;
    if (!is_capturing(stream)) return fail(cudaErrorInvalidValue);
    std::unique_ptr<CUgraph_st> graph(stream->capture);
    stream->capture = own_capture = nullptr;
    if (graph->is_spoilt) return fail(cudaErrorStreamCaptureInvalidated);
    *out = graph.release();
    return cudaSuccess;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *out, cudaGraph_t graph, unsigned long long) {
    *out = new CUgraph_st(*graph);
    return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graph, cudaStream_t stream) {
    locked lock(mutex);
    graph_launches++;
    for (const work_item &work : graph->work) enqueue(stream, work);
    return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
    delete graph;
    return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graph) {
    return cudaGraphDestroy(graph);
}

size_t simulated_cuda_graph_launches() {
    locked lock(mutex);
    return graph_launches;
}
