// This registers JPEG 2000, as a JP2 file or as a bare codestream, and says what its samples mean.
#include <math.h>

#include "codec/flaws.h"
#include "codec/geo/gml.h"
#include "codec/heif/boxes.h"
#include "codec/icc.h"
#include "codec/joined.h"
#include "codec/jpeg2000/container.h"
#include "codec/jpeg2000/read.h"
#include "codec/tiff/gdal_tags.h"
#include "codec/tiff/tags.h"

enum {
    CHANNEL_IS_COLOUR = 0,
    CHANNEL_IS_ALPHA = 1,
    CHANNEL_IS_PREMULTIPLIED_ALPHA = 2,
    CHANNEL_DEFINITION_BYTES = 6,
    ICC_SPACE_OFFSET = 16,
};

static bool has_signature(Bytes file) {
    return starts_jp2_file(file) || starts_codestream(file);
}

static Bytes after_end(Bytes bytes) {
    Report report = {0};
    Jp2Container container;
    if (starts_jp2_file(bytes))
        return jp2_unwrap(bytes, &container, &report) ? container.trailer : (Bytes){0};
    Codestream stream;
    TileParts parts = {0};
    bool is_open = codestream_open(&stream, bytes, &parts, &report);
    free(parts.items);
    return is_open ? stream.trailer : (Bytes){0};
}

static bool open_codestream(Source *source, Bytes bytes, Report *report) {
    Codestream *stream = &PARSED(source, Jpeg2000File)->stream;
    TileParts parts = {0};
    TilePart *kept = codestream_open(stream, bytes, &parts, report)
                         ? source_alloc(source, parts.count, sizeof *kept, report)
                         : NULL;
    stream->parts = kept ? memcpy(kept, parts.items, parts.count * sizeof *kept) : NULL;
    free(parts.items);
    source->shape = stream->shape;
    return kept != NULL;
}

// Sets which of a palette's three columns holds red, which green and which blue.
static bool order_columns(Bytes definitions, size_t columns[3], Report *report) {
    for (size_t c = 0; c < 3; c++)
        columns[c] = c;
    for (Bytes rest = bytes_from(definitions, 2); rest.size >= CHANNEL_DEFINITION_BYTES;) {
        size_t column = take_integer(&rest, 2), kind = take_integer(&rest, 2),
               colour = take_integer(&rest, 2);
        if (column >= 3)
            return fail_corrupt(report, "jp2", "it describes a component that it does not have");
        if (kind == CHANNEL_IS_ALPHA || kind == CHANNEL_IS_PREMULTIPLIED_ALPHA)
            return fail_unsupported(report, "a JPEG 2000 palette with alpha");
        if (kind == CHANNEL_IS_COLOUR && colour >= 1 && colour <= 3)
            columns[colour - 1] = column;
    }
    return (columns[0] != columns[1] && columns[1] != columns[2] && columns[0] != columns[2]) ||
           fail_corrupt(report, "jp2", "it gives one component two colours");
}

// An index past the palette's end takes its last colour, as in OpenJPEG.
static bool read_palette(Source *source, Bytes header, Report *report) {
    Jpeg2000File *file = PARSED(source, Jpeg2000File);
    Bytes table = find_box(header, "pclr"), mapping = find_box(header, "cmap");
    if (!table.data)
        return true;
    if (!HAS_AT(table, 2, "\3\7\7\7") || !HAS_AT(mapping, 0, "\0\0\1\0\0\0\1\1\0\0\1\2") ||
        source->shape.channels != 1 || source->shape.type != SAMPLE_U8)
        return fail_unsupported(report, "a JPEG 2000 palette other than 256 colours of 8-bit RGB");
    size_t stated = big_endian_at(table, 0, 2), count = (size_t)1 << file->stream.bits;
    Bytes entries = bytes_from(table, 6);
    if (!stated || entries.size < 3 * stated)
        return fail_corrupt(report, "jp2", "its palette is cut short");
    size_t columns[3];
    if (!order_columns(find_box(header, "cdef"), columns, report))
        return false;
    uint8_t *colours = source_alloc(source, count, 3, report);
    if (!colours)
        return false;
    for (size_t i = 0; i < count; i++)
        for (size_t c = 0; c < 3; c++)
            colours[3 * i + c] = entries.data[3 * min_size(i, stated - 1) + columns[c]];
    source->palette_size = count;
    source->metadata.is_categorical = true;
    if (source->options.palette_index) {
        source->metadata.palette.colours = (Bytes){colours, 3 * count};
    } else {
        file->recipe.palette = (Bytes){colours, 3 * count};
        source->shape.channels = 3;
    }
    return true;
}

// The colours are put first and in their order, and the other components follow in theirs.
static bool read_channel_definitions(Source *source, Bytes definitions, Report *report) {
    PixelRecipe *recipe = &PARSED(source, Jpeg2000File)->recipe;
    Roles *roles = &source->metadata.roles;
    size_t channels = source->shape.channels, colours = roles->colours == COLOURS_RGB ? 3 : 1;
    size_t alpha = SIZE_MAX, placed = 0, order[MAX_CHANNELS] = {0, 1, 2, 3};
    for (Bytes rest = bytes_from(definitions, 2); rest.size >= CHANNEL_DEFINITION_BYTES;) {
        size_t component = take_integer(&rest, 2), kind = take_integer(&rest, 2),
               colour = take_integer(&rest, 2);
        if (component >= channels)
            return fail_corrupt(report, "jp2", "it describes a component that it does not have");
        if (kind == CHANNEL_IS_PREMULTIPLIED_ALPHA)
            return fail_unsupported(report, "JPEG 2000 with premultiplied alpha");
        if (kind == CHANNEL_IS_ALPHA && alpha == SIZE_MAX)
            alpha = component;
        if (kind == CHANNEL_IS_COLOUR && colour >= 1 && colour <= colours)
            order[colour - 1] = component;
    }
    for (size_t i = 0; i < colours; i++) {
        recipe->is_reordered |= order[i] != i;
        placed |= (size_t)1 << min_size(order[i], MAX_CHANNELS);
    }
    roles->alpha = alpha < channels && alpha >= colours ? alpha : 0;
    if (!recipe->is_reordered)
        return true;
    if (channels > MAX_CHANNELS)
        return fail_unsupported(report,
                                "JPEG 2000 of over four components whose colours are moved");
    if ((size_t)__builtin_popcountl(placed) != colours)
        return fail_corrupt(report, "jp2", "it gives one component two colours");
    roles->alpha = 0;
    for (size_t component = 0, next = colours; component < channels; component++)
        if (!(placed >> component & 1)) {
            roles->alpha = component == alpha ? next : roles->alpha;
            order[next++] = component;
        }
    for (size_t i = 0; i < channels; i++)
        recipe->components[i] = (uint8_t)order[i];
    return true;
}

static bool read_roles(Source *source, const Jp2Container *container, Report *report) {
    Jpeg2000File *file = PARSED(source, Jpeg2000File);
    Shape shape = source->shape;
    unsigned space = container->colour_space;
    if (HAS_AT(container->icc, ICC_SPACE_OFFSET, "RGB "))
        space = JP2_SPACE_SRGB;
    else if (HAS_AT(container->icc, ICC_SPACE_OFFSET, "GRAY"))
        space = JP2_SPACE_GREY;
    else if (container->icc.size || (space && (space < JP2_SPACE_SRGB || space > JP2_SPACE_SYCC)))
        return fail_unsupported(report, "JPEG 2000 whose colours are not grey, RGB or sYCC");
    if (file->stream.has_subsampled_chroma ||
        (space == JP2_SPACE_SYCC && file->stream.shape.channels >= 3)) {
        if (sample_is_signed(shape.type))
            return fail_unsupported(report, "JPEG 2000 with signed sYCC");
        file->recipe.ycbcr = YCBCR_OF_FILES;
        space = JP2_SPACE_SRGB;
    }
    bool is_picture =
        shape.channels <= MAX_CHANNELS && !container->geotiff.size && !container->gml.size;
    bool is_rgb = shape.channels >= 3 && (space ? space != JP2_SPACE_GREY : is_picture);
    source->metadata.roles = (Roles){.colours = is_rgb ? COLOURS_RGB : COLOURS_GREY};
    source->metadata.profile = profile_from_icc(
        container->icc, (Shape){.channels = is_rgb || source->palette_size ? 3 : 1});
    Bytes definitions = find_box(container->header, "cdef");
    if (definitions.size && !source->palette_size)
        return read_channel_definitions(source, definitions, report);
    if (is_picture && shape.channels == (is_rgb ? 4 : 2))
        source->metadata.roles.alpha = shape.channels - 1;
    return true;
}

// Each direction has a fraction and a power of ten, which give the pixels to a metre.
static Resolution read_resolution(Bytes header) {
    Bytes boxes = find_box(header, "res "), stated = find_box(boxes, "resc");
    stated = stated.size ? stated : find_box(boxes, "resd");
    double values[2];
    for (size_t i = 0; i < 2; i++) {
        double above = big_endian_at(stated, 4 * i, 2), below = big_endian_at(stated, 4 * i + 2, 2);
        if (stated.size < 10 || above == 0 || below == 0)
            return (Resolution){0};
        values[i] = above / below * pow(10, (int8_t)stated.data[8 + i]);
    }
    return (Resolution){.across = values[1], .down = values[0]};
}

static void read_place(Source *source, const Jp2Container *container, Report *report) {
    if (tiff_has_signature(container->geotiff))
        tiff_read_place_of_other_file(source, container->geotiff, report);
    if (container->gml.size && !source->metadata.georeference &&
        !read_gml_place(source, container->gml, report))
        refuse_results(
            source, report,
            "its GML does not state a north-up grid with an EPSG code, so a result would lose its place; make a GeoTIFF with gdal_translate first");
}

static bool open_jpeg2000(Source *source, Report *report) {
    const Codestream *stream = &PARSED(source, const Jpeg2000File)->stream;
    const ReadOptions *options = &source->options;
    Jp2Container container;
    if (!jp2_unwrap(source->file, &container, report) ||
        !open_codestream(source, container.codestream, report) ||
        !check_not_joined(stream->trailer.size ? stream->trailer : container.trailer, report) ||
        !read_palette(source, container.header, report) || !read_roles(source, &container, report))
        return false;
    bool is_measurement = options->is_categorical || options->is_placed_by_sidecar ||
                          container.geotiff.size || container.gml.size;
    if (stream->bits % 8 && !sample_is_signed(stream->shape.type) && !source->palette_size &&
        !is_measurement)
        source->metadata.maxval = (1u << stream->bits) - 1;
    source->metadata.resolution = read_resolution(container.header);
    read_place(source, &container, report);
    jpeg2000_count_decoding(source);
    return check_stated_size(source, 0, 0, report);
}

static const Codec jpeg2000_codec = {
    .name = "jp2",
    .title = "JPEG 2000",
    .other_extensions = (const char *const[]){"j2k", "j2c", "jpc", NULL},
    .rank = 49,
    .has_signature = has_signature,
    .after_end = after_end,
    .open = open_jpeg2000,
    .decode = jpeg2000_decode,
    .plan_strips = jpeg2000_plan_strips,
    .open_strips = jpeg2000_open_strips,
    .holds_bands = true,
};
REGISTER_CODEC(jpeg2000_codec);
