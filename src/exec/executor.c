#include "exec/executor.h"

#include <string.h>

// This lies outside the address space, and far from wrapping when an offset is added.
#define FAULTING_ADDRESS ((void *)((uintptr_t)1 << 61)) // NOLINT(performance-no-int-to-ptr)

enum {
    MIN_BAND_BYTES = 512 << 10, // One thread moves about this much while another wakes up.
    BANDS_PER_THREAD = 8,
};

void *exec_alloc(Executor *exec, size_t bytes) {
    void *address =
        failed(exec->report) ? NULL : allocator_push(exec->allocator, bytes, exec->report);
    return address ? address : FAULTING_ADDRESS;
}

Image exec_alloc_image(Executor *exec, Shape shape) {
    bool row_fits = saturating_product(shape.width, pixel_bytes(shape)) <= PTRDIFF_MAX;
    size_t pitch = row_fits ? natural_pitch(shape) : SIZE_MAX;
    uint8_t *data = exec_alloc(exec, saturating_product(pitch, shape.height));
    return (Image){shape, data, failed(exec->report) ? 0 : pitch, exec->allocator->space->kind};
}

size_t exec_mark(const Executor *exec) {
    return exec->allocator->depth;
}

void exec_release(Executor *exec, size_t mark) {
    allocator_unwind(exec->allocator, mark);
}

void exec_copy(Executor *exec, void *target, const void *source, size_t bytes) {
    if (exec_is_live(exec) && bytes)
        exec->transfers->copy_rows(exec, target, bytes, source, bytes, bytes, 1);
}

void exec_copy_image(Executor *exec, const Image *target, const Image *source) {
    if (exec_is_live(exec) && packed_bytes(source->shape))
        exec->transfers->copy_rows(exec, target->data, target->pitch, source->data, source->pitch,
                                   row_bytes(source->shape), source->shape.height);
}

void exec_set_bytes(Executor *exec, void *target, uint8_t value, size_t bytes) {
    if (exec_is_live(exec) && bytes)
        exec->transfers->set_bytes(exec, target, value, bytes);
}

bool exec_wait(Executor *exec) {
    exec->has_waited = true;
    // This waits even after a failure, since work enqueued earlier may still be using the arena.
    if (exec->allocator->kind != ALLOCATOR_COUNTING)
        exec->transfers->wait(exec);
    return exec_is_live(exec);
}

static void add_step(Executor *exec, bool is_last, HostStep step, const void *context,
                     size_t bytes) {
    CommandList *list = exec->commands;
    if (!exec_is_live(exec))
        return;
    if (list)
        commands_add(list, is_last ? &list->last_steps : &list->queue,
                     (GpuCommand){.kind = COMMAND_HOST_STEP, .step = step}, context, bytes,
                     exec->report);
    else if (exec_wait(exec))
        step(exec, context);
}

void exec_then(Executor *exec, HostStep step, const void *context, size_t bytes) {
    add_step(exec, false, step, context, bytes);
}

void exec_finally(Executor *exec, HostStep step, const void *context, size_t bytes) {
    add_step(exec, true, step, context, bytes);
}

static void run_step(const CommandList *list, GpuCommand command, Executor *exec) {
    // The context is copied, since the step may add arguments, which can move the existing ones.
    max_align_t context[MAX_STEP_CONTEXT_BYTES / sizeof(max_align_t)];
    memcpy(context, command_arguments(list, &command), command.arguments_bytes);
    if (exec_is_live(exec))
        command.step(exec, context);
}

void exec_run_next_step(Executor *exec) {
    CommandList *list = exec->commands;
    size_t end = list->queue.count;
    run_step(list, list->queue.items[list->next++], exec);
    GpuCommand *items = list->queue.items;
    for (size_t added = end, index = list->next; added < list->queue.count; added++, index++) {
        GpuCommand command = items[added];
        memmove(items + index + 1, items + index, (added - index) * sizeof command);
        items[index] = command;
    }
}

void exec_run_last_steps(Executor *exec) {
    CommandList *list = exec->commands;
    if (!list)
        return;
    for (size_t i = 0; i < list->last_steps.count; i++)
        run_step(list, list->last_steps.items[i], exec);
    list->last_steps.count = 0;
}

const void *exec_upload(Executor *exec, const void *data, size_t bytes) {
    if (exec->backend != BACKEND_GPU)
        return data;
    void *copy = exec_alloc(exec, bytes);
    exec_copy(exec, copy, data, bytes);
    return copy;
}

// A fresh image owns its padding, so equal pitches allow one flat copy, which the bus prefers.
static Image copy_into_arena(Executor *exec, Executor *owner, const Image *image) {
    Image copy = exec_alloc_image(owner, image->shape);
    if (copy.pitch == image->pitch && image->shape.height)
        exec_copy(exec, copy.data, image->data,
                  (image->shape.height - 1) * image->pitch + row_bytes(image->shape));
    else
        exec_copy_image(exec, &copy, image);
    return copy;
}

Image exec_upload_image(Executor *exec, const Image *image) {
    bool must_move = exec->backend == BACKEND_GPU && image->memory != MEMORY_DEVICE;
    return must_move ? copy_into_arena(exec, exec, image) : *image;
}

Image exec_download_image(Executor *exec, const Image *image) {
    return image->memory == MEMORY_DEVICE ? copy_into_arena(exec, exec_host(exec), image) : *image;
}

void exec_for_each(Executor *exec, size_t count, LoopBody body, void *context) {
    if (exec_is_live(exec))
        thread_pool_run(exec->threads, count, body, context);
}

size_t exec_workers(const Executor *exec, size_t count) {
    return min_size(count, thread_pool_size(exec->threads));
}

typedef struct {
    BandBody body;
    void *context;
    size_t rows, rows_per_band;
} Bands;

static void run_band(void *context, size_t index, size_t worker) {
    (void)worker;
    const Bands *bands = context;
    size_t first = index * bands->rows_per_band;
    bands->body(bands->context, first, min_size(first + bands->rows_per_band, bands->rows));
}

void exec_for_bands(Executor *exec, size_t rows, size_t bytes_per_row, BandBody body,
                    void *context) {
    size_t worth_a_thread = divide_up(MIN_BAND_BYTES, max_size(bytes_per_row, 1));
    size_t even_share = divide_up(rows, thread_pool_size(exec->threads) * BANDS_PER_THREAD);
    Bands bands = {.body = body,
                   .context = context,
                   .rows = rows,
                   .rows_per_band = max_size(worth_a_thread, even_share)};
    exec_for_each(exec, divide_up(rows, bands.rows_per_band), run_band, &bands);
}
