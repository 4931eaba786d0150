#include "codec/png/file.h"

#include <ctype.h>
#include <libdeflate.h>

#include "base/mapping.h"
#include "codec/flaws.h"
#include "codec/png/frame.h"

enum {
    IHDR_BYTES = 13,
    CRC_STEP_BYTES = 1 << 20,
    MAX_PALETTE_BYTES = 3 * 256,
};

static bool corrupt(Report *report, const char *cause) {
    return fail_corrupt(report, "png", "%s", cause);
}

bool png_chunk_is(const PngChunk *chunk, const char *type) {
    return memcmp(chunk->type, type, 4) == 0;
}

bool png_take_chunk(Bytes *rest, PngChunk *chunk, Report *report) {
    size_t size = big_endian_at(*rest, 0, 4);
    *chunk = (PngChunk){.payload = {rest->data, 0}};
    if (rest->size < PNG_CHUNK_FRAME)
        return fail_truncated(report, "png");
    memcpy(chunk->type, rest->data + 4, 4);
    for (size_t i = 0; i < 4; i++)
        if (!isalpha(rest->data[4 + i]))
            return corrupt(report, "a chunk's name is not four letters");
    if (rest->size - PNG_CHUNK_FRAME < size)
        return fail_truncated(report, "png");
    chunk->payload = (Bytes){rest->data + PNG_CHUNK_LEAD, size};
    *rest = bytes_from(*rest, PNG_CHUNK_FRAME + size);
    return true;
}

// One chunk may be most of a large file, so its mapped pages are released along the way.
bool png_chunk_is_intact(const PngChunk *chunk) {
    Bytes payload = chunk->payload, stored = {payload.data + payload.size, 4};
    uint32_t crc = 0;
    MappedWalk walk = {0};
    for (Bytes rest = {.data = payload.data - 4, .size = 4 + payload.size}; rest.size;
         rest = bytes_from(rest, CRC_STEP_BYTES)) {
        mapped_walk_to(&walk, rest.data);
        crc = libdeflate_crc32(crc, rest.data, min_size(rest.size, CRC_STEP_BYTES));
    }
    return crc == big_endian_at(stored, 0, 4);
}

static bool check_crc(const PngChunk *chunk, Report *report) {
    return png_chunk_is_intact(chunk) ||
           fail_corrupt(report, "png", "the checksum of its %s chunk is wrong", chunk->type);
}

static bool is_needed(const PngChunk *chunk) {
    return !islower((uint8_t)chunk->type[0]) && !png_chunk_is(chunk, "IEND");
}

static bool parse_ihdr(const PngChunk *chunk, PngFile *png, Report *report) {
    // The table is indexed by colour type. Depths are powers of two, so their sum is a bit set of
    // the allowed ones.
    static const struct {
        uint8_t channels, depths;
    } kinds[8] = {[0] = {1, 1 + 2 + 4 + 8 + 16},
                  [2] = {3, 8 + 16},
                  [3] = {1, 1 + 2 + 4 + 8},
                  [4] = {2, 8 + 16},
                  [6] = {4, 8 + 16}};
    if (png_chunk_is(chunk, "CgBI"))
        return fail_unsupported(report, "Apple's CgBI variant of PNG");
    if (!png_chunk_is(chunk, "IHDR") || chunk->payload.size != IHDR_BYTES)
        return corrupt(report, "it does not start with an IHDR chunk");
    const uint8_t *fields = chunk->payload.data;
    unsigned depth = fields[8], kind = fields[9];
    if (kind >= COUNT_OF(kinds) || !(kinds[kind].depths & depth) || (depth & (depth - 1)))
        return fail_corrupt(report, "png", "there is no colour type %u of %u bits", kind, depth);
    if (fields[10] != 0 || fields[11] != 0 || fields[12] > 1)
        return corrupt(report, "its compression, filter or interlace method is unknown");
    png->width = big_endian_at(chunk->payload, 0, 4);
    png->height = big_endian_at(chunk->payload, 4, 4);
    png->depth = depth;
    png->channels = kinds[kind].channels;
    png->is_indexed = kind == 3;
    png->is_interlaced = fields[12] == 1;
    png->profile.is_grey = kind == 0 || kind == 4;
    return max_size(png->width, png->height) <= INT32_MAX ||
           corrupt(report, "a side is longer than PNG allows");
}

// Records a known chunk. Like libpng, this ignores an optional chunk of the wrong size, which
// therefore does not reach the outputs.
static bool note_chunk(const PngChunk *chunk, PngFile *png, Report *report) {
    size_t key_bytes = png->channels % 2 ? 2 * png->channels : 0;
    const struct {
        const char *type;
        Bytes *field;
        size_t least, most;
    } known[] = {
        {"PLTE", &png->palette, 3, MAX_PALETTE_BYTES},
        {"tRNS", &png->transparency, png->is_indexed ? 1 : key_bytes,
         png->is_indexed ? png->palette.size / 3 : key_bytes},
        {"eXIf", &png->exif, 8, SIZE_MAX},
        {"pHYs", &png->density, PNG_PHYS_BYTES, PNG_PHYS_BYTES},
        {"iCCP", &png->profile.png_iccp, 4, SIZE_MAX},
        {"sRGB", &png->profile.png_srgb, 1, 1},
        {"gAMA", &png->profile.png_gama, 4, 4},
        {"cHRM", &png->profile.png_chrm, 32, 32},
        {"cICP", &png->profile.png_cicp, 4, 4},
    };
    png->has_frames |= png_chunk_is(chunk, "fcTL");
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (png_chunk_is(chunk, known[i].type)) {
            size_t size = chunk->payload.size;
            if (size >= known[i].least && size <= known[i].most && !known[i].field->size)
                *known[i].field = chunk->payload;
            return true;
        }
    }
    return !is_needed(chunk) ||
           fail_corrupt(report, "png", "it has an unexpected %s chunk", chunk->type);
}

bool png_parse(Bytes file, const ReadOptions *options, PngFile *png, Report *report) {
    *png = (PngFile){.keeps_few_bits = options->is_categorical || options->is_placed_by_sidecar};
    if (file.size >= PNG_SIGNATURE_BYTES && !HAS_AT(file, 4, "\r\n\x1a\n"))
        return corrupt(report, "its signature is damaged, as by a transfer in text mode");
    Bytes rest = bytes_from(file, PNG_SIGNATURE_BYTES);
    PngChunk chunk;
    if (!png_take_chunk(&rest, &chunk, report) || !check_crc(&chunk, report) ||
        !parse_ihdr(&chunk, png, report))
        return false;
    MappedWalk walk = {0};
    while (!png_chunk_is(&chunk, "IEND")) {
        Bytes here = rest;
        mapped_walk_to(&walk, here.data);
        // The file may be cut off after its pixels. Inflating them will show whether they are
        // complete.
        if (png->idat_count && !HAS_AT(rest, 4, "IDAT") &&
            !png_take_chunk(&(Bytes){rest.data, rest.size}, &chunk, &(Report){0})) {
            png->lacks_end = true;
            break;
        }
        if (!png_take_chunk(&rest, &chunk, report))
            return false;
        if (png_chunk_is(&chunk, "IDAT")) {
            if (png->idat_count++ == 0)
                png->from_first_idat = here;
            png->idat_bytes += chunk.payload.size;
        } else if (!is_needed(&chunk) && !png_chunk_is_intact(&chunk)) {
            png->has_dropped_chunks = true;
            if (!note_damage(options, report, "png",
                             "the checksum of its optional %s chunk is wrong", chunk.type))
                return false;
        } else if ((is_needed(&chunk) && !check_crc(&chunk, report)) ||
                   !note_chunk(&chunk, png, report)) {
            return false;
        }
    }
    png->trailer = rest;
    if (png->is_indexed && (png->palette.size == 0 || png->palette.size % 3))
        return corrupt(report, "its palette is missing or malformed");
    return png->idat_count > 0 || corrupt(report, "it has no IDAT chunk");
}

bool png_take_idat(Bytes *rest, Bytes *payload, Report *report) {
    PngChunk chunk;
    do {
        if (!png_take_chunk(rest, &chunk, report))
            return false;
    } while (!png_chunk_is(&chunk, "IDAT"));
    *payload = chunk.payload;
    return check_crc(&chunk, report);
}

bool png_join_idat(const PngFile *png, uint8_t *room, Bytes *joined, Report *report) {
    Bytes rest = png->from_first_idat, payload;
    *joined = (Bytes){room, 0};
    for (size_t found = 0; found < png->idat_count; found++) {
        if (!png_take_idat(&rest, &payload, report))
            return false;
        if (png->idat_count == 1)
            joined->data = payload.data;
        else
            memcpy(room + joined->size, payload.data, payload.size);
        joined->size += payload.size;
    }
    return true;
}
