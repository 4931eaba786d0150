// The differential harness must notice each kind of fault that it is trusted to find.
#include "harness/differential.h"

typedef enum {
    WRONG_SAMPLE,
    UNWRITTEN_ROW,
    WRITE_PAST_ROW,
    CHANGED_INPUT,
    FRESH_SCRATCH,
    UNCOUNTED_BUFFER,
    FAULT_COUNT,
} Fault;

static Fault planted;

static void faulty_copy(Trial *trial) {
    Executor *exec = trial->exec;
    Shape shape = trial->shape;
    Image source = trial_input(trial, shape, CONTENT_FEW_VALUES);
    Image target = trial_output(trial, shape);
    Image rows =
        image_window(&source, 0, 0, shape.width, shape.height - (planted == UNWRITTEN_ROW));
    exec_copy_image(exec, &target, &rows);
    if (planted == WRONG_SAMPLE && !trial->is_reference)
        exec_set_bytes(exec, image_row(&target, 2) + 4, 9, 1);
    if (planted == WRITE_PAST_ROW)
        exec_set_bytes(exec, image_row(&target, shape.height - 1) + row_bytes(shape), 0, 1);
    if (planted == CHANGED_INPUT)
        exec_set_bytes(exec, source.data, 9, 1);
    if (planted == FRESH_SCRATCH)
        exec_copy(exec, target.data, exec_alloc(exec, 1), 1);
    if (planted == UNCOUNTED_BUFFER && exec_is_live(exec))
        exec_alloc(exec, 1);
}

static void try_faulty_copy(void) {
    differential_case(&(Differential){.body = faulty_copy}, (Shape){5, 4, 3, SAMPLE_U8}, 0);
}

TEST(harness_finds_planted_faults) {
    static const char *const explanations[FAULT_COUNT] = {
        [WRONG_SAMPLE] = "x 1, y 2, channel 1 is 9",
        [UNWRITTEN_ROW] = "never written",
        [WRITE_PAST_ROW] = "beside row 3 were overwritten",
        [CHANGED_INPUT] = "an input",
        [FRESH_SCRATCH] = "x 0, y 0, channel 0",
        [UNCOUNTED_BUFFER] = "capacity exceeded",
    };
    for (planted = 0; planted < FAULT_COUNT; planted++)
        CHECK_CONTAINS(test_failure_of(try_faulty_copy), explanations[planted]);
    try_faulty_copy();
}
