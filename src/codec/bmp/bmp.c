// BMP is read and written through stb. stb misreads several of the format's many headers (the
// oldest one's palette, GIMP's masks, a gap before the pixels), so it is always given a rebuilt
// version 4 header.
#include <stb/stb_image_write.h>
#include <stdlib.h>

#include "codec/bmp/runs.h"
#include "codec/flaws.h"
#include "codec/joined.h"
#include "codec/stb/read.h"
#include "codec/stb/write.h"

// The first group are offsets in the file. They hold for every header but the oldest.
enum {
    FILE_SIZE = 2,
    PIXELS_OFFSET = 10,
    INFO = 14, // the info header, which starts with its own size
    WIDTH = 18,
    HEIGHT = 22,
    PLANES = 26,
    BITS = 28,
    COMPRESSION = 30,
    MASKS = 54, // red, green, blue and perhaps alpha

    OLDEST_INFO_BYTES = 12,
    ALPHA_MASK_INFO_BYTES = 56,
    V4_INFO_BYTES = 108,
    UNCOMPRESSED = 0,
    RUNS_OF_8_BITS = 1,
    RUNS_OF_4_BITS = 2,
    MASKED = 3,
    MASKED_WITH_ALPHA = 6,
    PALETTE_BYTES = 4 * 256,
};

typedef struct {
    Shape shape;
    bool is_top_down, has_runs;
    uint32_t bits, compression, masks[4];
    Bytes palette, pixels;
    size_t entry_bytes;
} Bmp;

static bool parse(Bytes file, Bmp *bmp, Report *report) {
    size_t info_bytes = little_endian_at(file, INFO, 4),
           offset = little_endian_at(file, PIXELS_OFFSET, 4);
    if (file.size <= INFO + info_bytes || file.size <= max_size(offset, PLANES))
        return fail_truncated(report, "bmp");
    bool is_oldest = info_bytes == OLDEST_INFO_BYTES;
    size_t side_bytes = is_oldest ? 2 : 4;
    int64_t width = (int32_t)little_endian_at(file, WIDTH, side_bytes);
    int64_t height = (int32_t)little_endian_at(file, WIDTH + side_bytes, side_bytes);
    uint32_t bits = little_endian_at(file, WIDTH + 2 * side_bytes + 2, 2);
    uint32_t compression =
        info_bytes > COMPRESSION - INFO ? little_endian_at(file, COMPRESSION, 4) : 0;
    bool has_masks = compression == MASKED || compression == MASKED_WITH_ALPHA;
    bool has_runs = (compression == RUNS_OF_8_BITS && bits == 8) ||
                    (compression == RUNS_OF_4_BITS && bits == 4);
    if (compression != UNCOMPRESSED && !has_masks && !has_runs)
        return fail_unsupported(report, "compressed BMP");
    if (bits != 1 && bits != 4 && bits != 8 && bits != 16 && bits != 24 && bits != 32)
        return fail_unsupported(report, "BMP of other than 1, 4, 8, 16, 24 or 32 bits");
    if (width < 0 || offset < INFO + info_bytes + (bits <= 8))
        return fail_corrupt(report, "bmp", "its width or the offset of its pixels is invalid");
    *bmp = (Bmp){.is_top_down = height < 0,
                 .has_runs = has_runs,
                 .bits = bits,
                 .compression = has_masks ? MASKED : UNCOMPRESSED,
                 .palette = bytes_from((Bytes){file.data, offset}, INFO + info_bytes),
                 .pixels = bytes_from(file, offset),
                 .entry_bytes = is_oldest ? 3 : 4};
    bool has_alpha_mask = info_bytes >= ALPHA_MASK_INFO_BYTES || compression == MASKED_WITH_ALPHA;
    for (size_t i = 0; has_masks && i < 3U + has_alpha_mask; i++)
        bmp->masks[i] = little_endian_at(file, MASKS + 4 * i, 4);
    bool is_rgba =
        (has_masks || bits == 32) && has_alpha_mask && little_endian_at(file, MASKS + 12, 4);
    // Unless the header declares alpha, a pixel's fourth byte is padding and may hold anything.
    if (bits == 32 && !has_masks && !is_rgba) {
        bmp->compression = MASKED;
        memcpy(bmp->masks, (uint32_t[]){0xff0000, 0xff00, 0xff, 0}, sizeof bmp->masks);
    }
    bmp->shape = (Shape){(size_t)width, (size_t)labs(height), is_rgba ? 4 : 3, SAMPLE_U8};
    return true;
}

// BMP has no grey of its own, so a grey photo is stored with a table of all 256 greys in order.
static bool is_grey_ramp(const Bmp *bmp) {
    for (uint32_t i = 0; i <= UINT8_MAX; i++)
        if (little_endian_at(bmp->palette, i * bmp->entry_bytes, 3) != i * 0x010101)
            return false;
    return true;
}

static size_t stored_bytes(const Bmp *bmp) {
    return saturating_product(4 * divide_up(bmp->shape.width * bmp->bits, 32), bmp->shape.height);
}

// The header's size of the file takes in a profile after the pixels, but some writers leave it 0.
static Bytes after_pixels(Bytes file, const Bmp *bmp) {
    Bytes rest = bytes_from(bmp->pixels, bmp->has_runs ? 0 : stored_bytes(bmp));
    Bytes stated = bytes_from(file, little_endian_at(file, FILE_SIZE, 4));
    return stated.size < rest.size && !HAS_AT(rest, 0, "BM") ? stated : rest;
}

static Bytes after_end(Bytes bytes) {
    Bmp bmp = {0};
    return parse(bytes, &bmp, &(Report){0}) ? after_pixels(bytes, &bmp) : (Bytes){0};
}

static bool open_bmp(Source *source, Report *report) {
    Bmp bmp = {0};
    if (!parse(source->file, &bmp, report) ||
        !check_not_joined(after_pixels(source->file, &bmp), report))
        return false;
    *PARSED(source, Bmp) = bmp;
    source->shape = bmp.shape;
    source->metadata.is_categorical = bmp.bits <= 8 && !is_grey_ramp(&bmp);
    source->compression = bmp.has_runs ? "run-length" : NULL;
    // Runs may skip any number of pixels, so the image's size sets no minimum for the file's.
    if (bmp.has_runs)
        return check_stated_size(source, 2, bmp.pixels.size, report);
    source->heap_bytes = stb_heap_bytes(bmp.shape);
    return check_stated_size(source, stored_bytes(&bmp), bmp.pixels.size, report);
}

static void put(uint8_t *heading, size_t offset, size_t value) {
    for (size_t i = 0; i < 4; i++)
        heading[offset + i] = (uint8_t)(value >> 8 * i);
}

static void decode_bmp(Executor *exec, const Source *source, const Image *image) {
    Bmp bmp = *PARSED(source, const Bmp);
    if (bmp.has_runs) {
        BmpRuns runs = {.codes = bmp.pixels,
                        .bits = bmp.bits,
                        .is_top_down = bmp.is_top_down,
                        .palette = bmp.palette,
                        .entry_bytes = bmp.entry_bytes};
        if (exec_is_live(exec))
            bmp_read_runs(&runs, &source->options, image, exec->report);
        return;
    }
    uint8_t heading[INFO + V4_INFO_BYTES + PALETTE_BYTES] = "BM";
    size_t size = sizeof heading - (bmp.bits <= 8 ? 0 : PALETTE_BYTES);
    put(heading, PIXELS_OFFSET, size);
    put(heading, INFO, V4_INFO_BYTES);
    put(heading, WIDTH, bmp.shape.width);
    put(heading, HEIGHT, bmp.is_top_down ? -bmp.shape.height : bmp.shape.height);
    put(heading, PLANES, 1);
    put(heading, BITS, bmp.bits);
    put(heading, COMPRESSION, bmp.compression);
    for (size_t i = 0; i < COUNT_OF(bmp.masks); i++)
        put(heading, MASKS + 4 * i, bmp.masks[i]);
    for (size_t i = 0; i < PALETTE_BYTES / 4; i++)
        put(heading, INFO + V4_INFO_BYTES + 4 * i,
            little_endian_at(bmp.palette, i * bmp.entry_bytes, 3));
    stb_decode(exec, (Bytes){heading, size}, bmp.pixels, "bmp", image);
}

static bool has_signature(Bytes file) {
    uint32_t info_bytes = little_endian_at(file, 14, 4);
    return HAS_AT(file, 0, "BM") && (file.size < 18 || (info_bytes >= 12 && info_bytes <= 124));
}

static void write_bmp(FILE *stream, const Image *packed, Report *report) {
    (void)report;
    stbi_write_bmp_to_func(stb_append, stream, (int)packed->shape.width, (int)packed->shape.height,
                           (int)packed->shape.channels, packed->data);
}

static void encode_bmp(Executor *host, const WriteOptions *options, const Metadata *metadata,
                       const Image *image, EncodedFile *file) {
    (void)options, (void)metadata;
    stb_encode(host, write_bmp, image, file);
}

static const Codec bmp_codec = {
    .name = "bmp",
    .title = "BMP",
    .rank = 60,
    .has_signature = has_signature,
    .after_end = after_end,
    .open = open_bmp,
    .decode = decode_bmp,
    .has_weak_signature = true,
    .encode_one = encode_bmp,
    // stb counts in `int`, and writes up to four bytes for a grey pixel.
    .capacity = {.types = ONLY(SAMPLE_U8),
                 .channels = ONLY(1) | ONLY(3) | ONLY(4),
                 .max_side = 1 << 24,
                 .max_bytes = 500 << 20},
    .stores_grey_as_rgb = true,
};
REGISTER_CODEC(bmp_codec);
