#include "png_files.h"

#include <isa-l/igzip_lib.h>
#include <libdeflate.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>
#include <zopfli/zopfli.h>

#include "codec/png/frame.h"
#include "random.h"

// The tool's own copy cannot allocate.
#define STB_IMAGE_WRITE_STATIC
#define STB_IMAGE_WRITE_IMPLEMENTATION
#include <stb/stb_image_write.h>

static size_t by_zlib(Bytes data, bool flushes, uint8_t *packed, size_t room, uint64_t *random) {
    z_stream zlib = {.next_in = (uint8_t *)data.data, .next_out = packed, .avail_out = (uInt)room};
    deflateInit2(&zlib, (int)random_below(random, 10), Z_DEFLATED,
                 15 - (int)random_below(random, 7) / 2, 9 - (int)random_below(random, 4),
                 (int)random_below(random, Z_FIXED + 1));
    for (size_t done = 0; flushes && done < data.size; done = zlib.total_in) {
        zlib.avail_in =
            (uInt)min_size(data.size - done,
                           random_below(random, 4) ? random_below(random, data.size / 8 + 9) : 1);
        deflate(&zlib, (int[]){Z_PARTIAL_FLUSH, Z_SYNC_FLUSH, Z_FULL_FLUSH,
                               Z_BLOCK}[random_below(random, 4)]);
    }
    zlib.avail_in = (uInt)(data.size - zlib.total_in);
    deflate(&zlib, Z_FINISH);
    deflateEnd(&zlib);
    return zlib.total_out;
}

static size_t by_isal(Bytes data, uint8_t *packed, size_t room, uint64_t *random) {
    static uint8_t scratch[ISAL_DEF_LVL3_DEFAULT];
    static struct isal_zstream isal;
    isal_deflate_stateless_init(&isal);
    isal.level = (uint32_t)random_below(random, 4);
    isal.level_buf = scratch, isal.level_buf_size = sizeof scratch;
    isal.next_in = (uint8_t *)data.data, isal.avail_in = (uint32_t)data.size;
    isal.next_out = packed, isal.avail_out = (uint32_t)room;
    isal.gzip_flag = IGZIP_ZLIB;
    isal_deflate_stateless(&isal);
    return isal.total_out;
}

static size_t pack(Compressor compressor, Bytes data, uint8_t *packed, size_t room,
                   uint64_t *random) {
    if (compressor <= BY_ZLIB_WITH_FLUSHES)
        return by_zlib(data, compressor == BY_ZLIB_WITH_FLUSHES, packed, room, random);
    if (compressor == BY_ISAL)
        return by_isal(data, packed, room, random);
    size_t size = 0;
    if (compressor == BY_LIBDEFLATE) {
        struct libdeflate_compressor *own =
            libdeflate_alloc_compressor((int)random_below(random, 13));
        size = libdeflate_zlib_compress(own, data.data, data.size, packed, room);
        libdeflate_free_compressor(own);
        return size;
    }
    unsigned char *result = NULL;
    if (compressor == BY_ZOPFLI) {
        ZopfliOptions options;
        ZopfliInitOptions(&options);
        options.numiterations = 1;
        ZopfliCompress(&options, ZOPFLI_FORMAT_ZLIB, data.data, data.size, &result, &size);
    } else {
        int own = 0;
        result = stbi_zlib_compress((uint8_t *)data.data, (int)data.size, &own, 8);
        size = (size_t)own;
    }
    memcpy(packed, result, size);
    free(result);
    return size;
}

static uint8_t skewed_byte(uint64_t *random) {
    return (uint8_t)(random_below(random, 1 + (1u << random_below(random, 7))) *
                     (random_below(random, 2) ? 1 : UINT8_MAX));
}

static void paint(uint8_t *bytes, size_t size, Residuals kind, uint64_t *random) {
    for (size_t at = 0; at < size;) {
        bool repeats = at && (kind == RESIDUALS_RUNS || kind == RESIDUALS_ECHOES) &&
                       random_below(random, 3) == 0;
        size_t distance =
            kind == RESIDUALS_RUNS || !at
                ? 1
                : 1 + random_below(random, min_size(at, 1ul << random_below(random, 17)));
        for (size_t end =
                 min_size(at + random_below(random, 2ul << random_below(random, 13)), size);
             repeats && at < end; at++)
            bytes[at] = bytes[at - distance];
        if (at < size)
            bytes[at++] =
                kind == RESIDUALS_NOISE ? (uint8_t)random_bits(random) : skewed_byte(random);
    }
    if (kind != RESIDUALS_DEFLATE)
        return;
    uint8_t *packed = malloc(2 * size + 4096);
    size_t count = by_zlib((Bytes){bytes, size}, true, packed, 2 * size + 4096, random);
    for (size_t at = 0; at < size; at++)
        bytes[at] = packed[at % count];
    free(packed);
}

static size_t damage(uint8_t *packed, size_t size, uint8_t *scratch, size_t stream_size,
                     uint64_t *random) {
    size_t kind = random_below(random, 8);
    if (kind == 0)
        return random_below(random, size);
    if (kind == 1)
        return size + 1;
    packed[random_below(random, kind == 2 ? min_size(size, 60) : size)] ^=
        (uint8_t)(1 << random_below(random, 8));
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    if (kind > 3 && libdeflate_deflate_decompress(inflater, packed + 2, size - 6, scratch,
                                                  stream_size, NULL) == LIBDEFLATE_SUCCESS)
        store_big_endian(packed + size - 4, libdeflate_adler32(1, scratch, stream_size));
    libdeflate_free_decompressor(inflater);
    return size;
}

static uint8_t *put_chunk(uint8_t *end, const char *type, const uint8_t *payload, size_t size) {
    memcpy(end + PNG_CHUNK_LEAD, payload, size);
    return png_seal_chunk(end, type, size);
}

Bytes cook_png(PngRecipe recipe, uint64_t seed) {
    static const struct {
        uint8_t kind, channels, depth;
    } formats[] = {{2, 3, 8},  {0, 1, 1},  {0, 1, 2},  {0, 1, 4}, {0, 1, 8},
                   {0, 1, 16}, {2, 3, 16}, {3, 1, 1},  {3, 1, 2}, {3, 1, 4},
                   {3, 1, 8},  {4, 2, 8},  {4, 2, 16}, {6, 4, 8}, {6, 4, 16}};
    uint64_t *random = &seed;
    __auto_type format = formats[recipe.format % COUNT_OF(formats)];
    size_t pitch = 1 + divide_up(recipe.width * format.channels * format.depth, 8),
           size = pitch * recipe.height, room = 2 * size + 4096;
    uint8_t *stream = malloc(size), *packed = calloc(room, 1), *file = malloc(14 * room),
            colours[768];
    paint(stream, size, recipe.residuals, random);
    for (size_t y = 0; y < recipe.height; y++)
        stream[y * pitch] = (uint8_t)random_below(random, 5);
    size_t packed_size = pack(recipe.compressor, (Bytes){stream, size}, packed, room, random);
    if (recipe.is_damaged)
        packed_size = damage(packed, packed_size, stream, size, random);

    uint8_t header[13] = {[8] = format.depth, format.kind},
            *end = mempcpy(file, "\x89PNG\r\n\x1a\n", 8);
    store_big_endian(header, (uint32_t)recipe.width);
    store_big_endian(header + 4, (uint32_t)recipe.height);
    end = put_chunk(end, "IHDR", header, sizeof header);
    paint(colours, sizeof colours, RESIDUALS_NOISE, random);
    if (format.kind == 3)
        end = put_chunk(end, "PLTE", colours, 3ul << format.depth);
    if (format.kind < 4 && recipe.format / COUNT_OF(formats) % 2)
        end = put_chunk(end, "tRNS", format.kind == 3 ? colours : (uint8_t[6]){0},
                        format.kind == 3 ? 2 : 2ul * format.channels);
    size_t most = 1ul << random_below(random, 22);
    for (size_t done = 0, count; done < packed_size; done += count)
        end = put_chunk(end, "IDAT", packed + done, count = min_size(packed_size - done, most));
    end = put_chunk(end, "IEND", colours, 0);
    free(stream);
    free(packed);
    return (Bytes){file, (size_t)(end - file)};
}

static void take_bytes(png_structp png, png_bytep target, size_t size) {
    Bytes *rest = png_get_io_ptr(png);
    if (size > rest->size)
        png_longjmp(png, 1);
    memcpy(target, rest->data, size);
    *rest = (Bytes){rest->data + size, rest->size - size};
}

static bool reads_as(png_structp png, png_infop info, const Image *pixels) {
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_read_png(png, info, PNG_TRANSFORM_EXPAND | PNG_TRANSFORM_SWAP_ENDIAN, NULL);
    bool is_same = png_get_rowbytes(png, info) == row_bytes(pixels->shape);
    for (size_t y = 0; y < pixels->shape.height && is_same; y++)
        is_same =
            memcmp(png_get_rows(png, info)[y], image_row(pixels, y), row_bytes(pixels->shape)) == 0;
    return is_same;
}

bool equals_libpng(Bytes file, const Image *pixels) {
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_set_read_fn(png, &file, take_bytes);
    bool is_same = reads_as(png, info, pixels);
    png_destroy_read_struct(&png, &info, NULL);
    return is_same;
}
