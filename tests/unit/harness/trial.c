// One case of a differential test, on each back end.
#include <inttypes.h>

#include "cpu/runtime.h"
#include "differential.h"
#include "gpu/runtime.h"
#include "guarded.h"

enum {
    MAX_IMAGES = 80, // an input and every level of a pyramid
    GUARD_BYTES = 256,
};

#define FOUR_GIB ((size_t)4 << 30)

typedef struct {
    Guarded guarded;
    bool is_input;
    Image content;
    Expectation expected;
    Block host, device, content_block, expected_block, tolerance_block;
} Slot;

typedef struct {
    Trial trial; // first, so that a body's Trial leads back here
    const Differential *test;
    uint64_t seed;
    uint8_t poison;
    size_t slots_used;
} TrialRun;

static Slot slots[MAX_IMAGES];

static Image packed_in(Block *block, Shape shape) {
    uint8_t *data = block_reserve(block, &pageable_memory, packed_bytes(shape));
    return (Image){shape, data, row_bytes(shape), MEMORY_PAGEABLE};
}

static Slot *next_slot(TrialRun *run) {
    CHECK(run->slots_used < MAX_IMAGES);
    return &slots[run->slots_used++];
}

// Half the cases lay every image out as the arena does, which is what fast paths look for.
static Guarded choose_layout(const TrialRun *run, Shape shape, bool is_input) {
    Guarded guarded = {.image = {shape, NULL, natural_pitch(shape), MEMORY_PAGEABLE},
                       .lead = GUARD_BYTES,
                       .trail = is_input ? 0 : GUARD_BYTES, // so sanitizers see reads past the end
                       .poison = run->poison};
    uint64_t state = run->seed + run->slots_used;
    bool is_large = shape.width * shape.height > FOUR_GIB / MAX_PIXEL_BYTES;
    if (run->seed % 2 || is_large || random_below(&state, 4) == 0)
        return guarded;
    guarded.lead += random_below(&state, 17) * sample_bytes(shape.type);
    guarded.image.pitch = row_bytes(shape) + random_below(&state, 6) * sample_bytes(shape.type);
    return guarded;
}

static Slot *place(TrialRun *run, Shape shape, bool is_input) {
    static _Alignas(MAX_ALIGNMENT) uint8_t nowhere[2 * GUARD_BYTES];
    Executor *exec = run->trial.exec;
    const MemorySpace *space = exec->allocator->space;
    Slot *slot = next_slot(run);
    slot->is_input = is_input;
    slot->guarded = choose_layout(run, shape, is_input);
    Block *block = space->kind == MEMORY_DEVICE ? &slot->device : &slot->host;
    uint8_t *memory =
        exec_is_live(exec) ? block_reserve(block, space, guarded_bytes(&slot->guarded)) : nowhere;
    slot->guarded.image.data = memory + slot->guarded.lead;
    slot->guarded.image.memory = space->kind;
    return slot;
}

static void expect_result(const TrialRun *run, Slot *slot) {
    Shape shape = slot->guarded.image.shape, wanted = slot->expected.image.shape;
    if (run->trial.is_reference)
        slot->expected = (Expectation){.image = packed_in(&slot->expected_block, shape),
                                       .nans_match = !run->test->keeps_nan_payloads};
    else if (!same_shape(shape, wanted))
        fail(run->trial.exec->report, "result %zu is %zux%zu, not %zux%zu", (size_t)(slot - slots),
             shape.width, shape.height, wanted.width, wanted.height);
    slot->expected.is_to_record = run->trial.is_reference;
}

static Image seeded_image(TrialRun *run, Shape shape, Content content, bool is_input) {
    Slot *slot = place(run, shape, is_input);
    if (!exec_is_live(run->trial.exec))
        return slot->guarded.image;
    if (run->trial.is_reference) {
        slot->content = packed_in(&slot->content_block, shape);
        fill_content(&slot->content, content, run->seed * MAX_IMAGES + run->slots_used,
                     test_threads());
    }
    CHECK(same_shape(slot->content.shape, shape));
    guarded_write(run->trial.exec, &slot->guarded, &slot->content);
    if (!is_input)
        expect_result(run, slot);
    return slot->guarded.image;
}

Image trial_input(Trial *trial, Shape shape, Content content) {
    return seeded_image((TrialRun *)trial, shape, content, true);
}

Image trial_in_place(Trial *trial, Shape shape, Content content) {
    return seeded_image((TrialRun *)trial, shape, content, false);
}

Image trial_input_from(Trial *trial, const Image *host_image) {
    Slot *slot = place((TrialRun *)trial, host_image->shape, true);
    if (exec_is_live(trial->exec)) {
        slot->content = packed_in(&slot->content_block, host_image->shape);
        guarded_write(trial->exec, &(Guarded){.image = slot->content}, host_image);
        guarded_write(trial->exec, &slot->guarded, host_image);
    }
    return slot->guarded.image;
}

Image trial_output(Trial *trial, Shape shape) {
    Slot *slot = place((TrialRun *)trial, shape, false);
    if (exec_is_live(trial->exec)) {
        guarded_write(trial->exec, &slot->guarded, NULL);
        expect_result((TrialRun *)trial, slot);
    }
    return slot->guarded.image;
}

static void check_slot(Executor *exec, const Slot *slot) {
    if (!exec_is_live(exec))
        return;
    Expectation unchanged = {.image = slot->content};
    guarded_check(exec, &slot->guarded, slot->is_input ? &unchanged : &slot->expected);
    if (failed(exec->report))
        add_warning(exec->report, ", in image %zu (%s, pitch %zu, offset %zu)",
                    (size_t)(slot - slots), slot->is_input ? "an input" : "a result",
                    slot->guarded.image.pitch, (uintptr_t)slot->guarded.image.data % MAX_ALIGNMENT);
}

void trial_result(Trial *trial, const Image *image) {
    TrialRun *run = (TrialRun *)trial;
    Slot *slot = next_slot(run);
    slot->is_input = false;
    slot->guarded = (Guarded){.image = *image, .poison = run->poison, .is_bare = true};
    if (exec_is_live(trial->exec))
        expect_result(run, slot);
    check_slot(trial->exec, slot);
}

void trial_result_bytes(Trial *trial, const void *data, size_t bytes) {
    // A GPU's copies take any memory, so there it need not be known which this is.
    MemoryKind memory = trial->exec->allocator->space->kind;
    trial_result(trial, &(Image){{bytes, 1, 1, SAMPLE_U8}, (uint8_t *)data, bytes, memory});
}

void trial_tolerate(Trial *trial, const Image *tolerance) {
    if (!trial->is_reference || !exec_is_live(trial->exec))
        return;
    Slot *slot = &slots[((TrialRun *)trial)->slots_used - 1];
    Shape shape = slot->guarded.image.shape;
    shape.type = SAMPLE_F64;
    CHECK(!slot->is_input && same_shape(shape, tolerance->shape));
    slot->expected.tolerance = packed_in(&slot->tolerance_block, shape);
    guarded_write(trial->exec, &(Guarded){.image = slot->expected.tolerance}, tolerance);
}

typedef struct {
    const MemorySpace *space;
    Block arena;
    Allocator allocator;
    size_t counted;
} TrialMemory;

static void start_counting(TrialMemory *memory, Report *report) {
    allocator_open(&memory->allocator, ALLOCATOR_COUNTING, memory->space, 0, MAX_ALIGNMENT, report);
}

static void start_working(TrialMemory *memory, Executor *exec, uint8_t poison) {
    size_t bytes = memory->counted = memory->allocator.peak;
    uint8_t *arena = block_reserve(&memory->arena, memory->space, max_size(bytes, 1));
    exec->transfers->set_bytes(exec, arena, poison, bytes);
    allocator_open_over(&memory->allocator, memory->space, arena, bytes, MAX_ALIGNMENT,
                        exec->report);
}

static void finish_working(TrialMemory *memory, Report *report) {
    if (memory->allocator.peak != memory->counted)
        fail(report, "the counted peak is %zu bytes, the real one %zu", memory->counted,
             memory->allocator.peak);
    allocator_unwind(&memory->allocator, 0);
    allocator_close(&memory->allocator, report);
}

static void call_body(TrialRun *run) {
    run->slots_used = 0;
    run->trial.random = ~run->seed;
    run->test->body(&run->trial);
}

// Returns the number of images that the body made.
static size_t run_on(TrialRun run, Backend backend, ThreadPool *threads, GpuStream *stream) {
    static TrialMemory pageable = {.space = &pageable_memory}, pinned = {.space = &pinned_memory},
                       device = {.space = &device_memory};
    TrialMemory *host = stream ? &pinned : &pageable;
    Report report = {0};
    Executor cpu = cpu_executor(backend, &host->allocator, threads, &report);
    Executor gpu = stream ? gpu_executor(&device.allocator, NULL, &cpu) : cpu;
    run.trial.exec = stream ? &gpu : &cpu;

    start_counting(host, &report);
    start_counting(&device, &report);
    call_body(&run);

    start_working(host, &cpu, run.poison);
    gpu.stream = stream;
    if (stream)
        start_working(&device, &gpu, run.poison);
    call_body(&run);
    for (size_t i = 0; i < run.slots_used; i++)
        if (!slots[i].guarded.is_bare)
            check_slot(run.trial.exec, &slots[i]);
    exec_wait(run.trial.exec);
    finish_working(host, &report);
    if (stream)
        finish_working(&device, &report);

    Shape shape = run.trial.shape;
    const char *cpu_name = backend == BACKEND_AVX2 ? "AVX2" : "plain C";
    if (failed(&report))
        test_fail("%s, %zux%zux%zu %s, variant %zu, seed %" PRIu64 ": %s%s",
                  stream ? "GPU" : cpu_name, shape.width, shape.height, shape.channels,
                  sample_type_names[shape.type], run.trial.variant, test_seed, report.cause,
                  report.warning_count ? report.warnings[report.warning_count - 1] : "");
    return run.slots_used;
}

void differential_case(const Differential *test, Shape shape, size_t variant) {
    uint64_t seed = test_seed;
    const size_t traits[] = {shape.width, shape.height, shape.channels, shape.type, variant};
    for (size_t i = 0; i < COUNT_OF(traits); i++)
        seed = random_bits(&(uint64_t){seed + traits[i]});
    TrialRun run = {.trial = {.shape = shape, .variant = variant, .context = test->context},
                    .test = test,
                    .seed = seed,
                    .poison = 0xa5};
    GpuStream *stream = test_gpu();
    bool is_huge = packed_bytes(shape) > FOUR_GIB / 4;
    Backend best = cpu_best_backend();

    run.trial.is_reference = true;
    size_t images =
        is_huge ? run_on(run, best, test_threads(), NULL) : run_on(run, BACKEND_PLAIN, NULL, NULL);
    CHECK_THAT(images > 0, "%s", "the body compares nothing");
    run.trial.is_reference = false;
    run.poison = 0x5b;
    if (!is_huge)
        CHECK_EQUAL(run_on(run, best, test_threads(), NULL), images);
    if (stream)
        CHECK_EQUAL(run_on(run, best, test_threads(), stream), images);
}

Shape huge_shape(SampleType type, size_t channels) {
    Shape shape = {40009, 0, channels, type};
    shape.height = FOUR_GIB / row_bytes(shape) + 301;
    return shape;
}
