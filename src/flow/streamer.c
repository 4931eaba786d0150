#include "flow/streamer.h"

#include <stdatomic.h>

#include "cpu/runtime.h"
#include "gpu/runtime.h"

enum {
    MAX_PART_BYTES = 128 << 20, // of those at work together
};

typedef struct {
    Feed feed;
    const StreamJob *job;
    Sink *sink;
    Executor host, exec;
    Strips strips;
    Image strip;
    size_t next_row;
    Slots slots;
    Piece *pieces; // one for each slot
    StageClock *clocks;
    const Result *due;
} Streamer;

// The whole piece lists its results part by part.
static size_t first_result_of(const Piece *whole, size_t part) {
    size_t low = 0, high = whole->task.results.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (whole->task.results.items[middle].part < part)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// Keeps the piece's arrays.
static void take_part(Piece *piece, const Piece *whole, const Result *part) {
    piece->chain =
        chain_part(whole->chain, chain_strip_steps(whole->chain) + 1, whole->chain.count);
    piece->part = &part->frame;
    piece->first_result = first_result_of(whole, part->part);
    piece->format = whole->format;
    piece->keeps_jpeg_on_host = false;
}

static Arenas arenas_of(Slot *slot) {
    bool on_gpu = slot->exec.backend == BACKEND_GPU;
    return (Arenas){.host = &slot->host_arena,
                    .device = on_gpu ? &slot->device_arena : NULL,
                    .stream = slot->exec.stream,
                    .commands = slot->exec.commands};
}

static void work_on_cpu(void *context, size_t index, size_t worker) {
    Streamer *streamer = context;
    Piece *piece = &streamer->pieces[worker];
    Slot *slot = &streamer->slots.items[worker];
    if (failed(&slot->report))
        return;
    take_part(piece, streamer->job->piece, &streamer->due[index]);
    piece_start(piece, arenas_of(slot));
    piece_finish(piece, streamer->sink);
    slot_empty(slot);
}

static void finish_from_gpu(void *context, size_t index, size_t worker) {
    (void)worker;
    Streamer *streamer = context;
    piece_finish(&streamer->pieces[index], streamer->sink);
    slot_empty(&streamer->slots.items[index]);
}

static void work_on_gpu(Streamer *streamer, size_t count) {
    Executor *exec = &streamer->exec;
    Slots slots = streamer->slots;
    for (size_t i = 0; i < count; i++) {
        take_part(&streamer->pieces[i], streamer->job->piece, &streamer->due[i]);
        piece_start(&streamer->pieces[i], arenas_of(&slots.items[i]));
        slots.pieces[i] = &streamer->pieces[i].exec;
    }
    gpu_run_batch(exec->stream, slots.pieces, count, exec->report);
    exec_for_each(&streamer->host, count, finish_from_gpu, streamer);
    for (size_t i = 0; i < count && exec_is_live(exec); i++) {
        if (slots.items[i].report.failure != FAILURE_DECLINED)
            continue;
        slots.items[i].report.failure = FAILURE_NONE;
        streamer->pieces[i].keeps_jpeg_on_host = true;
        piece_start(&streamer->pieces[i], arenas_of(&slots.items[i]));
        gpu_run_batch(exec->stream, &slots.pieces[i], 1, exec->report);
        if (exec_is_live(exec))
            finish_from_gpu(streamer, i, 0);
    }
}

static void work_on_parts(Streamer *streamer, Task *task) {
    Executor *exec = &streamer->exec;
    size_t count = task->results.count, slots = streamer->slots.count;
    bool has_a_slot_a_thread = exec->backend != BACKEND_GPU && slots >= exec_workers(exec, count);
    pass_on_metadata(task, 0);
    for (size_t i = 0; i < count; i++)
        task->results.items[i].frame.is_shared = true; // with later parts
    for (size_t done = 0, now; done < count && exec_is_live(exec); done += now) {
        now = has_a_slot_a_thread ? count : min_size(count - done, slots);
        streamer->due = task->results.items + done;
        if (exec->backend == BACKEND_GPU)
            work_on_gpu(streamer, now);
        else
            exec_for_each(exec, now, work_on_cpu, streamer);
        for (size_t i = 0; i < min_size(now, slots); i++)
            report_merge(exec->report, &streamer->slots.items[i].report, NULL);
    }
    task->results.count = 0;
}

static bool next(Feed *feed, Task *task, InputStrip *strip) {
    Streamer *streamer = (Streamer *)feed;
    const StreamJob *job = streamer->job;
    Shape shape = task->input.whole;
    size_t top = streamer->next_row;
    end_stage(job->piece->clock, STAGE_KERNELS);
    work_on_parts(streamer, task);
    end_stage(job->piece->clock, STAGE_ENCODE);
    if (top == shape.height || failed(task->exec->report))
        return false;
    *strip = (InputStrip){
        image_window(&streamer->strip, 0, 0, shape.width, min_size(feed->rows, shape.height - top)),
        top};
    streamer->next_row += strip->pixels.shape.height;
    if (!exec_is_live(task->exec)) {
        strips_count(&streamer->strips);
        streamer->next_row = shape.height;
        return true;
    }
    job->observer.advance(job->observer.context, (double)top / (double)shape.height);
    strips_stage(&streamer->strips, top, &strip->pixels);
    strips_begin(&streamer->strips);
    strips_end(&streamer->strips);
    end_stage(job->piece->clock, STAGE_DECODE);
    return !failed(task->exec->report);
}

static size_t open_slots(Streamer *streamer) {
    const StreamJob *job = streamer->job;
    Needs part = job->part;
    Report *report = streamer->exec.report;
    size_t count = part.on_gpu ? MAX_TILES_PER_LAUNCH : thread_pool_size(streamer->host.threads);
    size_t bytes = part.host_arena + part.host_heap + part.device_arena / 8 + 1;
    count = max_size(min_size(min_size(count, job->parts), MAX_PART_BYTES / bytes), 1);
    streamer->slots = slots_open(&streamer->exec, count, part.host_arena, part.device_arena);
    if (streamer->slots.count) {
        streamer->pieces = array_of_zeros(count, sizeof *streamer->pieces, report);
        streamer->clocks = array_of_zeros(count, sizeof *streamer->clocks, report);
    }
    for (size_t i = 0; streamer->pieces && streamer->clocks && i < count; i++)
        streamer->pieces[i] = (Piece){.flow = job->piece->flow,
                                      .report = &streamer->slots.items[i].report,
                                      .clock = &streamer->clocks[i]};
    return slots_heap_bytes(count) + count * (sizeof(Piece) + part.host_heap);
}

// Returns what it takes outside the arenas.
static size_t stream(const StreamJob *job, Arenas arenas, Sink *sink) {
    const Piece *whole = job->piece;
    Streamer streamer = {.job = job,
                         .sink = sink,
                         .host = cpu_executor(whole->flow->cpu_backend, arenas.host,
                                              whole->flow->threads, whole->report)};
    streamer.exec =
        arenas.device ? gpu_executor(arenas.device, arenas.stream, &streamer.host) : streamer.host;
    size_t index = chain_strip_steps(whole->chain);
    Chain before = chain_part(whole->chain, 0, index);
    Task task = {.exec = &streamer.exec,
                 .input = chain_describe(before, piece_input(whole), whole->report),
                 .input_state = whole->chain.states[index],
                 .feed = &streamer.feed};
    task.input.pixels = (Image){0};
    strips_open(&streamer.strips, &streamer.exec, whole, before);
    streamer.feed = (Feed){streamer.strips.rows, next};
    streamer.strip = exec_alloc_image(
        &streamer.exec, resized(task.input.whole, task.input.whole.width, streamer.feed.rows));
    size_t heap_bytes = open_slots(&streamer) + streamer.strips.heap_bytes;
    const Step *step = &whole->chain.steps[index];
    if (!failed(whole->report))
        step->command->operation->apply(step->settings, &task);
    work_on_parts(&streamer, &task);
    exec_wait(&streamer.exec);
    task_release(&task);
    for (size_t i = 0; streamer.pieces && i < streamer.slots.count; i++)
        piece_close(&streamer.pieces[i]);
    free(streamer.pieces);
    free(streamer.clocks);
    slots_close(streamer.slots);
    strips_close(&streamer.strips);
    return heap_bytes;
}

// Also with the CPU's JPEG encoder, for a part that the GPU's declines.
static void count_parts(StreamJob *job, Executor *counter, bool on_gpu) {
    const Piece *whole = job->piece;
    Task task = {.exec = counter, .input = piece_input(whole)};
    task.input.pixels = exec_alloc_image(counter, task.input.whole);
    chain_apply(chain_part(whole->chain, 0, chain_strip_steps(whole->chain) + 1), &task);
    Piece piece = {.flow = whole->flow, .report = whole->report, .clock = &(StageClock){0}};
    job->part = (Needs){.on_gpu = on_gpu};
    job->parts = task.results.count;
    for (size_t i = 0; i < task.results.count << on_gpu && !failed(whole->report); i++) {
        Result *part = &task.results.items[i >> on_gpu];
        part->frame.is_shared = true;
        part->frame.pixels.memory = on_gpu ? MEMORY_DEVICE : MEMORY_PAGEABLE;
        take_part(&piece, whole, part);
        piece.keeps_jpeg_on_host = on_gpu && i % 2;
        Needs needs = piece_count(&piece, on_gpu);
        job->part.host_arena =
            max_size(job->part.host_arena, round_up(needs.host_arena, MAX_ALIGNMENT));
        job->part.device_arena =
            max_size(job->part.device_arena, round_up(needs.device_arena, MAX_ALIGNMENT));
        job->part.host_heap = max_size(job->part.host_heap, needs.host_heap);
    }
    piece_close(&piece);
    task_release(&task);
}

Needs streamer_count(StreamJob *job, bool on_gpu) {
    Report *report = job->piece->report;
    Allocator host, device;
    allocator_open(&host, ALLOCATOR_COUNTING, &pageable_memory, 0, MAX_ALIGNMENT, report);
    Executor counter = cpu_executor(BACKEND_PLAIN, &host, NULL, report);
    count_parts(job, &counter, on_gpu);
    allocator_unwind(&host, 0);

    allocator_open(&host, ALLOCATOR_COUNTING, on_gpu ? &pinned_memory : &pageable_memory, 0,
                   MAX_ALIGNMENT, report);
    allocator_open(&device, ALLOCATOR_COUNTING, &device_memory, 0, MAX_ALIGNMENT, report);
    size_t heap_bytes =
        stream(job, (Arenas){.host = &host, .device = on_gpu ? &device : NULL}, NULL);
    allocator_unwind(&host, 0);
    allocator_unwind(&device, 0);
    return (Needs){.on_gpu = on_gpu,
                   .must_be_alone = true,
                   .host_arena = host.peak,
                   .device_arena = device.peak,
                   .host_heap = heap_bytes + piece_listing_bytes(job->piece)};
}

void streamer_run(const StreamJob *job, Arenas arenas, Sink *sink) {
    stream(job, arenas, sink);
}
