// Tests register themselves; harness/main.c runs them.
#pragma once

#include <string.h>

#include "base/registry.h"
#include "exec/executor.h"

typedef struct {
    const char *name;
    void (*run)(void);
    bool is_huge;
} Test;

#define DEFINE_TEST(name, is_huge)                                                                 \
    static void test_##name(void);                                                                 \
    static const Test described_##name = {#name, test_##name, is_huge};                            \
    REGISTER_IN(ncv_tests, Test, described_##name);                                                \
    static void test_##name(void)

#define TEST(name) DEFINE_TEST(name, false)
// Runs under --huge only, and only where there is a GPU.
#define HUGE_TEST(name) DEFINE_TEST(name, true)

// Both end the test, so only its own thread may call them, or the checks below.
_Noreturn void test_fail(const char *format, ...) PRINTF_LIKE(1);
_Noreturn void test_skip(const char *reason);
// For testing the harness: why `action` fails, or "" if it does not.
const char *test_failure_of(void (*action)(void));

#define CHECK_THAT(condition, format, ...)                                                         \
    ((condition) ? (void)0 : test_fail("%s:%d: " format, __FILE__, __LINE__, __VA_ARGS__))
#define CHECK(condition) CHECK_THAT(condition, "%s", #condition)
#define CHECK_EQUAL(actual, expected)                                                              \
    check_equal((long long)(actual), (long long)(expected), #actual, __FILE__, __LINE__)
#define CHECK_CONTAINS(text, part) CHECK_THAT(strstr(text, part), "\"%s\" lacks \"%s\"", text, part)

void check_equal(long long actual, long long expected, const char *what, const char *file,
                 int line);

// --quick: keep cases few and small, for compute-sanitizer and the emulator.
extern bool test_is_quick;
// --seed: where seeded cases start.
extern uint64_t test_seed;

// NULL without a GPU: the test goes on, and its GPU part shows as skipped. DEVICE=gpu fails it.
GpuStream *test_gpu(void);
ThreadPool *test_threads(void);

// The path of `name` under NCVTOOL_TEST_DATA, until the next call. Skips the test if that is unset.
const char *test_data(const char *name);
