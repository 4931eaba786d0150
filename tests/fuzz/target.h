// Fuzz targets register themselves; main.c hands libFuzzer's inputs to one of them.
#pragma once

#include "alloc/allocator.h"
#include "base/registry.h"

typedef struct {
    const char *name;
    void (*run)(Bytes input, Report *report);
} Target;

#define FUZZ_TARGET(name, run)                                                                     \
    static const Target target_##name = {#name, run};                                              \
    REGISTER_IN(ncv_fuzz_targets, Target, target_##name)

// Unless `holds`, aborts with `promise`, so that libFuzzer keeps the input.
void require(bool holds, const char *promise);

// Buffers of their own and of exact size, so that the sanitizer knows their ends, full of `poison`.
extern const MemorySpace exact_memory;
extern uint8_t poison;

enum {
    MAX_LINES = 16,
};

// Each line is an allocation of its own, so that a read past its end shows. Missing ones are empty.
typedef struct {
    char *at[MAX_LINES];
    size_t count;
} Lines;

Lines lines_of(Bytes input);
void lines_release(Lines *lines);
