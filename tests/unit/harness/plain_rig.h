// An executor for plain C, for tests that compare it with values worked out elsewhere.
#pragma once

#include "cpu/runtime.h"
#include "test.h"

typedef struct {
    Report report;
    Allocator allocator;
    Executor exec;
} PlainRig;

static inline Executor *plain_rig_open(PlainRig *rig) {
    rig->report = (Report){0};
    allocator_open(&rig->allocator, ALLOCATOR_NATIVE, &pageable_memory, 0, MAX_ALIGNMENT,
                   &rig->report);
    rig->exec = cpu_executor(BACKEND_PLAIN, &rig->allocator, NULL, &rig->report);
    return &rig->exec;
}

static inline void plain_rig_close(PlainRig *rig) {
    exec_release(&rig->exec, 0);
    allocator_close(&rig->allocator, &rig->report);
    CHECK_THAT(!failed(&rig->report), "%s", rig->report.cause);
}

static inline Image packed_image(void *samples, Shape shape) {
    return (Image){.shape = shape, .data = samples, .pitch = row_bytes(shape)};
}
