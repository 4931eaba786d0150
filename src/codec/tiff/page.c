#include "codec/tiff/page.h"

#include <math.h>

#include "codec/colour.h"
#include "codec/flaws.h"
#include "codec/icc.h"
#include "codec/levels.h"
#include "codec/slide/vendor.h"
#include "codec/tiff/choice.h"
#include "codec/tiff/gdal_tags.h"
#include "codec/tiff/holes.h"
#include "codec/tiff/jpeg2000.h"
#include "codec/tiff/layout.h"
#include "codec/tiff/page_index.h"
#include "codec/tiff/parts.h"
#include "codec/tiff/read_page.h"
#include "codec/tiff/resolution.h"
#include "codec/tiff/tags.h"
#include "codec/tiff/truncation.h"

enum {
    MAX_OVERVIEWS = 64,
};

// Reads the number as GDAL does, which knows decimal commas and the spellings of Microsoft's C.
static NoData read_nodata(Bytes file, size_t directory) {
    Bytes stated = tiff_find_tag(file, directory, TAG_GDAL_NODATA).values;
    char text[512] = "", *end;
    if (!stated.size || stated.size >= sizeof text)
        return (NoData){0};
    char *comma = strchr(memcpy(text, stated.data, stated.size), ',');
    if (comma)
        *comma = '.';
    double value = strtod(text, &end);
    if (*end == '#')
        value = strncmp(end, "#INF", 4) == 0 ? copysign(INFINITY, value) : NAN;
    return (NoData){.is_set = end > text, .value = value};
}

static bool has_geographic_tags(Bytes file, size_t directory) {
    static const unsigned tags[] = {TAG_PIXEL_SCALE,       TAG_TIE_POINTS,    TAG_TRANSFORMATION,
                                    TAG_GEO_KEYS,          TAG_GDAL_METADATA, TAG_GDAL_NODATA,
                                    TIFFTAG_RPCCOEFFICIENT};
    for (size_t i = 0; i < COUNT_OF(tags); i++)
        if (tiff_find_tag(file, directory, tags[i]).values.size)
            return true;
    return false;
}

static TiffLayer layer_of_channel(const Source *source, const Survey *survey, const Stack *stack,
                                  size_t number) {
    const ReadOptions *options = &source->options;
    StackChannel channel = stack->channels.items[number];
    const Outline *it = &survey->outlines[channel.index],
                  *page = it->part == PART_OVERVIEW ? &survey->outlines[it->owner] : it;
    bool is_channel = stack->channels.count > 1;
    NoData nodata =
        options->nodata.is_set ? options->nodata : read_nodata(source->file, it->offset);
    const uint8_t *darkness = options->background_darkness;
    return (TiffLayer){
        .is_of_slide = is_from_aperio(survey->outlines) || vendor_of_tiff(source->file),
        .background_darkness = {darkness[0], darkness[1], darkness[2]},
        .file = source->file,
        .directory = it->offset,
        .plane_offset = channel.plane_offset,
        .use = is_channel ? LAYER_CHANNEL : LAYER_PICTURE,
        .keeps_values = is_channel || options->is_categorical || options->is_placed_by_sidecar ||
                        has_geographic_tags(source->file, page->offset),
        .nodata = nodata.is_set || it == page ? nodata : read_nodata(source->file, page->offset)};
}

static bool add_channels(Source *source, const Survey *survey, const Stack *stack, Report *report) {
    TiffPage *page = PARSED(source, TiffPage);
    size_t channels = 0;
    for (size_t i = 0; i < stack->channels.count; i++) {
        TiffLayer *layer = i ? &page->others[i - 1] : &page->first;
        *layer = layer_of_channel(source, survey, stack, i);
        layer->first_channel = channels;
        if (!tiff_check_own_tags(source, layer->directory, report) ||
            !tiff_describe_layer(source, layer, report))
            return false;
        Shape shape = layer->shape, first = page->first.shape;
        if (shape.width != first.width || shape.height != first.height || shape.type != first.type)
            return fail_corrupt(report, "tif", "its channels differ in size or sample type");
        if (layer->plane_offset && layer->pixels == PIXELS_RGBA)
            return fail_unsupported(report, "an ImageJ stack in this colour space");
        channels += shape.channels;
        page->layer_count++;
    }
    source->shape = page->first.shape;
    source->shape.channels = channels;
    source->metadata.roles =
        page->layer_count > 1 ? (Roles){.colours = COLOURS_GREY} : page->first.roles;
    return check_channel_count(channels, report);
}

static bool add_mask(Source *source, Bytes file, size_t directory, Report *report) {
    TiffPage *page = PARSED(source, TiffPage);
    Roles *roles = &source->metadata.roles;
    Shape shape = source->shape;
    TiffLayer *mask = &page->others[page->layer_count++ - 1];
    *mask = (TiffLayer){.file = file,
                        .directory = directory,
                        .use = LAYER_MASK,
                        .keeps_values = true,
                        .first_channel = band_count(shape, *roles),
                        .only_clears = roles->has_mask};
    if (!tiff_describe_layer(source, mask, report))
        return false;
    if (mask->shape.width != shape.width || mask->shape.height != shape.height ||
        mask->pixels != PIXELS_PLAIN || mask->shape.type != SAMPLE_U8)
        return fail(report, "the mask is not an image of %zux%zu pixels and up to 8 bits",
                    shape.width, shape.height);
    if (mask->samples > 1)
        add_warning(report,
                    "each band has a mask of its own, so a pixel counts as valid only where "
                    "all of its bands are");
    source->shape.channels = mask->first_channel + 1;
    roles->has_mask = true;
    return true;
}

// The file holds the mask of the first page, and then those of its overviews.
static bool add_external_mask(Source *source, const Outline *picture, Report *report) {
    Bytes file = source->options.mask_file;
    Report own = {0};
    Survey masks = {0};
    if (!tiff_has_signature(file)) {
        fail(&own, "it is not a TIFF file");
    } else if (tiff_survey(file, &masks, &own)) {
        const Outline *mask = masks.outlines;
        for (size_t i = masks.count; i-- > 0;)
            if (has_same_size(&masks.outlines[i], picture))
                mask = &masks.outlines[i];
        add_mask(source, file, mask->offset, &own);
    }
    tiff_survey_close(&masks);
    if (failed(&own))
        fail_as(report, own.failure, "its .msk file cannot be used: %s", own.cause);
    report_merge(report, &own, NULL);
    return !failed(report);
}

static bool is_of_first_page(const Survey *survey, size_t index) {
    const Outline *it = &survey->outlines[index];
    return index == 0 || (it->part == PART_OVERVIEW && it->owner == 0);
}

static bool add_layers(Source *source, const Survey *survey, const Stack *stack, Report *report) {
    TiffPage *page = PARSED(source, TiffPage);
    size_t index = stack->channels.items[0].index;
    const Outline *mask = tiff_mask_of(survey, index);
    bool has_mask_file = source->options.mask_file.size && is_of_first_page(survey, index);
    size_t others = stack->channels.count - 1 + (mask || has_mask_file);
    if (others && !(page->others = source_alloc(source, others, sizeof(TiffLayer), report)))
        return false;
    if (!add_channels(source, survey, stack, report))
        return false;
    page->kept_bytes = others * (sizeof(TiffLayer) + sizeof(Band) + MAX_CHANNEL_NAME_BYTES) +
                       page->first.palette.size;
    if (mask)
        return tiff_check_own_tags(source, mask->offset, report) &&
               add_mask(source, source->file, mask->offset, report);
    return !has_mask_file || add_external_mask(source, &survey->outlines[index], report);
}

static bool name_bands(Source *source, const Stack *stack, Report *report) {
    const TiffPage *page = PARSED(source, const TiffPage);
    for (size_t i = 0; i < stack->channels.count; i++) {
        const TiffLayer *layer = tiff_layer(page, i);
        if (!stack->channels.items[i].name || layer->shape.channels > 1)
            continue;
        Band *bands = source_bands(source, report);
        if (!bands)
            return false;
        bands[layer->first_channel].name = stack->channels.items[i].name;
    }
    return true;
}

static int compare_larger_first(const void *a, const void *b) {
    const Size *left = a, *right = b;
    size_t left_area = left->width * left->height, right_area = right->width * right->height;
    return (left_area < right_area) - (left_area > right_area);
}

// Each channel of a stack may have its own overviews, so a size is listed only once.
static bool list_overviews(Source *source, const Survey *survey, const Stack *stack,
                           Report *report) {
    size_t first = stack->channels.items[0].index,
           last = stack->channels.items[stack->channels.count - 1].index, count = 0;
    Size sizes[MAX_OVERVIEWS];
    for (const Outline *it = survey->outlines; it < survey->outlines + survey->count; it++) {
        bool is_new = it->part == PART_OVERVIEW && (it->owner == first || it->owner == last);
        for (size_t i = 0; is_new && i < count; i++)
            is_new = sizes[i].width != it->width || sizes[i].height != it->height;
        if (is_new && count < MAX_OVERVIEWS)
            sizes[count++] = (Size){.width = it->width, .height = it->height};
    }
    if (!count)
        return true;
    qsort(sizes, count, sizeof *sizes, compare_larger_first);
    Size *kept = source_alloc(source, count, sizeof *kept, report);
    if (!kept)
        return false;
    source->overviews = memcpy(kept, sizes, count * sizeof *kept);
    source->overview_count = count;
    return true;
}

// Returns the index of the page's overview of this size, or SIZE_MAX. Where a stack's overviews all
// follow its last channel, they are in the order of the channels.
static size_t find_overview(const Survey *survey, const Stack *stack, size_t channel, Size size) {
    size_t own = stack->channels.items[channel].index, shared = SIZE_MAX, shared_count = 0,
           last = stack->channels.items[stack->channels.count - 1].index;
    for (size_t i = 0; i < survey->count; i++) {
        const Outline *it = &survey->outlines[i];
        if (it->part != PART_OVERVIEW || it->width != size.width || it->height != size.height)
            continue;
        if (it->owner == own && own != last)
            return i;
        if (it->owner == last && shared_count++ <= channel)
            shared = i;
    }
    return own == last || shared_count == stack->channels.count ? shared : SIZE_MAX;
}

static void find_holes(Source *source, const Survey *survey, const Stack *stack) {
    const Outline *full = &survey->outlines[stack->channels.items[0].index];
    for (size_t i = 0; i < source->overview_count && is_from_aperio(full); i++) {
        size_t index = find_overview(survey, stack, 0, source->overviews[i]);
        if (index != SIZE_MAX && tiff_level_has_holes(source->file, &survey->outlines[index], full))
            source->overviews_with_holes |= (uint64_t)1 << i;
    }
}

static bool add_layers_of_level(Source *source, const Survey *survey, const Stack *stack,
                                Report *report) {
    if (!source->options.level)
        return add_layers(source, survey, stack, report);
    Stack level = {0};
    check_level_exists(source, report);
    for (size_t i = 0; i < stack->channels.count && !failed(report); i++) {
        StackChannel channel = {
            .index = find_overview(survey, stack, i, level_size(source, source->options.level))};
        if (channel.index == SIZE_MAX)
            fail(report, "its channel %zu has no level %zu; add --level 0", i,
                 source->options.level);
        else
            (void)ARRAY_APPEND(level.channels, channel, report);
    }
    if (level.channels.count && !failed(report))
        add_layers(source, survey, &level, report);
    free(level.channels.items);
    return !failed(report);
}

static const char *compression_name(size_t compression) {
    static const struct {
        uint16_t code;
        const char *name;
    } names[] = {{COMPRESSION_NONE, "none"},       {COMPRESSION_CCITTRLE, "ccitt-rle"},
                 {COMPRESSION_CCITTFAX3, "fax3"},  {COMPRESSION_CCITTFAX4, "fax4"},
                 {COMPRESSION_LZW, "lzw"},         {COMPRESSION_OJPEG, "old-jpeg"},
                 {COMPRESSION_JPEG, "jpeg"},       {COMPRESSION_ADOBE_DEFLATE, "deflate"},
                 {COMPRESSION_DEFLATE, "deflate"}, {COMPRESSION_PACKBITS, "packbits"},
                 {COMPRESSION_JBIG, "jbig"},       {COMPRESSION_LERC, "lerc"},
                 {COMPRESSION_LZMA, "lzma"},       {COMPRESSION_ZSTD, "zstd"},
                 {COMPRESSION_WEBP, "webp"}};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (names[i].code == compression)
            return names[i].name;
    if (tiff_is_jpeg2000(compression))
        return "jpeg2000";
    const TIFFCodec *codec = TIFFFindCODEC((uint16_t)compression);
    return codec ? codec->name : NULL;
}

static void describe_values(Source *source, const TiffLayer *layer) {
    Metadata *metadata = &source->metadata;
    metadata->maxval = layer->maxval;
    metadata->is_on_glass = tiff_is_on_glass(layer);
    metadata->is_categorical = layer->palette.size > 0;
    source->palette_size = layer->samples == 1 ? layer->palette.size / 3 : 0;
    if (layer->pixels == PIXELS_PALETTE) {
        // The no-data value is an index, for which the colours have a mask.
        source->has_masked_nodata = layer->roles.has_mask;
        return;
    }
    metadata->palette.colours = layer->palette;
    if (layer->shape.channels == layer->samples)
        metadata->nodata = layer->nodata;
}

static void describe_page(Source *source, const Survey *survey, const Stack *stack) {
    const TiffLayer *layer = &PARSED(source, const TiffPage)->first;
    Bytes file = source->file;
    Metadata *metadata = &source->metadata;
    describe_values(source, layer);
    size_t index = stack->channels.items[0].index, directory = survey->outlines[index].offset;
    if (index && is_of_first_page(survey, index))
        source->first_page_size =
            (Size){.width = survey->outlines[0].width, .height = survey->outlines[0].height};
    source->compression = compression_name(layer->compression);
    Shape colours = {.channels =
                         metadata->roles.colours == COLOURS_RGB || layer->palette.size ? 3 : 1};
    metadata->profile =
        profile_from_icc(tiff_find_tag(file, directory, TIFFTAG_ICCPROFILE).values, colours);
    size_t orientation =
        tiff_value_at(file, tiff_find_tag(file, directory, TIFFTAG_ORIENTATION), 0);
    if (orientation >= 1 && orientation <= 8 && !source->options.ignore_orientation)
        source->orientation = (Orientation)(orientation - 1);
    Resolution stored = tiff_resolution(survey, index, stack->resolution);
    metadata->resolution = stored;
    if (source->orientation >= ORIENT_TRANSPOSE) {
        metadata->resolution.across = stored.down;
        metadata->resolution.down = stored.across;
    }
}

static void plan_inks(Source *source, size_t directory, Report *report) {
    TiffLayer *layer = &PARSED(source, TiffPage)->first;
    if (layer->pixels != PIXELS_CMYK)
        return;
    Bytes icc = tiff_find_tag(source->file, directory, TIFFTAG_ICCPROFILE).values;
    source->metadata.profile = (ColourProfile){0};
    colour_plan_cmyk(source, (ColourProfile){.icc_bytes = icc.size, .plain_icc = icc},
                     layer->bits == 8 ? TRANSFORM_CMYK_U8 : TRANSFORM_CMYK_U16, report);
    layer->colour = source->colour;
}

// When every page is read, the first has already reported what the rest of the file has lost.
static bool check_rest_of_file(const Source *source, size_t directory, Report *report) {
    const ReadOptions *options = &source->options;
    return (options->page_choice == PAGE_NUMBERED && options->page > 0 && !options->is_strict) ||
           tiff_check_truncation(source, directory, report);
}

bool tiff_open(Source *source, Report *report) {
    const TiffPage *page = PARSED(source, const TiffPage);
    Survey survey;
    Stack stack = {0};
    if (tiff_survey_source(source, &survey, report) &&
        tiff_choose_page(source, &survey, &stack, report) &&
        list_overviews(source, &survey, &stack, report) &&
        add_layers_of_level(source, &survey, &stack, report) &&
        check_rest_of_file(source, page->first.directory, report) &&
        name_bands(source, &stack, report)) {
        const Outline *full = &survey.outlines[stack.channels.items[0].index];
        describe_page(source, &survey, &stack);
        find_holes(source, &survey, &stack);
        plan_inks(source, full->offset, report);
        tiff_count_decoding(source);
        if (source->options.level)
            source->shape = resized(source->shape, full->width, full->height);
        tiff_read_gdal_tags(source, full->offset, report);
    }
    free(stack.channels.items);
    tiff_survey_close(&survey);
    return !failed(report);
}
