// Benchmarks register themselves; harness/main.c runs them. Each prints rows of a Markdown table.
#pragma once

#include "../../tests/unit/harness/content.h"
#include "base/registry.h"
#include "exec/executor.h"

typedef struct {
    const char *name;
    void (*run)(void);
} Benchmark;

#define BENCHMARK(name)                                                                            \
    static void benchmark_##name(void);                                                            \
    static const Benchmark described_##name = {#name, benchmark_##name};                           \
    REGISTER_IN(ncv_benchmarks, Benchmark, described_##name);                                      \
    static void benchmark_##name(void)

enum {
    MAX_JOB_IMAGES = 72,
};

// One kernel at one size on one device. As an operation does, it runs first to count its memory.
typedef struct {
    Executor *exec;
    Shape shape;
    size_t variant;
    void *context;
    Image images[MAX_JOB_IMAGES]; // in the order that they were asked for
    bool is_input[MAX_JOB_IMAGES];
    size_t image_count;
    size_t bytes; // the least traffic: every image once, unless `prepare` says otherwise
    size_t npp_calls;
} BenchJob;

typedef void (*JobStep)(BenchJob *job);

Image job_input(BenchJob *job, Shape shape, Content content);
Image job_input_from(BenchJob *job, const Image *host_image);
Image job_output(BenchJob *job, Shape shape);

typedef struct {
    const char *name;
    Shape format; // its sides are not used
    size_t variant;
    void *context;
    JobStep prepare; // asks for the images; not timed
    JobStep run;     // what it allocates is released after each run
    JobStep npp;     // the same work by NPP_CALL, if NPP can do it; see npp.h
    // The same work as Python statements, with cv2, np and the list `images`.
    const char *opencv;
    double target; // on the GPU, in percent of a copy; 10 less at the odd size; 0 is none
} Kernel;

// u8 grey, RGB and RGBA, u16 grey and f32 grey.
extern const Shape bench_formats[5];

// Rows for the GPU at 16384x16384 and 16383x12001, beside a device copy and NPP, and for the CPU at
// 6000x4000, beside memcpy and OpenCV on as many threads.
void bench_kernel(const Kernel *kernel);

// For figures that are not a share of a copy.

typedef enum {
    ON_ONE_THREAD,
    ON_ALL_THREADS,
    ON_GPU,
} Processor;

// False if there is no such device, or --device leaves it out.
bool bench_uses(Processor processor);
// The median milliseconds of `kernel->run`; NaN if the processor is not used.
double bench_time(const Kernel *kernel, Processor processor, Shape shape);

typedef struct {
    double value; // NaN prints nothing
    const char *unit;
    double at_least, at_most; // the target; 0 is none
} Figure;

void bench_figure(Figure figure, const char *name_format, ...) PRINTF_LIKE(2);

// A file of libjxl-testdata's flower folder, or of $NCVTOOL_BENCH_DATA, until the next call.
const char *bench_photo(const char *name);
// Ends the program if `report` has failed.
void bench_require(const Report *report);
