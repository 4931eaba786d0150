// Radiance HDR is read and written through stb.
#include <stb/stb_image_write.h>

#include "codec/joined.h"
#include "codec/stb/read.h"
#include "codec/stb/runs.h"
#include "codec/stb/write.h"

static bool has_signature(Bytes file) {
    return HAS_AT(file, 0, "#?RADIANCE") || HAS_AT(file, 0, "#?RGBE");
}

static Packet hdr_packet(size_t code) {
    return code <= 128 ? (Packet){code, code} : (Packet){code - 128, 1};
}

static bool take_side(Bytes *text, const char *label, size_t *side) {
    bool is_labelled = bytes_match(*text, 0, label, strlen(label));
    *text = bytes_from(*text, strlen(label));
    return is_labelled && take_number(text, side);
}

// Parses the header, and gives the image's shape and the bytes after the header. A header is some
// lines of text, an empty line, and a line with the size.
static bool parse_hdr(Bytes file, Shape *shape, Bytes *pixels, Report *report) {
    const uint8_t *end = file.data + file.size, *blank = memmem(file.data, file.size, "\n\n", 2);
    const uint8_t *last = blank ? memchr(blank + 2, '\n', (size_t)(end - blank - 2)) : NULL;
    if (!last)
        return fail_truncated(report, "hdr");
    *pixels = (Bytes){last + 1, (size_t)(end - last - 1)};
    *shape = (Shape){.channels = 3, .type = SAMPLE_F32};
    if (memmem(file.data, (size_t)(blank - file.data), "_xyze", 5))
        return fail_unsupported(report, "HDR in XYZ colours");
    Bytes line = {blank + 2, (size_t)(last - blank - 2)};
    return (take_side(&line, "-Y ", &shape->height) && take_side(&line, " +X ", &shape->width)) ||
           fail_unsupported(report, "HDR whose size is not given as \"-Y height +X width\"");
}

static bool open_hdr(Source *source, Report *report) {
    Bytes file = source->file;
    enum {
        RGBE = 4,
        MIN_RUN_WIDTH = 8,
        MAX_RUN_WIDTH = INT16_MAX
    };
    Bytes rest = {0};
    if (!parse_hdr(file, &source->shape, &rest, report))
        return false;
    *PARSED(source, Bytes) = rest;
    source->heap_bytes = stb_heap_bytes(source->shape);
    size_t width = source->shape.width, pixels = saturating_product(width, source->shape.height);
    bool has_runs = width >= MIN_RUN_WIDTH && width <= MAX_RUN_WIDTH && HAS_AT(rest, 0, "\2\2") &&
                    big_endian_at(rest, 2, 2) <= MAX_RUN_WIDTH;
    if (!check_stated_size(source, has_runs ? 0 : saturating_product(pixels, RGBE), rest.size,
                           report))
        return false;
    for (size_t y = 0; has_runs && y < source->shape.height; y++) {
        if (rest.size >= RGBE && big_endian_at(rest, 0, RGBE) != (0x02020000 | width))
            return fail_corrupt(report, "hdr", "a row does not start with its width");
        rest = bytes_from(rest, RGBE);
        for (int plane = 0; plane < RGBE; plane++)
            if (!skip_runs(&rest, width, 1, hdr_packet, "hdr", report))
                return false;
    }
    return check_not_joined(bytes_from(rest, has_runs ? 0 : pixels * RGBE), report);
}

// stb gets a rebuilt header, because in the original it could find another size, or another start
// of the pixels, than was checked.
static void decode_hdr(Executor *exec, const Source *source, const Image *image) {
    Shape shape = source->shape;
    char heading[96];
    int size =
        snprintf(heading, sizeof heading, "#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y %zu +X %zu\n",
                 shape.height, shape.width);
    stb_decode(exec, (Bytes){(uint8_t *)heading, (size_t)size}, *PARSED(source, const Bytes), "hdr",
               image);
}

// Fails unless RGBE can hold every sample. It has no sign, and its shared exponent ends at 2^127.
static bool fits_hdr(const Image *packed, Report *report) {
    const float *samples = (const float *)packed->data;
    for (size_t i = 0; i < row_samples(packed->shape) * packed->shape.height; i++)
        if (!(samples[i] >= 0 && samples[i] < 0x1p127F))
            return fail(
                report,
                "HDR cannot hold the sample %g; write PFM, or use `ncvtool convert --normalize`",
                (double)samples[i]);
    return true;
}

static void write_hdr(FILE *stream, const Image *packed, Report *report) {
    if (fits_hdr(packed, report))
        stbi_write_hdr_to_func(stb_append, stream, (int)packed->shape.width,
                               (int)packed->shape.height, (int)packed->shape.channels,
                               (float *)packed->data);
}

static void encode_hdr(Executor *host, const WriteOptions *options, const Metadata *metadata,
                       const Image *image, EncodedFile *file) {
    (void)options, (void)metadata;
    stb_hdr_row = exec_alloc(host, 4 * image->shape.width);
    stb_encode(host, write_hdr, image, file);
}

static const Codec hdr_codec = {
    .name = "hdr",
    .title = "HDR",
    .rank = 80,
    .has_signature = has_signature,
    .open = open_hdr,
    .decode = decode_hdr,
    .encode_one = encode_hdr,
    .capacity = {.types = ONLY(SAMPLE_F32),
                 .channels = ONLY(1) | ONLY(3),
                 .max_side = 1 << 24,
                 .max_bytes = INT32_MAX},
    .stores_grey_as_rgb = true,
};
REGISTER_CODEC(hdr_codec);
