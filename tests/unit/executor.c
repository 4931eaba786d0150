#include "cpu/runtime.h"
#include "gpu/runtime.h"
#include "harness/differential.h"

static void copy_through_the_arena(Trial *trial) {
    Image source = trial_input(trial, trial->shape, CONTENT_ANY);
    Image scratch = exec_alloc_image(trial->exec, trial->shape);
    Image target = trial_output(trial, trial->shape);
    exec_copy_image(trial->exec, &scratch, &source);
    Image on_host = exec_download_image(trial->exec, &scratch);
    Image back = exec_upload_image(trial->exec, &on_host);
    exec_copy_image(trial->exec, &target, &back);
    trial_result(trial, &scratch);
}

TEST(executor_copies_images) {
    differential(&(Differential){.body = copy_through_the_arena, .keeps_nan_payloads = true});
}

enum {
    SOURCE_PITCH = 16,
    TARGET_PITCH = 24,
    ROW_BYTES = 15,
    ROWS = 3,
    BYTES = TARGET_PITCH * ROWS,
};

static void check_copies(Executor *exec, const MemorySpace *from, const MemorySpace *to) {
    Shape shape = {ROW_BYTES / 3, ROWS, 3, SAMPLE_U8};
    Image source = {shape, from->reserve(BYTES, exec->report), SOURCE_PITCH, from->kind};
    Image target = {shape, to->reserve(BYTES, exec->report), TARGET_PITCH, to->kind};
    uint8_t ramp[BYTES], flat[BYTES] = {0}, pitched[BYTES] = {0};
    for (size_t i = 0; i < BYTES; i++)
        ramp[i] = (uint8_t)(i + 1);
    exec_copy(exec, source.data, ramp, BYTES);
    exec_copy(exec, target.data, source.data, BYTES);
    exec_copy(exec, flat, target.data, BYTES);
    exec_copy_image(exec, &target, &source);
    exec_copy(exec, pitched, target.data, BYTES);
    CHECK_THAT(exec_wait(exec), "%s", exec->report->cause);
    from->release(source.data, BYTES);
    to->release(target.data, BYTES);

    CHECK(memcmp(flat, ramp, BYTES) == 0);
    for (size_t i = 0; i < BYTES; i++) {
        size_t x = i % TARGET_PITCH, y = i / TARGET_PITCH;
        CHECK_EQUAL(pitched[i], ramp[x < ROW_BYTES ? y * SOURCE_PITCH + x : i]);
    }
}

static Executor plain_executor(AllocatorKind kind, size_t capacity) {
    static Allocator allocator;
    static Report report;
    report = (Report){0};
    CHECK(allocator_open(&allocator, kind, &pageable_memory, capacity, MAX_ALIGNMENT, &report));
    return cpu_executor(BACKEND_PLAIN, &allocator, NULL, &report);
}

TEST(executor_copies_between_all_kinds_of_memory) {
    Executor cpu = plain_executor(ALLOCATOR_NATIVE, 0);
    check_copies(&cpu, &pageable_memory, &pageable_memory);
    if (!test_gpu())
        return;
    Executor gpu = gpu_executor(cpu.allocator, test_gpu(), &cpu);
    const MemorySpace *spaces[] = {&pageable_memory, &pinned_memory, &device_memory};
    for (size_t from = 0; from < COUNT_OF(spaces); from++)
        for (size_t to = 0; to < COUNT_OF(spaces); to++)
            check_copies(&gpu, spaces[from], spaces[to]);
}

static void mark_rows(void *context, size_t first_row, size_t end_row) {
    uint8_t *visits = context;
    for (size_t y = first_row; y < end_row; y++)
        visits[y]++;
}

static void check_is_idle(Executor *exec) {
    uint8_t visits[1] = {0}, one = 1;
    exec_for_bands(exec, 1, 1, mark_rows, visits);
    exec_copy(exec, visits, &one, 1);
    exec_set_bytes(exec, visits, 1, 1);
    CHECK(!exec_wait(exec));
    CHECK_EQUAL(visits[0], 0);
}

TEST(executor_does_nothing_while_counting) {
    Executor exec = plain_executor(ALLOCATOR_COUNTING, 0);
    exec_alloc(&exec, 100);
    check_is_idle(&exec);
    CHECK(!failed(exec.report));
    CHECK_EQUAL(exec.allocator->peak, 256);
}

TEST(executor_does_nothing_after_a_failure) {
    Executor exec = plain_executor(ALLOCATOR_STACK, 1024);
    CHECK(exec_alloc(&exec, 2000) && exec_alloc(&exec, 1));
    CHECK_CONTAINS(exec.report->cause, "2000 bytes wanted");
    check_is_idle(&exec);
    CHECK(allocator_close(exec.allocator, exec.report));
}

TEST(executor_refuses_an_image_whose_size_would_wrap) {
    const Shape shapes[] = {{(size_t)1 << 59, 1, 4, SAMPLE_F64},
                            {(size_t)1 << 32, (size_t)1 << 32, 1, SAMPLE_U8}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        Executor exec = plain_executor(ALLOCATOR_COUNTING, 0);
        exec_alloc_image(&exec, shapes[i]);
        CHECK_CONTAINS(exec.report->cause, "capacity");
    }
}

TEST(executor_bands_cover_each_row_once) {
    Executor exec = plain_executor(ALLOCATOR_NATIVE, 0);
    exec.threads = test_threads();
    for (size_t rows = 0; rows < 1000; rows = 3 * rows + 1) {
        for (size_t bytes_per_row = 0; bytes_per_row < 10000000;
             bytes_per_row = 50 * bytes_per_row + 7) {
            uint8_t visits[1000] = {0};
            exec_for_bands(&exec, rows, bytes_per_row, mark_rows, visits);
            for (size_t y = 0; y < COUNT_OF(visits); y++)
                CHECK_EQUAL(visits[y], y < rows);
        }
    }
}
