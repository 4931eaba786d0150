#include "codec/lcms.h"

#include <lcms2_plugin.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/shared_library.h"
#include "codec/cursor.h"

#define FOR_EACH_FUNCTION(X, L)                                                                    \
    X(L, cmsBuildParametricToneCurve)                                                              \
    X(L, cmsCreateContext)                                                                         \
    X(L, cmsCreateGrayProfileTHR)                                                                  \
    X(L, cmsCreateRGBProfileTHR)                                                                   \
    X(L, cmsCreateTransformTHR)                                                                    \
    X(L, cmsCreate_sRGBProfileTHR)                                                                 \
    X(L, cmsDeleteContext)                                                                         \
    X(L, cmsDoTransform)                                                                           \
    X(L, cmsGetContextUserData)                                                                    \
    X(L, cmsOpenProfileFromMemTHR)                                                                 \
    X(L, cmsSaveProfileToMem)                                                                      \
    X(L, cmsSetLogErrorHandlerTHR)

DEFINE_SHARED_LIBRARY(lcms, FOR_EACH_FUNCTION, .title = "Little CMS", .soname = "liblcms2.so.2",
                      .package = "liblcms2-2");

// Every allocation of Little CMS starts with this, and lies in its transform's ring of them.
typedef struct Allocation {
    _Alignas(max_align_t) struct Allocation *previous;
    struct Allocation *next;
    size_t size;
} Allocation;

struct Transform {
    cmsContext context;
    cmsHTRANSFORM handle;
    Allocation ring;
    size_t bytes_left;
    bool is_short_of_memory, can_escape;
    jmp_buf escape;
};

// Little CMS does not check all of its allocations, and goes on without some others to different
// results. So a failed one leaves the library at once.
static void *allocate(cmsContext context, cmsUInt32Number size) {
    Transform *transform = lcms.cmsGetContextUserData(context);
    bool is_allowed = sizeof(Allocation) + size <= transform->bytes_left;
    Allocation *block = is_allowed ? malloc(sizeof *block + size) : NULL;
    if (!block) {
        transform->is_short_of_memory |= is_allowed;
        if (transform->can_escape)
            longjmp(transform->escape, 1);
        return NULL;
    }
    *block = (Allocation){.previous = &transform->ring, .next = transform->ring.next, .size = size};
    block->next->previous = block->previous->next = block;
    transform->bytes_left -= sizeof *block + size;
    return block + 1;
}

static void release(cmsContext context, void *memory) {
    if (!memory)
        return;
    Transform *transform = lcms.cmsGetContextUserData(context);
    Allocation *block = (Allocation *)memory - 1;
    block->previous->next = block->next;
    block->next->previous = block->previous;
    transform->bytes_left += sizeof *block + block->size;
    free(block);
}

static void *reallocate(cmsContext context, void *memory, cmsUInt32Number size) {
    void *moved = allocate(context, size);
    if (moved && memory) {
        memcpy(moved, memory, min_size(((Allocation *)memory - 1)->size, size));
        release(context, memory);
    }
    return moved;
}

// Little CMS also complains of tags that it can do without, so only its results are judged.
static void ignore_complaint(cmsContext context, cmsUInt32Number code, const char *text) {
    (void)context, (void)code, (void)text;
}

static cmsHPROFILE open_profile(cmsContext context, const ColourSpace *space, bool is_grey) {
    enum {
        CURVE_POWER = 1,
        CURVE_WITH_LINEAR_START = 4,
    };
    static const double srgb_curve[] = {2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045};
    if (space->icc.size)
        return lcms.cmsOpenProfileFromMemTHR(context, space->icc.data,
                                             (cmsUInt32Number)space->icc.size);
    cmsToneCurve *curve =
        space->gamma > 0
            ? lcms.cmsBuildParametricToneCurve(context, CURVE_POWER, &space->gamma)
            : lcms.cmsBuildParametricToneCurve(context, CURVE_WITH_LINEAR_START, srgb_curve);
    cmsCIExyY points[4];
    for (size_t i = 0; i < COUNT_OF(points); i++)
        points[i] = (cmsCIExyY){
            .x = space->chromaticities.xy[i][0], .y = space->chromaticities.xy[i][1], .Y = 1};
    if (!curve)
        return NULL;
    if (is_grey)
        return lcms.cmsCreateGrayProfileTHR(context, points, curve);
    cmsCIExyYTRIPLE primaries = {.Red = points[1], .Green = points[2], .Blue = points[3]};
    return lcms.cmsCreateRGBProfileTHR(context, points, &primaries,
                                       (cmsToneCurve *[]){curve, curve, curve});
}

// The profiles and curves are freed with everything else in the ring.
static cmsHTRANSFORM link_to_srgb(cmsContext context, const ColourSpace *space,
                                  TransformInput input) {
    static const struct {
        cmsUInt32Number from, to;
    } formats[] = {
        [TRANSFORM_GREY_F32] = {.from = TYPE_GRAY_FLT, .to = TYPE_GRAY_FLT},
        [TRANSFORM_RGB_F32] = {.from = TYPE_RGB_FLT, .to = TYPE_RGB_FLT},
        [TRANSFORM_RGB_U8] = {.from = TYPE_RGB_8, .to = TYPE_RGB_8},
        [TRANSFORM_CMYK_U8] = {.from = TYPE_CMYK_8, .to = TYPE_RGB_8},
        [TRANSFORM_INVERTED_CMYK_U8] = {.from = TYPE_CMYK_8_REV, .to = TYPE_RGB_8},
        [TRANSFORM_CMYK_U16] = {.from = TYPE_CMYK_16, .to = TYPE_RGB_16},
    };
    bool is_grey = input == TRANSFORM_GREY_F32;
    cmsHPROFILE from = open_profile(context, space, is_grey);
    cmsHPROFILE to =
        is_grey ? open_profile(context, &(ColourSpace){.chromaticities = srgb_chromaticities}, true)
                : lcms.cmsCreate_sRGBProfileTHR(context);
    return from && to ? lcms.cmsCreateTransformTHR(context, from, formats[input].from, to,
                                                   formats[input].to, INTENT_PERCEPTUAL, 0)
                      : NULL;
}

static void link_or_escape(Transform *transform, const ColourSpace *space, TransformInput input) {
    transform->can_escape = true;
    if (setjmp(transform->escape) == 0)
        transform->handle = link_to_srgb(transform->context, space, input);
    transform->can_escape = false;
}

// Returns a transform that has a context and a heap, but no handle yet.
static Transform *open_context(size_t icc_bytes, Report *report) {
    Transform *transform = shared_library_load(&lcms_library, "its colour profile", report)
                               ? array_of_zeros(1, sizeof *transform, report)
                               : NULL;
    if (!transform)
        return NULL;
    transform->ring.previous = transform->ring.next = &transform->ring;
    transform->bytes_left = max_transform_bytes(icc_bytes);
    cmsPluginMemHandler heap = {.base = {.Magic = cmsPluginMagicNumber,
                                         .ExpectedVersion = 2060,
                                         .Type = cmsPluginMemHandlerSig},
                                .MallocPtr = allocate,
                                .FreePtr = release,
                                .ReallocPtr = reallocate};
    transform->context = lcms.cmsCreateContext(&heap, transform);
    if (transform->context && !transform->is_short_of_memory) {
        lcms.cmsSetLogErrorHandlerTHR(transform->context, ignore_complaint);
        return transform;
    }
    fail_out_of_memory(report);
    transform_close(transform);
    return NULL;
}

Transform *transform_open(const ColourSpace *space, TransformInput input, Report *report) {
    Transform *transform = open_context(space->icc.size, report);
    if (!transform)
        return NULL;
    link_or_escape(transform, space, input);
    if (transform->handle)
        return transform;
    if (transform->is_short_of_memory)
        fail_out_of_memory(report);
    transform_close(transform);
    return NULL;
}

static size_t save(const Transform *transform, const ColourSpace *space, bool is_grey,
                   uint8_t *icc) {
    cmsUInt32Number size = MAX_MADE_ICC_BYTES;
    cmsHPROFILE profile = open_profile(transform->context, space, is_grey);
    return profile && lcms.cmsSaveProfileToMem(profile, icc, &size)
               ? big_endian_at((Bytes){icc, size}, 0, 4)
               : 0;
}

static size_t save_or_escape(Transform *transform, const ColourSpace *space, bool is_grey,
                             uint8_t *icc) {
    transform->can_escape = true;
    if (setjmp(transform->escape) != 0)
        return 0;
    return save(transform, space, is_grey, icc);
}

size_t make_icc(const ColourSpace *space, bool is_grey, uint8_t icc[MAX_MADE_ICC_BYTES],
                Report *report) {
    enum {
        DATE_OFFSET = 24,
    };
    // A fixed date of creation, 1 January 2000, gives every run the same bytes.
    static const uint8_t date[12] = {2000 >> 8, 2000 & UINT8_MAX, 0, 1, 0, 1};
    Transform *transform = open_context(0, report);
    if (!transform)
        return 0;
    size_t size = save_or_escape(transform, space, is_grey, icc);
    transform->can_escape = false;
    transform_close(transform);
    memcpy(icc + DATE_OFFSET, date, sizeof date);
    if (!size)
        fail_out_of_memory(report);
    return size;
}

void transform_pixels(const Transform *transform, const void *source, void *target, size_t count) {
    lcms.cmsDoTransform(transform->handle, source, target, (cmsUInt32Number)count);
}

void transform_close(Transform *transform) {
    if (!transform)
        return;
    if (transform->context)
        lcms.cmsDeleteContext(transform->context);
    for (Allocation *block = transform->ring.next, *next; block != &transform->ring; block = next) {
        next = block->next;
        free(block);
    }
    free(transform);
}
