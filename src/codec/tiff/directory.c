#include "codec/tiff/directory.h"

#include <stdio.h>
#include <tiffio.h>

#include "codec/icc.h"
#include "codec/raster.h"
#include "codec/tiff/chunk.h"
#include "codec/tiff/tags.h"

enum {
    MAX_ENTRIES = 32,
    PALETTE_ENTRIES = 256,
};

// A Writer first runs with `bytes` set to NULL, to measure the size, and then runs again to write.
typedef struct {
    uint8_t *bytes;
    size_t size;
    bool is_big;
    size_t directory, entries; // the open directory's offset, and its entries so far
    size_t link;               // where the next directory's offset goes
} Writer;

static void put_at(const Writer *writer, size_t offset, uint64_t number, size_t bytes) {
    if (writer->bytes)
        memcpy(writer->bytes + offset, &number, bytes);
}

static size_t word_bytes(const Writer *writer) {
    return writer->is_big ? 8 : 4;
}

static size_t entry_at(const Writer *writer, size_t index) {
    return writer->directory + (writer->is_big ? 8 : 2) + index * (4 + 2 * word_bytes(writer));
}

// Adds an entry, and returns the offset for its values. Tags must be added in rising order.
static size_t add_entry(Writer *writer, unsigned tag, unsigned type, size_t count) {
    size_t entry = entry_at(writer, writer->entries++), word = word_bytes(writer);
    size_t bytes = count * (size_t)TIFFDataWidth((TIFFDataType)type),
           values_offset = entry + 4 + word;
    put_at(writer, entry, tag | type << 16, 4);
    put_at(writer, entry + 4, count, word);
    if (bytes <= word)
        return values_offset;
    put_at(writer, values_offset, writer->size, word);
    values_offset = writer->size;
    writer->size += round_up(bytes, 8);
    return values_offset;
}

static void add_repeated(Writer *writer, unsigned tag, unsigned type, size_t count, size_t value) {
    size_t values_offset = add_entry(writer, tag, type, count), bytes = type == TIFF_SHORT ? 2 : 4;
    for (size_t i = 0; i < count; i++)
        put_at(writer, values_offset + i * bytes, value, bytes);
}

static void add_raw(Writer *writer, unsigned tag, RawTag raw, bool is_big_endian) {
    size_t width = (size_t)TIFFDataWidth((TIFFDataType)raw.type);
    if (!raw.values.size)
        return;
    size_t values_offset = add_entry(writer, tag, raw.type, raw.values.size / width);
    if (writer->bytes && is_big_endian && width > 1)
        copy_swapped(writer->bytes + values_offset, raw.values.data, raw.values.size, width);
    else if (writer->bytes)
        memcpy(writer->bytes + values_offset, raw.values.data, raw.values.size);
}

static void add_offsets(Writer *writer, unsigned tag, const TiffImage *image, size_t offset) {
    size_t values_offset =
        add_entry(writer, tag, writer->is_big ? TIFF_LONG8 : TIFF_LONG, image->chunk_count);
    for (size_t i = 0; i < image->chunk_count; offset += image->sizes[i++])
        put_at(writer, values_offset + i * word_bytes(writer), offset, word_bytes(writer));
}

static void add_sizes(Writer *writer, unsigned tag, const TiffImage *image) {
    size_t values_offset = add_entry(writer, tag, TIFF_LONG, image->chunk_count);
    for (size_t i = 0; i < image->chunk_count; i++)
        put_at(writer, values_offset + 4 * i, image->sizes[i], 4);
}

static void add_palette(Writer *writer, Bytes colours) {
    size_t values_offset = add_entry(writer, TIFFTAG_COLORMAP, TIFF_SHORT, 3ul * PALETTE_ENTRIES);
    for (size_t i = 0; i < colours.size; i++)
        put_at(writer, values_offset + 2 * (i % 3 * PALETTE_ENTRIES + i / 3),
               colours.data[i] * 257ul, 2);
}

typedef struct {
    const WriteOptions *options;
    const Metadata *metadata;
    Bytes icc;
} Description;

static void add_metadata(Writer *writer, const Description *description, bool is_overview) {
    const Metadata *metadata = description->metadata;
    if (!is_overview)
        add_raw(writer, TIFFTAG_ICCPROFILE, (RawTag){TIFF_UNDEFINED, description->icc}, false);
    char text[32];
    size_t length = (size_t)snprintf(text, sizeof text, "%.17g", metadata->nodata.value);
    if (metadata->nodata.is_set)
        add_raw(writer, TAG_GDAL_NODATA, (RawTag){TIFF_ASCII, {(uint8_t *)text, length + 1}},
                false);
}

static void add_directory(Writer *writer, const TiffImage *image, bool is_overview,
                          size_t first_chunk, const Description *description) {
    Shape shape = image->shape;
    const WriteOptions *options = description->options;
    Bytes colours = description->metadata->palette.colours;
    bool is_colour = colour_channels(shape) == 3,
         is_ycbcr = is_colour && options->tiff_compression == TIFF_JPEG;
    bool is_indexed = colours.size && pixel_bytes(shape) == 1;
    put_at(writer, writer->link, writer->directory = writer->size, word_bytes(writer));
    writer->entries = 0;
    writer->size = round_up(entry_at(writer, MAX_ENTRIES), 8);
    if (is_overview)
        add_repeated(writer, TIFFTAG_SUBFILETYPE, TIFF_LONG, 1, FILETYPE_REDUCEDIMAGE);
    add_repeated(writer, TIFFTAG_IMAGEWIDTH, TIFF_LONG, 1, shape.width);
    add_repeated(writer, TIFFTAG_IMAGELENGTH, TIFF_LONG, 1, shape.height);
    add_repeated(writer, TIFFTAG_BITSPERSAMPLE, TIFF_SHORT, shape.channels,
                 8 * sample_bytes(shape.type));
    add_repeated(writer, TIFFTAG_COMPRESSION, TIFF_SHORT, 1, tiff_compression_code(options));
    add_repeated(writer, TIFFTAG_PHOTOMETRIC, TIFF_SHORT, 1,
                 is_ycbcr     ? PHOTOMETRIC_YCBCR
                 : is_colour  ? PHOTOMETRIC_RGB
                 : is_indexed ? PHOTOMETRIC_PALETTE
                              : PHOTOMETRIC_MINISBLACK);
    if (!image->tile)
        add_offsets(writer, TIFFTAG_STRIPOFFSETS, image, first_chunk);
    add_repeated(writer, TIFFTAG_SAMPLESPERPIXEL, TIFF_SHORT, 1, shape.channels);
    if (!image->tile) {
        add_repeated(writer, TIFFTAG_ROWSPERSTRIP, TIFF_LONG, 1, image->chunk_height);
        add_sizes(writer, TIFFTAG_STRIPBYTECOUNTS, image);
    }
    add_repeated(writer, TIFFTAG_PLANARCONFIG, TIFF_SHORT, 1, PLANARCONFIG_CONTIG);
    if (tiff_predictor(options, shape.type) != PREDICTOR_NONE)
        add_repeated(writer, TIFFTAG_PREDICTOR, TIFF_SHORT, 1, tiff_predictor(options, shape.type));
    if (is_indexed)
        add_palette(writer, colours);
    if (image->tile) {
        add_repeated(writer, TIFFTAG_TILEWIDTH, TIFF_LONG, 1, image->tile);
        add_repeated(writer, TIFFTAG_TILELENGTH, TIFF_LONG, 1, image->tile);
        add_offsets(writer, TIFFTAG_TILEOFFSETS, image, first_chunk);
        add_sizes(writer, TIFFTAG_TILEBYTECOUNTS, image);
    }
    if (has_extra_channel(shape))
        add_repeated(writer, TIFFTAG_EXTRASAMPLES, TIFF_SHORT, 1,
                     !description->metadata->roles.alpha ? EXTRASAMPLE_UNSPECIFIED
                                                         : EXTRASAMPLE_UNASSALPHA);
    add_repeated(writer, TIFFTAG_SAMPLEFORMAT, TIFF_SHORT, shape.channels,
                 tiff_sample_format(shape.type));
    if (is_ycbcr)
        add_repeated(writer, TIFFTAG_YCBCRSUBSAMPLING, TIFF_SHORT, 2,
                     options->jpeg_full_chroma ? 1 : 2);
    if (is_ycbcr)
        add_raw(writer, TIFFTAG_REFERENCEBLACKWHITE,
                (RawTag){TIFF_RATIONAL,
                         {(const uint8_t *)(const uint32_t[]){0, 1, 255, 1, 128, 1, 255, 1, 128, 1,
                                                              255, 1},
                          48}},
                false);
    add_metadata(writer, description, is_overview);
    put_at(writer, writer->directory, writer->entries, writer->is_big ? 8 : 2);
    writer->link = entry_at(writer, writer->entries);
}

static size_t chunk_bytes_of(const TiffImage *images, size_t count) {
    size_t bytes = 0;
    for (const TiffImage *image = images; image < images + count; image++)
        for (size_t i = 0; i < image->chunk_count; i++)
            bytes += image->sizes[i];
    return bytes;
}

// Writes the header and all directories, and returns their size. `size` is that same size, as an
// earlier run measured it.
static size_t write_all(Writer writer, size_t size, const TiffImage *images, size_t count,
                        const Description *description) {
    writer.link = word_bytes(&writer);
    writer.size = 2 * writer.link;
    put_at(&writer, 0,
           writer.is_big ? TIFF_LITTLEENDIAN | TIFF_VERSION_BIG << 16 | 8ul << 32
                         : TIFF_LITTLEENDIAN | TIFF_VERSION_CLASSIC << 16,
           8);
    for (size_t i = 0; i < count; i++)
        add_directory(&writer, &images[i], i > 0,
                      size + chunk_bytes_of(images + i + 1, count - i - 1), description);
    return writer.size;
}

Bytes tiff_write_directories(const TiffImage *images, size_t count, const WriteOptions *options,
                             const Metadata *metadata, Report *report) {
    Description description = {.options = options,
                               .metadata = metadata,
                               .icc = icc_unpacked(&metadata->profile, images->shape, report)};
    Writer writer = {0};
    writer.is_big =
        write_all(writer, 0, images, count, &description) + chunk_bytes_of(images, count) >
        UINT32_MAX;
    size_t size = write_all(writer, 0, images, count, &description);
    writer.bytes = array_of_zeros(size, 1, report);
    if (writer.bytes)
        write_all(writer, size, images, count, &description);
    free((void *)description.icc.data);
    return (Bytes){writer.bytes, writer.bytes ? size : 0};
}
