#include "loader/queue.h"

enum {
    ANNOUNCED_RESULTS = 32, // Results that flow in wake the assembler this many at a time.
    MAX_OPEN_FLOWS = 3,     // While one input flows, the next ones are opened and counted.
};

// The functions from here to `take` are called with the lock held.

// Returns the index of the entry that a lane may take now, or SIZE_MAX. While one is postponed, no
// later one may take its room.
static size_t next_to_issue(Queue *queue) {
    size_t index = queue->postponed ? queue->frontier : queue->issued;
    while (queue->postponed && queue_place(queue, index)->state != PLACE_POSTPONED)
        index++;
    if (queue->is_halted || index == queue->tail || index - queue->head >= queue->limits.window)
        return SIZE_MAX;
    const Place *place = queue_place(queue, index);
    size_t bytes = queue->postponed ? place->wanted_bytes : queue->usual_bytes;
    bool fits = !place->may_flow && queue->promised_bytes + bytes <= queue->limits.staged_bytes;
    if (queue->expects_flow && !queue->postponed)
        fits = queue->running < MAX_OPEN_FLOWS;
    return index == queue->head || fits ? index : SIZE_MAX;
}

static bool lane_can_start(Queue *queue) {
    return queue->sleeping_lanes && next_to_issue(queue) != SIZE_MAX;
}

// The assembler is woken for many entries at once, but before the lanes run out of them.
static void note_progress(Queue *queue) {
    while (queue->issued < queue->tail && queue_place(queue, queue->issued)->state == PLACE_DONE)
        queue->issued++;
    while (queue->frontier < queue->issued &&
           queue_place(queue, queue->frontier)->state == PLACE_DONE)
        queue->frontier++;
    size_t done = queue->frontier - queue->head;
    if (queue->awaited && done &&
        (done >= queue->awaited || 2 * done >= queue->issued - queue->head || queue->postponed ||
         queue->parked))
        pthread_cond_signal(&queue->has_results);
}

static void promise(Queue *queue, Place *place, size_t bytes) {
    queue->promised_bytes += bytes - place->promised_bytes;
    place->promised_bytes = bytes;
}

static void settle_room(Queue *queue, Place *place, bool has_room) {
    place->has_room = has_room;
    place->must_wait = !has_room;
    place->flows = has_room && place->may_flow;
    promise(queue, place, has_room && !place->flows ? place->wanted_bytes : 0);
}

static bool is_over_half_full(const Queue *queue) {
    return queue->tail - queue->head > QUEUE_CAPACITY / 2 ||
           queue->held_bytes > queue->limits.held_bytes / 2;
}

static FeedState take(Supplier *supplier, Ticket *ticket) {
    Queue *queue = (Queue *)supplier;
    pthread_mutex_lock(&queue->lock);
    size_t index = next_to_issue(queue);
    FeedState state = index != SIZE_MAX  ? FEED_GOES_ON
                      : queue->has_ended ? FEED_HAS_ENDED
                                         : FEED_IS_HELD_UP;
    if (state == FEED_GOES_ON) {
        Place *place = queue_place(queue, index);
        const QueueEntry *entry = &place->entry;
        bool is_new = place->state == PLACE_WAITING;
        queue->issued += is_new;
        queue->postponed -= !is_new;
        queue->running++;
        place->state = PLACE_RUNNING;
        promise(queue, place, is_new ? queue->usual_bytes : place->wanted_bytes);
        *ticket = (Ticket){.input = entry->input,
                           .index = index,
                           .inputs_left = queue->tail - index - 1,
                           .sample = entry->sample,
                           .member = entry->member,
                           .bytes = entry->is_in_memory ? &entry->bytes : NULL,
                           .epoch = entry->epoch};
        note_progress(queue);
        // Each lane that finds work wakes the next.
        if (lane_can_start(queue))
            pthread_cond_signal(&queue->has_work);
    }
    pthread_mutex_unlock(&queue->lock);
    return state;
}

static void take_back(Supplier *supplier, const Ticket *ticket) {
    Queue *queue = (Queue *)supplier;
    Place *place = queue_place(queue, ticket->index);
    bool is_postponed = place->must_wait && !place->fault;
    if (!is_postponed)
        entry_release(&place->entry);
    pthread_mutex_lock(&queue->lock);
    place->must_wait = false;
    place->state = is_postponed ? PLACE_POSTPONED : PLACE_DONE;
    queue->postponed += is_postponed;
    if (!place->has_room)
        promise(queue, place, 0);
    note_progress(queue);
    if (--queue->running == 0 && queue->is_halted)
        pthread_cond_broadcast(&queue->has_results);
    // This lane may have other items to see to first.
    if ((queue->postponed || queue->expects_flow) && lane_can_start(queue))
        pthread_cond_signal(&queue->has_work);
    pthread_mutex_unlock(&queue->lock);
}

static void wait_for_work(Supplier *supplier, Budget *budget) {
    Queue *queue = (Queue *)supplier;
    pthread_mutex_lock(&queue->lock);
    queue->sleeping_lanes++;
    while (next_to_issue(queue) == SIZE_MAX && !queue->has_ended &&
           !(budget && budget_is_contended(budget)))
        pthread_cond_wait(&queue->has_work, &queue->lock);
    queue->sleeping_lanes--;
    pthread_mutex_unlock(&queue->lock);
}

// An input that is postponed may be an earlier one, and may need this lane.
static bool wait_for_turn(Supplier *supplier, const Ticket *ticket) {
    Queue *queue = (Queue *)supplier;
    Place *place = queue_place(queue, ticket->index);
    pthread_mutex_lock(&queue->lock);
    bool parks = place->must_wait && place->may_flow && !queue->postponed;
    queue->parked += parks;
    note_progress(queue);
    while (parks && queue->head != ticket->index && !queue->is_halted)
        pthread_cond_wait(&queue->has_new_head, &queue->lock);
    queue->parked -= parks;
    bool has_turn = parks && !queue->is_halted;
    if (has_turn)
        settle_room(queue, place, true);
    pthread_mutex_unlock(&queue->lock);
    return has_turn;
}

static void wake_lanes(void *context) {
    Queue *queue = context;
    pthread_mutex_lock(&queue->lock);
    pthread_cond_broadcast(&queue->has_work);
    pthread_mutex_unlock(&queue->lock);
}

void queue_open(Queue *queue) {
    queue->supplier = (Supplier){take, take_back, wait_for_work, wake_lanes, wait_for_turn};
    queue->lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
    queue->has_work = queue->has_space = queue->has_results = queue->has_flowed =
        queue->has_new_head = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
}

void queue_set_limits(Queue *queue, QueueLimits limits, size_t lanes) {
    pthread_mutex_lock(&queue->lock);
    queue->limits = limits;
    queue->usual_bytes = limits.staged_bytes / lanes;
    pthread_mutex_unlock(&queue->lock);
}

bool queue_push(Queue *queue, QueueEntry *entry) {
    pthread_mutex_lock(&queue->lock);
    queue->is_pusher_waiting =
        queue->tail - queue->head == QUEUE_CAPACITY || queue->held_bytes > queue->limits.held_bytes;
    while (queue->is_pusher_waiting && !queue->is_halted)
        pthread_cond_wait(&queue->has_space, &queue->lock);
    bool is_taken = !queue->is_halted;
    if (is_taken) {
        bool is_input = !entry->fault && !entry->ends_epoch;
        Place *place = queue_place(queue, queue->tail++);
        *place = (Place){
            .entry = *entry, .state = is_input ? PLACE_WAITING : PLACE_DONE, .fault = entry->fault};
        place->entry.fault = NULL;
        queue->held_bytes += entry->weight;
        note_progress(queue);
        if (lane_can_start(queue))
            pthread_cond_signal(&queue->has_work);
    }
    pthread_mutex_unlock(&queue->lock);
    if (!is_taken)
        entry_release(entry);
    return is_taken;
}

size_t queue_length(Queue *queue) {
    pthread_mutex_lock(&queue->lock);
    size_t length = queue->tail - queue->head;
    pthread_mutex_unlock(&queue->lock);
    return length;
}

bool queue_find_room(Queue *queue, Place *place) {
    pthread_mutex_lock(&queue->lock);
    size_t bytes = place->wanted_bytes, limit = queue->limits.staged_bytes;
    bool is_head = place == queue_place(queue, queue->head);
    place->may_flow &= bytes > limit / 2;
    settle_room(queue, place,
                is_head || (!place->may_flow &&
                            (bytes <= place->promised_bytes ||
                             queue->promised_bytes - place->promised_bytes + bytes <= limit)));
    queue->expects_flow = place->may_flow;
    queue->usual_bytes = place->may_flow ? 0 : bytes;
    if (lane_can_start(queue))
        pthread_cond_signal(&queue->has_work);
    pthread_mutex_unlock(&queue->lock);
    return !place->must_wait;
}

static bool has_result_due(const Place *place) {
    return place->collected < place->sample_count && place->samples[place->collected].is_ready;
}

// A lane waits only while the assembler has something to collect, so they cannot wait for each
// other.
bool queue_begin_result(Queue *queue, Place *place, size_t sample) {
    pthread_mutex_lock(&queue->lock);
    const StagedSample *own = &place->samples[sample];
    bool is_needed = !own->is_ready, is_new = is_needed && !own->image.chunk;
    while (is_new && !queue->is_halted && has_result_due(place) &&
           queue->promised_bytes + queue->flowing_bytes > queue->limits.staged_bytes) {
        pthread_cond_signal(&queue->has_results);
        pthread_cond_wait(&queue->has_flowed, &queue->lock);
    }
    queue->flowing_bytes += is_new ? staged_bytes(own->image.shape) : 0;
    pthread_mutex_unlock(&queue->lock);
    return is_needed;
}

void queue_end_result(Queue *queue, Place *place, size_t sample) {
    pthread_mutex_lock(&queue->lock);
    place->samples[sample].is_ready = true;
    if (queue->awaited && ++queue->unannounced >= min_size(queue->awaited, ANNOUNCED_RESULTS) &&
        has_result_due(place)) {
        queue->unannounced = 0;
        pthread_cond_signal(&queue->has_results);
    }
    pthread_mutex_unlock(&queue->lock);
}

static void leave_head(Queue *queue) {
    Place *place = queue_place(queue, queue->head++);
    while (place->collected < place->sample_count)
        staged_sample_release(&place->samples[place->collected++]);
    free(place->samples);
    free(place->sample_of_result);
    promise(queue, place, 0);
    queue->held_bytes -= place->entry.weight;
    queue->flowing_bytes = 0;
    if (queue->parked)
        pthread_cond_broadcast(&queue->has_new_head);
}

// Returns whether the head was finished with, and collecting may go on with the next entry.
static bool collect_from_head(Queue *queue, StagedSample *samples, size_t wanted, Collected *got) {
    Place *place = queue_place(queue, queue->head);
    bool is_done = place->state == PLACE_DONE, is_sound = is_done && !place->fault;
    while (got->count < wanted && (is_sound ? place->collected < place->sample_count
                                            : place->flows && has_result_due(place))) {
        const StagedSample *sample = &place->samples[place->collected++];
        queue->flowing_bytes -= place->flows ? staged_bytes(sample->image.shape) : 0;
        samples[got->count++] = *sample;
    }
    if (!is_done || (got->count == wanted && (!is_sound || place->collected < place->sample_count)))
        return false;
    got->fault = place->fault;
    got->ends_epoch = place->entry.ends_epoch;
    got->quota = place->entry.quota;
    leave_head(queue);
    return got->count < wanted && !got->fault && !got->ends_epoch;
}

Collected queue_collect(Queue *queue, StagedSample *samples, size_t wanted) {
    Collected got = {0};
    pthread_mutex_lock(&queue->lock);
    for (size_t first = queue->head; !(got.is_halted = queue->is_halted);) {
        while (queue->head < queue->tail && collect_from_head(queue, samples, wanted, &got))
            continue;
        if (got.count || queue->head != first)
            break;
        queue->awaited = wanted;
        pthread_cond_wait(&queue->has_results, &queue->lock);
        queue->awaited = 0;
    }
    pthread_cond_broadcast(&queue->has_flowed);
    if (lane_can_start(queue))
        pthread_cond_signal(&queue->has_work);
    if (queue->is_pusher_waiting && !is_over_half_full(queue)) {
        queue->is_pusher_waiting = false;
        pthread_cond_signal(&queue->has_space);
    }
    pthread_mutex_unlock(&queue->lock);
    return got;
}

void queue_halt(Queue *queue) {
    pthread_mutex_lock(&queue->lock);
    queue->is_halted = true;
    pthread_cond_broadcast(&queue->has_space);
    pthread_cond_broadcast(&queue->has_results);
    pthread_cond_broadcast(&queue->has_flowed);
    pthread_cond_broadcast(&queue->has_new_head);
    pthread_mutex_unlock(&queue->lock);
}

void queue_clear(Queue *queue) {
    pthread_mutex_lock(&queue->lock);
    while (queue->running)
        pthread_cond_wait(&queue->has_results, &queue->lock);
    while (queue->head < queue->tail) {
        Place *place = queue_place(queue, queue->head);
        entry_release(&place->entry);
        fault_release(place->fault);
        leave_head(queue);
    }
    queue->frontier = queue->issued = queue->tail;
    queue->postponed = 0;
    pthread_mutex_unlock(&queue->lock);
}

void queue_resume(Queue *queue) {
    queue->is_halted = false;
}

void queue_end(Queue *queue) {
    pthread_mutex_lock(&queue->lock);
    queue->has_ended = true;
    pthread_cond_broadcast(&queue->has_work);
    pthread_mutex_unlock(&queue->lock);
}
