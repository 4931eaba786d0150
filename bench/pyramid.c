#include "harness/npp.h"

#include "kernels/pyramid.h"

enum {
    TIMED_LEVELS = 5,
};

typedef struct {
    Reduction reduction;
    size_t levels;
} Pyramid;

static void prepare_levels(BenchJob *job) {
    const Pyramid *chain = job->context;
    Shape shape = job_input(job, job->shape, CONTENT_NOISE).shape;
    while (job->image_count < chain->levels && can_halve(shape, chain->reduction.filter))
        shape = job_output(job, halved(shape)).shape;
}

static void reduce(BenchJob *job) {
    const Pyramid *chain = job->context;
    KERNELS(job->exec, pyramid)->reduce(job->exec, job->images, job->image_count, chain->reduction);
}

#ifdef HAVE_NPP
// Linear sampling at exactly half the size is the box filter.
static void reduce_in_npp(BenchJob *job) {
    for (size_t level = 1; level < job->image_count; level++) {
        Image from = job->images[level - 1], to = job->images[level];
        NppiRect whole = {0, 0, (int)to.shape.width, (int)to.shape.height};
        NppiRect even = {0, 0, 2 * whole.width, 2 * whole.height};
#define RESIZE_IF(sample_type, channel_count, name)                                                \
    if (from.shape.type == (sample_type) && from.shape.channels == (channel_count))                \
    NPP_CALL(job, name, NPP_IMAGE(from), npp_size(from), even, NPP_IMAGE(to), npp_size(to), whole, \
             NPPI_INTER_LINEAR)
        RESIZE_IF(SAMPLE_U8, 1, nppiResize_8u_C1R);
        RESIZE_IF(SAMPLE_U8, 3, nppiResize_8u_C3R);
        RESIZE_IF(SAMPLE_U8, 4, nppiResize_8u_C4R);
        RESIZE_IF(SAMPLE_U16, 3, nppiResize_16u_C3R);
        RESIZE_IF(SAMPLE_F32, 1, nppiResize_32f_C1R);
#undef RESIZE_IF
    }
}
#endif

#define OPENCV_CHAIN(interpolation)                                                                \
    "for a, b in zip(images, images[1:]): "                                                        \
    "cv2.resize(a, b.shape[1::-1], b, interpolation=cv2." interpolation ")"

static Kernel chain_kernel(const char *name, SampleType type, size_t channels, Pyramid *chain) {
    return (Kernel){.name = name,
                    .format = {.channels = channels, .type = type},
                    .context = chain,
                    .prepare = prepare_levels,
                    .run = reduce};
}

static void bench_box(SampleType type, size_t channels) {
    Pyramid chain = {{.filter = FILTER_BOX}, TIMED_LEVELS};
    Kernel kernel = chain_kernel("pyramid, 5 levels", type, channels, &chain);
    kernel.npp = IF_NPP(reduce_in_npp);
    kernel.opencv = OPENCV_CHAIN("INTER_AREA");
    kernel.target = 85;
    bench_kernel(&kernel);
}

BENCHMARK(pyramid_box) {
    bench_box(SAMPLE_U8, 1);
    bench_box(SAMPLE_U8, 3);
    bench_box(SAMPLE_U8, 4);
    bench_box(SAMPLE_U16, 3);
    bench_box(SAMPLE_F32, 1);
}

// Neither NPP nor OpenCV averages in linear light or by alpha.
BENCHMARK(pyramid_mipmap) {
    Pyramid chain = {{.filter = FILTER_AREA, .srgb = true, .alpha_weighted = true}, MAX_JOB_IMAGES};
    Kernel kernel = chain_kernel("pyramid --mipmap", SAMPLE_U8, 4, &chain);
    kernel.target = 50;
    bench_kernel(&kernel);
}

BENCHMARK(pyramid_area) {
    Pyramid area = {{.filter = FILTER_AREA}, MAX_JOB_IMAGES};
    for (size_t i = 0; i < COUNT_OF(bench_formats); i++) {
        Shape format = bench_formats[i];
        Kernel kernel = chain_kernel("pyramid --filter area", format.type, format.channels, &area);
        kernel.opencv = OPENCV_CHAIN("INTER_AREA");
        kernel.target = 55; // so 45 on odd sides, where a pixel comes from 3x3
        bench_kernel(&kernel);
    }
}

static void bench_labels(const char *name, Filter filter, const char *opencv, double target) {
    Pyramid chain = {{.filter = filter}, TIMED_LEVELS};
    Kernel kernel = chain_kernel(name, SAMPLE_U8, 1, &chain);
    kernel.opencv = opencv;
    kernel.target = target;
    bench_kernel(&kernel);
}

BENCHMARK(pyramid_labels) {
    bench_labels("pyramid --filter nearest", FILTER_NEAREST, OPENCV_CHAIN("INTER_NEAREST"), 85);
    bench_labels("pyramid --filter min", FILTER_MIN, NULL, 85);
    bench_labels("pyramid --filter max", FILTER_MAX, NULL, 85);
    bench_labels("pyramid --filter mode", FILTER_MODE, NULL, 70);
}

static void prepare_resampling(BenchJob *job) {
    job_input(job, job->shape, CONTENT_NOISE);
    job_output(job, resized(job->shape, job->shape.width * 5 / 7, job->shape.height * 5 / 7));
}

static void resample(BenchJob *job) {
    Resampling bilinear = {.upper = job->images[0], .target = job->images[1], .upper_share = 1};
    KERNELS(job->exec, pyramid)->resample(job->exec, &bilinear);
}

BENCHMARK(pyramid_size) {
    bench_kernel(&(Kernel){.name = "pyramid --size, to 5/7",
                           .format = {.channels = 3, .type = SAMPLE_U8},
                           .prepare = prepare_resampling,
                           .run = resample,
                           .opencv = OPENCV_CHAIN("INTER_LINEAR"),
                           .target = 40});
}
