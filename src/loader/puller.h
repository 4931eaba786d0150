// The order of an epoch whose inputs the caller gives one by one. It runs on the caller's thread.
#pragma once

#include "loader/mixer.h"
#include "loader/planner.h"

// The caller sets the first four members.
typedef struct {
    NcvPullResult (*pull)(void *user, NcvSource *source);
    void *user;
    Ordering ordering;
    Pipeline *pipeline;
    NcvPosition start;
    uint64_t pulled, turn;
    Mixer mixer;
    bool has_pulled_all, has_pushed_all;
} Puller;

void puller_begin_epoch(Puller *puller, NcvPosition start);
void puller_release(Puller *puller);

// Pulls or pushes one input, and never waits for the queue unless that is full. Returns false if
// the callback has failed.
bool puller_step(Puller *puller);

// Makes an entry of a source, whose name and bytes are copied unless `borrows` is set. If memory is
// short, the entry is that failure.
QueueEntry entry_of_source(const NcvSource *source, uint64_t index, bool borrows);
