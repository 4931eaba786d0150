// Runs a grid one block at a time, with a fiber for each thread. A thread runs until it has to
// wait, and a warp as far ahead of the others as it may, so a missing barrier gives wrong results.
#include "emulator.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

// Sanitizers count calls and returns by host thread, which fibers would unbalance.
#define UNINSTRUMENTED __attribute__((no_sanitize("address", "thread"), noinline))

enum {
    STACK_BYTES = 256 << 10,
    GUARD_BYTES = 64 << 10,
    MAX_WARPS = EMULATED_MAX_THREADS / EMULATED_LANES,
};

typedef struct {
    void *resume_point[5];
    bool exists;
} Fiber;

typedef struct {
    unsigned alive, ready, meeting, at_barrier; // sets of lanes
    unsigned masks[EMULATED_LANES], arguments[EMULATED_LANES];
    WarpOperation operations[EMULATED_LANES];
    uint64_t values[EMULATED_LANES], results[EMULATED_LANES];
} Warp;

EmulatedIndex threadIdx, blockIdx, blockDim, gridDim;
void *emulated_shared_memory;

static Fiber host, fibers[EMULATED_MAX_THREADS];
static struct {
    void (*run_thread)(const void *call);
    const void *call;
    Warp warps[MAX_WARPS];
    unsigned warp_count, alive, at_barrier, votes, final_votes;
    bool backwards;
} block;

void emulated_trap(const char *cause) {
    fprintf(stderr, "emulated GPU, block %u, thread %u: %s\n", blockIdx.x, threadIdx.x, cause);
    abort();
}

static Warp *own_warp(void) {
    return &block.warps[threadIdx.x / EMULATED_LANES];
}

static unsigned own_lane_bit(void) {
    return 1u << threadIdx.x % EMULATED_LANES;
}

static unsigned first_lane(unsigned lanes) {
    return (unsigned)__builtin_ctz(lanes);
}

static unsigned warp_after(unsigned index) {
    return (index + (block.backwards ? block.warp_count - 1 : 1)) % block.warp_count;
}

// The first ready thread from warp `index` on, or the host once all have exited.
static Fiber *take_ready(unsigned index) {
    if (block.alive == 0)
        return &host;
    for (unsigned tried = 0; block.warps[index].ready == 0; index = warp_after(index))
        if (++tried == block.warp_count)
            emulated_trap("deadlock: threads wait at different barriers or warp operations");
    Warp *warp = &block.warps[index];
    unsigned lane =
        block.backwards ? 31 - (unsigned)__builtin_clz(warp->ready) : first_lane(warp->ready);
    warp->ready &= ~(1u << lane);
    threadIdx.x = index * EMULATED_LANES + lane;
    return &fibers[threadIdx.x];
}

static void serve_threads(void);

UNINSTRUMENTED static void start_fiber(Fiber *fiber) {
    char *stack = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    static ucontext_t context;
    if (stack == MAP_FAILED || mprotect(stack, GUARD_BYTES, PROT_NONE) || getcontext(&context))
        emulated_trap("no memory for a thread's stack");
    fiber->exists = true;
    context.uc_stack.ss_sp = stack;
    // Staggered, or the tops of all stacks would compete for the same cache sets.
    context.uc_stack.ss_size = STACK_BYTES - (size_t)(fiber - fibers) % 64 * 320;
    makecontext(&context, serve_threads, 0);
    setcontext(&context);
}

UNINSTRUMENTED static void resume(Fiber *fiber) {
    if (fiber != &host && !fiber->exists)
        start_fiber(fiber);
    __builtin_longjmp(fiber->resume_point, 1);
}

// The compiler's own setjmp saves three words, where swapcontext makes a system call.
UNINSTRUMENTED static void switch_fiber(Fiber *from, Fiber *to) {
    if (from != to && !__builtin_setjmp(from->resume_point))
        resume(to);
}

UNINSTRUMENTED static void suspend(void) {
    Fiber *self = &fibers[threadIdx.x];
    switch_fiber(self, take_ready(threadIdx.x / EMULATED_LANES));
}

static void open_barrier_if_full(void) {
    if (block.at_barrier < block.alive)
        return;
    for (unsigned i = 0; i < block.warp_count; i++) {
        block.warps[i].ready = block.warps[i].at_barrier;
        block.warps[i].at_barrier = 0;
    }
    block.final_votes = block.votes;
    block.at_barrier = block.votes = 0;
}

unsigned emulated_barrier(bool vote) {
    own_warp()->at_barrier |= own_lane_bit();
    block.at_barrier++;
    block.votes += vote;
    open_barrier_if_full();
    suspend();
    return block.final_votes;
}

// Ends the meeting that lane `caller` waits in, if everyone has come.
static void end_meeting_if_full(Warp *warp, unsigned caller) {
    unsigned present = warp->masks[caller] & warp->alive;
    if (present & ~warp->meeting)
        return;
    for (unsigned rest = present; rest; rest &= rest - 1)
        if (warp->masks[first_lane(rest)] != warp->masks[caller] ||
            warp->operations[first_lane(rest)] != warp->operations[caller])
            return;
    for (unsigned rest = present; rest; rest &= rest - 1)
        warp->results[first_lane(rest)] =
            warp->operations[caller](warp->values, present, warp->arguments[first_lane(rest)]);
    warp->meeting &= ~present;
    warp->ready |= present;
}

uint64_t emulated_meet(unsigned mask, WarpOperation operation, uint64_t value, unsigned argument) {
    if (!(mask & own_lane_bit()))
        emulated_trap("a warp operation's mask leaves out the lane that calls it");
    Warp *warp = own_warp();
    unsigned lane = threadIdx.x % EMULATED_LANES;
    warp->masks[lane] = mask;
    warp->operations[lane] = operation;
    warp->values[lane] = value;
    warp->arguments[lane] = argument;
    warp->meeting |= own_lane_bit();
    end_meeting_if_full(warp, lane);
    suspend();
    return warp->results[lane];
}

void emulated_yield(void) {
    unsigned self = threadIdx.x;
    own_warp()->ready |= own_lane_bit();
    for (unsigned step = 1;; step++) {
        threadIdx.x = (self + step) % blockDim.x;
        if (own_warp()->ready & own_lane_bit())
            break;
    }
    own_warp()->ready &= ~own_lane_bit();
    switch_fiber(&fibers[self], &fibers[threadIdx.x]);
}

// Nobody waits for a thread that has exited.
static void exit_thread(void) {
    Warp *warp = own_warp();
    warp->alive &= ~own_lane_bit();
    block.alive--;
    for (unsigned rest = warp->meeting; rest; rest = (rest & (rest - 1)) & warp->meeting)
        end_meeting_if_full(warp, first_lane(rest));
    open_barrier_if_full();
}

UNINSTRUMENTED static void serve_threads(void) {
    for (;;) {
        block.run_thread(block.call);
        exit_thread();
        suspend();
    }
}

static void run_block(void) {
    for (unsigned i = 0; i < block.warp_count; i++) {
        unsigned lanes = blockDim.x - i * EMULATED_LANES;
        block.warps[i].alive = lanes < EMULATED_LANES ? (1u << lanes) - 1 : UINT32_MAX;
        block.warps[i].ready = block.warps[i].alive;
    }
    block.alive = blockDim.x;
    // Either order hides the races that the other one shows.
    block.backwards = !block.backwards;
    switch_fiber(&host, take_ready(block.backwards ? block.warp_count - 1 : 0));
}

void emulated_run_grid(EmulatedGrid grid, const void *call) {
    gridDim = (EmulatedIndex){grid.blocks, 1, 1};
    blockDim = (EmulatedIndex){grid.threads, 1, 1};
    block.run_thread = grid.run_thread;
    block.call = call;
    block.warp_count = (grid.threads + EMULATED_LANES - 1) / EMULATED_LANES;
    if (posix_memalign(&emulated_shared_memory, 16, grid.shared_bytes))
        emulated_trap("no memory for a block's shared memory");
    for (blockIdx.x = 0; blockIdx.x < grid.blocks; blockIdx.x++) {
        memset(emulated_shared_memory, EMULATED_GARBAGE, grid.shared_bytes);
        run_block();
    }
    free(emulated_shared_memory);
}
