/* The streams and events of the loader. One stream uploads. Batches then take turns on two lanes, so that the
 * few long segments that end one batch run beside the start of the next. */
#include "engine/pipeline/cuda/kernels.cuh"

#include <pthread.h>
#include <stdlib.h>

enum { LANES = 2 };

struct lane {
    cudaStream_t stream;
    void *scratch;
    size_t scratch_bytes;
};

struct hr_cuda_queue {
    int gpu;
    cudaStream_t copies;
    pthread_mutex_t lock; /* held while a job is queued; guards what follows */
    lane lanes[LANES];
    unsigned jobs;
};

/* A stream of the consumer's, and where it stood when the batch was handed back. */
struct reader {
    cudaStream_t stream;
    cudaEvent_t finished;
};

struct hr_cuda_batch {
    hr_cuda_queue *queue;
    cudaEvent_t uploaded, done;
    bool is_running; /* it was submitted, and not yet awaited */
    reader *readers;
    size_t reader_room, reader_count;
    bool is_handed_back; /* so the readers' events are recorded */
};

namespace {

/* While it lives, the queue's GPU is the thread's, and a capture of a graph elsewhere in the program does not
 * forbid our calls. A worker keeps the GPU: going back to its default would open that one too. */
class visit {
  public:
    enum guest { WORKER, CONSUMER };

    visit(const hr_cuda_queue *queue, guest who) : own(queue->gpu), before(own) {
        cudaThreadExchangeStreamCaptureMode(&mode);
        if (who == CONSUMER) cudaGetDevice(&before);
        cudaSetDevice(own);
    }

    ~visit() {
        if (before != own) cudaSetDevice(before);
        cudaThreadExchangeStreamCaptureMode(&mode);
        cudaGetLastError(); /* of a call that had nobody to tell, or a later launch would be blamed */
    }

  private:
    int own, before;
    cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
};

void close_queue(hr_cuda_queue *queue) {
    {
        visit here(queue, visit::CONSUMER);
        for (lane &each : queue->lanes) {
            if (each.stream) cudaStreamDestroy(each.stream);
            if (each.scratch) cudaFree(each.scratch);
        }
        if (queue->copies) cudaStreamDestroy(queue->copies);
    }
    pthread_mutex_destroy(&queue->lock);
    free(queue);
}

/* A batch is a small job beside a training step, and should not wait behind one. */
hr_status create_streams(hr_cuda_queue *queue, hr_error *err) {
    int least, greatest;
    HR_CUDA_TRY(cudaDeviceGetStreamPriorityRange(&least, &greatest), err);
    HR_CUDA_TRY(cudaStreamCreateWithFlags(&queue->copies, cudaStreamNonBlocking), err);
    for (lane &each : queue->lanes)
        HR_CUDA_TRY(cudaStreamCreateWithPriority(&each.stream, cudaStreamNonBlocking, greatest), err);
    return HR_OK;
}

hr_status open_queue(hr_cuda_queue **out, int *gpu, hr_error *err) {
    if (cudaGetDevice(gpu) != cudaSuccess) *gpu = 0; /* hr_cuda_open() says why */
    HR_TRY(hr_cuda_open(*gpu, NULL, err));
    hr_cuda_queue *queue = (hr_cuda_queue *)calloc(1, sizeof *queue);
    if (!queue) return hr_fail_memory(err);
    queue->gpu = *gpu;
    pthread_mutex_init(&queue->lock, NULL);
    hr_status status = create_streams(queue, err);
    if (status == HR_OK)
        *out = queue;
    else
        close_queue(queue);
    return status;
}

hr_status allocate(hr_cuda_queue *queue, size_t size, bool with_host, hr_gpu_block *out, hr_error *err) {
    visit here(queue, visit::WORKER);
    void *device, *host = NULL;
    HR_TRY(hr_cuda_allocate(&device, size, "the batch queue", err));
    hr_status status = with_host ? hr_cuda_allocate_pinned(&host, size, "the batch queue", err) : HR_OK;
    *out = {(uint8_t *)host, (uint8_t *)device, size, 0};
    return status;
}

void release(hr_cuda_queue *queue, hr_gpu_block *block) {
    visit here(queue, visit::CONSUMER);
    if (block->device) cudaFree(block->device);
    if (block->host) cudaFreeHost(block->host);
    *block = {};
}

void destroy_batch(hr_cuda_batch *batch) {
    visit here(batch->queue, visit::CONSUMER);
    for (size_t i = 0; i < batch->reader_count; i++) cudaEventSynchronize(batch->readers[i].finished);
    for (size_t i = 0; i < batch->reader_room; i++) cudaEventDestroy(batch->readers[i].finished);
    if (batch->uploaded) cudaEventDestroy(batch->uploaded);
    if (batch->done) cudaEventDestroy(batch->done);
    free(batch->readers);
    free(batch);
}

/* The consumer sleeps on `done`, since a spinning wait would take a core from the workers. */
hr_status create_batch(hr_cuda_queue *queue, hr_cuda_batch **out, hr_error *err) {
    visit here(queue, visit::WORKER);
    hr_cuda_batch *batch = *out = (hr_cuda_batch *)calloc(1, sizeof *batch);
    if (!batch) return hr_fail_memory(err);
    batch->queue = queue;
    HR_CUDA_TRY(cudaEventCreateWithFlags(&batch->uploaded, cudaEventDisableTiming), err);
    HR_CUDA_TRY(cudaEventCreateWithFlags(&batch->done, cudaEventDisableTiming | cudaEventBlockingSync), err);
    return HR_OK;
}

/* The kernels wait for the upload, and so for the readers too. */
hr_status upload(hr_cuda_batch *batch, const hr_gpu_job *job, hr_error *err) {
    cudaStream_t copies = batch->queue->copies;
    for (size_t i = 0; i < batch->reader_count; i++)
        HR_CUDA_TRY(cudaStreamWaitEvent(copies, batch->readers[i].finished, 0), err);
    batch->reader_count = 0;
    batch->is_handed_back = false;
    for (const hr_gpu_block *block = job->uploads; block < job->uploads + job->upload_count; block++)
        if (block->used > 0)
            HR_CUDA_TRY(
                cudaMemcpyAsync(block->device, block->host, block->used, cudaMemcpyHostToDevice, copies),
                err);
    HR_CUDA_TRY(cudaEventRecord(batch->uploaded, copies), err);
    return HR_OK;
}

/* Freeing stops the whole GPU for a moment, so it takes half as much again as it needs. */
hr_status make_room(lane *chosen, size_t bytes, hr_error *err) {
    if (bytes <= chosen->scratch_bytes) return HR_OK;
    chosen->scratch_bytes = 0;
    if (chosen->scratch) {
        HR_CUDA_TRY(cudaStreamSynchronize(chosen->stream), err);
        HR_CUDA_TRY(cudaFree(chosen->scratch), err);
    }
    HR_TRY(hr_cuda_allocate(&chosen->scratch, bytes + bytes / 2, "decoding JPEGs", err));
    chosen->scratch_bytes = bytes + bytes / 2;
    return HR_OK;
}

hr_status queue_job(hr_cuda_batch *batch, lane *chosen, const hr_gpu_job *job, hr_error *err) {
    for (size_t i = 0; i < job->pass_count; i++) HR_TRY(make_room(chosen, job->passes[i].scratch_bytes, err));
    HR_TRY(upload(batch, job, err));
    cudaStream_t stream = chosen->stream;
    HR_CUDA_TRY(cudaStreamWaitEvent(stream, batch->uploaded, 0), err);
    for (size_t i = 0; i < job->pass_count; i++) {
        hr_gpu_pass pass = job->passes[i];
        pass.scratch = (uint8_t *)chosen->scratch;
        HR_TRY(hr_launch_pass(pass, stream, err));
    }
    for (size_t i = 0; i < job->mixing_count; i++) HR_TRY(hr_launch_mixing(job->mixings[i], stream, err));
    const hr_gpu_block *verdicts = &job->verdicts;
    if (verdicts->used > 0)
        HR_CUDA_TRY(
            cudaMemcpyAsync(verdicts->host, verdicts->device, verdicts->used, cudaMemcpyDeviceToHost, stream),
            err);
    HR_CUDA_TRY(cudaEventRecord(batch->done, stream), err);
    return HR_OK;
}

hr_status submit(hr_cuda_batch *batch, const hr_gpu_job *job, hr_error *err) {
    hr_cuda_queue *queue = batch->queue;
    visit here(queue, visit::WORKER);
    pthread_mutex_lock(&queue->lock);
    lane *chosen = &queue->lanes[queue->jobs++ % LANES];
    hr_status status = queue_job(batch, chosen, job, err);
    pthread_mutex_unlock(&queue->lock);
    batch->is_running = status == HR_OK;
    if (status == HR_OK) return HR_OK;
    cudaStreamSynchronize(queue->copies); /* what was queued still uses the row's memory */
    cudaStreamSynchronize(chosen->stream);
    return status;
}

hr_status await(hr_cuda_batch *batch, hr_error *err) {
    if (!batch->is_running) return HR_OK;
    visit here(batch->queue, visit::CONSUMER);
    batch->is_running = false;
    return hr_cuda_check(cudaEventSynchronize(batch->done), "the GPU failed while it made a batch", err);
}

hr_status add_reader(hr_cuda_batch *batch, cudaStream_t stream, hr_error *err) {
    for (size_t i = 0; i < batch->reader_count; i++)
        if (batch->readers[i].stream == stream) return HR_OK;
    if (batch->reader_count == batch->reader_room) {
        reader *more = (reader *)realloc(batch->readers, (batch->reader_room + 1) * sizeof *more);
        if (!more) return hr_fail_memory(err);
        batch->readers = more;
        HR_CUDA_TRY(cudaEventCreateWithFlags(&more[batch->reader_room].finished, cudaEventDisableTiming),
                    err);
        batch->reader_room++;
    }
    batch->readers[batch->reader_count++].stream = stream;
    return HR_OK;
}

/* Another thread may hand the batch back. It cannot name this one's own stream, but the legacy stream waits
 * for that. */
hr_status use_on_stream(hr_cuda_batch *batch, void *given, hr_error *err) {
    visit here(batch->queue, visit::CONSUMER);
    cudaStream_t stream = (cudaStream_t)given;
    HR_CUDA_TRY(cudaStreamWaitEvent(stream, batch->done, 0), err);
    return add_reader(batch, stream == cudaStreamPerThread ? cudaStreamLegacy : stream, err);
}

hr_status download(hr_cuda_queue *queue, void *host, const void *device, size_t size, hr_error *err) {
    visit here(queue, visit::CONSUMER);
    if (size > 0) HR_CUDA_TRY(cudaMemcpy(host, device, size, cudaMemcpyDeviceToHost), err);
    return HR_OK;
}

/* A GPU that has failed will fail the next job too, which has somebody to tell. */
void hand_back(hr_cuda_batch *batch) {
    await(batch, NULL);
    if (batch->is_handed_back || batch->reader_count == 0) return;
    visit here(batch->queue, visit::CONSUMER);
    for (size_t i = 0; i < batch->reader_count; i++)
        if (cudaEventRecord(batch->readers[i].finished, batch->readers[i].stream) != cudaSuccess)
            cudaDeviceSynchronize();
    batch->is_handed_back = true;
}

} // namespace

const hr_cuda_loader *hr_cuda_loader_table(void) {
    static const hr_cuda_loader table = {HR_VERSION_TEXT, open_queue, close_queue,   allocate,
                                         create_batch,    submit,     await,         use_on_stream,
                                         download,        hand_back,  destroy_batch, release};
    return &table;
}
