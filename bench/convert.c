#include "harness/npp.h"
#include "kernels/rechannel.h"
#include "ops/conversion_plan.h"

// A row's kernel finds this as its job's context.
typedef struct {
    const char *name;
    Shape from, to;
    double scale, offset; // a scale of 0 is a cast, and NAN is --rescale
    JobStep npp;
    const char *opencv;
} Case;

static void prepare(BenchJob *job) {
    const Case *chosen = job->context;
    job_input(job, job->shape, CONTENT_NOISE);
    job_output(job, resized(chosen->to, job->shape.width, job->shape.height));
}

static void convert_by(BenchJob *job, Conversion conversion) {
    uint64_t *clamped = exec_alloc(job->exec, sizeof *clamped);
    exec_set_bytes(job->exec, clamped, 0, sizeof *clamped);
    KERNELS(job->exec, convert)
        ->convert(job->exec, &job->images[0], &job->images[1], &conversion, clamped);
}

static void run(BenchJob *job) {
    const Case *chosen = job->context;
    SampleType from = chosen->from.type, to = chosen->to.type;
    if (chosen->from.channels != chosen->to.channels)
        KERNELS(job->exec, rechannel)->rechannel(job->exec, &job->images[0], &job->images[1]);
    else if (isnan(chosen->scale))
        convert_by(job, plan_rescale(from, to));
    else if (chosen->scale != 0)
        convert_by(job, plan_scale(from, to, chosen->scale, chosen->offset));
    else
        convert_by(job, plan_cast(from, to));
}

static void prepare_search(BenchJob *job) {
    job_input(job, job->shape, CONTENT_NOISE);
}

static void search(BenchJob *job) {
    Extremes *extremes = exec_alloc(job->exec, sizeof *extremes);
    exec_set_bytes(job->exec, extremes, 0, sizeof *extremes);
    KERNELS(job->exec, extremes)->find(job->exec, &job->images[0], extremes);
}

#define IN_AND_OUT NPP_IMAGE(job->images[0]), NPP_IMAGE(job->images[1]), npp_size(job->images[0])
#ifdef HAVE_NPP
#define DEFINE_NPP_STEP(step, name, ...)                                                           \
    static void step(BenchJob *job) {                                                              \
        NPP_CALL(job, name, __VA_ARGS__);                                                          \
    }
DEFINE_NPP_STEP(grey_to_f32, nppiConvert_8u32f_C1R, IN_AND_OUT)
DEFINE_NPP_STEP(rgb_to_f32, nppiConvert_8u32f_C3R, IN_AND_OUT)
DEFINE_NPP_STEP(rgba_to_f32, nppiConvert_8u32f_C4R, IN_AND_OUT)
DEFINE_NPP_STEP(u16_to_f32, nppiConvert_16u32f_C1R, IN_AND_OUT)
DEFINE_NPP_STEP(u16_to_s32, nppiConvert_16u32s_C1R, IN_AND_OUT)
DEFINE_NPP_STEP(u16_to_u8, nppiScale_16u8u_C1R, IN_AND_OUT, NPP_ALG_HINT_FAST)
DEFINE_NPP_STEP(f32_to_u8, nppiScale_32f8u_C1R, IN_AND_OUT, 0, 1)
DEFINE_NPP_STEP(rgb_to_grey, nppiRGBToGray_8u_C3C1R, IN_AND_OUT)
DEFINE_NPP_STEP(grey_to_rgb, nppiDup_8u_C1C3R, IN_AND_OUT)
DEFINE_NPP_STEP(rgb_to_rgba, nppiSwapChannels_8u_C3C4R, IN_AND_OUT, (int[]){0, 1, 2, 3}, 255)
DEFINE_NPP_STEP(rgba_to_rgb, nppiSwapChannels_8u_C4C3R, IN_AND_OUT, (int[]){0, 1, 2})
#endif

#define FORMAT(sample, count) ((Shape){.channels = (count), .type = SAMPLE_##sample})
// OpenCV's Python module has no convertTo, so its nearest calls stand in.
#define WIDEN(depth) "cv2.add(images[0], (0, 0, 0, 0), images[1], dtype=cv2.CV_" depth ")"
#define TO_U8(scale) "cv2.convertScaleAbs(images[0], images[1], " scale ")"
#define RECOLOUR(code) "cv2.cvtColor(images[0], cv2.COLOR_" code ", images[1])"

BENCHMARK(convert) {
    Case cases[] = {
        {.name = "convert to f32",
         .from = FORMAT(U8, 1),
         .to = FORMAT(F32, 1),
         .scale = 0,
         .offset = 0,
         .npp = IF_NPP(grey_to_f32),
         .opencv = WIDEN("32F")},
        {.name = "convert to f32",
         .from = FORMAT(U8, 3),
         .to = FORMAT(F32, 3),
         .scale = 0,
         .offset = 0,
         .npp = IF_NPP(rgb_to_f32),
         .opencv = WIDEN("32F")},
        {.name = "convert to f32",
         .from = FORMAT(U8, 4),
         .to = FORMAT(F32, 4),
         .scale = 0,
         .offset = 0,
         .npp = IF_NPP(rgba_to_f32),
         .opencv = WIDEN("32F")},
        {.name = "convert to f32",
         .from = FORMAT(U16, 1),
         .to = FORMAT(F32, 1),
         .scale = 0,
         .offset = 0,
         .npp = IF_NPP(u16_to_f32),
         .opencv = WIDEN("32F")},
        {.name = "convert to s32",
         .from = FORMAT(U16, 1),
         .to = FORMAT(S32, 1),
         .scale = 0,
         .offset = 0,
         .npp = IF_NPP(u16_to_s32),
         .opencv = WIDEN("32S")},
        {.name = "convert to f64",
         .from = FORMAT(F32, 1),
         .to = FORMAT(F64, 1),
         .scale = 0,
         .offset = 0,
         .npp = NULL,
         .opencv = WIDEN("64F")},
        {.name = "rescale to u8",
         .from = FORMAT(U16, 1),
         .to = FORMAT(U8, 1),
         .scale = NAN,
         .offset = 0,
         .npp = IF_NPP(u16_to_u8),
         .opencv = TO_U8("1/257")},
        {.name = "rescale to u8",
         .from = FORMAT(F32, 1),
         .to = FORMAT(U8, 1),
         .scale = NAN,
         .offset = 0,
         .npp = IF_NPP(f32_to_u8),
         .opencv = TO_U8("255")},
        {.name = "scale and offset",
         .from = FORMAT(U8, 3),
         .to = FORMAT(U8, 3),
         .scale = 1.2,
         .offset = 10,
         .npp = NULL,
         .opencv = TO_U8("1.2, 10")},
        {.name = "to grey",
         .from = FORMAT(U8, 3),
         .to = FORMAT(U8, 1),
         .scale = 0,
         .offset = 0,
         .npp = IF_NPP(rgb_to_grey),
         .opencv = RECOLOUR("RGB2GRAY")},
        {.name = "to RGB",
         .from = FORMAT(U8, 1),
         .to = FORMAT(U8, 3),
         .scale = 0,
         .offset = 0,
         .npp = IF_NPP(grey_to_rgb),
         .opencv = RECOLOUR("GRAY2RGB")},
        {.name = "to RGB",
         .from = FORMAT(U8, 4),
         .to = FORMAT(U8, 3),
         .scale = 0,
         .offset = 0,
         .npp = IF_NPP(rgba_to_rgb),
         .opencv = RECOLOUR("RGBA2RGB")},
        {.name = "to RGBA",
         .from = FORMAT(U8, 3),
         .to = FORMAT(U8, 4),
         .scale = 0,
         .offset = 0,
         .npp = IF_NPP(rgb_to_rgba),
         .opencv = RECOLOUR("RGB2RGBA")},
    };
    for (Case *row = cases; row < cases + COUNT_OF(cases); row++)
        bench_kernel(&(Kernel){.name = row->name,
                               .format = row->from,
                               .variant = 0,
                               .context = row,
                               .prepare = prepare,
                               .run = run,
                               .npp = row->npp,
                               .opencv = row->opencv,
                               .target = 80});
    const Shape searched[] = {FORMAT(U8, 1), FORMAT(U16, 1), FORMAT(F32, 1)};
    for (size_t i = 0; i < COUNT_OF(searched); i++)
        bench_kernel(&(Kernel){.name = "extremes, to normalize",
                               .format = searched[i],
                               .prepare = prepare_search,
                               .run = search,
                               .opencv = "cv2.minMaxLoc(images[0])",
                               .target = 80});
}
