// TGA, PSD and Radiance HDR through stb. It reads on past a file's end, for ever in the case of
// HDR, so their runs are followed here first.
#include <stdio.h>

#include "codec/raster.h"
#include "codec/reader.h"
#include "codec/stb/read.h"

enum {
    LONGEST_RUN = 128,
};

// What the byte that starts a packet says: how many items it gives, and how many follow it.
typedef struct {
    size_t given, stored;
} Packet;

static Packet tga_packet(size_t code) {
    return code < 128 ? (Packet){code + 1, code + 1} : (Packet){code - 127, 1};
}

static Packet psd_packet(size_t code) {
    return code < 128   ? (Packet){code + 1, code + 1}
           : code > 128 ? (Packet){257 - code, 1}
                        : (Packet){0, 0};
}

static Packet hdr_packet(size_t code) {
    return code <= 128 ? (Packet){code, code} : (Packet){code - 128, 1};
}

static bool skip_runs(Bytes *rest, size_t items, size_t item_bytes, Packet (*packet_of)(size_t),
                      Format format, Report *report) {
    while (items) {
        Packet packet = packet_of(big_endian_at(*rest, 0, 1));
        if (rest->size <= packet.stored * item_bytes)
            return fail_truncated(report, format);
        if (packet.given > items)
            return fail_corrupt(report, format, "a run is longer than the pixels that are left");
        *rest = bytes_from(*rest, 1 + packet.stored * item_bytes);
        items -= packet.given;
    }
    return true;
}

static bool read_tga_header(Bytes file, const ReadOptions *options, ImageHeader *header,
                            Report *report) {
    enum {
        HEADER_BYTES = 18,
        MAPPED = 1,
        GREY = 3,
        RUN_LENGTH = 8,
        RIGHT_TO_LEFT = 16
    };
    const uint8_t *fields = file.data; // whole, or it would not have been recognised
    size_t kind = fields[2] & (RUN_LENGTH - 1), item_bytes = divide_up(fields[16], 8);
    size_t colour_bytes = kind == MAPPED ? divide_up(fields[7], 8) : item_bytes;
    if (fields[1] && (kind != MAPPED || little_endian_at(file, 3, 2)))
        return fail_unsupported(report, "TGA with an unused or partial colour map");
    if (colour_bytes == 0 || colour_bytes > MAX_CHANNELS)
        return fail_corrupt(report, FORMAT_TGA, "its colours have no known size");
    header->shape = (Shape){little_endian_at(file, 12, 2), little_endian_at(file, 14, 2),
                            colour_bytes == 2 && kind != GREY ? 3 : colour_bytes, SAMPLE_U8};
    header->orientation = fields[17] & RIGHT_TO_LEFT ? ORIENT_FLIP_H : ORIENT_KEEP;
    size_t map_bytes = kind == MAPPED ? little_endian_at(file, 5, 2) * colour_bytes : 0;
    Bytes rest = bytes_from(file, HEADER_BYTES + fields[0] + map_bytes);
    size_t pixels = header->shape.width * header->shape.height;
    bool has_runs = fields[2] & RUN_LENGTH;
    return check_promise(header, options, has_runs ? 0 : pixels * item_bytes, rest.size, report) &&
           (!has_runs || skip_runs(&rest, pixels, item_bytes, tga_packet, FORMAT_TGA, report));
}

const Reader tga_reader = {read_tga_header, decode_with_stb};

static bool read_psd_header(Bytes file, const ReadOptions *options, ImageHeader *header,
                            Report *report) {
    enum {
        HEADER_BYTES = 26,
        SECTIONS_BEFORE_PIXELS = 3,
        RGB = 3
    };
    if (file.size < HEADER_BYTES)
        return fail_truncated(report, FORMAT_PSD);
    size_t planes = big_endian_at(file, 12, 2), bits = big_endian_at(file, 22, 2);
    if (big_endian_at(file, 4, 2) != 1)
        return fail_unsupported(report, "Photoshop's large format, PSB,");
    if (big_endian_at(file, 24, 2) != RGB || planes < 3 || (bits != 8 && bits != 16))
        return fail_unsupported(report, "PSD other than RGB of 8 or 16 bits");
    Bytes rest = bytes_from(file, HEADER_BYTES);
    for (int i = 0; i < SECTIONS_BEFORE_PIXELS; i++)
        rest = bytes_from(rest, (size_t)big_endian_at(rest, 0, 4) + 4);
    uint32_t compression = big_endian_at(rest, 0, 2);
    if (compression > (bits == 8))
        return fail_unsupported(report, "PSD that is zipped, or compressed at 16 bits,");
    Shape shape = {big_endian_at(file, 18, 4), big_endian_at(file, 14, 4), planes,
                   bits == 16 ? SAMPLE_U16 : SAMPLE_U8};
    header->shape = shape;
    header->shape.channels = 4;
    // Runs follow a table of their rows' sizes.
    rest = bytes_from(rest, 2 + (compression ? 2 * planes * shape.height : 0));
    size_t bytes = raster_bytes(shape);
    return check_promise(header, options, compression ? bytes / LONGEST_RUN : bytes, rest.size,
                         report) &&
           (!compression || skip_runs(&rest, bytes, 1, psd_packet, FORMAT_PSD, report));
}

const Reader psd_reader = {read_psd_header, decode_with_stb};

static bool take_side(Bytes *text, const char *label, size_t *side) {
    bool is_labelled = bytes_match(*text, 0, label, strlen(label));
    *text = bytes_from(*text, strlen(label));
    return is_labelled && take_number(text, side);
}

// Gives the size and what follows the header: lines of text, an empty one, then the size's.
static bool parse_hdr(Bytes file, Shape *shape, Bytes *pixels, Report *report) {
    const uint8_t *end = file.data + file.size, *blank = memmem(file.data, file.size, "\n\n", 2);
    const uint8_t *last = blank ? memchr(blank + 2, '\n', (size_t)(end - blank - 2)) : NULL;
    if (!last)
        return fail_truncated(report, FORMAT_HDR);
    *pixels = (Bytes){last + 1, (size_t)(end - last - 1)};
    *shape = (Shape){.channels = 3, .type = SAMPLE_F32};
    if (memmem(file.data, (size_t)(blank - file.data), "_xyze", 5))
        return fail_unsupported(report, "HDR in XYZ colours");
    Bytes line = {blank + 2, (size_t)(last - blank - 2)};
    return (take_side(&line, "-Y ", &shape->height) && take_side(&line, " +X ", &shape->width)) ||
           fail_unsupported(report, "HDR whose size is not given as \"-Y height +X width\"");
}

static bool read_hdr_header(Bytes file, const ReadOptions *options, ImageHeader *header,
                            Report *report) {
    enum {
        RGBE = 4,
        LEAST_RUN_WIDTH = 8,
        MAX_RUN_WIDTH = INT16_MAX
    };
    Bytes rest = {0};
    if (!parse_hdr(file, &header->shape, &rest, report))
        return false;
    size_t width = header->shape.width, pixels = saturating_product(width, header->shape.height);
    bool has_runs = width >= LEAST_RUN_WIDTH && width <= MAX_RUN_WIDTH && HAS_AT(rest, 0, "\2\2") &&
                    big_endian_at(rest, 2, 2) <= MAX_RUN_WIDTH;
    if (!check_promise(header, options, has_runs ? 0 : saturating_product(pixels, RGBE), rest.size,
                       report))
        return false;
    for (size_t y = 0; has_runs && y < header->shape.height; y++) {
        if (rest.size >= RGBE && big_endian_at(rest, 0, RGBE) != (0x02020000 | width))
            return fail_corrupt(report, FORMAT_HDR, "a row does not start with its width");
        rest = bytes_from(rest, RGBE);
        for (int plane = 0; plane < RGBE; plane++)
            if (!skip_runs(&rest, width, 1, hdr_packet, FORMAT_HDR, report))
                return false;
    }
    return true;
}

// Given the header's own text, stb could find other sizes and pixels in it than were checked.
static void decode_hdr(Executor *exec, Bytes file, const ImageHeader *header,
                       const ReadOptions *options, const Image *image) {
    (void)header, (void)options;
    Shape shape = {0};
    Bytes pixels = {0};
    if (!parse_hdr(file, &shape, &pixels, exec->report))
        return;
    char heading[96];
    int size =
        snprintf(heading, sizeof heading, "#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y %zu +X %zu\n",
                 shape.height, shape.width);
    stb_decode(exec, (Bytes){(uint8_t *)heading, (size_t)size}, pixels, FORMAT_HDR, image);
}

const Reader hdr_reader = {read_hdr_header, decode_hdr};
