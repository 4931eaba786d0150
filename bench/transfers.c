// The pitched copy, against the flat one that every row is measured by.
#include "harness/npp.h"

static void prepare(Job *job) {
    job_input(job, job->shape, CONTENT_NOISE);
    job_output(job, job->shape);
}

static void copy_image(Job *job) {
    exec_copy_image(job->exec, &job->images[1], &job->images[0]);
}

#ifdef HAVE_NPP
static void copy_in_npp(Job *job) {
    NPP_CALL(job, nppiCopy_8u_C3R, NPP_IMAGE(job->images[0]), NPP_IMAGE(job->images[1]),
             npp_size(job->images[0]));
}
#endif

BENCHMARK(transfers) {
    bench_kernel(&(Kernel){.name = "pitched copy",
                           .format = {.channels = 3, .type = SAMPLE_U8},
                           .prepare = prepare,
                           .run = copy_image,
                           .npp = IF_NPP(copy_in_npp),
                           .opencv = "cv2.copyTo(images[0], None, images[1])"});
}
