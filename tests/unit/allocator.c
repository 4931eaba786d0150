#include "gpu/runtime.h"
#include "harness/random.h"
#include "harness/test.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

enum {
    CAPACITY = 1 << 16,
};

static const AllocatorKind kinds[] = {ALLOCATOR_STACK, ALLOCATOR_NATIVE, ALLOCATOR_COUNTING};

static Allocator opened(AllocatorKind kind, const MemorySpace *space, size_t capacity,
                        size_t alignment) {
    Allocator allocator;
    Report report = {0};
    CHECK_THAT(allocator_open(&allocator, kind, space, capacity, alignment, &report), "%s",
               report.cause);
    return allocator;
}

static uint8_t *pushed(Allocator *allocator, size_t bytes) {
    Report report = {0};
    uint8_t *address = allocator_push(allocator, bytes, &report);
    CHECK_THAT(address, "%s", report.cause);
    return address;
}

static void close_cleanly(Allocator *allocator) {
    allocator_unwind(allocator, 0);
    CHECK_EQUAL(allocator->current, 0);
    CHECK(allocator_close(allocator, &(Report){0}));
}

static void check_refusal(Allocator *allocator, size_t bytes, const char *cause) {
    size_t current = allocator->current, peak = allocator->peak, depth = allocator->depth;
    Report report = {0};
    CHECK(!allocator_push(allocator, bytes, &report));
    CHECK_CONTAINS(report.cause, cause);
    CHECK_EQUAL(allocator->current, current);
    CHECK_EQUAL(allocator->peak, peak);
    CHECK_EQUAL(allocator->depth, depth);
}

static void for_each_kind_and_space(void (*check)(AllocatorKind, const MemorySpace *)) {
    const MemorySpace *spaces[] = {&pageable_memory, &pinned_memory, &device_memory};
    for (size_t space = 0; space < (test_gpu() ? COUNT_OF(spaces) : 1); space++)
        for (size_t kind = 0; kind < COUNT_OF(kinds); kind++)
            check(kinds[kind], spaces[space]);
}

// Sizes stay clear of a multiple of 256, so the sanitizer's gaps change nothing.
static void check_sizes(AllocatorKind kind, const MemorySpace *space) {
    Allocator allocator = opened(kind, space, CAPACITY, 256);
    pushed(&allocator, 100);
    uint8_t *second = pushed(&allocator, 600);
    CHECK_EQUAL(allocator.current, 256 + 768);
    CHECK(allocator_pop(&allocator, second, &(Report){0}));
    pushed(&allocator, 300);
    CHECK_EQUAL(allocator.current, 256 + 512);
    CHECK_EQUAL(allocator.peak, 256 + 768);
    close_cleanly(&allocator);
}

TEST(allocator_tracks_current_and_peak_size) {
    for_each_kind_and_space(check_sizes);
}

static void check_alignment(AllocatorKind kind, const MemorySpace *space) {
    for (size_t alignment = 1; alignment <= MAX_ALIGNMENT; alignment *= 4) {
        Allocator allocator = opened(kind, space, CAPACITY, alignment);
        uint8_t *empty = pushed(&allocator, 0), *odd = pushed(&allocator, 3);
        uint8_t *last = pushed(&allocator, 1);
        CHECK(empty != odd && (last >= odd + 3 || last < odd));
        CHECK_EQUAL(((uintptr_t)empty | (uintptr_t)odd | (uintptr_t)last) % alignment, 0);
        close_cleanly(&allocator);
    }
}

TEST(allocator_aligns_and_separates_buffers) {
    for_each_kind_and_space(check_alignment);
}

static void check_misuse(AllocatorKind kind, const MemorySpace *space) {
    Allocator allocator = opened(kind, space, CAPACITY, 256);
    Report when_empty = {0}, out_of_order = {0}, twice = {0}, leak = {0};
    CHECK(!allocator_pop(&allocator, NULL, &when_empty));
    uint8_t *first = pushed(&allocator, 10), *second = pushed(&allocator, 10);
    CHECK(!allocator_pop(&allocator, first, &out_of_order));
    CHECK_CONTAINS(out_of_order.cause, "wrong order");
    CHECK_EQUAL(allocator.current, 512);
    CHECK(allocator_pop(&allocator, second, &(Report){0}));
    CHECK(!allocator_pop(&allocator, second, &twice));
    CHECK(!allocator_close(&allocator, &leak));
    CHECK_CONTAINS(leak.cause, "leak at teardown: 256 bytes in 1 ");
}

TEST(allocator_reports_wrong_order_and_leaks) {
    for_each_kind_and_space(check_misuse);
}

static void check_impossible_sizes(AllocatorKind kind, const MemorySpace *space) {
    Allocator allocator = opened(kind, space, CAPACITY, 256);
    pushed(&allocator, 1);
    check_refusal(&allocator, SIZE_MAX, "capacity");
    check_refusal(&allocator, SIZE_MAX - 256, "capacity");
    pushed(&allocator, 1);
    close_cleanly(&allocator);
}

TEST(allocator_refuses_sizes_that_would_wrap) {
    for_each_kind_and_space(check_impossible_sizes);
}

TEST(allocator_refuses_bad_alignments) {
    const size_t alignments[] = {0, 3, 48, 2 * MAX_ALIGNMENT};
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        for (size_t i = 0; i < COUNT_OF(alignments); i++) {
            Allocator allocator;
            Report report = {0};
            CHECK(!allocator_open(&allocator, kinds[kind], &pageable_memory, CAPACITY,
                                  alignments[i], &report));
            CHECK_CONTAINS(report.cause, "alignment");
        }
    }
}

TEST(allocator_is_unchanged_when_full) {
    Allocator allocator = opened(ALLOCATOR_STACK, &pageable_memory, 1024, 256);
    pushed(&allocator, 700);
    check_refusal(&allocator, 257, "capacity");
    pushed(&allocator, 200);
    check_refusal(&allocator, 0, "capacity");
    close_cleanly(&allocator);
}

TEST(allocator_takes_any_number_of_buffers) {
    Allocator allocator = opened(ALLOCATOR_COUNTING, &pageable_memory, 0, 1);
    for (size_t i = 0; i < 5ul * INLINE_BUFFERS; i++)
        pushed(&allocator, i + 1);
    allocator_unwind(&allocator, 300);
    CHECK_EQUAL(allocator.current, 300 * 301 / 2 + 300 * BUFFER_GAP);
    close_cleanly(&allocator);
}

TEST(allocator_keeps_sizes_above_32_bits) {
    const size_t five_gib = (size_t)5 << 30;
    Allocator counter = opened(ALLOCATOR_COUNTING, &pageable_memory, 0, 256);
    uint8_t *first = pushed(&counter, five_gib - 100), *second = pushed(&counter, five_gib - 100);
    CHECK_EQUAL(second - first, five_gib);
    CHECK_EQUAL(counter.peak, 2 * five_gib);

    Allocator small = opened(ALLOCATOR_STACK, &pageable_memory, CAPACITY, 256);
    check_refusal(&small, ((size_t)1 << 32) + 16, "capacity");
    close_cleanly(&small);
}

// A memory space that grants so many buffers at once, and no more.
static size_t buffers_left;

static void *reserve_rationed(size_t bytes, Report *report) {
    if (buffers_left == 0) {
        fail_out_of_memory(report);
        return NULL;
    }
    buffers_left--;
    return pageable_memory.reserve(bytes, report);
}

static void release_rationed(void *memory, size_t bytes) {
    buffers_left++;
    pageable_memory.release(memory, bytes);
}

static const MemorySpace rationed_memory = {MEMORY_PAGEABLE, reserve_rationed, release_rationed};

TEST(allocator_reports_what_the_system_refuses) {
    Allocator allocator;
    Report report = {0};
    buffers_left = 0;
    CHECK(!allocator_open(&allocator, ALLOCATOR_STACK, &rationed_memory, CAPACITY, 1, &report));
    CHECK_CONTAINS(report.cause, "out of memory");
    CHECK(allocator_close(&allocator, &report));

    buffers_left = 2;
    allocator = opened(ALLOCATOR_NATIVE, &rationed_memory, 0, 1);
    pushed(&allocator, 10);
    pushed(&allocator, 10);
    check_refusal(&allocator, 10, "out of memory");
    CHECK(!allocator_close(&allocator, &report));
    CHECK_EQUAL(buffers_left, 2);
}

TEST(allocator_reuses_memory_that_the_caller_owns) {
    _Alignas(256) static uint8_t arena[1024];
    Allocator allocator;
    Report report = {0};
    buffers_left = 0;
    for (uint8_t round = 1; round <= 2; round++) {
        CHECK(allocator_open_over(&allocator, &rationed_memory, arena, sizeof arena, 256, &report));
        CHECK(pushed(&allocator, 900) == arena);
        arena[899] = round;
        close_cleanly(&allocator);
        CHECK_EQUAL(arena[899] + arena[1023], round);
    }
    CHECK_EQUAL(buffers_left, 0);
    CHECK(!allocator_open_over(&allocator, &rationed_memory, arena + 8, 512, 256, &report));
    CHECK_CONTAINS(report.cause, "not aligned");
}

static bool play_seeded_requests(Allocator *allocator, uint64_t seed) {
    Report report = {0};
    for (size_t step = 0; step < 200; step++) {
        if (random_below(&seed, 4))
            allocator_push(allocator, random_below(&seed, 3000), &report);
        else
            allocator_unwind(allocator, allocator->depth / (1 + random_below(&seed, 3)));
    }
    close_cleanly(allocator);
    return !failed(&report);
}

TEST(allocator_counts_exactly_what_the_stack_needs) {
    for (uint64_t seed = test_seed; seed < test_seed + 27; seed++) {
        size_t alignment = (size_t)1 << seed % 9;
        Allocator counter = opened(ALLOCATOR_COUNTING, &pageable_memory, 0, alignment);
        CHECK(play_seeded_requests(&counter, seed));
        Allocator exact = opened(ALLOCATOR_STACK, &pageable_memory, counter.peak, alignment);
        CHECK(play_seeded_requests(&exact, seed));
        CHECK_EQUAL(exact.peak, counter.peak);
        Allocator tight = opened(ALLOCATOR_STACK, &pageable_memory, counter.peak - 1, alignment);
        CHECK(!play_seeded_requests(&tight, seed));
    }
}

#ifdef __SANITIZE_ADDRESS__
TEST(allocator_poisons_gaps_and_freed_buffers) {
    Allocator allocator = opened(ALLOCATOR_STACK, &pageable_memory, CAPACITY, 256);
    uint8_t *first = pushed(&allocator, 256), *second = pushed(&allocator, 13);
    CHECK(!__asan_region_is_poisoned(first, 256) && !__asan_region_is_poisoned(second, 13));
    CHECK(__asan_address_is_poisoned(first + 256) && __asan_address_is_poisoned(second - 1));
    CHECK(__asan_address_is_poisoned(second + 13));
    allocator_unwind(&allocator, 1);
    CHECK(__asan_address_is_poisoned(second));
    close_cleanly(&allocator);
}
#endif
