#include "codec/jpeg/mask.h"

#include <libdeflate.h>

#include "codec/cursor.h"
#include "codec/flaws.h"
#include "codec/jpeg/read.h"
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

static void unpack_mask(const uint8_t *bits, const Image *image) {
    Shape shape = image->shape;
    for (size_t y = 0, at = 0; y < shape.height; y++) {
        uint8_t *mask = image_row(image, y) + shape.channels - 1;
        for (size_t x = 0; x < shape.width; x++, at++)
            mask[x * shape.channels] = bits[at / 8] >> at % 8 & 1 ? UINT8_MAX : 0;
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
        add_warning(host->report,
                    "GDAL will not find the mask of this JPEG; write TIFF to keep it");
}

void jpeg_follow_edit(const EncodedFile *file, Roles roles, const FileEdit *edit) {
    if (!roles.has_mask)
        return;
    Bytes mask = file->parts[1];
    store_size((uint8_t *)mask.data + mask.size - SIZE_BYTES,
               file->parts[0].size + edit->added.size - edit->removed);
}

Bytes jpeg_find_mask(Bytes file) {
    size_t end = file.size - SIZE_BYTES, start = little_endian_at(file, end, SIZE_BYTES);
    return start >= file.size / 2 && start < end && HAS_AT(file, start - 2, "\xff\xd9\x78")
               ? (Bytes){file.data + start, end - start}
               : (Bytes){0};
}

void jpeg_decode_with_mask(Executor *host, const Source *source, const Image *image) {
    Source unmasked = *source;
    unmasked.shape.channels--;
    Image picture = exec_alloc_image(host, unmasked.shape);
    // GDAL stores as many bytes as it would need if each row did start a new one.
    size_t room = divide_up(image->shape.width, 8) * image->shape.height, size = 0;
    uint8_t *bits = exec_alloc(host, room);
    jpeg_decode(host, &unmasked, &picture);
    copy_channels(host, &picture, 0, image, 0, picture.shape.channels);
    if (!exec_is_live(host))
        return;
    Bytes stream = jpeg_find_mask(source->file);
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    if (!decompressor)
        fail_out_of_memory(host->report);
    else if (libdeflate_zlib_decompress(decompressor, stream.data, stream.size, bits, room,
                                        &size) != LIBDEFLATE_SUCCESS ||
             8 * size < image->shape.width * image->shape.height)
        fail_corrupt(host->report, "jpg", "the mask that follows its picture cannot be read");
    else
        unpack_mask(bits, image);
    libdeflate_free_decompressor(decompressor);
}
