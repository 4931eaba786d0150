#include "harness/npp.h"
#include "ops/resizer.h"

static void prepare(BenchJob *job) {
    job_input(job, job->shape, CONTENT_NOISE);
    job_output(job, resized(job->shape, job->shape.width / 2, job->shape.height / 2));
}

static void halve(BenchJob *job) {
    Resizer resizer =
        resizer_open(job->exec, job->context, job->shape, job->shape.height, &job->images[1]);
    resizer_take(&resizer, &job->images[0]);
}

#ifdef HAVE_NPP
static void halve_in_npp(BenchJob *job) {
    Image source = job->images[0], target = job->images[1];
    NppiSize from = npp_size(source), to = npp_size(target);
    NPP_CALL(job, nppiResize_8u_C3R, NPP_IMAGE(source), from,
             (NppiRect){0, 0, from.width, from.height}, NPP_IMAGE(target), to,
             (NppiRect){0, 0, to.width, to.height}, NPPI_INTER_LANCZOS);
}
#endif

BENCHMARK(resize) {
    Report report = {0};
    ResizeRule rule = {.filter = RESIZE_BY_LANCZOS, .cache = weight_cache_create(&report)};
    bench_require(&report);
    for (size_t i = 0; i < 3; i++) {
        bool is_rgb = bench_formats[i].channels == 3;
        bench_kernel(&(Kernel){.name = "resize to half, Lanczos",
                               .format = bench_formats[i],
                               .context = &rule,
                               .prepare = prepare,
                               .run = halve,
                               .npp = is_rgb ? IF_NPP(halve_in_npp) : NULL,
                               .target = is_rgb ? 20 : 0});
    }
    rule.nodata = (NoData){.is_set = true, .value = -9999};
    for (size_t i = 0; i < 2; i++)
        bench_kernel(&(Kernel){.name = "resize to half with no-data, Lanczos",
                               .format = {.channels = 1, .type = i ? SAMPLE_F32 : SAMPLE_S16},
                               .context = &rule,
                               .prepare = prepare,
                               .run = halve});
    weight_cache_destroy(rule.cache);
}
