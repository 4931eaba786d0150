// Truevision TGA is read and written through stb.
#include <stb/stb_image_write.h>

#include "codec/stb/read.h"
#include "codec/stb/runs.h"
#include "codec/stb/write.h"

// TGA has no signature, so every field of its header must make sense.
static bool has_signature(Bytes file) {
    if (file.size < 18)
        return false;
    unsigned has_map = file.data[1], kind = file.data[2] & ~8U, bits = file.data[16];
    bool bits_fit = bits == 8 || bits == 15 || bits == 16 || bits == 24 || bits == 32;
    return bits_fit && has_map <= 1 && kind >= 1 && kind <= 3 && (kind != 1 || has_map) &&
           little_endian_at(file, 12, 2) && little_endian_at(file, 14, 2) && file.data[17] < 64;
}

static Packet tga_packet(size_t code) {
    return code < 128 ? (Packet){code + 1, code + 1} : (Packet){code - 127, 1};
}

static bool open_tga(Source *source, Report *report) {
    Bytes file = source->file;
    enum {
        HEADER_BYTES = 18,
        MAPPED = 1,
        GREY = 3,
        RUN_LENGTH = 8,
        RIGHT_TO_LEFT = 16
    };
    // The header is complete, or the file would not have been recognised.
    const uint8_t *fields = file.data;
    size_t kind = fields[2] & (RUN_LENGTH - 1), item_bytes = divide_up(fields[16], 8);
    size_t colour_bytes = kind == MAPPED ? divide_up(fields[7], 8) : item_bytes;
    if (fields[1] && (kind != MAPPED || little_endian_at(file, 3, 2)))
        return fail_unsupported(report, "TGA with an unused or partial colour map");
    if (colour_bytes == 0 || colour_bytes > MAX_CHANNELS)
        return fail_corrupt(report, "tga", "its colours have an unknown number of bits");
    source->shape = (Shape){little_endian_at(file, 12, 2), little_endian_at(file, 14, 2),
                            colour_bytes == 2 && kind != GREY ? 3 : colour_bytes, SAMPLE_U8};
    source->heap_bytes = stb_heap_bytes(source->shape);
    source->orientation = fields[17] & RIGHT_TO_LEFT ? ORIENT_FLIP_H : ORIENT_KEEP;
    size_t map_bytes = kind == MAPPED ? little_endian_at(file, 5, 2) * colour_bytes : 0;
    Bytes rest = bytes_from(file, HEADER_BYTES + fields[0] + map_bytes);
    size_t pixels = source->shape.width * source->shape.height;
    bool has_runs = fields[2] & RUN_LENGTH;
    source->metadata.is_categorical = kind == MAPPED;
    source->compression = has_runs ? "run-length" : NULL;
    return check_stated_size(source, has_runs ? 0 : pixels * item_bytes, rest.size, report) &&
           (!has_runs || skip_runs(&rest, pixels, item_bytes, tga_packet, "tga", report));
}

static void write_tga(FILE *stream, const Image *packed, Report *report) {
    (void)report;
    // This footer is TGA's only signature, and stb leaves it out. Pillow cannot open a file that is
    // shorter than the footer.
    static const char footer[] = "\0\0\0\0\0\0\0\0TRUEVISION-XFILE.";
    stbi_write_tga_to_func(stb_append, stream, (int)packed->shape.width, (int)packed->shape.height,
                           (int)packed->shape.channels, packed->data);
    fwrite(footer, 1, sizeof footer, stream);
}

static void encode_tga(Executor *host, const WriteOptions *options, const Metadata *metadata,
                       const Image *image, EncodedFile *file) {
    (void)options, (void)metadata;
    stb_encode(host, write_tga, image, file);
}

static const Codec tga_codec = {
    .name = "tga",
    .title = "TGA",
    .rank = 70,
    .has_signature = has_signature,
    .open = open_tga,
    .decode = decode_with_stb,
    .has_weak_signature = true,
    .encode_one = encode_tga,
    .capacity = {.types = ONLY(SAMPLE_U8),
                 .channels = EVERY,
                 .max_side = UINT16_MAX,
                 .max_bytes = INT32_MAX},
};
REGISTER_CODEC(tga_codec);
