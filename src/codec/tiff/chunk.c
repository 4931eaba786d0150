#include "codec/tiff/chunk.h"

#include <string.h>

#include "codec/encode.h"
#include "codec/jpeg/write.h"
#include "codec/png/fast.h"
#include "codec/tiff/differences.h"
#include "codec/tiff/handle.h"
#include "codec/tiff/redeflate.h"
#include "kernels/planes.h"

enum {
    ZSTD_LEVEL = 3,
    SMALL_LEVEL = 9,
    // libtiff does not tell zstd how short a chunk is, so zstd clears the tables for a stream of
    // any length. At SMALL_LEVEL those take 12 MiB.
    CODEC_STATE_BYTES = 2 << 20,
    SMALL_ZSTD_STATE_BYTES = 14 << 20,
    // The directory gives 32 bits for a chunk's size, and compressing may enlarge it.
    MAX_CHUNK_BYTES = INT32_MAX,
};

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

// The PNG encoder is several times as fast as libtiff's deflate, and also runs on the GPU.
static bool suits_png_encoder(const WriteOptions *options, SampleType type) {
    return options->tiff_compression == TIFF_DEFLATE && !sample_is_integer64(type) &&
           !options->compresses_harder;
}

static PngBatch deflate_bytes(Executor *exec, const Image *bytes, PngFilter filter,
                              EncodedFile *file) {
    size_t count = png_strip_count(bytes->shape, true);
    Bytes *parts = exec_alloc(exec_host(exec), count * sizeof *parts);
    PngBatch batch = png_fast_encode_bare(exec, bytes, filter);
    png_fast_join(exec, &batch, 0, bytes->shape, parts);
    *file = (EncodedFile){.parts = parts, .part_count = count};
    return batch;
}

// PNG's Sub filter takes the differences of bytes, which is what TIFF's predictors do last for
// 8-bit samples and for floats.
static void deflate_as_png(Executor *exec, const Image *image, EncodedFile *file) {
    SampleType type = image->shape.type;
    if (sample_bytes(type) == 1) {
        deflate_bytes(exec, image, PNG_SUB, file);
        return;
    }
    size_t mark = exec_mark(exec);
    Image rows = tiff_prepare_rows(exec, image);
    PngBatch batch = deflate_bytes(exec, &rows, sample_is_float(type) ? PNG_SUB : PNG_NONE, file);
    file->scratch_bytes = redeflate_if_smaller(exec, &batch, &rows, (Bytes *)file->parts);
    // On the CPU, the result lies above the rows in the same arena.
    if (exec->backend == BACKEND_GPU)
        exec_release(exec, mark);
}

static void encode_samples(Executor *exec, const WriteOptions *options, const Image *image,
                           EncodedFile *file) {
    if (options->tiff_compression == TIFF_JPEG) {
        jpeg_write(exec, options, &(Metadata){0}, image, file);
        return;
    }
    Shape shape = image->shape;
    if (suits_png_encoder(options, shape.type)) {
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

// A mask has a bit for each pixel, from the highest bit down, and each row starts a new byte.
static Shape shape_of_mask(Shape shape) {
    return (Shape){.width = divide_up(shape.width, 8), .height = shape.height, .channels = 1};
}

// A pixel is valid if none of its channels from `first` on is 0.
static Image pack_mask(Executor *host, const Image *image, size_t first) {
    Shape shape = image->shape;
    Image mask = exec_alloc_image(host, shape_of_mask(shape));
    size_t bytes = sample_bytes(shape.type);
    for (size_t y = 0; y < shape.height && exec_is_live(host); y++) {
        const uint8_t *samples = image_row(image, y);
        uint8_t *bits = memset(image_row(&mask, y), 0, mask.shape.width);
        for (size_t x = 0; x < shape.width; x++) {
            bool is_valid = true;
            for (size_t c = first; c < shape.channels; c++)
                is_valid &= load_bits(samples, x * shape.channels + c, bytes) != 0;
            bits[x / 8] |= (uint8_t)(is_valid << (7 - x % 8));
        }
    }
    return mask;
}

// Only the host encodes masks, so the parts of both halves are known at once.
static void append_mask(Executor *host, const Image *image, size_t first, EncodedFile *file) {
    Image bits = pack_mask(host, image, first);
    EncodedFile mask;
    deflate_bytes(host, &bits, PNG_NONE, &mask);
    // Counting does not always tell the file's parts, so this allows for the most that it can have.
    size_t room = png_strip_count(image->shape, true) + mask.part_count;
    Bytes *parts = exec_alloc(host, room * sizeof *parts);
    if (!exec_is_live(host))
        return;
    memcpy(parts, file->parts, file->part_count * sizeof *parts);
    memcpy(parts + file->part_count, mask.parts, mask.part_count * sizeof *parts);
    file->parts = parts;
    file->part_count += mask.part_count;
}

void tiff_encode_chunk(Executor *exec, const WriteOptions *options, Roles roles, const Image *image,
                       EncodedFile *file) {
    TiffStorage storage = tiff_storage(options, image->shape, roles);
    if (!tiff_can_hold(options, image->shape, roles, exec->report))
        return;
    if (packed_bytes(storage.shape) > MAX_CHUNK_BYTES) {
        fail(
            exec->report,
            "a tile or a row would take more than the limit of %d MiB; use a smaller --tile, or a narrower image",
            (MAX_CHUNK_BYTES >> 20) + 1);
        return;
    }
    Image samples = take_channels(exec, image, 0, storage.shape.channels);
    encode_samples(exec, options, &samples, file);
    if (storage.has_mask)
        append_mask(exec, image, storage.shape.channels, file);
}

TiffChunk tiff_split_chunk(const EncodedFile *file, const WriteOptions *options, Shape shape,
                           Roles roles) {
    bool has_mask = tiff_storage(options, shape, roles).has_mask;
    size_t count = file->part_count - (has_mask ? png_strip_count(shape_of_mask(shape), true) : 0);
    return (TiffChunk){
        .samples = {.parts = file->parts, .part_count = count},
        .mask = {.parts = file->parts + count, .part_count = file->part_count - count}};
}

static void encode_tile(Executor *exec, const WriteOptions *options, const Metadata *metadata,
                        const Image *image, EncodedFile *file) {
    tiff_encode_chunk(exec, options, metadata->roles, image, file);
}

static bool encodes_tile_on_gpu(const WriteOptions *options, Shape shape, Roles roles) {
    return !tiff_storage(options, shape, roles).has_mask &&
           (options->tiff_compression == TIFF_JPEG || suits_png_encoder(options, shape.type));
}

const Codec tiff_tile_codec = {
    .name = "tif",
    .title = "TIFF",
    .holds_bands = true,
    .holds_mask = true,
    .holds_descriptions = true,
    .max_palette_size = MAX_TIFF_PALETTE_SIZE,
    .is_made_lossy = tiff_is_lossy,
    .encode_one = encode_tile,
    .encodes_on_gpu = encodes_tile_on_gpu,
    .capacity = {.types = EVERY, .channels = EVERY, .max_side = INT32_MAX, .max_bytes = SIZE_MAX},
};
