#include "codec/jpeg/mask.h"

#include <libdeflate.h>

#include "codec/cursor.h"
#include "codec/jpeg/write.h"
#include "kernels/planes.h"

enum {
    SIZE_BYTES = 4,
    MASK_LEVEL = 6,
    COMPRESSOR_BYTES = 1 << 20,
};

// The first pixel has the lowest bit, and a row does not start a new byte.
static void pack_mask(const Image *image, uint8_t *bits, size_t size) {
    Shape shape = image->shape;
    memset(bits, 0, size);
    for (size_t y = 0, at = 0; y < shape.height; y++) {
        const uint8_t *mask = image_row(image, y) + shape.channels - 1;
        for (size_t x = 0; x < shape.width; x++, at++)
            bits[at / 8] |= (uint8_t)((mask[x * shape.channels] != 0) << at % 8);
    }
}

static void store_size(uint8_t *target, size_t size) {
    for (size_t i = 0; i < SIZE_BYTES; i++)
        target[i] = (uint8_t)(size >> 8 * i);
}

void jpeg_write_with_mask(Executor *host, const WriteOptions *options, const Metadata *metadata,
                          const Image *image, EncodedFile *file) {
    Image picture = take_channels(host, image, 0, image->shape.channels - 1);
    jpeg_write(host, options, metadata, &picture, file);
    size_t size = divide_up(image->shape.width * image->shape.height, 8),
           room = libdeflate_zlib_compress_bound(NULL, size);
    uint8_t *bits = exec_alloc(host, size), *stream = exec_alloc(host, room + SIZE_BYTES);
    Bytes *parts = exec_alloc(host, 2 * sizeof *parts);
    file->scratch_bytes = COMPRESSOR_BYTES;
    if (!exec_is_live(host))
        return;
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(MASK_LEVEL);
    if (!compressor) {
        fail_out_of_memory(host->report);
        return;
    }
    pack_mask(image, bits, size);
    size = libdeflate_zlib_compress(compressor, bits, size, stream, room);
    libdeflate_free_compressor(compressor);
    parts[0] = file->parts[0];
    parts[1] = (Bytes){stream, size + SIZE_BYTES};
    store_size(stream + size, parts[0].size);
    file->parts = parts;
    file->part_count = 2;
    // GDAL looks no further back than the middle of the file.
    if (parts[0].size < parts[1].size || parts[0].size > UINT32_MAX)
        add_warning(host->report, "GDAL will not find the mask of this JPEG; write tif");
}

void jpeg_follow_edit(const EncodedFile *file, Roles roles, const FileEdit *edit) {
    if (!roles.has_mask)
        return;
    Bytes mask = file->parts[1];
    store_size((uint8_t *)mask.data + mask.size - SIZE_BYTES,
               file->parts[0].size + edit->added.size - edit->removed);
}

bool jpeg_has_mask(Bytes file) {
    size_t size = little_endian_at(file, file.size - SIZE_BYTES, SIZE_BYTES);
    return size >= file.size / 2 && size < file.size - SIZE_BYTES &&
           HAS_AT(file, size - 2, "\xff\xd9\x78");
}
