#include "run/lanes.h"

#include <stdatomic.h>
#include <time.h>

#include "base/resources.h"
#include "run/batches.h"
#include "run/item_pool.h"
#include "run/supplier.h"

enum {
    INPUTS_PER_EXTRA_LANE = 8, // Fewer inputs would not repay the lane's pinned memory.
    MAX_LANES = 1024,
    LANES_PER_HELPER = 4,
    // This includes a lane's share of unnamed files and the libraries' files.
    DESCRIPTORS_PER_LANE = 4,
    FEED_PAUSE_NS = 1000000,
};

typedef struct {
    Run *run;
    Batches *batches; // NULL if every item goes alone
    ItemPool pool;
    atomic_size_t helpers; // This many lanes run an item on the CPU because the batches are busy.
    size_t cpu_lanes;
    pthread_t threads[MAX_LANES]; // The calling thread is lane 0, and only it starts the others.
    size_t lane_count, max_lanes;
    atomic_size_t next_lane;
} Lanes;

typedef struct {
    Lanes *all;
    size_t number;
    Workspace workspace;
    Tickets tickets;
    Item own;           // This serves an input that joins no batch. Other items come from the pool.
    Item *spare;        // This item from the pool is kept for the next input.
    Item *to_try_again; // This is a list, linked by `next`.
    atomic_size_t in_flight;
    bool is_helper;
} Lane;

static void run_lane(void *context);

// A thread that cannot start only costs speed.
static void start_lanes(Lanes *lanes, size_t wanted) {
    while (lanes->lane_count < min_size(wanted, lanes->max_lanes) &&
           thread_start(&lanes->threads[lanes->lane_count], run_lane, lanes))
        lanes->lane_count++;
}

// Lanes that wait for the GPU leave CPUs idle, so then there are more lanes than CPUs.
static void add_lanes_for_lone_items(Lanes *lanes, size_t inputs_left) {
    size_t threads = lanes->run->job->request.threads;
    start_lanes(lanes, min_size(threads + threads / 4 + 1, inputs_left / INPUTS_PER_EXTRA_LANE));
}

static void close_item(Lane *lane, Item *item) {
    item_close(item);
    if (item != &lane->own || budget_is_contended(&lane->all->run->budget))
        item_release_buffers(item);
    if (item == &lane->own)
        return;
    if (lane->spare)
        item_pool_put(&lane->all->pool, item);
    else
        lane->spare = item;
}

// Finishes one item of a batch. Returns false, without waiting, if none is done.
static bool finish_one(Lane *lane) {
    Item *item = lane->all->batches ? batches_take_done(lane->all->batches) : NULL;
    if (!item)
        return false;
    item_finish(item);
    --*item->in_flight;
    batches_leave(item);
    if (item_prepare_retry(item)) {
        item->next = lane->to_try_again;
        lane->to_try_again = item;
        return true;
    }
    if (!failed(&item->outcome.report))
        note_gpu_time(&item->run->chooser, item->image.piece.source.shape,
                      total_of_stages(&item->outcome.clock) - item->gpu_ms);
    close_item(lane, item);
    return true;
}

// Batches hold part of the budget until their items are finished, so a lane drains its own items
// before it waits for the budget. Every item in a batch then has a lane awake to finish it.
static void drain_own_items(void *context) {
    Lane *lane = context;
    Batches *batches = lane->all->batches;
    while (lane->in_flight) {
        size_t epoch = batches_epoch(batches);
        batches_flush(batches);
        if (!finish_one(lane) && lane->in_flight)
            batches_wait(batches, epoch);
    }
}

// Only a few lanes may help, since the others have to keep filling and emptying the batches. If
// that work is what the batches wait for, none may.
static bool become_helper(Lane *lane) {
    Lanes *lanes = lane->all;
    if (gpu_takes_every_image(&lanes->run->job->request) ||
        !batches_are_bound_by_gpu(lanes->batches))
        return false;
    lane->is_helper = ++lanes->helpers <= lanes->cpu_lanes / LANES_PER_HELPER;
    lanes->helpers -= !lane->is_helper;
    return lane->is_helper;
}

// Finishes other items until a batch has room, unless the CPU can do this one meanwhile.
static Admission seek_batch(Lane *lane, Item *item, ArenaMemory *memory) {
    Batches *batches = lane->all->batches;
    Admission admission;
    for (size_t epoch; epoch = batches_epoch(batches),
                       (admission = batches_admit(batches, item, memory)) == ALL_BUSY;) {
        if (finish_one(lane))
            continue;
        if (become_helper(lane))
            break;
        batches_wait(batches, epoch);
    }
    item->outcome.clock.stage_began_ms = monotonic_ms();
    return admission;
}

// Counting a slide's patches takes about as long as the GPU needs for them, so the next slides are
// counted meanwhile and wait here. The lane must hold nothing that an earlier input could need.
static bool plan_ahead(Lane *lane, Item *item) {
    Run *run = item->run;
    if (item_plan(item, &lane->workspace, gpu_is_in_use(&run->chooser)))
        return true;
    if (failed(&item->outcome.report) || item->has_long_list_turn)
        return false;
    workspace_prepare_to_wait(&lane->workspace);
    thread_pool_leave(run->flow.threads);
    bool has_turn =
        !lane->to_try_again && run->supplier->wait_for_turn(run->supplier, &item->ticket);
    thread_pool_enter(run->flow.threads);
    item->outcome.skipped = !has_turn;
    return has_turn;
}

// Runs the item to its end and closes it, or leaves it in a batch.
static void dispatch(Lane *lane, Item *item) {
    Run *run = item->run;
    Shape shape = item->image.piece.source.shape;
    if (run->supplier && item_is_streamed(item) && !(item->is_planned = plan_ahead(lane, item))) {
        close_item(lane, item);
        return;
    }
    if (item->image.piece.is_streamed)
        start_gpu_for_stream(&run->chooser, piece_streaming_cost(&item->image.piece));
    // Outside a batch, UNFIT means that the item goes alone on the GPU, and ALL_BUSY the CPU.
    Admission admission = should_use_gpu(&run->chooser, shape) ? UNFIT : ALL_BUSY;
    ArenaMemory memory;
    if (admission == UNFIT && item != &lane->own && !item_is_streamed(item)) {
        if (!item_plan(item, &lane->workspace, true)) {
            close_item(lane, item);
            return;
        }
        admission = seek_batch(lane, item, &memory);
    }
    if (admission == JOINED) {
        item->in_flight = &lane->in_flight;
        lane->in_flight++;
        item_start(item, memory);
        batches_note_start(item);
        return;
    }
    if (admission == UNFIT &&
        is_worth_going_alone(&run->job->request, piece_decoded_bytes(&item->image.piece))) {
        if (lane->number == 0 && !run->job->request.dry_run)
            add_lanes_for_lone_items(lane->all, item->outcome.inputs_left);
        item_run_alone_on_gpu(item, &lane->workspace);
    } else {
        item_run_on_cpu(item, &lane->workspace);
    }
    if (lane->is_helper)
        lane->all->helpers--;
    lane->is_helper = false;
    close_item(lane, item);
}

static Item *take_item(Lane *lane) {
    if (!lane->all->batches || !gpu_is_in_use(&lane->all->run->chooser))
        return &lane->own;
    Item *item = lane->spare ? lane->spare : item_pool_take(&lane->all->pool);
    lane->spare = NULL;
    return item ? item : &lane->own;
}

// What holds the feed up may be an item of this lane.
static void wait_for_feed(Lane *lane) {
    if (lane->in_flight)
        drain_own_items(lane);
    else
        nanosleep(&(struct timespec){.tv_nsec = FEED_PAUSE_NS}, NULL);
}

// A supplier may have more at any moment, so the lane waits for one batch at most.
static void wait_for_supplier(Lane *lane) {
    Run *run = lane->all->run;
    Batches *batches = lane->all->batches;
    if (lane->in_flight) {
        size_t epoch = batches_epoch(batches);
        batches_flush(batches);
        if (!finish_one(lane) && lane->in_flight)
            batches_wait(batches, epoch);
        return;
    }
    thread_pool_leave(run->flow.threads);
    run->supplier->wait(run->supplier, lane->workspace.held.host ? &run->budget : NULL);
    thread_pool_enter(run->flow.threads);
}

// Replaces the lane's tickets, or waits a while if the run is held up.
static FeedState take_tickets(Lane *lane) {
    Run *run = lane->all->run;
    Tickets *tickets = &lane->tickets;
    FeedState state = run->supplier ? run->supplier->take(run->supplier, tickets->items)
                                    : feed_take(run->feed, tickets);
    if (run->supplier) {
        tickets->count = state == FEED_GOES_ON;
        tickets->taken = 0;
    }
    if (state == FEED_IS_HELD_UP)
        (run->supplier ? wait_for_supplier : wait_for_feed)(lane);
    return state;
}

// Returns false if there is no input left for this lane.
static bool start_one(Lane *lane) {
    Lanes *lanes = lane->all;
    Run *run = lanes->run;
    Item *item = lane->to_try_again;
    if (item) {
        lane->to_try_again = item->next;
        dispatch(lane, item);
        return true;
    }
    Tickets *tickets = &lane->tickets;
    if (tickets->taken == tickets->count) {
        if (lane->number >= lanes->cpu_lanes && !gpu_is_in_use(&run->chooser))
            return false;
        FeedState state = take_tickets(lane);
        if (!tickets->count)
            return state != FEED_HAS_ENDED;
    }
    const Ticket *ticket = &tickets->items[tickets->taken++];
    if (run->context->is_cancelled) {
        return_ticket(run, ticket);
        return true;
    }
    item = take_item(lane);
    if (item_open(item, run, ticket, &lane->workspace) &&
        item_check_other_parts(item, &lane->workspace))
        dispatch(lane, item);
    else
        close_item(lane, item);
    return true;
}

static bool has_many_inputs(const Run *run) {
    return run->outputs.count > 1 || run->outputs.has_archives || run->supplier;
}

static void serve(Lanes *lanes, size_t number) {
    Run *run = lanes->run;
    Batches *batches = lanes->batches;
    Lane lane = {.all = lanes,
                 .number = number,
                 .workspace = {.request = &run->job->request,
                               .budget = &run->budget,
                               .has_other_lanes = has_many_inputs(run),
                               .before_waiting = drain_own_items,
                               .context = &lane}};
    thread_pool_enter(run->flow.threads);
    for (;;) {
        size_t epoch = batches ? batches_epoch(batches) : 0;
        bool has_worked = finish_one(&lane) || start_one(&lane);
        if (!has_worked || budget_is_contended(&run->budget) ||
            (batches && lane.workspace.device.memory && batches_ask_for_memory(batches)))
            workspace_vacate(&lane.workspace);
        if (has_worked)
            continue;
        if (!batches || batches_are_empty(batches))
            break;
        batches_flush(batches);
        batches_wait(batches, epoch);
    }
    thread_pool_leave(run->flow.threads);
    if (lane.spare)
        item_pool_put(&lanes->pool, lane.spare);
    item_release(&lane.own);
    workspace_close(&lane.workspace);
}

static void run_lane(void *context) {
    Lanes *lanes = context;
    serve(lanes, atomic_fetch_add(&lanes->next_lane, 1));
}

void run_lanes(Run *run) {
    const Job *job = run->job;
    bool may_batch = has_many_inputs(run) && !job->request.dry_run &&
                     job->request.allocator == ALLOCATOR_STACK && run->chooser.state != GPU_UNUSED;
    Lanes lanes = {.run = run,
                   .batches = may_batch ? batches_create(run) : NULL,
                   .pool = item_pool_for(&run->budget),
                   .cpu_lanes = run->outputs.has_archives || run->supplier
                                    ? job->request.threads
                                    : min_size(job->request.threads, run->outputs.count),
                   .lane_count = 1,
                   .max_lanes = min_size(spare_descriptors() / DESCRIPTORS_PER_LANE, MAX_LANES),
                   .next_lane = 1};
    start_lanes(&lanes, lanes.cpu_lanes);
    serve(&lanes, 0);
    for (size_t lane = 1; lane < lanes.lane_count; lane++)
        pthread_join(lanes.threads[lane], NULL);
    batches_destroy(lanes.batches);
    item_pool_release(&lanes.pool);
}
