#include "harness/npp.h"
#include "ops/scan_sums.h"

static void prepare(BenchJob *job) {
    Shape sums = job->shape;
    sums.type = default_sum_type(
        (Sums){.input = job->shape, .axis = (ScanAxis)job->variant, .squared = false});
    job_input(job, job->shape, CONTENT_NOISE);
    job_output(job, sums);
}

static void sum(BenchJob *job) {
    KERNELS(job->exec, scan)
        ->scan(job->exec, &job->images[0], &job->images[1], (ScanAxis)job->variant, SCAN_SUM);
}

#ifdef HAVE_NPP
// NPP's only integer table is s32, which wraps at these sizes and is half the bytes of ours. It has
// a border, so it takes one row and column less to fit.
static void integrate_in_npp(BenchJob *job) {
    Image source = job->images[0];
    NppiSize size = {(int)source.shape.width - 1, (int)source.shape.height - 1};
    if (source.shape.type == SAMPLE_U8 && source.shape.channels == 1)
        NPP_CALL(job, nppiIntegral_8u32s_C1R, NPP_IMAGE(source), NPP_IMAGE(job->images[1]), size,
                 0);
}
#endif

// OpenCV has no 64-bit integer table, so where s32 would wrap it gets f64. The first call makes the
// table, and the timed ones reuse it.
static const char integrate_in_opencv[] =
    "depth = cv2.CV_32S if images[1].itemsize == 4 else cv2.CV_64F\n"
    "images[1] = cv2.integral(images[0], images[1] if images[1].dtype.kind != 'u' else None, depth)";

BENCHMARK(scan) {
    static const char *const names[] = {"integral", "scan x", "scan y", "scan flat"};
    for (size_t axis = 0; axis < COUNT_OF(names); axis++)
        for (size_t i = 0; i < COUNT_OF(bench_formats); i++)
            bench_kernel(&(Kernel){.name = names[axis],
                                   .format = bench_formats[i],
                                   .variant = axis,
                                   .prepare = prepare,
                                   .run = sum,
                                   .npp = axis == AXIS_XY ? IF_NPP(integrate_in_npp) : NULL,
                                   .opencv = axis == AXIS_XY ? integrate_in_opencv : NULL,
                                   .target = axis == AXIS_XY ? 65 : 80});
}

static void prepare_extremes(BenchJob *job) {
    job_input(job, job->shape, CONTENT_NOISE);
    job_output(job, job->shape);
}

static void scan_extremes(BenchJob *job) {
    const ScanOperation *operation = job->context;
    KERNELS(job->exec, scan)
        ->scan(job->exec, &job->images[0], &job->images[1], (ScanAxis)job->variant, *operation);
}

static void bench_extremes(const char *name, ScanAxis axis, ScanOperation operation) {
    for (size_t i = 0; i < COUNT_OF(bench_formats); i++)
        if (bench_formats[i].type == SAMPLE_U8)
            bench_kernel(&(Kernel){.name = name,
                                   .format = bench_formats[i],
                                   .variant = axis,
                                   .context = &operation,
                                   .prepare = prepare_extremes,
                                   .run = scan_extremes,
                                   .target = 70});
}

// Min and max run the same code, with the bits of the samples inverted or not.
BENCHMARK(scan_extremes) {
    bench_extremes("scan max xy", AXIS_XY, SCAN_MAX);
    bench_extremes("scan min x", AXIS_X, SCAN_MIN);
    bench_extremes("scan max y", AXIS_Y, SCAN_MAX);
    bench_extremes("scan min flat", AXIS_FLAT, SCAN_MIN);
}
