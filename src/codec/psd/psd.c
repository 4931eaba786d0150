// stb reads a Photoshop file's merged picture.
#include "codec/raster.h"
#include "codec/stb/read.h"
#include "codec/stb/runs.h"

enum {
    MAX_RUN_LENGTH = 128,
};

static bool has_signature(Bytes file) {
    return HAS_AT(file, 0, "8BPS");
}

static Packet psd_packet(size_t code) {
    return code < 128   ? (Packet){code + 1, code + 1}
           : code > 128 ? (Packet){257 - code, 1}
                        : (Packet){0, 0};
}

static bool open_psd(Source *source, Report *report) {
    Bytes file = source->file;
    enum {
        HEADER_BYTES = 26,
        SECTIONS_BEFORE_PIXELS = 3,
        RGB = 3
    };
    if (file.size < HEADER_BYTES)
        return fail_truncated(report, "psd");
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
    source->shape = shape;
    source->heap_bytes = 2 * stb_heap_bytes(source->shape);
    source->shape.channels = 4;
    // In a compressed file, a table of the rows' sizes comes before the runs.
    rest = bytes_from(rest, 2 + (compression ? 2 * planes * shape.height : 0));
    size_t bytes = raster_bytes(shape);
    return check_stated_size(source, compression ? bytes / MAX_RUN_LENGTH : bytes, rest.size,
                             report) &&
           (!compression || skip_runs(&rest, bytes, 1, psd_packet, "psd", report));
}

static const Codec psd_codec = {
    .name = "psd",
    .title = "PSD",
    .rank = 100,
    .has_signature = has_signature,
    .open = open_psd,
    .decode = decode_with_stb,
};
REGISTER_CODEC(psd_codec);
