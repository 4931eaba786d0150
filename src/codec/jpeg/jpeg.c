// This registers JPEG, as ITU-T T.81 defines it, in JFIF and EXIF files.
#include "codec/cursor.h"
#include "codec/jpeg/area.h"
#include "codec/jpeg/carry_over.h"
#include "codec/jpeg/joined.h"
#include "codec/jpeg/mask.h"
#include "codec/jpeg/quality.h"
#include "codec/jpeg/read.h"
#include "codec/jpeg/read_strips.h"
#include "codec/jpeg/stage.h"
#include "codec/jpeg/write.h"
#include "codec/jpeg/write_gpu.h"

static bool has_signature(Bytes file) {
    return HAS_AT(file, 0, "\xff\xd8\xff");
}

static bool open_jpeg(Source *source, Report *report) {
    if (!jpeg_open(source, report))
        return false;
    source->metadata.roles.has_mask = jpeg_find_mask(source->file).size > 0;
    source->shape.channels += source->metadata.roles.has_mask;
    return true;
}

static void decode(Executor *host, const Source *source, const Image *image) {
    (source->metadata.roles.has_mask ? jpeg_decode_with_mask : jpeg_decode)(host, source, image);
}

// A picture with a mask is decoded whole, and on the host.
static StripPlan plan_strips(const Source *source, size_t threads) {
    return source->metadata.roles.has_mask ? (StripPlan){0} : jpeg_plan_strips(source, threads);
}

static bool decodes_on_gpu(const Source *source) {
    return !source->metadata.roles.has_mask && jpeg_decodes_on_gpu(source);
}

static void encode(Executor *exec, const WriteOptions *options, const Metadata *metadata,
                   const Image *image, EncodedFile *file) {
    (metadata->roles.has_mask ? jpeg_write_with_mask : jpeg_write)(exec, options, metadata, image,
                                                                   file);
}

static unsigned heeded_options(const WriteOptions *options) {
    (void)options;
    return WRITE_QUALITY | WRITE_SUBSAMPLING;
}

static const Codec jpeg_codec = {
    .name = "jpg",
    .title = "JPEG",
    .other_extensions = (const char *const[]){"jpeg", "jpe", "jfif", NULL},
    .rank = 40,
    .has_signature = has_signature,
    .after_end = jpeg_after_end,
    .open = open_jpeg,
    .decode = decode,
    .plan_strips = plan_strips,
    .open_strips = jpeg_open_strips,
    .decodes_on_gpu = decodes_on_gpu,
    .decode_on_gpu = jpeg_decode_on_gpu,
    .cover_area = jpeg_cover_area,
    .decode_area = jpeg_decode_area,
    .encode_one = encode,
    .encodes_on_gpu = jpeg_encodes_on_gpu,
    .heeded_options = heeded_options,
    .drops_alpha = true,
    .is_lossy = true,
    .appends_mask = true,
    .follow_edit = jpeg_follow_edit,
    .carry_over = jpeg_carry_over,
    .match_quality = jpeg_match_quality,
    .capacity = {.types = ONLY(SAMPLE_U8),
                 .channels = EVERY,
                 .max_side = 65500,
                 .max_bytes = SIZE_MAX},
};
REGISTER_CODEC(jpeg_codec);
