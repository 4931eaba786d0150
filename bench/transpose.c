#include "kernels/transpose.h"

#include "harness/npp.h"

static void prepare(BenchJob *job) {
    job_input(job, job->shape, CONTENT_NOISE);
    job_output(job, oriented(job->shape, (Orientation)job->variant));
}

static void orient(BenchJob *job) {
    KERNELS(job->exec, transpose)
        ->orient(job->exec, &job->images[0], &job->images[1], (Orientation)job->variant);
}

#ifdef HAVE_NPP
// Calls the variant of an NPP function that takes the job's format, one of bench_formats.
#define CALL_FOR_FORMAT(job, family, ...)                                                          \
    if ((job)->shape.type == SAMPLE_F32)                                                           \
        NPP_CALL(job, family##_32f_C1R, __VA_ARGS__);                                              \
    else if ((job)->shape.type == SAMPLE_U16)                                                      \
        NPP_CALL(job, family##_16u_C1R, __VA_ARGS__);                                              \
    else if ((job)->shape.channels == 4)                                                           \
        NPP_CALL(job, family##_8u_C4R, __VA_ARGS__);                                               \
    else if ((job)->shape.channels == 3)                                                           \
        NPP_CALL(job, family##_8u_C3R, __VA_ARGS__);                                               \
    else                                                                                           \
        NPP_CALL(job, family##_8u_C1R, __VA_ARGS__)

static void transpose_in_npp(BenchJob *job) {
    Image source = job->images[0], target = job->images[1];
    CALL_FOR_FORMAT(job, nppiTranspose, NPP_IMAGE(source), NPP_IMAGE(target), npp_size(source));
}

static void flip_in_npp(BenchJob *job) {
    Image source = job->images[0], target = job->images[1];
    NppiAxis axis = job->variant == ORIENT_FLIP_H ? NPP_VERTICAL_AXIS : NPP_HORIZONTAL_AXIS;
    CALL_FOR_FORMAT(job, nppiMirror, NPP_IMAGE(source), NPP_IMAGE(target), npp_size(source), axis);
}
#endif

static void bench_mode(Kernel kernel, size_t format_count) {
    kernel.prepare = prepare;
    kernel.run = orient;
    for (size_t i = 0; i < format_count; i++) {
        kernel.format = bench_formats[i];
        kernel.target = kernel.format.channels == 3 ? 75 : 85;
        bench_kernel(&kernel);
    }
}

// The other modes run these three kernels over rows in reverse order; rot90 stands for them.
BENCHMARK(transpose) {
    bench_mode((Kernel){.name = "transpose",
                        .variant = ORIENT_TRANSPOSE,
                        .npp = IF_NPP(transpose_in_npp),
                        .opencv = "cv2.transpose(images[0], images[1])"},
               COUNT_OF(bench_formats));
    bench_mode((Kernel){.name = "rot90",
                        .variant = ORIENT_ROT90,
                        .opencv = "cv2.rotate(images[0], cv2.ROTATE_90_CLOCKWISE, images[1])"},
               2);
    bench_mode((Kernel){.name = "flip-h",
                        .variant = ORIENT_FLIP_H,
                        .npp = IF_NPP(flip_in_npp),
                        .opencv = "cv2.flip(images[0], 1, images[1])"},
               3);
    bench_mode((Kernel){.name = "flip-v",
                        .variant = ORIENT_FLIP_V,
                        .npp = IF_NPP(flip_in_npp),
                        .opencv = "cv2.flip(images[0], 0, images[1])"},
               1);
}
