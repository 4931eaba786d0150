#include "loader/shelf.h"

#include <unistd.h>

#include "base/exit_guard.h"
#include "gpu/runtime.h"

enum {
    MAX_READ_BYTES = 128 << 20, // The shelf of ncv_read keeps this many bytes of spare blocks.
    // A block that comes back waits for the loader's own decoding too, so a fast consumer needs
    // about 40 ms of batches. Once both limits are reached, a loader waits instead of taking more
    // memory.
    MAX_UNSAFE_BYTES = 640 << 20,
    MAX_UNSAFE_BLOCKS = 3,
};

struct Shelf {
    int gpu;
    size_t spare_count;
    pid_t process;
    pthread_mutex_t lock;
    pthread_cond_t has_returns, has_spares;
    Block *spare, *returned; // The first list has the newest block first.
    size_t out_count;
    // These count the blocks that are back, but that the GPU may still be using.
    size_t unsafe_count, unsafe_bytes;
    bool is_closed;
    bool is_abandoned; // It was closed while blocks were out, so nobody waits for its keeper.
    // On a GPU, this thread waits for its work, and frees the memory.
    pthread_t keeper;
    GpuStream *stream;
};

static const MemorySpace *space_of(const Shelf *shelf) {
    return shelf->gpu == NO_GPU ? &pageable_memory : &device_memory;
}

static void free_blocks(const MemorySpace *space, Block *block) {
    for (Block *next; block; block = next) {
        next = block->next;
        space->release(block->memory, block->bytes);
        free(block);
    }
}

static void push(Block **list, Block *block) {
    block->next = *list;
    *list = block;
}

// Takes the spare blocks that are not to be kept off their list, and returns them.
static Block *cut_surplus(Shelf *shelf) {
    Block **link = &shelf->spare;
    size_t max_bytes = !shelf->spare_count    ? MAX_READ_BYTES
                       : shelf->gpu == NO_GPU ? 0
                                              : 2 * (size_t)MAX_UNSAFE_BYTES;
    for (size_t count = 1, bytes = 0; *link && !shelf->is_closed; link = &(*link)->next, count++)
        if ((bytes += (*link)->bytes) > max_bytes && count > shelf->spare_count)
            break;
    Block *surplus = *link;
    *link = NULL;
    return surplus;
}

// If the wait fails, nothing is known of the blocks, so they are freed.
static void make_returns_safe(Shelf *shelf) {
    Block *blocks = shelf->returned;
    shelf->returned = NULL;
    bool is_abandoned = shelf->is_abandoned;
    pthread_mutex_unlock(&shelf->lock);
    if (is_abandoned)
        exit_guard_enter();
    Report report = {0};
    bool are_safe = gpu_select((size_t)shelf->gpu, &report) &&
                    (!blocks || gpu_wait_for_all(shelf->stream, &report));
    pthread_mutex_lock(&shelf->lock);
    Block *unsafe = NULL;
    for (Block *next; blocks; blocks = next) {
        next = blocks->next;
        shelf->unsafe_count--;
        shelf->unsafe_bytes -= blocks->bytes;
        push(are_safe ? &shelf->spare : &unsafe, blocks);
    }
    Block *surplus = cut_surplus(shelf);
    pthread_cond_signal(&shelf->has_spares);
    pthread_mutex_unlock(&shelf->lock);
    free_blocks(&device_memory, unsafe);
    free_blocks(&device_memory, surplus);
    if (is_abandoned)
        exit_guard_leave();
    pthread_mutex_lock(&shelf->lock);
}

static void *keep(void *context) {
    Shelf *shelf = context;
    pthread_mutex_lock(&shelf->lock);
    for (;;)
        if (shelf->returned || (shelf->is_closed && shelf->spare))
            make_returns_safe(shelf);
        else if (shelf->is_closed && !shelf->out_count)
            break;
        else
            pthread_cond_wait(&shelf->has_returns, &shelf->lock);
    bool is_abandoned = shelf->is_abandoned;
    pthread_mutex_unlock(&shelf->lock);
    if (is_abandoned) {
        exit_guard_enter();
        gpu_stream_close(shelf->stream);
        exit_guard_leave();
        free(shelf);
    }
    return NULL;
}

Shelf *shelf_create(int gpu, size_t spare_count, Report *report) {
    Shelf *shelf = array_of_zeros(1, sizeof *shelf, report);
    if (!shelf)
        return NULL;
    *shelf = (Shelf){.gpu = gpu,
                     .spare_count = spare_count,
                     .process = getpid(),
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .has_returns = PTHREAD_COND_INITIALIZER,
                     .has_spares = PTHREAD_COND_INITIALIZER};
    // The keeper may outlive the log and the locale, so it gets neither.
    if (gpu == NO_GPU || ((shelf->stream = gpu_stream_open(true, report)) &&
                          pthread_create(&shelf->keeper, NULL, keep, shelf) == 0))
        return shelf;
    fail_out_of_memory(report);
    gpu_stream_close(shelf->stream);
    free(shelf);
    return NULL;
}

// A loader's last batch may be small, and then takes a block of the usual size.
static Block *take_spare(Shelf *shelf, size_t bytes) {
    for (Block **link = &shelf->spare, *block; (block = *link); link = &block->next)
        if (block->bytes >= bytes && (shelf->spare_count || block->bytes / 2 <= bytes)) {
            *link = block->next;
            return block;
        }
    return NULL;
}

static bool should_wait(const Shelf *shelf) {
    return shelf->spare_count
               ? shelf->unsafe_count >= MAX_UNSAFE_BLOCKS && shelf->unsafe_bytes >= MAX_UNSAFE_BYTES
               : shelf->unsafe_bytes >= MAX_READ_BYTES;
}

Block *shelf_take(Shelf *shelf, size_t bytes, Report *report) {
    pthread_mutex_lock(&shelf->lock);
    Block *block;
    while (!(block = take_spare(shelf, bytes)) && should_wait(shelf))
        pthread_cond_wait(&shelf->has_spares, &shelf->lock);
    pthread_mutex_unlock(&shelf->lock);
    if (!block && (block = array_of_zeros(1, sizeof *block, report)))
        *block = (Block){
            .shelf = shelf, .memory = space_of(shelf)->reserve(bytes, report), .bytes = bytes};
    if (!block || !block->memory) {
        free(block);
        return NULL;
    }
    pthread_mutex_lock(&shelf->lock);
    shelf->out_count++;
    pthread_mutex_unlock(&shelf->lock);
    return block;
}

// This is called with the lock held, and drops it.
static void tidy_on_cpu(Shelf *shelf) {
    Block *surplus = cut_surplus(shelf);
    bool is_over = shelf->is_closed && !shelf->out_count;
    pthread_mutex_unlock(&shelf->lock);
    free_blocks(&pageable_memory, surplus);
    if (is_over)
        free(shelf);
}

// In a child process, the lock may be held by a thread that is not there.
void shelf_give_back(Block *block) {
    Shelf *shelf = block->shelf;
    if (shelf->process != getpid())
        return;
    pthread_mutex_lock(&shelf->lock);
    shelf->out_count--;
    if (shelf->gpu == NO_GPU) {
        push(&shelf->spare, block);
        tidy_on_cpu(shelf);
        return;
    }
    push(&shelf->returned, block);
    shelf->unsafe_count++;
    shelf->unsafe_bytes += block->bytes;
    pthread_cond_signal(&shelf->has_returns);
    pthread_mutex_unlock(&shelf->lock);
}

void shelf_close(Shelf *shelf) {
    if (!shelf)
        return;
    pthread_mutex_lock(&shelf->lock);
    shelf->is_closed = true;
    if (shelf->gpu == NO_GPU) {
        tidy_on_cpu(shelf);
        return;
    }
    if (shelf->out_count)
        exit_guard_install();
    pthread_t keeper = shelf->keeper;
    bool is_abandoned = shelf->is_abandoned = shelf->out_count > 0;
    pthread_cond_signal(&shelf->has_returns);
    pthread_mutex_unlock(&shelf->lock);
    if (is_abandoned) {
        pthread_detach(keeper);
        return;
    }
    pthread_join(keeper, NULL);
    gpu_stream_close(shelf->stream);
    free(shelf);
}
