/* Runs a kernel block by block. A fibre takes one thread after another, until one has to wait for others. */
#include "simulator.h"

#include <cstdlib>
#include <map>
#include <sys/mman.h>
#include <ucontext.h>
#include <vector>

dim3 threadIdx, blockIdx, blockDim, gridDim;

namespace simulated {

void *dynamic_shared;

constexpr unsigned MOST_THREADS = 1024;
constexpr size_t STACK_SIZE = 256 << 10;

struct fibre {
    void *jump[5];
    bool is_started;
    ucontext_t start;
};

enum class phase { running, at_barrier, at_exchange, done };

struct gpu_thread {
    phase now;
    dim3 index;
    fibre *runner;
    unsigned mask; /* this and the rest are of the exchange that it waits in */
    uint64_t offered;
    int source_lane;
    exchanged result;
};

static struct {
    const char *name;
    void (*body)(const void *);
    const void *closure;
    bool goes_backwards;
    unsigned size, started, live, at_barrier, current;
    gpu_thread threads[MOST_THREADS];
    unsigned ready[MOST_THREADS], ready_count; /* a stack of threads that may go on */
} block;

static fibre scheduler = {{}, true, {}}, fibres[MOST_THREADS], *idle[MOST_THREADS];
static unsigned fibre_count, idle_count;

/* swapcontext() would make two system calls, and the sanitizers take longjmp() for the end of a stack. */
__attribute__((noinline, no_sanitize("address", "thread", "undefined"))) static void jump_to(fibre *to) {
    if (to->is_started) __builtin_longjmp(to->jump, 1);
    to->is_started = true;
    setcontext(&to->start);
}

__attribute__((noinline, no_sanitize("address", "thread", "undefined"))) static void hand_over(fibre *from,
                                                                                               fibre *to) {
    if (__builtin_setjmp(from->jump) == 0) jump_to(to);
}

static void release(unsigned thread) {
    block.threads[thread].now = phase::running;
    block.ready[block.ready_count++] = thread;
}

static void try_barrier() {
    if (block.at_barrier == 0 || block.at_barrier < block.live) return;
    block.at_barrier = 0;
    for (unsigned i = 0; i < block.size; i++) {
        unsigned thread = block.goes_backwards ? i : block.size - 1 - i;
        if (block.threads[thread].now == phase::at_barrier) release(thread);
    }
}

/* Lets the lanes of `mask` go on, if all of them that still live have come. */
static void try_exchange(unsigned first, unsigned mask) {
    gpu_thread *warp = &block.threads[first];
    unsigned lanes = min(32u, block.size - first), present = 0, ballot = 0;
    for (unsigned i = 0; i < lanes; i++) {
        if (!(mask >> i & 1) || warp[i].now == phase::done) continue;
        if (warp[i].now != phase::at_exchange || warp[i].mask != mask) return;
        present |= 1u << i;
        ballot |= (unsigned)(warp[i].offered != 0) << i;
    }
    for (unsigned i = 0; i < lanes; i++) {
        unsigned at = block.goes_backwards ? i : lanes - 1 - i;
        if (!(present >> at & 1)) continue;
        int source = warp[at].source_lane;
        warp[at].result = {present >> source & 1 ? warp[source].offered : ~(uint64_t)0, ballot};
        release(first + at);
    }
}

static void enter(unsigned thread) {
    block.current = thread;
    threadIdx = block.threads[thread].index;
}

static fibre *starting;

static void run_threads() {
    for (fibre *self = starting;; hand_over(self, &scheduler)) {
        while (block.started < block.size && block.ready_count == 0) {
            unsigned thread = block.goes_backwards ? block.size - 1 - block.started : block.started;
            block.started++;
            block.threads[thread].runner = self;
            enter(thread);
            block.body(block.closure);
            block.threads[thread].now = phase::done;
            block.live--;
        }
        idle[idle_count++] = self;
    }
}

static fibre *take_fibre() {
    if (idle_count) return idle[--idle_count];
    starting = &fibres[fibre_count++];
    getcontext(&starting->start);
    void *stack = mmap(nullptr, STACK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (stack == MAP_FAILED) die(block.name, "no memory for a thread's stack");
    starting->start.uc_stack = {stack, 0, STACK_SIZE};
    makecontext(&starting->start, run_threads, 0);
    return starting;
}

/* Threads that have ended are not waited for. */
static void release_those_left_waiting() {
    try_barrier();
    for (unsigned i = 0; i < block.size; i++)
        if (block.threads[i].now == phase::at_exchange) try_exchange(i / 32 * 32, block.threads[i].mask);
    if (block.ready_count == 0)
        die(block.name, "threads wait at a barrier or a shuffle that others never reach");
}

static void run_block() {
    block.live = block.size;
    block.started = 0;
    for (unsigned i = 0; i < block.size; i++) block.threads[i].now = phase::running;
    while (block.live) {
        if (block.ready_count) {
            enter(block.ready[--block.ready_count]);
            hand_over(&scheduler, block.threads[block.current].runner);
        } else if (block.started < block.size) {
            hand_over(&scheduler, take_fibre());
        } else {
            release_those_left_waiting();
        }
    }
}

static void run_kernel(const launch &how, void (*body)(const void *), const void *closure) {
    static unsigned launches;
    gridDim = how.grid;
    blockDim = how.block;
    block.name = how.name;
    block.body = body;
    block.closure = closure;
    block.size = blockDim.x * blockDim.y * blockDim.z;
    block.goes_backwards = launches++ % 2;
    for (unsigned i = 0; i < block.size; i++)
        block.threads[i].index = {i % blockDim.x, i / blockDim.x % blockDim.y, i / blockDim.x / blockDim.y};
    dynamic_shared = malloc(max<size_t>(how.shared_bytes, 1));
    for (size_t i = 0; i < (size_t)gridDim.x * gridDim.y * gridDim.z; i++) {
        blockIdx = dim3(i % gridDim.x, i / gridDim.x % gridDim.y, i / gridDim.x / gridDim.y);
        block.goes_backwards = !block.goes_backwards;
        memset(dynamic_shared, 0xFF, how.shared_bytes);
        run_block();
    }
    free(dynamic_shared);
}

static std::map<const void *, size_t> &shared_limits = *new std::map<const void *, size_t>;

static bool can_launch(const launch &how) {
    size_t threads = (size_t)how.block.x * how.block.y * how.block.z;
    bool grid_fits = how.grid.x - 1 < INT32_MAX && how.grid.y - 1 < 65535 && how.grid.z - 1 < 65535;
    size_t shared_limit = max<size_t>(shared_limits[(const void *)how.kernel], 48 << 10);
    return grid_fits && threads - 1 < MOST_THREADS && how.block.z <= 64 && how.shared_bytes <= shared_limit;
}

void enqueue_kernel(const launch &how, void (*thread)(const void *), const void *closure, size_t size) {
    locked lock(mutex);
    if (!can_launch(how)) return (void)fail(cudaErrorInvalidConfiguration);
    std::vector<char> copy((const char *)closure, (const char *)closure + size);
    enqueue(how.stream, [how, thread, copy = std::move(copy)] { run_kernel(how, thread, copy.data()); });
}

int lane() {
    return block.current % 32;
}

exchanged exchange(unsigned mask, uint64_t value, int source_lane) {
    gpu_thread &self = block.threads[block.current];
    if (!(mask >> lane() & 1)) die(block.name, "a lane is missing from its own mask");
    self.now = phase::at_exchange;
    self.mask = mask;
    self.offered = value;
    self.source_lane = source_lane;
    try_exchange(block.current / 32 * 32, mask);
    hand_over(self.runner, &scheduler);
    return self.result;
}

} // namespace simulated

using namespace simulated;

void __syncthreads() {
    gpu_thread &self = block.threads[block.current];
    self.now = phase::at_barrier;
    block.at_barrier++;
    try_barrier();
    hand_over(self.runner, &scheduler);
}

cudaError_t cudaFuncSetAttribute(const void *kernel, cudaFuncAttribute, int value) {
    locked lock(mutex);
    if (value > 227 << 10) return fail(cudaErrorInvalidValue);
    shared_limits[kernel] = value;
    return cudaSuccess;
}
