#include "codec/tiff/chunk.h"

#include <string.h>

#include "codec/encode.h"
#include "codec/jpeg/write.h"
#include "codec/png/fast.h"
#include "codec/tiff/handle.h"

enum {
    // Higher levels take several times as long, and save a few percent on predicted photos.
    DEFLATE_LEVEL = 2,
    ZSTD_LEVEL = 3,
    SMALL_LEVEL = 9,
    // libtiff does not tell zstd how short a chunk is, so zstd clears the tables for a stream of
    // any length. At SMALL_LEVEL those take 12 MiB.
    CODEC_STATE_BYTES = 2 << 20,
    SMALL_ZSTD_STATE_BYTES = 14 << 20,
    MAX_JPEG_SIDE = 65500,
};

unsigned tiff_compression_code(const WriteOptions *options) {
    static const unsigned codes[] = {[TIFF_DEFLATE] = COMPRESSION_ADOBE_DEFLATE,
                                     [TIFF_ZSTD] = COMPRESSION_ZSTD,
                                     [TIFF_LZW] = COMPRESSION_LZW,
                                     [TIFF_JPEG] = COMPRESSION_JPEG,
                                     [TIFF_UNCOMPRESSED] = COMPRESSION_NONE};
    return codes[options->tiff_compression];
}

// Many readers have no predictor for integers of 64 bits.
unsigned tiff_predictor(const WriteOptions *options, SampleType type) {
    if (options->tiff_compression >= TIFF_JPEG || sample_is_integer64(type))
        return PREDICTOR_NONE;
    return sample_is_float(type) ? PREDICTOR_FLOATINGPOINT : PREDICTOR_HORIZONTAL;
}

unsigned tiff_sample_format(SampleType type) {
    return sample_is_float(type)    ? SAMPLEFORMAT_IEEEFP
           : sample_is_signed(type) ? SAMPLEFORMAT_INT
                                    : SAMPLEFORMAT_UINT;
}

bool tiff_can_hold(const WriteOptions *options, Shape shape, Report *report) {
    return options->tiff_compression != TIFF_JPEG ||
           (shape.type == SAMPLE_U8 && !has_extra_channel(shape) && shape.width <= MAX_JPEG_SIDE) ||
           fail(
               report,
               "--tiff-compression jpeg holds u8 without alpha, in strips up to %d wide; use deflate",
               MAX_JPEG_SIDE);
}

// Has libtiff compress the pixels as the only strip of a file in memory.
static Bytes compress(TiffHandle *handle, const WriteOptions *options, const Image *packed,
                      Report *report) {
    Shape shape = packed->shape;
    if (!tiff_handle_open(handle, 0, report))
        return (Bytes){0};
    TIFF *tiff = handle->tiff;
    const struct {
        uint32_t tag;
        size_t value;
    } fields[] = {
        {TIFFTAG_IMAGEWIDTH, shape.width},
        {TIFFTAG_IMAGELENGTH, shape.height},
        {TIFFTAG_ROWSPERSTRIP, shape.height},
        {TIFFTAG_SAMPLESPERPIXEL, shape.channels},
        {TIFFTAG_BITSPERSAMPLE, 8 * sample_bytes(shape.type)},
        {TIFFTAG_SAMPLEFORMAT, tiff_sample_format(shape.type)},
        {TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG},
        {TIFFTAG_COMPRESSION, tiff_compression_code(options)},
        {TIFFTAG_PREDICTOR, tiff_predictor(options, shape.type)},
    };
    bool is_set = true;
    for (size_t i = 0; i < COUNT_OF(fields) && is_set; i++)
        is_set = TIFFSetField(tiff, fields[i].tag, (unsigned)fields[i].value);
    if (options->tiff_compression == TIFF_DEFLATE)
        is_set = is_set && TIFFSetField(tiff, TIFFTAG_ZIPQUALITY,
                                        options->compresses_harder ? SMALL_LEVEL : DEFLATE_LEVEL);
    if (options->tiff_compression == TIFF_ZSTD)
        is_set = is_set && TIFFSetField(tiff, TIFFTAG_ZSTD_LEVEL,
                                        options->compresses_harder ? SMALL_LEVEL : ZSTD_LEVEL);
    if (!is_set ||
        TIFFWriteEncodedStrip(tiff, 0, packed->data, (tmsize_t)packed_bytes(shape)) < 0 ||
        handle->message[0]) {
        tiff_fail(handle, report);
        return (Bytes){0};
    }
    size_t size = TIFFGetStrileByteCount(tiff, 0), offset = TIFFGetStrileOffset(tiff, 0);
    // The pixels' buffer cannot be reused for this, since a chunk may be larger than its pixels.
    uint8_t *bytes = array_of_zeros(size, 1, report);
    return (Bytes){bytes ? memcpy(bytes, handle->written + offset, size) : NULL, size};
}

bool tiff_encodes_chunks_on_gpu(const WriteOptions *options, SampleType type) {
    return options->tiff_compression == TIFF_JPEG ||
           (options->tiff_compression == TIFF_DEFLATE && sample_bytes(type) == 1 &&
            !options->compresses_harder);
}

// The PNG encoder is several times as fast as libtiff's, and its stream suits TIFF for 8-bit
// samples.
static void deflate_as_png(Executor *exec, const Image *image, EncodedFile *file) {
    size_t count = png_strip_count(image->shape, true);
    Bytes *parts = exec_alloc(exec_host(exec), count * sizeof *parts);
    PngBatch batch = png_fast_encode(exec, image, 1, true);
    png_fast_join(exec, &batch, 0, image->shape, parts);
    *file = (EncodedFile){.parts = parts, .part_count = count};
}

void tiff_encode_chunk(Executor *exec, const WriteOptions *options, const Image *image,
                       EncodedFile *file) {
    if (options->tiff_compression == TIFF_JPEG) {
        jpeg_write(exec, options, &(Metadata){0}, image, file);
        return;
    }
    Shape shape = image->shape;
    if (tiff_encodes_chunks_on_gpu(options, shape.type)) {
        deflate_as_png(exec, image, file);
        return;
    }
    Bytes *part = single_part(exec, file);
    Image packed = {shape, exec_alloc(exec, packed_bytes(shape)), row_bytes(shape), image->memory};
    exec_copy_image(exec, &packed, image);
    bool is_small_zstd = options->tiff_compression == TIFF_ZSTD && options->compresses_harder;
    if (options->tiff_compression != TIFF_UNCOMPRESSED)
        file->heap_bytes =
            4 * packed_bytes(shape) + (is_small_zstd ? SMALL_ZSTD_STATE_BYTES : CODEC_STATE_BYTES);
    if (!exec_is_live(exec))
        return;
    TiffHandle handle = {0};
    *part = file->heap_bytes ? compress(&handle, options, &packed, exec->report)
                             : (Bytes){packed.data, packed_bytes(shape)};
    file->heap = file->heap_bytes ? (void *)part->data : NULL;
    tiff_handle_close(&handle);
}

static void encode_tile(Executor *exec, const WriteOptions *options, const Metadata *metadata,
                        const Image *image, EncodedFile *file) {
    (void)metadata;
    tiff_encode_chunk(exec, options, image, file);
}

static bool encodes_tile_on_gpu(const WriteOptions *options, Shape shape, Roles roles) {
    return !roles.has_mask && tiff_encodes_chunks_on_gpu(options, shape.type);
}

const Codec tiff_tile_codec = {
    .name = "tif",
    .title = "TIFF",
    .holds_bands = true,
    .encode_one = encode_tile,
    .encodes_on_gpu = encodes_tile_on_gpu,
    .capacity = {.types = EVERY, .channels = EVERY, .max_side = INT32_MAX, .max_bytes = SIZE_MAX},
};
