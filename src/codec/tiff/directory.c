#include "codec/tiff/directory.h"

#include <math.h>
#include <stdio.h>
#include <tiffio.h>

#include "codec/geo/item_tag.h"
#include "codec/geo/items.h"
#include "codec/icc.h"
#include "codec/tiff/entries.h"
#include "codec/tiff/place_tags.h"
#include "codec/tiff/storage.h"
#include "codec/tiff/tags.h"
#include "codec/tiff/write_ome.h"

enum {
    GHOST_AREA_BYTES = 256,
    MAX_TIFF_LEVELS = 33, // A side is below 2^32, and each level halves it.
};

typedef struct {
    const WriteOptions *options;
    const Metadata *metadata;
    TiffStorage storage;
    Bytes icc;
    ByteArray items, ome;
    size_t planes; // It is 0 unless the file is an OME-TIFF.
} Description;

// This is one directory, of an image's samples or of its mask.
typedef struct {
    const TiffImage *image;
    size_t first_chunk; // The image's chunks start at this offset in the file.
    bool is_overview, is_mask;
    // An OME-TIFF's first directory has the XML, and each full one lists its overviews.
    bool has_ome;
    size_t listed_overviews;
} Layer;

static void add_offsets(TiffWriter *writer, unsigned tag, Layer layer) {
    const TiffImage *image = layer.image;
    size_t word = writer->is_big ? 8 : 4, start = layer.first_chunk,
           values = tiff_add_entry(writer, tag, writer->is_big ? TIFF_LONG8 : TIFF_LONG,
                                   image->chunk_count);
    for (size_t i = 0; i < image->chunk_count; i++) {
        size_t skipped = layer.is_mask ? tiff_stored_bytes(image->sizes[i], 0, image->tile) : 0;
        tiff_put_number(writer, values + i * word,
                        start + skipped + (image->tile ? TILE_FRAME_BYTES : 0), word);
        start += tiff_stored_bytes(image->sizes[i], image->mask_sizes[i], image->tile);
    }
}

static void add_sizes(TiffWriter *writer, unsigned tag, Layer layer) {
    const TiffImage *image = layer.image;
    size_t values = tiff_add_entry(writer, tag, TIFF_LONG, image->chunk_count);
    for (size_t i = 0; i < image->chunk_count; i++)
        tiff_put_number(writer, values + 4 * i,
                        layer.is_mask ? image->mask_sizes[i] : image->sizes[i], 4);
}

// Returns the number of entries that the colour map needs, or 0 if the samples are no indices.
static size_t palette_entries(const Metadata *metadata, Shape shape) {
    bool has_indices = metadata->palette.colours.size && shape.channels <= 2 &&
                       (shape.type == SAMPLE_U8 || shape.type == SAMPLE_U16);
    return has_indices ? integer_greatest(shape.type) + 1 : 0;
}

static void add_palette(TiffWriter *writer, Bytes colours, size_t entries) {
    size_t values = tiff_add_entry(writer, TIFFTAG_COLORMAP, TIFF_SHORT, 3 * entries);
    for (size_t i = 0; i < min_size(colours.size, 3 * entries); i++)
        tiff_put_number(writer, values + 2 * (i % 3 * entries + i / 3), colours.data[i] * 257ul, 2);
}

// Adds a fraction that is as near to `value` as 32 bits allow, by way of its continued fraction.
static void add_fraction(TiffWriter *writer, unsigned tag, double value) {
    double best[] = {1, 0}, before[] = {0, 1};
    value = fmin(fmax(value, 1.0 / INT32_MAX), INT32_MAX);
    for (double rest = value; fabs(best[0] - value * best[1]) > 1e-14 * best[0] || !best[0];) {
        double whole = floor(rest);
        const double next[] = {whole * best[0] + before[0], whole * best[1] + before[1]};
        if (!(next[0] <= UINT32_MAX && next[1] <= UINT32_MAX))
            break;
        memcpy(before, best, sizeof best);
        memcpy(best, next, sizeof best);
        rest = 1 / (rest - whole);
    }
    tiff_add_values(writer, tag, TIFF_RATIONAL,
                    (const uint32_t[]){(uint32_t)best[0], (uint32_t)best[1]}, 1);
}

static bool is_whole_to_the_inch(double to_the_metre) {
    double to_the_inch = to_the_metre * 0.0254;
    return fabs(to_the_inch - rint(to_the_inch)) < 1e-9 * to_the_inch;
}

static unsigned resolution_unit(Resolution resolution) {
    if (resolution.is_aspect_only)
        return RESUNIT_NONE;
    return is_whole_to_the_inch(resolution.across) && is_whole_to_the_inch(resolution.down)
               ? RESUNIT_INCH
               : RESUNIT_CENTIMETER;
}

static void add_resolution(TiffWriter *writer, Resolution resolution) {
    static const double metres[] = {
        [RESUNIT_NONE] = 1, [RESUNIT_INCH] = 0.0254, [RESUNIT_CENTIMETER] = 0.01};
    double unit = metres[resolution_unit(resolution)];
    add_fraction(writer, TIFFTAG_XRESOLUTION, resolution.across * unit);
    add_fraction(writer, TIFFTAG_YRESOLUTION, resolution.down * unit);
}

static void add_extra_samples(TiffWriter *writer, TiffStorage storage) {
    size_t colours = storage.roles.colours == COLOURS_RGB ? 3 : 1;
    if (storage.shape.channels == colours)
        return;
    // All but alpha stay 0, which is EXTRASAMPLE_UNSPECIFIED.
    size_t values =
        tiff_add_entry(writer, TIFFTAG_EXTRASAMPLES, TIFF_SHORT, storage.shape.channels - colours);
    if (storage.roles.alpha)
        tiff_put_number(writer, values + 2 * (storage.roles.alpha - colours),
                        EXTRASAMPLE_UNASSALPHA, 2);
}

static void add_ycbcr_coding(TiffWriter *writer, const WriteOptions *options) {
    static const uint32_t full_range[] = {0, 1, 255, 1, 128, 1, 255, 1, 128, 1, 255, 1};
    tiff_add_repeated(writer, TIFFTAG_YCBCRSUBSAMPLING, TIFF_SHORT, 2,
                      options->jpeg_full_chroma ? 1 : 2);
    tiff_add_values(writer, TIFFTAG_REFERENCEBLACKWHITE, TIFF_RATIONAL, full_range,
                    COUNT_OF(full_range) / 2);
}

// An overview states only the no-data value.
static void add_metadata(TiffWriter *writer, const Description *description, bool is_overview) {
    const Metadata *metadata = description->metadata;
    if (!is_overview) {
        tiff_add_transform_or_points(writer, metadata);
        tiff_add_values(writer, TIFFTAG_ICCPROFILE, TIFF_UNDEFINED, description->icc.data,
                        description->icc.size);
        tiff_add_geo_keys(writer, metadata);
        tiff_add_values(writer, TAG_GDAL_METADATA, TIFF_ASCII, description->items.items,
                        description->items.count);
    }
    if (metadata->nodata.is_set) {
        char room[NUMBER_TEXT_BYTES];
        const char *text = nodata_text(metadata->nodata, description->storage.shape.type, room);
        tiff_add_values(writer, TAG_GDAL_NODATA, TIFF_ASCII, text, strlen(text) + 1);
    }
    if (!is_overview)
        tiff_add_rpc(writer, metadata);
}

// These are the values of the tags in which a mask differs from its image.
typedef struct {
    size_t samples, bits, palette_entries;
    unsigned compression, photometric, predictor, format;
} Coding;

static Coding coding_of(const Description *description, bool is_mask) {
    if (is_mask)
        return (Coding){.samples = 1,
                        .bits = 1,
                        .compression = COMPRESSION_ADOBE_DEFLATE,
                        .photometric = PHOTOMETRIC_MASK,
                        .predictor = PREDICTOR_NONE,
                        .format = SAMPLEFORMAT_UINT};
    Shape shape = description->storage.shape;
    const WriteOptions *options = description->options;
    size_t entries = palette_entries(description->metadata, shape);
    unsigned colour = options->tiff_compression == TIFF_JPEG ? PHOTOMETRIC_YCBCR : PHOTOMETRIC_RGB;
    return (Coding){.samples = shape.channels,
                    .bits = 8 * sample_bytes(shape.type),
                    .palette_entries = entries,
                    .compression = tiff_compression_code(options),
                    .photometric = description->storage.roles.colours == COLOURS_RGB ? colour
                                   : entries ? PHOTOMETRIC_PALETTE
                                             : PHOTOMETRIC_MINISBLACK,
                    .predictor = tiff_predictor(options, shape.type),
                    .format = tiff_sample_format(shape.type)};
}

// Returns the offset of the list of overviews, if there is one.
static size_t add_directory(TiffWriter *writer, Layer layer, const Description *description) {
    const TiffImage *image = layer.image;
    Coding coding = coding_of(description, layer.is_mask);
    Resolution resolution = description->metadata->resolution;
    size_t kind =
        (layer.is_overview ? FILETYPE_REDUCEDIMAGE : 0) | (layer.is_mask ? FILETYPE_MASK : 0);
    bool has_resolution = !kind && resolution.across > 0 && resolution.down > 0;
    tiff_begin_directory(writer);
    if (kind)
        tiff_add_repeated(writer, TIFFTAG_SUBFILETYPE, TIFF_LONG, 1, kind);
    tiff_add_repeated(writer, TIFFTAG_IMAGEWIDTH, TIFF_LONG, 1, image->shape.width);
    tiff_add_repeated(writer, TIFFTAG_IMAGELENGTH, TIFF_LONG, 1, image->shape.height);
    tiff_add_repeated(writer, TIFFTAG_BITSPERSAMPLE, TIFF_SHORT, coding.samples, coding.bits);
    tiff_add_repeated(writer, TIFFTAG_COMPRESSION, TIFF_SHORT, 1, coding.compression);
    tiff_add_repeated(writer, TIFFTAG_PHOTOMETRIC, TIFF_SHORT, 1, coding.photometric);
    if (layer.has_ome)
        tiff_add_values(writer, TIFFTAG_IMAGEDESCRIPTION, TIFF_ASCII, description->ome.items,
                        description->ome.count);
    if (!image->tile)
        add_offsets(writer, TIFFTAG_STRIPOFFSETS, layer);
    tiff_add_repeated(writer, TIFFTAG_SAMPLESPERPIXEL, TIFF_SHORT, 1, coding.samples);
    if (!image->tile) {
        tiff_add_repeated(writer, TIFFTAG_ROWSPERSTRIP, TIFF_LONG, 1, image->chunk_height);
        add_sizes(writer, TIFFTAG_STRIPBYTECOUNTS, layer);
    }
    if (has_resolution)
        add_resolution(writer, resolution);
    tiff_add_repeated(writer, TIFFTAG_PLANARCONFIG, TIFF_SHORT, 1, PLANARCONFIG_CONTIG);
    if (has_resolution)
        tiff_add_repeated(writer, TIFFTAG_RESOLUTIONUNIT, TIFF_SHORT, 1,
                          resolution_unit(resolution));
    if (coding.predictor != PREDICTOR_NONE)
        tiff_add_repeated(writer, TIFFTAG_PREDICTOR, TIFF_SHORT, 1, coding.predictor);
    if (coding.palette_entries)
        add_palette(writer, description->metadata->palette.colours, coding.palette_entries);
    if (image->tile) {
        tiff_add_repeated(writer, TIFFTAG_TILEWIDTH, TIFF_LONG, 1, image->tile);
        tiff_add_repeated(writer, TIFFTAG_TILELENGTH, TIFF_LONG, 1, image->tile);
        add_offsets(writer, TIFFTAG_TILEOFFSETS, layer);
        add_sizes(writer, TIFFTAG_TILEBYTECOUNTS, layer);
    }
    size_t list = layer.listed_overviews ? tiff_add_entry(writer, TIFFTAG_SUBIFD,
                                                          writer->is_big ? TIFF_IFD8 : TIFF_IFD,
                                                          layer.listed_overviews)
                                         : 0;
    if (!layer.is_mask)
        add_extra_samples(writer, description->storage);
    tiff_add_repeated(writer, TIFFTAG_SAMPLEFORMAT, TIFF_SHORT, coding.samples, coding.format);
    if (coding.photometric == PHOTOMETRIC_YCBCR)
        add_ycbcr_coding(writer, description->options);
    if (!layer.is_mask)
        add_metadata(writer, description, layer.is_overview);
    tiff_end_directory(writer);
    return list;
}

static size_t chunk_bytes_of(const TiffImage *images, size_t count) {
    size_t bytes = 0;
    for (const TiffImage *image = images; image < images + count; image++)
        for (size_t i = 0; i < image->chunk_count; i++)
            bytes += tiff_stored_bytes(image->sizes[i], image->mask_sizes[i], image->tile);
    return bytes;
}

// By this text after the header, GDAL knows a cloud-optimised file. The space after "NO" is its
// room for writing "YES" there if it edits the file.
static void write_ghost_area(char text[GHOST_AREA_BYTES], bool has_mask) {
    const char *layout = "LAYOUT=IFDS_BEFORE_DATA\n"
                         "BLOCK_ORDER=ROW_MAJOR\n"
                         "BLOCK_LEADER=SIZE_AS_UINT4\n"
                         "BLOCK_TRAILER=LAST_4_BYTES_REPEATED\n"
                         "KNOWN_INCOMPATIBLE_EDITION=NO\n ",
               *masks = has_mask ? "MASK_INTERLEAVED_WITH_IMAGERY=YES\n" : "";
    snprintf(text, GHOST_AREA_BYTES, "GDAL_STRUCTURAL_METADATA_SIZE=%06zu bytes\n%s%s",
             strlen(layout) + strlen(masks), layout, masks);
}

// The planes make up the file's chain of directories. Their overviews hang below them, outside it.
static void add_ome_directories(TiffWriter *writer, size_t size, const TiffImage *images,
                                size_t count, const Description *description) {
    size_t planes = description->planes, levels = count / planes, word = writer->is_big ? 8 : 4;
    size_t starts[MAX_TIFF_LEVELS]; // The next plane's chunks end here, at each level.
    for (size_t level = 0; level < levels; level++)
        starts[level] = size + chunk_bytes_of(images + level * planes, count - level * planes);
    for (size_t plane = 0; plane < planes; plane++) {
        size_t list = 0, chain = 0;
        for (size_t level = 0; level < levels; level++) {
            const TiffImage *image = &images[level * planes + plane];
            starts[level] -= chunk_bytes_of(image, 1);
            Layer layer = {.image = image,
                           .first_chunk = starts[level],
                           .is_overview = level > 0,
                           .has_ome = !level && !plane,
                           .listed_overviews = level ? 0 : levels - 1};
            if (level) {
                writer->link = list + (level - 1) * word;
                add_directory(writer, layer, description);
            } else {
                list = add_directory(writer, layer, description);
                chain = writer->link;
            }
        }
        writer->link = chain;
    }
}

// Writes the header and all directories, and returns their size. `size` is that same size, as an
// earlier run measured it.
static size_t write_all(TiffWriter writer, size_t size, const TiffImage *images, size_t count,
                        const Description *description) {
    char ghost_area[GHOST_AREA_BYTES] = "";
    if (description->planes) {
        tiff_put_header(&writer, "");
        add_ome_directories(&writer, size, images, count, description);
        return writer.size;
    }
    if (images->tile)
        write_ghost_area(ghost_area, description->storage.has_mask);
    tiff_put_header(&writer, ghost_area);
    for (size_t i = 0; i < count; i++) {
        Layer layer = {.image = &images[i],
                       .first_chunk = size + chunk_bytes_of(images + i + 1, count - i - 1),
                       .is_overview = i > 0};
        add_directory(&writer, layer, description);
        layer.is_mask = true;
        if (description->storage.has_mask)
            add_directory(&writer, layer, description);
    }
    return writer.size;
}

Bytes tiff_write_directories(const TiffImage *images, size_t count, size_t planes,
                             const WriteOptions *options, const Metadata *metadata,
                             Report *report) {
    TiffStorage storage = tiff_storage(options, images->shape, metadata->roles);
    Shape colours = {.channels = storage.roles.colours == COLOURS_RGB ? 3 : 1};
    Description description = {.options = options,
                               .metadata = metadata,
                               .storage = storage,
                               .planes = planes,
                               .icc = icc_unpacked(&metadata->profile, colours, report)};
    if (planes)
        write_ome_description(&description.ome, storage.shape, planes, metadata, report);
    if (planes <= 1)
        write_item_tag(&description.items, metadata, storage.shape.channels, storage.roles, report);
    TiffWriter writer = {0};
    writer.is_big =
        write_all(writer, 0, images, count, &description) + chunk_bytes_of(images, count) >
        UINT32_MAX;
    size_t size = write_all(writer, 0, images, count, &description);
    writer.bytes = failed(report) ? NULL : array_of_zeros(size, 1, report);
    if (writer.bytes)
        write_all(writer, size, images, count, &description);
    free((void *)description.icc.data);
    free(description.items.items);
    free(description.ome.items);
    return (Bytes){writer.bytes, writer.bytes ? size : 0};
}

size_t tiff_metadata_bytes(const Metadata *metadata, Shape shape) {
    return description_bytes(metadata, shape) +
           3 * sizeof(uint16_t) * palette_entries(metadata, shape);
}
