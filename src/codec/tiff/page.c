#include "codec/tiff/page.h"

#include <stdlib.h>

#include "codec/flaws.h"
#include "codec/icc.h"
#include "codec/raster.h"
#include "codec/tiff/decompress.h"
#include "codec/tiff/gdal_tags.h"
#include "codec/tiff/handle.h"
#include "codec/tiff/tags.h"
#include "codec/tiff/truncation.h"

enum {
    MAX_WHOLE_STRIP_BYTES = 16 << 20,
    MAX_CHUNK_BYTES = 256 << 20,
    MAX_CHUNKS = 1 << 24,
    MAX_SIDE = INT32_MAX,
    CODEC_STATE_BYTES = 512 << 10,
    // This limits the threads that read large strips, since only a few such strips are wanted at a
    // time.
    MAX_PARALLEL_STRIP_BYTES = 64 << 20,
    // When an image is decoded whole, the extra threads may together take this much memory, or a
    // sixteenth of the image if that is more.
    MAX_HELPER_BYTES = 32 << 20,
};

static size_t short_field(TIFF *tiff, uint32_t tag) {
    uint16_t value = 0;
    TIFFGetFieldDefaulted(tiff, tag, &value);
    return value;
}

static size_t long_field(TIFF *tiff, uint32_t tag) {
    uint32_t value = 0;
    TIFFGetFieldDefaulted(tiff, tag, &value);
    return value;
}

static bool find_type(size_t format, size_t bits, SampleType *type) {
    bool is_float = format == SAMPLEFORMAT_IEEEFP, is_signed = format == SAMPLEFORMAT_INT;
    if (!is_float && !is_signed && format != SAMPLEFORMAT_UINT && format != SAMPLEFORMAT_VOID)
        return false;
    size_t whole_bits = is_float || is_signed || bits > 16 || !bits ? bits : round_up(bits, 8);
    for (*type = SAMPLE_U8; *type <= SAMPLE_F64; ++*type)
        if (8 * sample_bytes(*type) == whole_bits && sample_is_float(*type) == is_float &&
            (is_float || sample_is_signed(*type) == is_signed))
            return true;
    return false;
}

// Reads the palette. Its entries should have 16 bits, but old writers stored 8-bit values in them.
static bool take_palette(TIFF *tiff, TiffPage *page) {
    uint16_t *maps[3] = {0};
    if (page->bits > 8 || !TIFFGetField(tiff, TIFFTAG_COLORMAP, &maps[0], &maps[1], &maps[2]))
        return false;
    unsigned all = 0;
    for (size_t i = 0; i < 3ul << page->bits; i++)
        all |= maps[i % 3][i / 3];
    for (size_t i = 0; i < 3ul << page->bits; i++)
        page->palette[i / 3][i % 3] = (uint8_t)(maps[i % 3][i / 3] >> (all > UINT8_MAX ? 8 : 0));
    return true;
}

// Returns the photometric interpretation. The tag has no default, so a missing one is guessed as
// libtiff's own RGBA reader does.
static size_t photometric_of(TIFF *tiff, size_t samples, size_t compression) {
    uint16_t stated;
    if (TIFFGetField(tiff, TIFFTAG_PHOTOMETRIC, &stated))
        return stated;
    bool is_fax = compression == COMPRESSION_CCITTRLE || compression == COMPRESSION_CCITTRLEW ||
                  compression == COMPRESSION_CCITTFAX3 || compression == COMPRESSION_CCITTFAX4;
    return samples > 2 ? PHOTOMETRIC_RGB : is_fax ? PHOTOMETRIC_MINISWHITE : PHOTOMETRIC_MINISBLACK;
}

static bool find_pixels(TIFF *tiff, TiffPage *page, Source *source, Report *report) {
    Shape *shape = &source->shape;
    size_t compression = page->compression,
           photometric = photometric_of(tiff, page->samples, compression);
    bool is_jpeg = compression == COMPRESSION_JPEG && page->planes == 1;
    page->is_ycbcr_jpeg = is_jpeg && photometric == PHOTOMETRIC_YCBCR && page->samples == 3;
    page->has_plain_jpegs =
        page->bits == 8 &&
        (page->is_ycbcr_jpeg ||
         (is_jpeg && photometric == PHOTOMETRIC_MINISBLACK && page->samples == 1));
    shape->channels = page->samples;
    if (!TIFFIsCODECConfigured((uint16_t)compression))
        return fail(
            report,
            "TIFF compression %zu%s is not supported; save the file with another, as `vips copy` does",
            compression,
            compression == 33003 || compression == 33005 || compression == COMPRESSION_JP2000
                ? " (JPEG 2000)"
                : "");
    bool has_type = find_type(short_field(tiff, TIFFTAG_SAMPLEFORMAT), page->bits, &shape->type);
    if (photometric == PHOTOMETRIC_PALETTE && page->samples <= 2 && has_type &&
        take_palette(tiff, page)) {
        shape->type = SAMPLE_U8;
        if (source->options.palette_index && page->samples == 1)
            source->metadata.palette.colours = (Bytes){page->palette[0], 3ul << page->bits};
        else
            shape->channels += 2;
        page->pixels = PIXELS_PALETTE;
    } else if (photometric == PHOTOMETRIC_SEPARATED && has_type &&
               (page->samples == 4 || page->samples == 5) &&
               (page->bits == 8 || page->bits == 16) && !sample_is_signed(shape->type)) {
        add_warning(report, "CMYK is read as RGB without colour management, so colours may shift");
        page->pixels = PIXELS_CMYK;
        shape->channels--;
    } else if ((photometric <= PHOTOMETRIC_RGB && compression != COMPRESSION_OJPEG) ||
               page->is_ycbcr_jpeg) {
        page->pixels = photometric == PHOTOMETRIC_MINISWHITE && !sample_is_float(shape->type)
                           ? PIXELS_INVERTED
                           : PIXELS_PLAIN;
        if (!has_type)
            return fail(
                report,
                "TIFF samples of this kind, with %zu bits, are not supported; save them as integers, float32 or float64",
                page->bits);
        if (page->bits > 8 && page->bits < 16)
            source->metadata.maxval = (1u << page->bits) - 1;
    } else {
        char why[1024];
        if (!TIFFRGBAImageOK(tiff, why))
            return fail(
                report,
                "this TIFF's colours are not supported: libtiff says \"%.200s\"; save it as RGB",
                why);
        page->pixels = PIXELS_RGBA;
        *shape = (Shape){shape->width, shape->height, 3, SAMPLE_U8};
    }
    return (shape->channels && shape->channels <= MAX_CHANNELS) ||
           fail(
               report,
               "a TIFF of %zu samples a pixel is not supported; pick up to 4, as `gdal_translate -b` does",
               page->samples);
}

static bool find_chunks(TIFF *tiff, TiffPage *page, const Source *source, Report *report) {
    Shape shape = source->shape;
    page->is_tiled = TIFFIsTiled(tiff);
    page->chunk_width = page->is_tiled ? long_field(tiff, TIFFTAG_TILEWIDTH) : shape.width;
    page->stored_height =
        long_field(tiff, page->is_tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP);
    page->chunk_height =
        page->is_tiled ? page->stored_height : min_size(page->stored_height, shape.height);
    if (!page->chunk_width || !page->chunk_height || max_size(shape.width, shape.height) > MAX_SIDE)
        return fail_corrupt(report, "tif", "its size, or that of its tiles, cannot be");
    size_t chunks = saturating_product(divide_up(shape.width, page->chunk_width) *
                                           divide_up(shape.height, page->chunk_height),
                                       page->planes);
    if (chunks > MAX_CHUNKS)
        return fail(report,
                    "%zu tiles or strips are more than the limit of %d; save it with larger ones",
                    chunks, MAX_CHUNKS);
    page->chunk_pitch =
        page->pixels == PIXELS_RGBA
            ? 4 * page->chunk_width
            : divide_up(page->chunk_width * page->samples / page->planes * page->bits, 8);
    size_t bytes = saturating_product(page->chunk_pitch * page->planes, page->chunk_height);
    page->goes_by_rows =
        !page->is_tiled && bytes > MAX_WHOLE_STRIP_BYTES && page->pixels != PIXELS_RGBA;
    if (page->goes_by_rows)
        page->chunk_height = 1;
    if ((page->goes_by_rows ? page->chunk_pitch * page->planes : bytes) > MAX_CHUNK_BYTES)
        return fail(
            report,
            "a tile or strip takes more than the limit of %d MiB; save it with smaller ones",
            MAX_CHUNK_BYTES >> 20);
    RawTag offsets = tiff_find_tag(source->file, TIFFCurrentDirOffset(tiff),
                                   page->is_tiled ? TIFFTAG_TILEOFFSETS : TIFFTAG_STRIPOFFSETS);
    page->listed_chunks = tiff_value_count(offsets);
    // The file must at least have room for an offset and a size for each chunk.
    return check_stated_size(source, 2 * chunks, source->file.size, report);
}

static void find_metadata(TIFF *tiff, TiffPage *page, Source *source) {
    Bytes file = source->file;
    size_t directory = TIFFCurrentDirOffset(tiff),
           orientation = short_field(tiff, TIFFTAG_ORIENTATION);
    if (orientation >= 1 && orientation <= 8 && !source->options.ignore_orientation)
        source->orientation = (Orientation)(orientation - 1);
    uint16_t extra_count = 0, *extras = NULL;
    TIFFGetField(tiff, TIFFTAG_EXTRASAMPLES, &extra_count, &extras);
    page->is_premultiplied = extra_count && extras[extra_count - 1] == EXTRASAMPLE_ASSOCALPHA &&
                             has_extra_channel(source->shape);
    page->jpeg_tables = tiff_find_tag(file, directory, TIFFTAG_JPEGTABLES).values;
    Metadata *metadata = &source->metadata;
    // libtiff also reports an unspecified extra sample for a file without the tag, which is how
    // OpenCV writes RGBA. So the tag must really be there.
    bool is_data = extra_count && extras[extra_count - 1] == EXTRASAMPLE_UNSPECIFIED &&
                   tiff_find_tag(file, directory, TIFFTAG_EXTRASAMPLES).values.size;
    metadata->roles = (Roles){
        .colours = source->shape.channels < 3 ? COLOURS_GREY : COLOURS_RGB,
        .alpha = has_extra_channel(source->shape) && !is_data ? source->shape.channels - 1 : 0};
    metadata->profile =
        profile_from_icc(tiff_find_tag(file, directory, TIFFTAG_ICCPROFILE).values, source->shape);
    Bytes nodata = tiff_find_tag(file, directory, TAG_GDAL_NODATA).values;
    char text[64] = "", *end = text;
    if (nodata.size && nodata.size < sizeof text)
        metadata->nodata.value = strtod(memcpy(text, nodata.data, nodata.size), &end);
    // The no-data value of a palette image is an index, so it does not apply once indices are
    // expanded to colours.
    metadata->nodata.is_set = end > text && source->shape.channels == page->samples;
}

// Finds the bit order, byte order and predictor that our own decompressor must undo. libtiff undoes
// them itself for the compressions that it decodes.
static bool find_coding(TIFF *tiff, TiffPage *page, SampleType type, Report *report) {
    page->reverses_bits = short_field(tiff, TIFFTAG_FILLORDER) == FILLORDER_LSB2MSB;
    if (!decompressor_supports(page->compression) || page->pixels == PIXELS_RGBA)
        return true;
    page->predictor = short_field(tiff, TIFFTAG_PREDICTOR);
    page->swaps_bytes = page->bits % 16 == 0 && TIFFIsByteSwapped(tiff);
    page->has_plain_deflate = (page->compression == COMPRESSION_ADOBE_DEFLATE ||
                               page->compression == COMPRESSION_DEFLATE) &&
                              tiff_rows_are_pixels(page) &&
                              page->predictor != PREDICTOR_FLOATINGPOINT && !page->swaps_bytes &&
                              !page->reverses_bits;
    return page->predictor == PREDICTOR_NONE ||
           (page->predictor == PREDICTOR_HORIZONTAL && page->bits % 8 == 0) ||
           (page->predictor == PREDICTOR_FLOATINGPOINT && sample_is_float(type)) ||
           fail(report,
                "TIFF predictor %zu is not supported for these samples of %zu bits; save the file "
                "without a predictor",
                page->predictor, page->bits);
}

Bytes tiff_chunk_bytes(Bytes file, TIFF *tiff, uint32_t number) {
    size_t offset = TIFFGetStrileOffset(tiff, number), size = TIFFGetStrileByteCount(tiff, number);
    Bytes rest = bytes_from(file, offset);
    return (Bytes){.data = rest.data, .size = offset && size <= rest.size ? size : 0};
}

// Returns the memory that decompressing the first strip takes. A stream's header sets its window
// size, and a writer gives all strips the same one. Damage is left for decoding to report.
static size_t window_of_first_strip(const Source *source, TIFF *tiff, Report *report) {
    const TiffPage *page = PARSED(source, const TiffPage);
    Decompressor *decompressor = decompressor_open(page->compression, page->reverses_bits, report);
    if (!decompressor)
        return 0;
    if (decompressor_begin(decompressor, tiff_chunk_bytes(source->file, tiff, 0), report))
        decompressor_read(decompressor, NULL, 1, &(Report){0});
    size_t bytes = decompressor_window_bytes(decompressor);
    decompressor_close(decompressor);
    return bytes;
}

static size_t find_window_bytes(const Source *source, TIFF *tiff, Report *report) {
    const TiffPage *page = PARSED(source, const TiffPage);
    size_t rows = page->goes_by_rows ? min_size(page->stored_height, source->shape.height)
                                     : page->chunk_height,
           whole = page->chunk_pitch * rows;
    if (page->pixels == PIXELS_RGBA)
        return page->planes * whole;
    switch (page->compression) {
    case COMPRESSION_ADOBE_DEFLATE:
    case COMPRESSION_DEFLATE:
        return 0;
    case COMPRESSION_ZSTD:
    case COMPRESSION_LZMA:
        return page->goes_by_rows ? min_size(whole, window_of_first_strip(source, tiff, report))
                                  : whole;
    case COMPRESSION_LERC:
    case COMPRESSION_WEBP:
        // libtiff decodes the whole tile or strip at once, into a buffer of its own.
        return 2 * whole;
    default:
        // libtiff copies a strip to reverse its bits.
        return !page->goes_by_rows   ? whole
               : page->reverses_bits ? tiff_chunk_bytes(source->file, tiff, 0).size
                                     : 0;
    }
}

static size_t chunks_in_a_plane(const Source *source) {
    const TiffPage *page = PARSED(source, const TiffPage);
    return divide_up(source->shape.width, page->chunk_width) *
           divide_up(source->shape.height, page->stored_height);
}

// Returns one worker's memory: a chunk, a row of scratch, libtiff's lists of offsets and sizes, and
// a decoder.
static size_t worker_bytes(const Source *source) {
    const TiffPage *page = PARSED(source, const TiffPage);
    return page->chunk_pitch * (page->chunk_height * page->planes + 1) +
           2 * sizeof(uint64_t) * chunks_in_a_plane(source) * page->planes + page->window_bytes +
           CODEC_STATE_BYTES;
}

size_t tiff_reading_threads(const Source *source, size_t threads) {
    const TiffPage *page = PARSED(source, const TiffPage);
    if (page->goes_by_rows)
        return 1;
    if (!page->is_tiled)
        threads = min_size(threads, MAX_PARALLEL_STRIP_BYTES /
                                        (page->chunk_pitch * page->chunk_height * page->planes));
    return max_size(min_size(threads, chunks_in_a_plane(source)), 1);
}

size_t tiff_reading_bytes(const Source *source, size_t threads) {
    const TiffPage *page = PARSED(source, const TiffPage);
    return worker_bytes(source) *
           (page->goes_by_rows ? page->planes : tiff_reading_threads(source, threads));
}

static void count_whole_decoding(Source *source) {
    size_t spare = max_size(MAX_HELPER_BYTES, packed_bytes(source->shape) / 16);
    source->heap_bytes = tiff_reading_bytes(source, 1);
    source->helper_bytes = worker_bytes(source);
    source->max_helpers = tiff_reading_threads(source, 1 + spare / source->helper_bytes) - 1;
}

bool tiff_open(Source *source, Report *report) {
    TiffHandle handle = {.file = source->file};
    TiffPage *page = PARSED(source, TiffPage);
    if (tiff_handle_open(&handle, source->options.page, report)) {
        TIFF *tiff = handle.tiff;
        source->shape.width = long_field(tiff, TIFFTAG_IMAGEWIDTH);
        source->shape.height = long_field(tiff, TIFFTAG_IMAGELENGTH);
        page->bits = short_field(tiff, TIFFTAG_BITSPERSAMPLE);
        page->samples = short_field(tiff, TIFFTAG_SAMPLESPERPIXEL);
        page->planes =
            short_field(tiff, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE ? page->samples : 1;
        page->compression = short_field(tiff, TIFFTAG_COMPRESSION);
        if (tiff_check_truncation(source, TIFFCurrentDirOffset(tiff), report) &&
            check_stated_size(source, 0, 0, report) && find_pixels(tiff, page, source, report) &&
            find_chunks(tiff, page, source, report)) {
            find_metadata(tiff, page, source);
            if (find_coding(tiff, page, source->shape.type, report))
                page->window_bytes = find_window_bytes(source, tiff, report);
            count_whole_decoding(source);
            tiff_read_gdal_tags(source, TIFFCurrentDirOffset(tiff), report);
        }
    }
    tiff_handle_close(&handle);
    return !failed(report);
}
