// Masks are noise, so that no part of an image can be skipped. A masked image is changed in place,
// and so counts once as an input and once as an output.
#include "kernels/fill.h"
#include "harness/npp.h"

static const PixelValue value = {{200, 100, 50, 25}};

static void prepare_fill(BenchJob *job) {
    job_output(job, job->shape);
}

static void prepare_fill_masked(BenchJob *job) {
    job_input(job, job->shape, CONTENT_NOISE);
    job_input(job, (Shape){job->shape.width, job->shape.height, 1, SAMPLE_U8}, CONTENT_FEW_VALUES);
    job->bytes += packed_bytes(job->shape);
}

static void prepare_copy_masked(BenchJob *job) {
    prepare_fill_masked(job);
    job_input(job, job->shape, CONTENT_NOISE);
}

static void fill(BenchJob *job) {
    KERNELS(job->exec, fill)->fill(job->exec, &job->images[0], &value);
}

static void fill_masked(BenchJob *job) {
    Mask mask = {.flags = job->images[1]};
    KERNELS(job->exec, fill)->fill_masked(job->exec, &job->images[0], &mask, &value);
}

static void copy_masked(BenchJob *job) {
    Mask mask = {.flags = job->images[1]};
    KERNELS(job->exec, fill)->copy_masked(job->exec, &job->images[0], &mask, &job->images[2]);
}

#ifdef HAVE_NPP
// `grey` is the first argument for one channel and `colour` for more.
#define CALL_FOR_FORMAT(job, name, suffix, grey, colour, ...)                                      \
    if ((job)->shape.type == SAMPLE_F32)                                                           \
        NPP_CALL(job, name##_32f_C1##suffix, grey, __VA_ARGS__);                                   \
    else if ((job)->shape.type == SAMPLE_U16)                                                      \
        NPP_CALL(job, name##_16u_C1##suffix, grey, __VA_ARGS__);                                   \
    else if ((job)->shape.channels == 1)                                                           \
        NPP_CALL(job, name##_8u_C1##suffix, grey, __VA_ARGS__);                                    \
    else if ((job)->shape.channels == 3)                                                           \
        NPP_CALL(job, name##_8u_C3##suffix, colour, __VA_ARGS__);                                  \
    else                                                                                           \
        NPP_CALL(job, name##_8u_C4##suffix, colour, __VA_ARGS__)

static void fill_in_npp(BenchJob *job) {
    Image image = job->images[0];
    CALL_FOR_FORMAT(job, nppiSet, R, 200, value.bytes, NPP_IMAGE(image), npp_size(image));
}

static void fill_masked_in_npp(BenchJob *job) {
    Image image = job->images[0];
    CALL_FOR_FORMAT(job, nppiSet, MR, 200, value.bytes, NPP_IMAGE(image), npp_size(image),
                    NPP_IMAGE(job->images[1]));
}

static void copy_masked_in_npp(BenchJob *job) {
    Image image = job->images[0], source = job->images[2];
    CALL_FOR_FORMAT(job, nppiCopy, MR, (void *)source.data, source.data, (int)source.pitch,
                    NPP_IMAGE(image), npp_size(image), NPP_IMAGE(job->images[1]));
}
#endif

// OpenCV's Python module has no setTo, so its nearest calls stand in.
BENCHMARK(fill) {
    Kernel kernels[] = {
        {.name = "fill",
         .prepare = prepare_fill,
         .run = fill,
         .npp = IF_NPP(fill_in_npp),
         .opencv =
             "cv2.rectangle(images[0], (0, 0), images[0].shape[1::-1], (200, 100, 50, 25), -1)",
         .target = 90},
        {.name = "masked fill",
         .prepare = prepare_fill_masked,
         .run = fill_masked,
         .npp = IF_NPP(fill_masked_in_npp),
         .opencv = "cv2.bitwise_and(images[0], (0, 0, 0, 0), images[0], images[1])",
         .target = 80},
        {.name = "masked copy",
         .prepare = prepare_copy_masked,
         .run = copy_masked,
         .npp = IF_NPP(copy_masked_in_npp),
         .opencv = "cv2.copyTo(images[2], images[1], images[0])",
         .target = 80},
    };
    for (Kernel *kernel = kernels; kernel < kernels + COUNT_OF(kernels); kernel++)
        for (size_t i = 0; i < COUNT_OF(bench_formats); i++) {
            kernel->format = bench_formats[i];
            bench_kernel(kernel);
        }
}
