// This registers PNG, as the W3C's specification defines it.
#include "codec/cursor.h"
#include "codec/png/carry_over.h"
#include "codec/png/file.h"
#include "codec/png/read.h"
#include "codec/png/read_gpu.h"
#include "codec/png/read_strips.h"
#include "codec/png/write.h"

static bool has_signature(Bytes file) {
    return HAS_AT(file, 0, "\x89PNG");
}

static Bytes after_end(Bytes bytes) {
    Report ignored = {0};
    PngChunk chunk;
    for (Bytes rest = bytes_from(bytes, PNG_SIGNATURE_BYTES);
         png_take_chunk(&rest, &chunk, &ignored);)
        if (png_chunk_is(&chunk, "IEND"))
            return rest;
    return (Bytes){0};
}

static bool png_encodes_on_gpu(const WriteOptions *options, Shape shape, Roles roles) {
    (void)shape, (void)roles;
    return !options->compresses_harder;
}

static unsigned heeded_options(const WriteOptions *options) {
    (void)options;
    return WRITE_EFFORT;
}

static const Codec png_codec = {
    .name = "png",
    .title = "PNG",
    .rank = 10,
    .has_signature = has_signature,
    .after_end = after_end,
    .open = png_open,
    .decode = png_decode,
    .decodes_on_gpu = png_decodes_on_gpu,
    .decode_on_gpu = png_decode_on_gpu,
    .streams_on_gpu = png_streams_on_gpu,
    .open_strips_on_gpu = png_open_strips_on_gpu,
    .plan_strips = png_plan_strips,
    .open_strips = png_open_strips,
    .encode_all = png_write_images,
    .encodes_on_gpu = png_encodes_on_gpu,
    .heeded_options = heeded_options,
    .carry_over = png_carry_over,
    .max_palette_size = 256,
    .holds_palette_alpha = true,
    .capacity = {.types = ONLY(SAMPLE_U8) | ONLY(SAMPLE_U16),
                 .channels = EVERY,
                 .max_side = INT32_MAX,
                 .max_bytes = SIZE_MAX},
    .default_types = ONLY(SAMPLE_U8) | ONLY(SAMPLE_U16),
    .takes_previews = true,
};
REGISTER_CODEC(png_codec);
