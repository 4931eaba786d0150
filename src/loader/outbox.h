// What the assembler has finished, and the library's caller has not yet taken.
#pragma once

#include "loader/batch.h"
#include "loader/fault.h"

// It is a batch, or else the end of an epoch.
typedef struct {
    NcvBatch *batch;
    NcvPosition position; // The loader stands here once this is taken.
    Fault *skipped;       // These inputs were skipped since the last delivery.
} Delivery;

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t has_news, has_room;
    ARRAY_OF(Delivery) deliveries;
    size_t first, batch_count;
    uint64_t epoch; // The caller is in this epoch.
    Fault *fault;   // Nothing comes after this.
    bool wants_inputs, is_halted;
} Outbox;

typedef enum {
    OUTBOX_GAVE,
    OUTBOX_FAILED,
    OUTBOX_IS_EMPTY,
} OutboxState;

// It starts as zero.
void outbox_open(Outbox *outbox);
// Drops all that it holds.
void outbox_clear(Outbox *outbox);
void outbox_resume(Outbox *outbox, uint64_t epoch);
void outbox_halt(Outbox *outbox);

// These two return false once it is halted.
bool outbox_wait_for_room(Outbox *outbox, size_t max_batches);
bool outbox_wait_for_epoch(Outbox *outbox, uint64_t epoch);

// These two take over what they are given, also on failure.
bool outbox_put(Outbox *outbox, Delivery delivery, Report *report);
void outbox_fail(Outbox *outbox, Fault *fault);
// Ends the caller's wait, so that it can bring more inputs.
void outbox_ask_for_inputs(Outbox *outbox);

// Waits up to `ms`. After OUTBOX_FAILED, `fault` says why.
OutboxState outbox_take(Outbox *outbox, double ms, Delivery *delivery);
