// The entries between the planner, the lanes and the assembler. Lanes take them in order and finish
// them in any, and the assembler collects their results in order again.
//
// Results that wait here are bounded. An input that finds no room is postponed, and is given out
// again later, so no lane waits for room while it holds memory. The oldest input, the head, always
// has room. If it is streamed and has very many results it flows: they are collected while it is
// read, and its lanes wait whenever the assembler has enough to do.
#pragma once

#include "loader/entry.h"
#include "loader/record.h"
#include "run/supplier.h"

enum {
    QUEUE_CAPACITY = 4096,
};

typedef enum {
    PLACE_WAITING,
    PLACE_RUNNING,
    PLACE_POSTPONED,
    PLACE_DONE,
} PlaceState;

// While it is running, a place belongs to the lanes that work on its input.
typedef struct {
    QueueEntry entry;
    PlaceState state;
    bool has_room, must_wait; // queue_find_room sets one of these.
    bool may_flow, flows;
    size_t wanted_bytes, promised_bytes;
    Fault *fault;
    StagedSample *samples; // These are in the order in which they are handed out.
    size_t sample_count, collected;
    uint32_t *sample_of_result; // For each result, this is its index in `samples`, or NO_NAME.
    size_t result_count;
} Place;

typedef struct {
    size_t staged_bytes; // The results that wait may take this much.
    size_t held_bytes;   // The entries may weigh this much.
    size_t window;       // Lanes may be this many entries ahead of the assembler.
} QueueLimits;

typedef struct {
    Supplier supplier;
    QueueLimits limits;
    pthread_mutex_t lock;
    pthread_cond_t has_work, has_space, has_results, has_flowed, has_new_head;
    // These count entries: those that are collected, done without a gap, given out, and pushed.
    size_t head, frontier, issued, tail;
    size_t running, postponed, sleeping_lanes;
    size_t parked;  // This many of the running inputs wait in their lanes to become the head.
    size_t awaited; // The assembler sleeps until it can have this many samples. It is 0 if awake.
    size_t promised_bytes, flowing_bytes, held_bytes;
    size_t usual_bytes; // The next input's results are expected to take this much.
    size_t unannounced; // This many results have flowed in since the assembler was last woken.
    bool expects_flow;  // The last input that was counted flows, and so may the next.
    bool is_pusher_waiting, has_ended;
    _Atomic bool is_halted;
    Place places[QUEUE_CAPACITY];
} Queue;

// The queue starts as zero. Give it its limits before the first entry.
void queue_open(Queue *queue);
void queue_set_limits(Queue *queue, QueueLimits limits, size_t lanes);

// Waits for space, and takes over what the entry holds. Returns false if the queue is halted.
bool queue_push(Queue *queue, QueueEntry *entry);
// Returns how many entries have not been collected.
size_t queue_length(Queue *queue);

static inline Place *queue_place(Queue *queue, size_t ticket_index) {
    return &queue->places[ticket_index % QUEUE_CAPACITY];
}

// Asks for room for the place's `wanted_bytes`. If there is none, the lane has to leave the input.
bool queue_find_room(Queue *queue, Place *place);
// These come before and after each result of an input that flows. The first returns false if the
// result is not needed, because an earlier attempt has given it.
bool queue_begin_result(Queue *queue, Place *place, size_t sample);
void queue_end_result(Queue *queue, Place *place, size_t sample);

// This says how many samples were collected, and what comes after them.
typedef struct {
    size_t count;
    Fault *fault; // The caller releases it. It may be NULL.
    bool ends_epoch, is_halted;
    uint64_t quota;
} Collected;

// Waits until there is anything to collect, and moves up to `wanted` samples to `samples`.
Collected queue_collect(Queue *queue, StagedSample *samples, size_t wanted);

// Ends every wait, and gives out no more entries.
void queue_halt(Queue *queue);
// Call this once nothing pushes or collects any more. It waits for the lanes, and drops all
// entries.
void queue_clear(Queue *queue);
void queue_resume(Queue *queue);
// Tells the lanes that no more entries will come.
void queue_end(Queue *queue);
