#include "cpu/runtime.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/resources.h"

Backend cpu_best_backend(void) {
#ifdef HAVE_AVX2
    const char *setting = getenv("NCVTOOL_SIMD");
    bool wanted = !setting || strcmp(setting, "off") != 0;
    if (wanted && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
        __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("pclmul"))
        return BACKEND_AVX2;
#endif
    return BACKEND_PLAIN;
}

size_t cpu_usable_count(void) {
    cpu_set_t allowed;
    long count = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                     ? CPU_COUNT(&allowed)
                     : sysconf(_SC_NPROCESSORS_ONLN);
    return min_size(count > 0 ? (size_t)count : 1, container_cpu_limit(SYSTEM_ROOT));
}

static void copy_band(void *context, size_t first_row, size_t end_row) {
    const RowCopy *copy = context;
    for (size_t y = first_row; y < end_row; y++)
        memcpy(copy->target + y * copy->target_pitch, copy->source + y * copy->source_pitch,
               copy->bytes_per_row);
}

static void copy_rows(Executor *exec, void *target, size_t target_pitch, const void *source,
                      size_t source_pitch, size_t bytes_per_row, size_t rows) {
    RowCopy copy = {.target = target,
                    .source = source,
                    .target_pitch = target_pitch,
                    .source_pitch = source_pitch,
                    .bytes_per_row = bytes_per_row,
                    .rows = rows};
    exec_for_bands(exec, rows, 2 * bytes_per_row, copy_band, &copy);
}

static void set_bytes(Executor *exec, void *target, uint8_t value, size_t bytes) {
    (void)exec;
    memset(target, value, bytes);
}

static void wait_for_nothing(Executor *exec) {
    (void)exec;
}

Executor cpu_executor(Backend backend, Allocator *allocator, ThreadPool *threads, Report *report) {
    static const Transfers transfers = {
        .copy_rows = copy_rows, .set_bytes = set_bytes, .wait = wait_for_nothing};
    return (Executor){.backend = backend,
                      .allocator = allocator,
                      .report = report,
                      .transfers = &transfers,
                      .threads = threads};
}
