// Runs the registered tests, printing TAP lines and then the counts.
#include <getopt.h>
#include <limits.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/timer.h"
#include "cpu/runtime.h"
#include "gpu/runtime.h"
#include "test.h"

DECLARE_REGISTRY(ncv_tests, Test);

static const char usage[] =
    "usage: unit-tests [--quick | --huge] [--seed N] [--shard I/N] [--list] [NAME-PART]...\n"
    "       unit-tests --find-gpu    fails with the reason if there is none\n"
    "DEVICE=gpu fails where there is no GPU; DEVICE=cpu leaves the GPU alone.\n";

typedef enum {
    PASSED,
    FAILED,
    SKIPPED,
} TestVerdict;

bool test_is_quick;
uint64_t test_seed = 1;

static jmp_buf *test_end;
static char explanation[2 * REPORT_CAUSE_BYTES];
static size_t counts[SKIPPED + 1];
static ThreadPool *threads;
static GpuStream *gpu;
static Report gpu_absence;
static bool missed_gpu;

void test_fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(explanation, sizeof explanation, format, arguments);
    va_end(arguments);
    longjmp(*test_end, FAILED);
}

void test_skip(const char *reason) {
    snprintf(explanation, sizeof explanation, "%s", reason);
    longjmp(*test_end, SKIPPED);
}

void check_equal(long long actual, long long expected, const char *what, const char *file,
                 int line) {
    if (actual != expected)
        test_fail("%s:%d: %s is %lld, not %lld", file, line, what, actual, expected);
}

static bool device_is(const char *name) {
    const char *device = getenv("DEVICE");
    return device && strcmp(device, name) == 0;
}

static bool find_gpu(void) {
    if (device_is("cpu"))
        fail(&gpu_absence, "DEVICE is cpu");
    if (!gpu && !failed(&gpu_absence) && gpu_select(0, &gpu_absence))
        gpu = gpu_stream_open(false, &gpu_absence);
    return gpu;
}

GpuStream *test_gpu(void) {
    if (!find_gpu() && device_is("gpu"))
        test_fail("%s", gpu_absence.cause);
    missed_gpu = !gpu;
    return gpu;
}

ThreadPool *test_threads(void) {
    if (!threads)
        threads = thread_pool_create(max_size(cpu_usable_count(), 3));
    CHECK(threads);
    return threads;
}

const char *test_data(const char *name) {
    static char path[PATH_MAX];
    const char *folder = getenv("NCVTOOL_TEST_DATA");
    if (!folder || !folder[0])
        test_skip("NCVTOOL_TEST_DATA is not set");
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return path;
}

static TestVerdict attempt(void (*action)(void)) {
    jmp_buf end, *outer_end = test_end;
    volatile TestVerdict outcome = PASSED;
    test_end = &end;
    switch (setjmp(end)) {
    case FAILED:
        outcome = FAILED;
        break;
    case SKIPPED:
        outcome = SKIPPED;
        break;
    default:
        action();
    }
    test_end = outer_end;
    return outcome;
}

const char *test_failure_of(void (*action)(void)) {
    return attempt(action) == FAILED ? explanation : "";
}

static void skip_without_gpu(void) {
    if (!test_gpu())
        test_skip(gpu_absence.cause);
}

static void run(const Test *test) {
    missed_gpu = false;
    double start = monotonic_ms();
    TestVerdict outcome = test->is_huge ? attempt(skip_without_gpu) : PASSED;
    if (outcome == PASSED)
        outcome = attempt(test->run);
    counts[outcome]++;
    if (outcome == FAILED)
        printf("not ok %s\n# %s\n", test->name, explanation);
    else if (outcome == SKIPPED)
        printf("ok %s # skip %s\n", test->name, explanation);
    else
        printf("ok %s in %.0fms\n", test->name, monotonic_ms() - start);
    if (outcome == PASSED && missed_gpu) {
        counts[SKIPPED]++;
        printf("ok %s on gpu # skip %s\n", test->name, gpu_absence.cause);
    }
}

static bool is_named(const Test *test, char **parts, int count) {
    for (int i = 0; i < count; i++)
        if (strstr(test->name, parts[i]))
            return true;
    return count == 0;
}

int main(int argc, char **argv) {
    static const struct option options[] = {{"quick", no_argument, NULL, 'q'},
                                            {"huge", no_argument, NULL, 'h'},
                                            {"list", no_argument, NULL, 'l'},
                                            {"seed", required_argument, NULL, 's'},
                                            {"shard", required_argument, NULL, 'p'},
                                            {"find-gpu", no_argument, NULL, 'g'},
                                            {0}};
    bool huge = false, lists = false;
    size_t shard = 0, shards = 1, matches = 0;
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        test_is_quick |= option == 'q';
        huge |= option == 'h';
        lists |= option == 'l';
        if (option == 'g')
            return find_gpu() ? 0 : (puts(gpu_absence.cause), 1);
        if (option == 's')
            test_seed = strtoull(optarg, NULL, 0);
        if (option == '?' ||
            (option == 'p' && (sscanf(optarg, "%zu/%zu", &shard, &shards) != 2 || shard >= shards)))
            return fputs(usage, stderr), 2;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    int first_name = optind; // A test that parses a command line changes optind.
    for (size_t i = 0; i < REGISTRY_COUNT(ncv_tests); i++) {
        const Test *test = REGISTRY_ITEMS(ncv_tests)[i];
        if (test->is_huge != huge || !is_named(test, argv + first_name, argc - first_name) ||
            matches++ % shards != shard)
            continue;
        if (lists)
            puts(test->name);
        else
            run(test);
    }
    thread_pool_destroy(threads);
    gpu_stream_close(gpu);
    if (matches == 0 && !lists)
        return fputs("no test has such a name\n", stderr), 2;
    if (!lists)
        printf("%zu passed, %zu failed, %zu skipped\n", counts[PASSED], counts[FAILED],
               counts[SKIPPED]);
    return counts[FAILED] != 0;
}
