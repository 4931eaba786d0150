#include "codec/icc.h"

#include <libdeflate.h>
#include <stdlib.h>

#include "codec/cursor.h"
#include "codec/jpeg/file.h"

// An iCCP chunk is a name, its NUL, a 0 that means zlib, and the compressed profile.
static const char chunk_lead[] = "ICC profile\0";

static size_t inflate_chunk(Bytes chunk, uint8_t *target, size_t room, Report *report) {
    Bytes packed = bytes_from(chunk, strnlen((const char *)chunk.data, chunk.size) + 2);
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    size_t size = 0;
    if (!decompressor)
        fail_out_of_memory(report);
    else if (libdeflate_zlib_decompress(decompressor, packed.data, packed.size, target, room,
                                        &size) != LIBDEFLATE_SUCCESS)
        size = 0;
    libdeflate_free_decompressor(decompressor);
    return size;
}

static size_t copy_plain(const ColourProfile *profile, uint8_t *target) {
    if (!profile->plain_icc.size)
        return jpeg_gather_icc(profile->jpeg_with_icc, target);
    memcpy(target, profile->plain_icc.data, profile->plain_icc.size);
    return profile->plain_icc.size;
}

ColourProfile profile_from_icc(Bytes icc, Shape shape) {
    bool is_grey = colour_channels(shape) == 1;
    // The profile's header names its colour space. After a CMYK file has been converted, that no
    // longer matches the pixels.
    if (icc.size > JPEG_MAX_ICC_BYTES || !bytes_match(icc, 16, is_grey ? "GRAY" : "RGB ", 4))
        return (ColourProfile){0};
    return (ColourProfile){.icc_bytes = icc.size, .plain_icc = icc, .is_grey = is_grey};
}

Bytes icc_unpacked(const ColourProfile *profile, Shape shape, Report *report) {
    bool exists = profile->icc_bytes || profile->png_iccp.size;
    if (!exists || profile->is_grey != (colour_channels(shape) == 1))
        return (Bytes){0};
    size_t room = profile->icc_bytes ? profile->icc_bytes : JPEG_MAX_ICC_BYTES;
    uint8_t *plain = malloc(room);
    if (!plain) {
        fail_out_of_memory(report);
        return (Bytes){0};
    }
    size_t size = profile->icc_bytes ? copy_plain(profile, plain)
                                     : inflate_chunk(profile->png_iccp, plain, room, report);
    if (size == 0 && !failed(report))
        add_warning(report, "the colour profile is damaged or too large, and is left out");
    return (Bytes){plain, size};
}

Bytes icc_for_png(const ColourProfile *profile, Report *report) {
    size_t size = profile->icc_bytes, room = libdeflate_zlib_compress_bound(NULL, size);
    if (size == 0)
        return (Bytes){0};
    Bytes chunk = {0};
    uint8_t *memory = malloc(sizeof chunk_lead + room + size);
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(1);
    if (memory && compressor) {
        uint8_t *packed = mempcpy(memory, chunk_lead, sizeof chunk_lead), *plain = packed + room;
        copy_plain(profile, plain);
        chunk.size =
            sizeof chunk_lead + libdeflate_zlib_compress(compressor, plain, size, packed, room);
    } else {
        fail_out_of_memory(report);
    }
    libdeflate_free_compressor(compressor);
    chunk.data = memory;
    return chunk;
}
