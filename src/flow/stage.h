// The stages that a piece goes through, and the time that each takes.
#pragma once

#include "base/timer.h"

typedef enum {
    STAGE_READ,
    STAGE_RESERVE,
    STAGE_DECODE,
    STAGE_KERNELS,
    STAGE_VERIFY,
    STAGE_ENCODE,
    STAGE_WRITE,
    STAGE_COUNT,
} Stage;

static const char *const stage_names[STAGE_COUNT] = {"read",   "reserve", "decode", "kernels",
                                                     "verify", "encode",  "write"};

typedef struct {
    double stage_began_ms;
    double ms[STAGE_COUNT];
} StageClock;

// Gives `stage` the time since the last one ended.
static inline void end_stage(StageClock *clock, Stage stage) {
    double now = monotonic_ms();
    clock->ms[stage] += now - clock->stage_began_ms;
    clock->stage_began_ms = now;
}

static inline double total_of_stages(const StageClock *clock) {
    double total = 0;
    for (Stage stage = 0; stage < STAGE_COUNT; stage++)
        total += clock->ms[stage];
    return total;
}
