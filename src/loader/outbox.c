#include "loader/outbox.h"

#include "base/condition.h"

void outbox_open(Outbox *outbox) {
    outbox->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    outbox->has_room = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    condition_open(&outbox->has_news);
}

static void drop(Delivery delivery) {
    batch_release(delivery.batch);
    fault_release(delivery.skipped);
}

void outbox_clear(Outbox *outbox) {
    pthread_mutex_lock(&outbox->lock);
    while (outbox->first < outbox->deliveries.count)
        drop(outbox->deliveries.items[outbox->first++]);
    free(outbox->deliveries.items);
    memset(&outbox->deliveries, 0, sizeof outbox->deliveries);
    outbox->first = outbox->batch_count = 0;
    fault_release(outbox->fault);
    outbox->fault = NULL;
    pthread_mutex_unlock(&outbox->lock);
}

void outbox_resume(Outbox *outbox, uint64_t epoch) {
    pthread_mutex_lock(&outbox->lock);
    outbox->is_halted = false;
    outbox->epoch = epoch;
    pthread_mutex_unlock(&outbox->lock);
}

void outbox_halt(Outbox *outbox) {
    pthread_mutex_lock(&outbox->lock);
    outbox->is_halted = true;
    pthread_cond_broadcast(&outbox->has_room);
    pthread_mutex_unlock(&outbox->lock);
}

static bool wait_for(Outbox *outbox, size_t max_batches, uint64_t epoch) {
    pthread_mutex_lock(&outbox->lock);
    while (!outbox->is_halted && (outbox->batch_count >= max_batches || outbox->epoch < epoch))
        pthread_cond_wait(&outbox->has_room, &outbox->lock);
    bool goes_on = !outbox->is_halted;
    pthread_mutex_unlock(&outbox->lock);
    return goes_on;
}

bool outbox_wait_for_room(Outbox *outbox, size_t max_batches) {
    return wait_for(outbox, max_batches, 0);
}

bool outbox_wait_for_epoch(Outbox *outbox, uint64_t epoch) {
    return wait_for(outbox, SIZE_MAX, epoch);
}

bool outbox_put(Outbox *outbox, Delivery delivery, Report *report) {
    pthread_mutex_lock(&outbox->lock);
    size_t left = outbox->deliveries.count - outbox->first;
    if (outbox->first > left) {
        memcpy(outbox->deliveries.items, outbox->deliveries.items + outbox->first,
               left * sizeof delivery);
        outbox->deliveries.count = left;
        outbox->first = 0;
    }
    bool is_put = ARRAY_APPEND(outbox->deliveries, delivery, report);
    outbox->batch_count += is_put && delivery.batch;
    pthread_cond_signal(&outbox->has_news);
    pthread_mutex_unlock(&outbox->lock);
    if (!is_put)
        drop(delivery);
    return is_put;
}

void outbox_fail(Outbox *outbox, Fault *fault) {
    pthread_mutex_lock(&outbox->lock);
    outbox->fault = fault;
    pthread_cond_signal(&outbox->has_news);
    pthread_mutex_unlock(&outbox->lock);
}

void outbox_ask_for_inputs(Outbox *outbox) {
    pthread_mutex_lock(&outbox->lock);
    outbox->wants_inputs = true;
    pthread_cond_signal(&outbox->has_news);
    pthread_mutex_unlock(&outbox->lock);
}

OutboxState outbox_take(Outbox *outbox, double ms, Delivery *delivery) {
    pthread_mutex_lock(&outbox->lock);
    if (outbox->first == outbox->deliveries.count && !outbox->fault && !outbox->wants_inputs &&
        ms > 0)
        condition_wait_ms(&outbox->has_news, &outbox->lock, ms);
    outbox->wants_inputs = false;
    OutboxState state = outbox->first < outbox->deliveries.count ? OUTBOX_GAVE
                        : outbox->fault                          ? OUTBOX_FAILED
                                                                 : OUTBOX_IS_EMPTY;
    if (state == OUTBOX_GAVE) {
        *delivery = outbox->deliveries.items[outbox->first++];
        outbox->batch_count -= delivery->batch != NULL;
        outbox->epoch = delivery->position.epoch;
        pthread_cond_broadcast(&outbox->has_room);
    }
    pthread_mutex_unlock(&outbox->lock);
    return state;
}
