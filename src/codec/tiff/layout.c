#include "codec/tiff/layout.h"

#include "codec/flaws.h"
#include "codec/tiff/decompress.h"
#include "codec/tiff/handle.h"
#include "codec/tiff/jpeg2000.h"
#include "codec/tiff/pixels.h"
#include "codec/tiff/tags.h"

enum {
    MAX_WHOLE_STRIP_BYTES = 16 << 20,
    MAX_CHUNK_BYTES = 256 << 20,
    MAX_CHUNKS = 1 << 24,
    MAX_SIDE = INT32_MAX,
    CODEC_STATE_BYTES = 512 << 10,
    // This limits the threads that read large strips, since only a few such strips are wanted at a
    // time.
    MAX_PARALLEL_STRIP_BYTES = 64 << 20,
};

static bool find_chunks(TIFF *tiff, TiffLayer *layer, const Source *source, Report *report) {
    Shape shape = layer->shape;
    layer->chunk_width = layer->is_tiled ? tiff_long_field(tiff, TIFFTAG_TILEWIDTH) : shape.width;
    layer->stored_height =
        tiff_long_field(tiff, layer->is_tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP);
    layer->chunk_height =
        layer->is_tiled ? layer->stored_height : min_size(layer->stored_height, shape.height);
    if (!layer->chunk_width || !layer->chunk_height ||
        max_size(shape.width, shape.height) > MAX_SIDE)
        return fail_corrupt(report, "tif", "its size, or that of its tiles, is invalid");
    size_t chunks = saturating_product(divide_up(shape.width, layer->chunk_width) *
                                           divide_up(shape.height, layer->chunk_height),
                                       layer->planes);
    if (chunks > MAX_CHUNKS)
        return fail(report,
                    "%zu tiles or strips are more than the limit of %d; save it with larger ones",
                    chunks, MAX_CHUNKS);
    layer->chunk_pitch =
        layer->pixels == PIXELS_RGBA
            ? 4 * layer->chunk_width
            : divide_up(layer->chunk_width * layer->samples / layer->planes * layer->bits, 8);
    size_t bytes = saturating_product(layer->chunk_pitch * layer->planes, layer->chunk_height);
    layer->goes_by_rows = !layer->is_tiled && bytes > MAX_WHOLE_STRIP_BYTES &&
                          layer->pixels != PIXELS_RGBA && !tiff_is_jpeg2000(layer->compression);
    if (layer->goes_by_rows)
        layer->chunk_height = 1;
    if ((layer->goes_by_rows ? layer->chunk_pitch * layer->planes : bytes) > MAX_CHUNK_BYTES)
        return fail(
            report,
            "a tile or strip takes more than the limit of %d MiB; save it with smaller ones",
            MAX_CHUNK_BYTES >> 20);
    // The file must at least have room for an offset and a size for each chunk.
    return check_stated_size(source, 2 * chunks, layer->file.size, report);
}

// Finds the bit order, byte order and predictor that our own decompressor must undo. libtiff undoes
// them itself for the compressions that it decodes.
static bool find_coding(TIFF *tiff, TiffLayer *layer, Report *report) {
    layer->reverses_bits = tiff_short_field(tiff, TIFFTAG_FILLORDER) == FILLORDER_LSB2MSB;
    layer->swaps_bytes = layer->bits > 8 && layer->bits % 8 == 0 && TIFFIsByteSwapped(tiff);
    if (!decompressor_supports(layer->compression) || layer->pixels == PIXELS_RGBA)
        return true;
    layer->predictor = tiff_short_field(tiff, TIFFTAG_PREDICTOR);
    layer->has_plain_deflate = (layer->compression == COMPRESSION_ADOBE_DEFLATE ||
                                layer->compression == COMPRESSION_DEFLATE) &&
                               tiff_rows_are_pixels(layer) &&
                               layer->predictor != PREDICTOR_FLOATINGPOINT && !layer->swaps_bytes &&
                               !layer->reverses_bits;
    return layer->predictor == PREDICTOR_NONE ||
           (layer->predictor == PREDICTOR_HORIZONTAL && layer->bits % 8 == 0 &&
            layer->bits != 24) ||
           (layer->predictor == PREDICTOR_FLOATINGPOINT && sample_is_float(layer->unpacked_type)) ||
           fail(report,
                "TIFF predictor %zu is not supported for these samples of %zu bits; save the file "
                "without a predictor",
                layer->predictor, layer->bits);
}

// Returns the memory that decompressing the first strip takes. A stream's header sets its window
// size, and a writer gives all strips the same one. Damage is left for decoding to report.
static size_t window_of_first_strip(const TiffLayer *layer, TIFF *tiff, Report *report) {
    Decompressor *decompressor =
        decompressor_open(layer->compression, layer->reverses_bits, report);
    if (!decompressor)
        return 0;
    if (decompressor_begin(decompressor, tiff_chunk_bytes(layer->file, tiff, 0), report))
        decompressor_read(decompressor, NULL, 1, &(Report){0});
    size_t bytes = decompressor_window_bytes(decompressor);
    decompressor_close(decompressor);
    return bytes;
}

static size_t find_window_bytes(const TiffLayer *layer, TIFF *tiff, Report *report) {
    size_t rows = layer->goes_by_rows ? min_size(layer->stored_height, layer->shape.height)
                                      : layer->chunk_height,
           whole = layer->chunk_pitch * rows;
    if (layer->pixels == PIXELS_RGBA)
        return layer->planes * whole;
    if (tiff_is_jpeg2000(layer->compression)) {
        Jpeg2000Cell first =
            tiff_jpeg2000_cell(layer, tiff_chunk_bytes(layer->file, tiff, 0), 0, 0);
        return jpeg2000_cell_heap_bytes(&first);
    }
    switch (layer->compression) {
    case COMPRESSION_ADOBE_DEFLATE:
    case COMPRESSION_DEFLATE:
        return 0;
    case COMPRESSION_ZSTD:
    case COMPRESSION_LZMA:
        return layer->goes_by_rows ? min_size(whole, window_of_first_strip(layer, tiff, report))
                                   : whole;
    case COMPRESSION_LERC:
    case COMPRESSION_WEBP:
        // libtiff decodes the whole tile or strip at once, into a buffer of its own.
        return 2 * whole;
    default:
        // libtiff copies a strip to reverse its bits.
        return !layer->goes_by_rows   ? whole
               : layer->reverses_bits ? tiff_chunk_bytes(layer->file, tiff, 0).size
                                      : 0;
    }
}

static size_t chunks_in_a_plane(const TiffLayer *layer) {
    return divide_up(layer->shape.width, layer->chunk_width) *
           divide_up(layer->shape.height, layer->stored_height);
}

// Returns one worker's memory: a chunk, a row of scratch, libtiff's lists of offsets and sizes, and
// a decoder.
size_t tiff_worker_bytes(const TiffLayer *layer) {
    return layer->chunk_pitch * (layer->chunk_height * layer->planes + 1) +
           2 * sizeof(uint64_t) * chunks_in_a_plane(layer) * layer->planes + layer->window_bytes +
           layer->description_bytes + CODEC_STATE_BYTES;
}

size_t tiff_reading_threads(const TiffLayer *layer, size_t threads) {
    if (layer->goes_by_rows)
        return 1;
    if (!layer->is_tiled)
        threads = min_size(threads, MAX_PARALLEL_STRIP_BYTES /
                                        (layer->chunk_pitch * layer->chunk_height * layer->planes));
    return max_size(min_size(threads, chunks_in_a_plane(layer)), 1);
}

size_t tiff_reading_bytes(const TiffLayer *layer, size_t threads) {
    return tiff_worker_bytes(layer) *
           (layer->goes_by_rows ? layer->planes : tiff_reading_threads(layer, threads));
}

static bool check_compression(size_t compression, Report *report) {
    return tiff_is_jpeg2000(compression) || TIFFIsCODECConfigured((uint16_t)compression) ||
           fail(
               report,
               "TIFF compression %zu is not supported; export the file again with a common compression, such as deflate or LZW",
               compression);
}

static void read_layout(TIFF *tiff, TiffLayer *layer) {
    layer->shape.width = tiff_long_field(tiff, TIFFTAG_IMAGEWIDTH);
    layer->shape.height = tiff_long_field(tiff, TIFFTAG_IMAGELENGTH);
    layer->bits = tiff_short_field(tiff, TIFFTAG_BITSPERSAMPLE);
    layer->samples = tiff_short_field(tiff, TIFFTAG_SAMPLESPERPIXEL);
    layer->planes =
        tiff_short_field(tiff, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE ? layer->samples : 1;
    layer->compression = tiff_short_field(tiff, TIFFTAG_COMPRESSION);
    layer->is_tiled = TIFFIsTiled(tiff);
    layer->listed_chunks = tiff_value_count(
        tiff_find_tag(layer->file, layer->directory,
                      layer->is_tiled ? TIFFTAG_TILEOFFSETS : TIFFTAG_STRIPOFFSETS));
    layer->description_bytes =
        tiff_find_tag(layer->file, layer->directory, TIFFTAG_IMAGEDESCRIPTION).values.size;
}

bool tiff_describe_layer(Source *source, TiffLayer *layer, Report *report) {
    TiffHandle handle = {.file = layer->file};
    if (tiff_handle_open(&handle, layer->directory, report)) {
        TIFF *tiff = handle.tiff;
        read_layout(tiff, layer);
        source->shape = resized(source->shape, layer->shape.width, layer->shape.height);
        if (check_stated_size(source, 0, 0, report) &&
            check_compression(layer->compression, report) &&
            tiff_find_pixels(tiff, layer, source, report) &&
            find_chunks(tiff, layer, source, report) && find_coding(tiff, layer, report))
            layer->window_bytes = find_window_bytes(layer, tiff, report);
    }
    tiff_handle_close(&handle);
    return !failed(report);
}
