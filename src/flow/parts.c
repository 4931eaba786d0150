#include "flow/parts.h"

#include <stdatomic.h>

#include "gpu/runtime.h"

enum {
    // All slots together take at most this much.
    MAX_CPU_SLOT_BYTES = 512 << 20,
    MAX_DEVICE_SLOT_BYTES = 1 << 30,
    MAX_SAVING_SLOT_BYTES = 160 << 20,
    PARTS_PER_SHARE = 2048, // A thread counts this many at a time.
};

// The whole input lists its results part by part.
static size_t first_result_of(const Results *all, size_t part) {
    size_t low = 0, high = all->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (all->items[middle].part < part)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void load_part(Part *part, const Parts *parts, const Result *result, Image reference) {
    part->flow = parts->whole->flow;
    part->threads = parts->threads;
    part->chain = parts->chain;
    part->sink = parts->sink;
    part->format = parts->whole->format;
    part->write = parts->whole->write;
    part->first_result = first_result_of(&parts->whole->task.results, result->part);
    part->input = result->frame;
    part->input.is_shared = true; // Later parts may overlap it.
    part->reference = reference;
}

// A whole level would enlarge every slot, so it runs in the slots of the retries.
static bool is_outsize(const Result *result) {
    return result->frame.name.tile.is_whole_level;
}

static void raise_needs(Needs *most, Needs own) {
    most->host_arena = max_size(most->host_arena, round_up(own.host_arena, MAX_ALIGNMENT));
    most->device_arena = max_size(most->device_arena, round_up(own.device_arena, MAX_ALIGNMENT));
    most->host_heap = max_size(most->host_heap, own.host_heap);
}

// The parts are counted in shares, side by side.
typedef struct {
    const Parts *parts;
    size_t count;
    bool on_gpu;
    pthread_mutex_t lock;
    PartNeeds needs;
    Report *reports; // Each share has one.
} Census;

static void count_share(void *context, size_t share, size_t worker) {
    (void)worker;
    Census *census = context;
    bool on_gpu = census->on_gpu;
    PartNeeds needs = {0};
    Part part = {.report = &census->reports[share]};
    size_t first = share * PARTS_PER_SHARE, end = min_size(first + PARTS_PER_SHARE, census->count);
    for (size_t i = first; i < end && !failed(part.report); i++) {
        Result result = census->parts->results[i];
        // The real part is a window of a wider image, whose pitch may be any.
        result.frame.pixels.pitch = natural_pitch(result.frame.whole) + 1;
        load_part(&part, census->parts, &result, result.frame.pixels);
        part.input.pixels.memory = on_gpu ? MEMORY_DEVICE : MEMORY_PAGEABLE;
        part.encodes_on_host = false;
        if (!on_gpu || !is_outsize(&result))
            raise_needs(&needs.usual, part_count(&part, on_gpu));
        part.encodes_on_host = true;
        if (on_gpu)
            raise_needs(&needs.retried, part_count(&part, on_gpu));
    }
    part_close(&part);
    pthread_mutex_lock(&census->lock);
    raise_needs(&census->needs.usual, needs.usual);
    raise_needs(&census->needs.retried, needs.retried);
    pthread_mutex_unlock(&census->lock);
}

PartNeeds parts_count(const Part *whole, size_t gathering_step, bool on_gpu) {
    Task listing = {.input = whole->input};
    chain_describe(chain_range(whole->chain, 0, gathering_step + 1), &listing, whole->report);
    size_t count = listing.results.count, shares = divide_up(count, PARTS_PER_SHARE);
    bool are_few = !whole->flow->tiling && count < thread_pool_size(whole->threads);
    Parts parts = {.whole = whole,
                   .chain = chain_range(whole->chain, gathering_step + 1, whole->chain.count),
                   .threads = are_few ? whole->threads : NULL,
                   .results = listing.results.items};
    Census census = {.parts = &parts,
                     .count = count,
                     .on_gpu = on_gpu,
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .needs.threads = parts.threads,
                     .reports = array_of_zeros(shares, sizeof(Report), whole->report)};
    if (!failed(whole->report))
        thread_pool_run(whole->threads, shares, count_share, &census);
    for (size_t i = 0; census.reports && i < shares; i++)
        report_merge(whole->report, &census.reports[i], NULL);
    free(census.reports);
    task_release(&listing);
    return census.needs;
}

static size_t slots_that_fit(size_t wanted, Needs part, size_t host_bytes, size_t device_bytes) {
    return max_size(min_size(wanted, min_size(host_bytes / max_size(part.host_arena, 1),
                                              device_bytes / max_size(part.device_arena, 1))),
                    1);
}

static Wave open_wave(Parts *parts, SlotMemory memory, size_t count, Needs needs) {
    Report *report = parts->exec->report;
    Wave wave = {.slots =
                     slots_open(parts->exec, memory, count, needs.host_arena, needs.device_arena)};
    parts->heap_bytes += slots_heap_bytes(count) + count * (sizeof(Part) + BYTES_PER_RESULT);
    if (!wave.slots.count)
        return wave;
    wave.parts = array_of_zeros(count, sizeof *wave.parts, report);
    wave.numbers = array_of_zeros(count, sizeof *wave.numbers, report);
    for (size_t i = 0; wave.parts && i < count; i++) {
        wave.parts[i].report = &wave.slots.items[i].report;
        wave.slots.executors[i] = &wave.parts[i].exec;
    }
    return wave;
}

void parts_open(Parts *parts, PartNeeds needs, size_t max_at_once) {
    Executor *exec = parts->exec;
    Needs usual = needs.usual, retried = needs.retried;
    size_t workers = exec_workers(exec_host(exec), max_at_once);
    size_t count =
        exec->host
            ? slots_that_fit(min_size(max_at_once, MAX_SLOTS), usual, MAX_PINNED_SLOT_BYTES,
                             MAX_DEVICE_SLOT_BYTES)
            : slots_that_fit(workers, (Needs){.host_arena = usual.host_arena + usual.host_heap},
                             parts->saves_memory ? MAX_SAVING_SLOT_BYTES : MAX_CPU_SLOT_BYTES,
                             SIZE_MAX);
    size_t host_bytes = max_size(count * usual.host_arena, retried.host_arena),
           device_bytes = max_size(count * usual.device_arena, retried.device_arena);
    SlotMemory memory = slot_memory(exec, host_bytes, device_bytes);
    parts->threads = needs.threads;
    parts->heap_bytes = min_size(count, workers) * max_size(usual.host_heap, retried.host_heap);
    parts->usual = open_wave(parts, memory, count, usual);
    if (exec->host)
        parts->retries = open_wave(
            parts, memory,
            slots_that_fit(min_size(count, workers), retried, host_bytes, device_bytes), retried);
}

static void close_wave(Wave *wave) {
    for (size_t i = 0; wave->parts && i < wave->slots.count; i++)
        part_close(&wave->parts[i]);
    free(wave->parts);
    free(wave->numbers);
    slots_close(wave->slots);
}

void parts_close(Parts *parts) {
    close_wave(&parts->retries);
    close_wave(&parts->usual);
}

// What a loop over the parts of a wave works on.
typedef struct {
    Parts *parts;
    Wave *wave;
    size_t count;       // On the CPU, the slots share this many results.
    atomic_size_t next; // This is the first of them that no slot has taken.
} WaveLoop;

static void start_in_slot(const WaveLoop *loop, size_t slot, size_t number) {
    const Parts *parts = loop->parts;
    Part *part = &loop->wave->parts[slot];
    load_part(part, parts, &parts->results[number],
              parts->references ? parts->references[number].frame.pixels : (Image){0});
    part->encodes_on_host = loop->wave == &parts->retries;
    if (parts->exec->host && !part->encodes_on_host && is_outsize(&parts->results[number]))
        fail_as(part->report, FAILURE_NO_ROOM, "it is too large for this slot");
    part_start(part, slot_arenas(&loop->wave->slots.items[slot], parts->exec));
}

static void start_for_gpu(void *context, size_t slot, size_t worker) {
    (void)worker;
    const WaveLoop *loop = context;
    start_in_slot(loop, slot, loop->wave->numbers[slot]);
}

static void finish_in_slot(void *context, size_t slot, size_t worker) {
    (void)worker;
    const WaveLoop *loop = context;
    part_finish(&loop->wave->parts[slot], loop->parts->sink);
    slot_empty(&loop->wave->slots.items[slot]);
}

static void run_on_cpu(void *context, size_t slot, size_t worker) {
    WaveLoop *loop = context;
    for (size_t number;
         !failed(loop->wave->parts[slot].report) && (number = loop->next++) < loop->count;) {
        start_in_slot(loop, slot, number);
        finish_in_slot(context, slot, worker);
    }
}

// A decline is no failure of the input, since that part is tried again.
static void take_reports(const Parts *parts, Wave *wave, size_t count) {
    for (Slot *slot = wave->slots.items; slot < wave->slots.items + count; slot++) {
        if (slot->report.failure == FAILURE_NO_ROOM && wave == &parts->usual)
            slot->report.failure = FAILURE_NONE;
        report_merge(parts->exec->report, &slot->report, NULL);
    }
}

static void begin_wave(Parts *parts, Wave *wave) {
    Executor *exec = parts->exec;
    exec_for_each(exec->host, wave->count, start_for_gpu,
                  &(WaveLoop){.parts = parts, .wave = wave});
    gpu_begin_batch(exec->stream, wave->slots.executors, wave->count, exec->report);
}

// After a failure, the GPU may not have finished any of the parts.
static void deliver_wave(Parts *parts, Wave *wave) {
    const Report *outer = parts->exec->report;
    for (size_t i = 0; i < wave->count && failed(outer); i++)
        fail_as(wave->parts[i].report, outer->failure, "%s", outer->cause);
    exec_for_each(exec_host(parts->exec), wave->count, finish_in_slot,
                  &(WaveLoop){.parts = parts, .wave = wave});
    take_reports(parts, wave, wave->count);
    wave->count = 0;
}

void parts_begin(Parts *parts, const Results *results, const Results *references) {
    Executor *exec = parts->exec;
    Wave *wave = &parts->usual;
    parts->results = results->items;
    parts->references = references->items;
    if (!exec->host) {
        exec_for_each(exec, min_size(wave->slots.count, results->count), run_on_cpu,
                      &(WaveLoop){.parts = parts, .wave = wave, .count = results->count});
        take_reports(parts, wave, wave->slots.count);
        return;
    }
    for (size_t done = 0, count; done < results->count; done += count) {
        count = min_size(wave->slots.count, results->count - done);
        parts_wait(parts);
        parts_deliver(parts);
        if (!exec_is_live(exec))
            return;
        for (; wave->count < count; wave->count++)
            wave->numbers[wave->count] = done + wave->count;
        begin_wave(parts, wave);
    }
}

// Last steps that cannot decline wait for delivery, since the GPU has other work by then. They may
// be slow, as when a tile is compressed again.
static void look_for_decline(void *context, size_t slot, size_t worker) {
    (void)worker;
    Executor *exec = &((Wave *)context)->parts[slot].exec;
    if (exec->may_decline_late)
        exec_run_last_steps(exec);
}

void parts_wait(Parts *parts) {
    Executor *exec = parts->exec;
    Wave *wave = &parts->usual, *retries = &parts->retries;
    if (!wave->count)
        return;
    gpu_end_batch(exec->stream, wave->slots.executors, wave->count, exec->report);
    if (exec_is_live(exec))
        exec_for_each(exec->host, wave->count, look_for_decline, wave);
    size_t declined = 0;
    for (size_t i = 0; i < wave->count && exec_is_live(exec); i++)
        if (wave->parts[i].report->failure == FAILURE_NO_ROOM)
            wave->numbers[declined++] = wave->numbers[i];
    // The retries need the slots' memory, so the other parts leave first.
    if (declined)
        deliver_wave(parts, wave);
    for (size_t done = 0; done < declined && exec_is_live(exec);) {
        while (done < declined && retries->count < retries->slots.count)
            retries->numbers[retries->count++] = wave->numbers[done++];
        begin_wave(parts, retries);
        gpu_end_batch(exec->stream, retries->slots.executors, retries->count, exec->report);
        deliver_wave(parts, retries);
    }
}

void parts_deliver(Parts *parts) {
    if (parts->usual.count)
        deliver_wave(parts, &parts->usual);
}
