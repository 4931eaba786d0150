// Images on either device, surrounded by poison, and their comparison with what was expected.
#pragma once

#include "exec/executor.h"

// Memory that is kept from case to case, unless a sanitizer needs to see its exact end.
typedef struct {
    const MemorySpace *space;
    uint8_t *memory;
    size_t bytes;
} Block;

uint8_t *block_reserve(Block *block, const MemorySpace *space, size_t bytes);

// `lead` bytes before the first row, `trail` after the last and those between rows hold `poison`,
// unless the image is the tested code's own, with `is_bare` set.
typedef struct {
    Image image;
    size_t lead, trail;
    uint8_t poison;
    bool is_bare;
} Guarded;

size_t guarded_bytes(const Guarded *guarded);

// Sets every byte to poison, then the rows to `content` unless that is NULL.
void guarded_write(Executor *exec, const Guarded *guarded, const Image *content);

typedef struct {
    Image image;
    bool is_to_record; // fill `image` instead of comparing with it
    bool nans_match;   // any NaN equals any other
    Image tolerance;   // f64 for each sample, if it has data
} Expectation;

// Fails the executor's report, naming the first wrong sample or overwritten guard byte.
void guarded_check(Executor *exec, const Guarded *guarded, const Expectation *expected);
