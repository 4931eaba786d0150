#include "harness/npp.h"

#include "../tests/unit/harness/random.h"
#include "ops/halving.h"

enum {
    TIMED_LEVELS = 5,
};

typedef struct {
    HalvingRule rule;
    size_t levels;
    Content content; // CONTENT_ANY stands for noise.
} Pyramid;

// A quarter of each 1024 pixels is a gap, whose edge is slanted. One other sample in 100 is no-data
// too.
static void make_gaps(const Image *image, NoData nodata) {
    SkippedSample skipped = samples_to_skip(nodata, (Roles){0}, image->shape);
    uint64_t random = 1;
    for (size_t y = 0; y < image->shape.height; y++)
        for (size_t i = 0; i < row_samples(image->shape); i++)
            if ((i / image->shape.channels + y) % 1024 < 256 || random_below(&random, 100) == 0)
                store_bits(image_row(image, y), i, sample_bytes(image->shape.type), skipped.bits);
}

// The gaps are made in a band of rows, which is then repeated.
static void add_gaps(BenchJob *job, const Image *image, NoData nodata) {
    Executor *host = exec_host(job->exec);
    size_t mark = exec_mark(host), width = image->shape.width, height = image->shape.height;
    Image band = exec_alloc_image(host, resized(image->shape, width, min_size(height, 256)));
    if (exec_is_live(host)) {
        fill_content(&band, CONTENT_NOISE, 1, NULL);
        make_gaps(&band, nodata);
    }
    for (size_t top = 0; top < height; top += band.shape.height) {
        band.shape.height = min_size(band.shape.height, height - top);
        Image rows = image_window(image, 0, top, width, band.shape.height);
        exec_copy_image(job->exec, &rows, &band);
    }
    exec_wait(job->exec);
    exec_release(host, mark);
}

static void prepare_levels(BenchJob *job) {
    const Pyramid *chain = job->context;
    Image input = job_input(job, job->shape, chain->content ? chain->content : CONTENT_NOISE);
    if (chain->rule.nodata.is_set && !chain->content)
        add_gaps(job, &input, chain->rule.nodata);
    Shape shape = input.shape;
    while (job->image_count < chain->levels && can_halve(shape, chain->rule.reduction.filter))
        shape = job_output(job, halved(shape)).shape;
}

static void reduce(BenchJob *job) {
    const Pyramid *chain = job->context;
    make_levels(job->exec, job->images, job->image_count, &chain->rule);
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
    Pyramid chain = {.rule.reduction.filter = FILTER_BOX, .levels = TIMED_LEVELS};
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

static void bench_chain(const char *name, SampleType type, size_t channels, Pyramid chain,
                        double target) {
    Kernel kernel = chain_kernel(name, type, channels, &chain);
    kernel.target = target;
    bench_kernel(&kernel);
}

// Tiled layouts make one level at a time.
BENCHMARK(pyramid_alpha) {
    HalvingRule rule = {.reduction.alpha_weighted = true, .roles.alpha = 3};
    bench_chain("pyramid by alpha, 5 levels", SAMPLE_U8, 4,
                (Pyramid){.rule = rule, .levels = TIMED_LEVELS}, 70);
    bench_chain("pyramid by alpha, opaque", SAMPLE_U8, 4,
                (Pyramid){.rule = rule, .levels = TIMED_LEVELS, .content = CONTENT_WHITE}, 70);
    bench_chain("one halving by alpha", SAMPLE_U8, 4, (Pyramid){.rule = rule, .levels = 2}, 70);
}

BENCHMARK(pyramid_nodata) {
    Pyramid chain = {.rule.nodata = {.is_set = true, .value = -9999}, .levels = TIMED_LEVELS};
    bench_chain("pyramid with no-data, 5 levels", SAMPLE_F32, 1, chain, 70);
    bench_chain("pyramid with no-data, 5 levels", SAMPLE_S16, 1, chain, 0);
    chain.content = CONTENT_NOISE;
    bench_chain("pyramid with no-data, no gaps", SAMPLE_F32, 1, chain, 70);
    chain = (Pyramid){.rule.nodata.is_set = true, .levels = TIMED_LEVELS};
    bench_chain("pyramid with no-data, 5 levels", SAMPLE_U8, 3, chain, 0);
    chain.levels = 2;
    bench_chain("one halving with no-data", SAMPLE_F32, 1, chain, 70);
    bench_chain("one halving with no-data", SAMPLE_U16, 8, chain, 70);
    bench_chain("one halving with no-data", SAMPLE_U16, 5, chain, 0);
}

BENCHMARK(pyramid_bands) {
    bench_chain("one halving", SAMPLE_U16, 8, (Pyramid){.levels = 2}, 85);
    bench_chain("one halving", SAMPLE_U16, 5, (Pyramid){.levels = 2}, 0);
}

// Neither NPP nor OpenCV averages in linear light or by alpha.
BENCHMARK(pyramid_mipmap) {
    Pyramid chain = {
        .rule = {.reduction = {.filter = FILTER_AREA, .srgb = true, .alpha_weighted = true},
                 .roles.alpha = 3},
        .levels = MAX_JOB_IMAGES};
    Kernel kernel = chain_kernel("pyramid --mipmap", SAMPLE_U8, 4, &chain);
    kernel.target = 50;
    bench_kernel(&kernel);
}

BENCHMARK(pyramid_area) {
    Pyramid area = {.rule.reduction.filter = FILTER_AREA, .levels = MAX_JOB_IMAGES};
    for (size_t i = 0; i < COUNT_OF(bench_formats); i++) {
        Shape format = bench_formats[i];
        Kernel kernel = chain_kernel("pyramid --filter area", format.type, format.channels, &area);
        kernel.opencv = OPENCV_CHAIN("INTER_AREA");
        kernel.target = 55; // so 45 on odd sides, where a pixel comes from 3x3
        bench_kernel(&kernel);
    }
}

static void bench_labels(const char *name, Filter filter, const char *opencv, double target) {
    Pyramid chain = {.rule.reduction.filter = filter, .levels = TIMED_LEVELS};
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
