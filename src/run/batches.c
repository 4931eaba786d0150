#include "run/batches.h"

#include <stdatomic.h>

#include "base/condition.h"

enum {
    MAX_BATCHES = 12,
    MAX_ITEMS = 256,
    // The fastest run gets through this many images in 17 ms. More would only take more memory,
    // unless batches have a long latency.
    MAX_ITEMS_IN_FLIGHT = 6 * MAX_ITEMS,
    MAX_PINNED_BYTES = 64 << 20,
    MAX_DEVICE_BYTES = 1 << 30,
    // A small budget is divided among fewer batches, since smaller ones than this cannot fill a
    // GPU.
    MIN_DEVICE_BYTES = 192 << 20,
    MIN_BATCHES = 4,
    LONE_SHARE = 16,   // Batches leave at least the GPU's budget divided by this.
    MAX_RESERVING = 2, // The driver serves reservations one at a time anyway.
    AVERAGED_BATCHES = 16,
    TICK_MS = 10, // A batch waits this long for more items.
};

typedef enum {
    BATCH_EMPTY, // It has no memory.
    BATCH_RESERVING,
    BATCH_FREE,
    BATCH_OPEN,
    BATCH_SEALED,
    BATCH_DONE,
    BATCH_VACATING,
} BatchState;

typedef struct {
    size_t pinned, device, heap;
} Space;

typedef struct Batch {
    Batches *all;
    pthread_t thread;
    bool has_thread;
    pthread_cond_t changed;
    BatchState state;
    Workspace workspace;
    Space size, used;
    Item *items[MAX_ITEMS];
    size_t count, taken;
    atomic_size_t unstarted, unfinished;
    double opened_ms, gpu_ms;
    Report report;
} Batch;

struct Batches {
    Run *run;
    pthread_mutex_t lock;
    pthread_cond_t progress;
    Batch batches[MAX_BATCHES], *open;
    Space size; // New batches get this size.
    bool cannot_grow, is_closing;
    atomic_bool lacks_memory;
    atomic_size_t epoch, items_done, items_in_flight;
    // The latest batches spent this share of their time on the GPU, and the rest with the lanes.
    _Atomic double gpu_share;
};

static void set_state(Batch *batch, BatchState state) {
    batch->state = state;
    if (batch == batch->all->open && state != BATCH_OPEN)
        batch->all->open = NULL;
    pthread_cond_signal(&batch->changed);
    if (state == BATCH_EMPTY || state == BATCH_FREE || state == BATCH_DONE) {
        batch->all->epoch++;
        pthread_cond_broadcast(&batch->all->progress);
    }
}

static Batch *first_in(Batches *all, BatchState state) {
    for (Batch *batch = all->batches; batch < all->batches + MAX_BATCHES; batch++)
        if (batch->state == state)
            return batch;
    return NULL;
}

static size_t count_in(const Batches *all, BatchState state) {
    size_t count = 0;
    for (size_t i = 0; i < MAX_BATCHES; i++)
        count += all->batches[i].state == state;
    return count;
}

// A batch's thread calls the next four functions with the lock held, and each drops it meanwhile.

static bool sleep_a_tick(Batch *batch) {
    return !condition_wait_ms(&batch->changed, &batch->all->lock, TICK_MS);
}

// A failure is not reported here, since the items then run alone and meet the same failure.
static void reserve(Batch *batch) {
    pthread_mutex_unlock(&batch->all->lock);
    bool is_reserved = workspace_reserve(&batch->workspace, batch->size.pinned, &(Report){0});
    pthread_mutex_lock(&batch->all->lock);
    batch->all->cannot_grow |= !is_reserved;
    set_state(batch, is_reserved ? BATCH_FREE : BATCH_VACATING);
}

static void vacate(Batch *batch) {
    pthread_mutex_unlock(&batch->all->lock);
    workspace_vacate(&batch->workspace);
    pthread_mutex_lock(&batch->all->lock);
    set_state(batch, BATCH_EMPTY);
}

static void send_out(Batch *batch) {
    pthread_mutex_unlock(&batch->all->lock);
    Executor *executors[2 * MAX_ITEMS];
    size_t count = 0;
    for (size_t i = 0; i < batch->count; i++) {
        Item *item = batch->items[i];
        if (failed(&item->outcome.report))
            continue;
        executors[count++] = &item->image.piece.whole.exec;
        if (item->mask)
            executors[count++] = &item->mask->file.piece.whole.exec;
    }
    double began_ms = monotonic_ms();
    batch->report = (Report){0};
    gpu_run_batch(batch->workspace.stream, executors, count, &batch->report);
    batch->gpu_ms = monotonic_ms() - began_ms;
    pthread_mutex_lock(&batch->all->lock);
    batch->unfinished = batch->count;
    batch->all->items_done += batch->count;
    set_state(batch, BATCH_DONE);
}

static void serve_batch(void *context) {
    Batch *batch = context;
    Batches *all = batch->all;
    pthread_mutex_lock(&all->lock);
    while (!all->is_closing) {
        BatchState state = batch->state;
        if (state == BATCH_RESERVING)
            reserve(batch);
        else if (state == BATCH_VACATING ||
                 (state == BATCH_FREE && budget_is_contended(&all->run->budget)))
            batch->state = BATCH_VACATING, vacate(batch);
        else if (state == BATCH_SEALED && batch->unstarted == 0)
            send_out(batch);
        // Sealing a batch when no other could open would leave lanes with nothing to do.
        else if (sleep_a_tick(batch) && state == BATCH_OPEN && batch->state == BATCH_OPEN &&
                 first_in(all, BATCH_FREE))
            set_state(batch, BATCH_SEALED);
    }
    pthread_mutex_unlock(&all->lock);
    workspace_close(&batch->workspace);
}

Batches *batches_create(Run *run) {
    Batches *all = calloc(1, sizeof *all);
    if (!all)
        return NULL;
    all->run = run;
    all->lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
    pthread_cond_init(&all->progress, NULL);
    for (Batch *batch = all->batches; batch < all->batches + MAX_BATCHES; batch++) {
        batch->all = all;
        batch->workspace = (Workspace){
            .request = &run->job->request, .budget = &run->budget, .has_other_lanes = true};
        condition_open(&batch->changed);
    }
    return all;
}

void batches_destroy(Batches *all) {
    if (!all)
        return;
    pthread_mutex_lock(&all->lock);
    all->is_closing = true;
    for (size_t i = 0; i < MAX_BATCHES; i++)
        pthread_cond_signal(&all->batches[i].changed);
    pthread_mutex_unlock(&all->lock);
    for (size_t i = 0; i < MAX_BATCHES; i++)
        if (all->batches[i].has_thread)
            pthread_join(all->batches[i].thread, NULL);
    free(all);
}

static bool fits(Space used, Space more, Space size) {
    return used.pinned + more.pinned <= size.pinned && used.device + more.device <= size.device &&
           used.heap + more.heap <= size.heap;
}

static Space space_for(const Item *item) {
    const Needs *needs = &item->needs;
    // The needs count the files' bytes, but their buffers hold more.
    size_t file_bytes =
        item->image.buffer.bytes.size + (item->mask ? item->mask->file.buffer.bytes.size : 0);
    return (Space){.pinned = round_up(needs->host_arena, MAX_ALIGNMENT),
                   .device = round_up(needs->device_arena, MAX_ALIGNMENT),
                   .heap = needs->host_heap - min_size(file_bytes, needs->host_heap) +
                           max_size(file_bytes, item_buffer_bytes(item)) + sizeof *item};
}

// All batches together leave part of the budget to the items that go alone.
static Space largest_size(Budget *budget) {
    Footprint limit = budget_limit(budget);
    if (budget->is_shared)
        limit.device = min_size(limit.device, limit.host /= 2);
    size_t pinned = min_size(limit.host / (3ul * MAX_BATCHES), MAX_PINNED_BYTES);
    size_t usable = limit.device - limit.device / LONE_SHARE;
    size_t shares = min_size(max_size(usable / MIN_DEVICE_BYTES, MIN_BATCHES), MAX_BATCHES + 3);
    return (Space){
        .pinned = pinned, .device = min_size(usable / shares, MAX_DEVICE_BYTES), .heap = pinned};
}

// Pinning takes time, so a short run gets no more than its items need.
static void grow_size(Batches *all, Space wanted, size_t items_left) {
    Space most = largest_size(&all->run->budget), *size = &all->size;
    size_t items = min_size(items_left + items_left / 4 + 2, MAX_ITEMS);
    // A supplier's run has no end in sight, and keeps its memory.
    if (all->run->supplier)
        *size = most;
    size->pinned = min_size(max_size(2 * size->pinned, items * wanted.pinned), most.pinned);
    size->device = min_size(max_size(2 * size->device, items * wanted.device), most.device);
    size->heap = min_size(max_size(2 * size->heap, items * wanted.heap), most.heap);
}

// Long serial kernels, such as those for progressive JPEG, keep a batch on the GPU for most of its
// time. Only more items in flight make such a run faster.
static bool has_long_latency(const Batches *all) {
    return all->gpu_share > 0.85;
}

// The size comes from the first item, which may be much smaller than most. That matters only if the
// lanes run out of batches while the GPU works on them, since small ones stay in the CPU's caches.
static void seal_full_batch(Batches *all, size_t items_left) {
    Batch *batch = all->open;
    size_t count = batch->count;
    bool lacks_batches =
        has_long_latency(all) && !first_in(all, BATCH_FREE) && !first_in(all, BATCH_EMPTY);
    if (lacks_batches && count <= MAX_ITEMS / 2 && items_left > MAX_ITEMS_IN_FLIGHT &&
        fits((Space){0}, all->size, batch->size))
        grow_size(all,
                  (Space){.pinned = batch->used.pinned / count,
                          .device = batch->used.device / count,
                          .heap = batch->used.heap / count},
                  items_left);
    set_state(batch, BATCH_SEALED);
}

static void add_batch(Batches *all) {
    Batch *batch = first_in(all, BATCH_EMPTY);
    Footprint share = {all->size.pinned + all->size.heap, all->size.device};
    if (!batch || all->cannot_grow || count_in(all, BATCH_RESERVING) >= MAX_RESERVING)
        return;
    if (!batch->has_thread)
        batch->has_thread = thread_start(&batch->thread, serve_batch, batch);
    all->cannot_grow = !batch->has_thread;
    bool has_share = batch->has_thread && budget_try_to_take(&all->run->budget, share);
    all->lacks_memory = !has_share;
    if (!has_share)
        return;
    batch->size = all->size;
    batch->workspace.held = share;
    set_state(batch, BATCH_RESERVING);
}

static void open_batch(Batches *all, Space wanted, size_t items_left) {
    for (Batch *batch; !all->open && (batch = first_in(all, BATCH_FREE));) {
        bool is_outgrown = !fits((Space){0}, all->size, batch->size);
        if (!fits((Space){0}, wanted, batch->size) || (is_outgrown && !all->cannot_grow)) {
            set_state(batch, BATCH_VACATING);
            continue;
        }
        batch->used = (Space){0};
        batch->count = batch->taken = 0;
        batch->opened_ms = monotonic_ms();
        set_state(all->open = batch, BATCH_OPEN);
    }
    // The next batch is made ready while this one fills.
    size_t items = min_size(all->size.pinned / max_size(wanted.pinned, 1), MAX_ITEMS);
    bool needs_more = items_left >= items;
    if (all->items_in_flight + (1 + count_in(all, BATCH_RESERVING)) * items > MAX_ITEMS_IN_FLIGHT &&
        !has_long_latency(all))
        return;
    if (needs_more ? !first_in(all, BATCH_FREE) : !all->open && !first_in(all, BATCH_RESERVING))
        add_batch(all);
}

Admission batches_admit(Batches *all, Item *item, ArenaMemory *memory) {
    Space wanted = space_for(item);
    // An item may fill a batch's device memory, since going alone could make all batches vacate.
    Space twice = {.pinned = wanted.pinned, .heap = wanted.heap};
    if (item->needs.must_be_alone || !fits(wanted, twice, largest_size(&all->run->budget)))
        return UNFIT;
    size_t items_left = item->outcome.inputs_left + 1;
    pthread_mutex_lock(&all->lock);
    if (!fits(wanted, wanted, all->size))
        grow_size(all, wanted, items_left);
    if (all->open && !fits(all->open->used, wanted, all->open->size))
        seal_full_batch(all, items_left);
    if (!all->open)
        open_batch(all, wanted, items_left);
    Batch *batch = all->open;
    Admission admission = batch                                       ? JOINED
                          : count_in(all, BATCH_EMPTY) == MAX_BATCHES ? UNFIT
                                                                      : ALL_BUSY;
    if (batch) {
        const Workspace *workspace = &batch->workspace;
        Space at = batch->used;
        *memory = (ArenaMemory){.host = (uint8_t *)workspace->host.memory + at.pinned,
                                .device = (uint8_t *)workspace->device.memory + at.device,
                                .stream = workspace->stream,
                                .is_in_batch = true};
        batch->used = (Space){.pinned = at.pinned + wanted.pinned,
                              .device = at.device + wanted.device,
                              .heap = at.heap + wanted.heap};
        batch->items[batch->count++] = item;
        batch->unstarted++;
        all->items_in_flight++;
        item->batch = batch;
        if (batch->count == MAX_ITEMS)
            set_state(batch, BATCH_SEALED);
    }
    pthread_mutex_unlock(&all->lock);
    return admission;
}

void batches_note_start(Item *item) {
    Batch *batch = item->batch;
    if (--batch->unstarted)
        return;
    pthread_mutex_lock(&batch->all->lock);
    if (batch->state == BATCH_SEALED)
        pthread_cond_signal(&batch->changed);
    pthread_mutex_unlock(&batch->all->lock);
}

void batches_flush(Batches *all) {
    pthread_mutex_lock(&all->lock);
    if (all->open)
        set_state(all->open, BATCH_SEALED);
    pthread_mutex_unlock(&all->lock);
}

Item *batches_take_done(Batches *all) {
    if (!all->items_done)
        return NULL;
    pthread_mutex_lock(&all->lock);
    // The earliest input goes first, since results are printed in order.
    Batch *chosen = NULL;
    for (Batch *batch = all->batches; batch < all->batches + MAX_BATCHES; batch++)
        if (batch->state == BATCH_DONE && batch->taken < batch->count &&
            (!chosen || batch->items[batch->taken]->outcome.index <
                            chosen->items[chosen->taken]->outcome.index))
            chosen = batch;
    Item *item = chosen ? chosen->items[chosen->taken++] : NULL;
    all->items_done -= item != NULL;
    pthread_mutex_unlock(&all->lock);
    if (!item)
        return NULL;
    if (failed(&chosen->report))
        fail_as(&item->outcome.report, chosen->report.failure, "%s", chosen->report.cause);
    // The time spent waiting in the queue counts towards no stage.
    item->outcome.clock.stage_began_ms = monotonic_ms();
    item->outcome.clock.ms[STAGE_KERNELS] += item->gpu_ms = chosen->gpu_ms / (double)chosen->count;
    return item;
}

void batches_leave(Item *item) {
    Batch *batch = item->batch;
    Batches *all = batch->all;
    item->batch = NULL;
    all->items_in_flight--;
    if (--batch->unfinished)
        return;
    pthread_mutex_lock(&all->lock);
    double share = batch->gpu_ms / (monotonic_ms() - batch->opened_ms);
    all->gpu_share = all->gpu_share + (share - all->gpu_share) / AVERAGED_BATCHES;
    set_state(batch, budget_is_contended(&all->run->budget) ? BATCH_VACATING : BATCH_FREE);
    pthread_mutex_unlock(&all->lock);
}

bool batches_ask_for_memory(Batches *all) {
    return all->lacks_memory && atomic_exchange(&all->lacks_memory, false);
}

bool batches_are_empty(const Batches *all) {
    return all->items_in_flight == 0;
}

bool batches_are_bound_by_gpu(const Batches *all) {
    return all->gpu_share > 0.5;
}

size_t batches_epoch(const Batches *all) {
    return all->epoch;
}

void batches_wait(Batches *all, size_t epoch) {
    pthread_mutex_lock(&all->lock);
    while (all->epoch == epoch)
        pthread_cond_wait(&all->progress, &all->lock);
    pthread_mutex_unlock(&all->lock);
}
