// The shuffle buffer, for entries that can only be had one after another.
#pragma once

#include "loader/entry.h"
#include "ops/chance.h"

// The caller sets the first two members. With a capacity of 0, entries leave as they came.
typedef struct {
    Chance chance;
    size_t capacity;
    ARRAY_OF(QueueEntry) entries;
    size_t bytes;
} Mixer;

// Returns the generator for one use in an epoch. Each use has its own number.
static inline Chance chance_of_epoch(int64_t seed, uint64_t epoch, uint64_t use) {
    return chance_for(chance_for((Chance){~(uint64_t)seed}, epoch), use);
}

// Takes over what the entry holds, also on failure.
bool mixer_add(Mixer *mixer, QueueEntry *entry, Report *report);
// If this is true, take an entry before adding another.
bool mixer_is_full(const Mixer *mixer);
// These return false if there is no such entry. The second takes one of an earlier archive.
bool mixer_take(Mixer *mixer, QueueEntry *entry);
bool mixer_take_older(Mixer *mixer, size_t archive_number, QueueEntry *entry);
void mixer_release(Mixer *mixer);
