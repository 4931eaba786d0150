// The rows that benchmarks print.
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "timing.h"

enum {
    NAME_BYTES = 160,
    ODD_SIZE_ALLOWANCE = 10, // percentage points
    COPY_CHUNK_BYTES = 1 << 20,
};

const Shape bench_formats[5] = {
    {0, 0, 1, SAMPLE_U8},  {0, 0, 3, SAMPLE_U8},  {0, 0, 4, SAMPLE_U8},
    {0, 0, 1, SAMPLE_U16}, {0, 0, 1, SAMPLE_F32},
};

static void start_table(const char *heading) {
    static const char *current;
    if (current == heading)
        return;
    current = heading;
    printf("\n%s\n", heading);
    for (const char *c = heading; *c; c++)
        putchar(*c == '|' ? '|' : '-');
    putchar('\n');
}

static void print_percent(double percent) {
    if (percent > 0)
        printf(" %6.1f%% |", percent);
    else
        printf(" %7s |", "");
}

static void end_row(bool misses) {
    bench.misses += misses;
    printf(" %-4s |\n", misses ? "MISS" : "");
}

static double gigabytes_a_second(size_t bytes, double ms) {
    return (double)bytes / ms * 1e-6;
}

static void prepare_copy(BenchJob *job) {
    job_input(job, job->shape, CONTENT_NOISE);
    job_output(job, job->shape);
}

static void copy_on_gpu(BenchJob *job) {
    exec_copy(job->exec, job->images[1].data, job->images[0].data, packed_bytes(job->shape));
}

// One call for each thread, since memcpy streams past the cache only when it is given enough.
static void copy_share(void *context, size_t share, size_t worker) {
    (void)worker;
    const BenchJob *job = context;
    size_t total = packed_bytes(job->shape), start = total * share / bench.threads;
    memcpy(job->images[1].data + start, job->images[0].data + start,
           total * (share + 1) / bench.threads - start);
}

static void copy_on_cpu(BenchJob *job) {
    exec_for_each(job->exec, bench.threads, copy_share, job);
}

static double time_copy(Processor processor, size_t bytes_moved) {
    Kernel copy = {.name = "the plain copy",
                   .prepare = prepare_copy,
                   .run = processor == ON_GPU ? copy_on_gpu : copy_on_cpu};
    Shape half = {COPY_CHUNK_BYTES, divide_up(bytes_moved / 2, COPY_CHUNK_BYTES), 1, SAMPLE_U8};
    Timing timing = time_kernel(&copy, processor, half);
    return gigabytes_a_second(timing.bytes, timing.ours);
}

// The GPU's ceiling is a copy of 1 GiB. On the CPU caches matter, so there the copy moves as many
// bytes as the kernel does.
static double copy_rate(Processor processor, size_t bytes_moved) {
    static double gpu_rate;
    if (processor != ON_GPU)
        return time_copy(processor, bytes_moved);
    if (gpu_rate == 0)
        gpu_rate = time_copy(ON_GPU, bench.width ? bytes_moved : (size_t)2 << 30);
    return gpu_rate;
}

static void kernel_row(const Kernel *kernel, Processor processor, size_t width, size_t height,
                       double target) {
    Shape shape = resized(kernel->format, bench.width ? bench.width : width,
                          bench.width ? bench.height : height);
    char name[NAME_BYTES];
    snprintf(name, sizeof name, "%s %s %sx%zu %zux%zu", processor == ON_GPU ? "gpu" : "cpu",
             kernel->name, sample_type_names[shape.type], shape.channels, shape.width,
             shape.height);
    if (!strstr(name, bench.wanted_rows) || !bench_uses(processor))
        return;
    Timing timing = time_kernel(kernel, processor, shape);
    if (isnan(timing.ours))
        return;
    double rate = gigabytes_a_second(timing.bytes, timing.ours);
    double ceiling = copy_rate(processor, timing.bytes), share = 100 * rate / ceiling;
    start_table("| kernel                                       |      ms |   GB/s |   copy |"
                " of copy |  target |   rival |      |");
    printf("| %-44s | %7.3f | %6.1f | %6.1f |", name, timing.ours, rate, ceiling);
    print_percent(share);
    print_percent(target);
    print_percent(share * timing.ours / timing.rival);
    end_row(share < target || timing.rival < timing.ours);
}

void bench_kernel(const Kernel *kernel) {
    kernel_row(kernel, ON_GPU, 16384, 16384, kernel->target);
    if (!bench.width)
        kernel_row(kernel, ON_GPU, 16383, 12001, kernel->target - ODD_SIZE_ALLOWANCE);
    kernel_row(kernel, ON_ALL_THREADS, 6000, 4000, 0);
}

void bench_figure(Figure figure, const char *name_format, ...) {
    if (isnan(figure.value))
        return;
    char name[NAME_BYTES], target[32] = "";
    va_list arguments;
    va_start(arguments, name_format);
    vsnprintf(name, sizeof name, name_format, arguments);
    va_end(arguments);
    if (figure.at_least > 0)
        snprintf(target, sizeof target, ">= %g", figure.at_least);
    if (figure.at_most > 0)
        snprintf(target, sizeof target, "<= %g", figure.at_most);
    start_table("| figure                                                       |      value |"
                " unit     | target   |      |");
    printf("| %-60s | %10.3f | %-8s | %-8s |", name, figure.value, figure.unit, target);
    end_row(figure.value < figure.at_least ||
            (figure.at_most > 0 && figure.value > figure.at_most));
}
