#include "codec/colour.h"

#include <stdlib.h>

#include "base/array.h"
#include "codec/colour_cache.h"
#include "codec/colour_space.h"
#include "codec/cursor.h"
#include "codec/icc.h"
#include "kernels/skipped.h"

enum {
    ICC_SPACE_OFFSET = 16,
    RUN_PIXELS = MAX_CACHED_RUN, // This many pixels go through Little CMS at once.
    MIN_CACHED_PIXELS = 1 << 22,
    // Converting a byte takes about as long as copying this many.
    COST_OF_A_BYTE = 32,
    PROBE_STEPS = 9,
};

// A profile that moves no colour further than this is sRGB in effect. The common sRGB profiles
// differ from one another by about one level of 255.
#define MAX_SRGB_ERROR (1.5 / UINT8_MAX)
// A float of this size is no colour, but a no-data value, however exactly the file states that.
#define MIN_HUGE_SAMPLE 1e30

struct ColourConversion {
    ColourProfile profile; // This is empty if `space` alone describes the colours.
    ColourSpace space;
    TransformInput input;
    size_t heap_bytes;
    SampleType type;
    double white;
    bool wants_cache;
    SkippedSample skipped;

    bool is_prepared;
    Transform *transform;
    ColourCache *cache;
    uint16_t *greys; // For grey integers, this has the result for each value.
};

static bool is_cmyk(const ColourConversion *conversion) {
    return conversion->input >= TRANSFORM_CMYK_U8;
}

static size_t colour_count(const ColourConversion *conversion) {
    return conversion->input == TRANSFORM_GREY_F32 ? 1 : 3;
}

static Bytes unpacked(const ColourProfile *profile, Report *report) {
    return icc_unpacked(profile, (Shape){.channels = profile->is_grey ? 1 : 3}, report);
}

static void warn_of_formula(Report *report, const char *reason) {
    add_warning(report, "%sCMYK is read as RGB without colour management, so colours may shift",
                reason);
}

bool colour_plan_cmyk(Source *source, ColourProfile profile, TransformInput inks, Report *report) {
    if (!profile.icc_bytes) {
        warn_of_formula(report, "");
        return true;
    }
    source->colour = source_alloc(source, 1, sizeof *source->colour, report);
    if (!source->colour)
        return false;
    *source->colour = (ColourConversion){.profile = profile,
                                         .input = inks,
                                         .heap_bytes = profile.icc_bytes +
                                                       max_transform_bytes(profile.icc_bytes)};
    return true;
}

size_t colour_heap_bytes(const Source *source) {
    return source->colour ? source->colour->heap_bytes : 0;
}

static bool has_png_chunks(const ColourProfile *profile) {
    return profile->png_cicp.size || profile->png_gama.size || profile->png_chrm.size;
}

// Tries a grid of colours and every grey. `transform` takes floats.
static bool is_srgb_in_effect(const Transform *transform, size_t colours) {
    size_t grid = colours == 1 ? 0 : PROBE_STEPS * PROBE_STEPS * PROBE_STEPS;
    for (size_t i = 0; i <= grid + UINT8_MAX; i++) {
        float given[3], found[3];
        for (size_t c = 0, rest = i; c < colours; c++, rest /= PROBE_STEPS)
            given[c] = i < grid ? (float)(rest % PROBE_STEPS) / (PROBE_STEPS - 1)
                                : (float)(i - grid) / UINT8_MAX;
        transform_pixels(transform, given, found, 1);
        for (size_t c = 0; c < colours; c++)
            if (!(fabsf(fminf(fmaxf(found[c], 0), 1) - given[c]) <= MAX_SRGB_ERROR))
                return false;
    }
    return true;
}

// Returns the sample for a result of Little CMS. Floats keep colours that lie outside sRGB.
static uint64_t sample_for(const ColourConversion *conversion, float result) {
    if (conversion->type == SAMPLE_F32)
        return bits_of_f32(result);
    return (uint64_t)((result > 0 ? fminf(result, 1) : 0) * conversion->white + 0.5);
}

// An image that gives indices keeps them, and gets a converted table.
static void convert_palette(Source *source, const Transform *transform, Report *report) {
    static const ColourConversion bytes = {.type = SAMPLE_U8, .white = UINT8_MAX};
    Bytes *colours = &source->metadata.palette.colours;
    uint8_t *table = source_alloc(source, colours->size, 1, report);
    if (!table)
        return;
    for (size_t i = 0; i + 3 <= colours->size; i += 3) {
        float colour[3];
        for (size_t c = 0; c < 3; c++)
            colour[c] = (float)colours->data[i + c] / UINT8_MAX;
        transform_pixels(transform, colour, colour, 1);
        for (size_t c = 0; c < 3; c++)
            table[i + c] = (uint8_t)sample_for(&bytes, colour[c]);
    }
    colours->data = table;
}

static SkippedSample samples_to_leave(const Source *source) {
    const Metadata *metadata = &source->metadata;
    double value = metadata->nodata.value;
    SampleType type = source->shape.type;
    uint64_t bits = rounded_bits(type, value, &(uint64_t){0});
    double held = value_of_bits(type, bits);
    return (SkippedSample){.has_value =
                               metadata->nodata.is_set && (type == SAMPLE_F32 || held == value),
                           .is_nan = isnan(held),
                           .bits = bits,
                           .least = held,
                           .greatest = held,
                           .mask = metadata->roles.has_mask ? source->shape.channels - 1 : 0};
}

static void plan_pixels(Source *source, const ColourProfile *profile, ColourSpace space,
                        Report *report) {
    SampleType type = source->shape.type;
    unsigned maxval = source->metadata.maxval;
    size_t icc_bytes = space.icc.size, table_bytes = (UINT16_MAX + 1) * sizeof(uint16_t);
    space.icc = (Bytes){0};
    source->colour = source_alloc(source, 1, sizeof *source->colour, report);
    if (!source->colour)
        return;
    *source->colour =
        (ColourConversion){.profile = *profile,
                           .space = space,
                           .input = profile->is_grey               ? TRANSFORM_GREY_F32
                                    : type == SAMPLE_U8 && !maxval ? TRANSFORM_RGB_U8
                                                                   : TRANSFORM_RGB_F32,
                           .heap_bytes = icc_bytes + max_transform_bytes(icc_bytes) + table_bytes,
                           .type = type,
                           .white = maxval ? maxval : sample_full_range(type),
                           .skipped = samples_to_leave(source)};
    source->colour->wants_cache =
        source->colour->input == TRANSFORM_RGB_U8 &&
        saturating_product(source->shape.width, source->shape.height) >= MIN_CACHED_PIXELS;
    if (source->colour->wants_cache)
        source->colour->heap_bytes += sizeof(ColourCache);
    if (!icc_bytes)
        source->colour->profile = (ColourProfile){0};
    source->metadata.has_input_samples = false;
}

// Plans the conversion of a source that had `profile`, which unpacks to `icc`. Returns NULL, or the
// reason why it cannot be converted.
static const char *plan_conversion(Source *source, const ColourProfile *profile, Bytes icc,
                                   Report *report) {
    ColourSpace space = {.icc = icc};
    size_t colours = profile->is_grey ? 1 : 3;
    bool has_indices = source->metadata.palette.colours.size > 0;
    SampleType type = source->shape.type;
    if (is_hdr(profile->png_cicp))
        return "it is an HDR image, which would need tone mapping";
    if (!profile->png_cicp.size || !space_from_cicp(profile->png_cicp, &space)) {
        if (!icc.size && profile->png_iccp.size)
            return "its colour profile is damaged";
        if (!icc.size && profile->png_cicp.size)
            return "it names a colour space that is not supported";
        if (!icc.size)
            space = space_from_gama_and_chrm(profile);
    }
    // Viewers ignore such a profile too.
    if (HAS_AT(space.icc, 36, "acsp") &&
        (!bytes_match(icc, ICC_SPACE_OFFSET, profile->is_grey ? "GRAY" : "RGB ", 4) ||
         (!has_indices && band_count(source->shape, source->metadata.roles) < colours))) {
        add_warning(report, "its colour profile is for another kind of pixels, and is left out");
        return NULL;
    }
    Transform *transform =
        transform_open(&space, profile->is_grey ? TRANSFORM_GREY_F32 : TRANSFORM_RGB_F32, report);
    const char *obstacle = NULL;
    if (!transform)
        obstacle = "its colour profile is damaged";
    else if (is_srgb_in_effect(transform, colours))
        obstacle = NULL;
    else if (has_indices && colours == 3)
        convert_palette(source, transform, report);
    else if (has_indices || (source->options.is_categorical && !source->options.converts_to_srgb))
        obstacle = "its samples are classes";
    else if (type != SAMPLE_U8 && type != SAMPLE_U16 && type != SAMPLE_F32)
        obstacle = "its samples are not u8, u16 or f32";
    else
        plan_pixels(source, profile, space, report);
    transform_close(transform);
    return obstacle;
}

bool colour_plan(Source *source, Report *report) {
    const ReadOptions *options = &source->options;
    if (options->drops_profile && !options->converts_to_srgb)
        source->metadata.profile = (ColourProfile){0};
    if (!options->converts_to_srgb && !options->max_profile_bytes)
        return true;
    ColourProfile profile = source->metadata.profile;
    bool is_asked = options->converts_to_srgb &&
                    (profile.icc_bytes || profile.png_iccp.size || has_png_chunks(&profile));
    if (!is_asked && !profile.png_iccp.size && profile.icc_bytes <= options->max_profile_bytes) {
        if (options->converts_to_srgb)
            source->metadata.profile = (ColourProfile){0};
        return true;
    }
    Bytes icc = unpacked(&profile, report);
    if (!failed(report) && (is_asked || icc.size > options->max_profile_bytes)) {
        source->metadata.profile = (ColourProfile){0};
        const char *obstacle = plan_conversion(source, &profile, icc, report);
        if (obstacle && is_asked)
            fail(report, "it cannot be converted to sRGB, because %s; leave out --profile",
                 obstacle);
        else if (obstacle && !failed(report))
            add_warning(
                report,
                "its colour profile is too large for tiles and is left out, and the image cannot "
                "be converted to sRGB, because %s",
                obstacle);
    }
    free((void *)icc.data);
    return !failed(report);
}

static void make_grey_table(ColourConversion *conversion, Report *report) {
    size_t count = (size_t)sample_full_range(conversion->type) + 1;
    conversion->greys = array_of_zeros(count, sizeof *conversion->greys, report);
    for (size_t value = 0; conversion->greys && value < count; value++) {
        float grey = (float)((double)value / conversion->white);
        transform_pixels(conversion->transform, &grey, &grey, 1);
        conversion->greys[value] = (uint16_t)sample_for(conversion, grey);
    }
}

bool colour_prepare(const Source *source, Report *report) {
    ColourConversion *conversion = source->colour;
    if (!conversion)
        return true;
    if (!conversion->is_prepared) {
        ColourSpace space = conversion->space;
        space.icc = unpacked(&conversion->profile, report);
        transform_close(conversion->transform);
        conversion->transform =
            failed(report) ? NULL : transform_open(&space, conversion->input, report);
        free((void *)space.icc.data);
        if (conversion->transform && colour_count(conversion) == 1 &&
            conversion->type != SAMPLE_F32)
            make_grey_table(conversion, report);
        if (conversion->transform && conversion->wants_cache)
            conversion->cache = array_of_zeros(1, sizeof *conversion->cache, report);
        conversion->is_prepared = !failed(report);
    }
    if (conversion->transform || failed(report))
        return !failed(report);
    if (!is_cmyk(conversion))
        return fail(report,
                    "it cannot be converted to sRGB, because its colour profile is damaged");
    warn_of_formula(report, "its colour profile is damaged or not for CMYK; ");
    return true;
}

void colour_release(Source *source) {
    if (source->colour) {
        transform_close(source->colour->transform);
        free(source->colour->greys);
        free(source->colour->cache);
    }
    source->colour = NULL;
}

bool cmyk_to_srgb(const ColourConversion *conversion, const void *inks, void *rgb, size_t count) {
    if (!conversion || !conversion->transform)
        return false;
    transform_pixels(conversion->transform, inks, rgb, count);
    return true;
}

// A colour is only known if all of its samples are.
static bool has_colour(const ColourConversion *conversion, const uint8_t *pixel) {
    SampleType type = conversion->type;
    for (size_t c = 0; c < colour_count(conversion); c++)
        if (is_skipped(conversion->skipped, type, pixel, c) ||
            (type == SAMPLE_F32 &&
             !(fabs(value_of_bits(type, load_bits(pixel, c, sizeof(float)))) < MIN_HUGE_SAMPLE)))
            return false;
    return true;
}

static void store_colour(const ColourConversion *conversion, uint8_t *pixel, size_t channel,
                         uint64_t bits) {
    store_bits(pixel, channel, sample_bytes(conversion->type),
               away_from_nodata(conversion->skipped, conversion->type, bits));
}

static void convert_packed_bytes(const ColourConversion *conversion, uint8_t *pixels,
                                 size_t count) {
    if (conversion->cache)
        transform_with_cache(conversion->transform, conversion->cache, pixels, count);
    else
        transform_pixels(conversion->transform, pixels, pixels, count);
}

// The three functions below convert up to RUN_PIXELS pixels that lie `step` bytes apart.
static void convert_greys(const ColourConversion *conversion, uint8_t *pixel, size_t step,
                          size_t count) {
    size_t bytes = sample_bytes(conversion->type);
    for (size_t x = 0; x < count; x++, pixel += step)
        if (has_colour(conversion, pixel))
            store_colour(conversion, pixel, 0, conversion->greys[load_bits(pixel, 0, bytes)]);
}

static void convert_bytes(const ColourConversion *conversion, uint8_t *pixels, size_t step,
                          size_t count) {
    bool skips_any = conversion->skipped.has_value || conversion->skipped.mask;
    if (step == 3 && !skips_any) {
        convert_packed_bytes(conversion, pixels, count);
        return;
    }
    uint8_t run[RUN_PIXELS][3] = {0};
    for (size_t x = 0; x < count; x++)
        memcpy(run[x], pixels + x * step, 3);
    convert_packed_bytes(conversion, (uint8_t *)run, count);
    for (size_t x = 0; x < count; x++, pixels += step) {
        if (!skips_any)
            memcpy(pixels, run[x], 3);
        else if (has_colour(conversion, pixels))
            for (size_t c = 0; c < 3; c++)
                store_colour(conversion, pixels, c, run[x][c]);
    }
}

// Little CMS's tables for 16 bits are coarse in the shadows, so such samples go through floats.
static void convert_through_floats(const ColourConversion *conversion, uint8_t *pixels, size_t step,
                                   size_t count) {
    SampleType type = conversion->type;
    size_t colours = colour_count(conversion), found = 0;
    float run[RUN_PIXELS * 3] = {0};
    uint8_t *places[RUN_PIXELS];
    for (size_t x = 0; x < count; x++, pixels += step) {
        if (!has_colour(conversion, pixels))
            continue;
        for (size_t c = 0; c < colours; c++)
            run[found * colours + c] =
                (float)(value_of_bits(type, load_bits(pixels, c, sample_bytes(type))) /
                        conversion->white);
        places[found++] = pixels;
    }
    transform_pixels(conversion->transform, run, run, found);
    for (size_t i = 0; i < found; i++)
        for (size_t c = 0; c < colours; c++)
            store_colour(conversion, places[i], c, sample_for(conversion, run[i * colours + c]));
}

typedef struct {
    const ColourConversion *conversion;
    const Image *image;
    size_t cell_width, cell_height;
    const bool *is_wanted;
} ConversionJob;

static void convert_rows(void *context, size_t first_row, size_t end_row) {
    const ConversionJob *job = context;
    const ColourConversion *conversion = job->conversion;
    size_t width = job->image->shape.width, step = pixel_bytes(job->image->shape);
    size_t cells_across = divide_up(width, job->cell_width);
    for (size_t y = first_row; y < end_row; y++) {
        for (size_t x = 0, count; x < width; x += count) {
            size_t cell = x / job->cell_width;
            count = min_size(min_size((cell + 1) * job->cell_width, width) - x, RUN_PIXELS);
            if (job->is_wanted && !job->is_wanted[y / job->cell_height * cells_across + cell])
                continue;
            uint8_t *pixels = image_row(job->image, y) + x * step;
            if (conversion->greys)
                convert_greys(conversion, pixels, step, count);
            else if (conversion->input == TRANSFORM_RGB_U8)
                convert_bytes(conversion, pixels, step, count);
            else
                convert_through_floats(conversion, pixels, step, count);
        }
    }
}

void colour_convert_strip(Executor *host, const Source *source, StripPlan plan,
                          const bool *is_wanted, const Image *strip) {
    if (!source->colour || is_cmyk(source->colour) || !exec_is_live(host) ||
        !colour_prepare(source, host->report))
        return;
    ConversionJob job = {.conversion = source->colour,
                         .image = strip,
                         .cell_width = is_wanted ? plan.cell_width : strip->shape.width,
                         .cell_height = plan.rows,
                         .is_wanted = is_wanted};
    exec_for_bands(host, strip->shape.height, COST_OF_A_BYTE * row_bytes(strip->shape),
                   convert_rows, &job);
}

void colour_convert(Executor *host, const Source *source, const Image *image) {
    colour_convert_strip(host, source, (StripPlan){0}, NULL, image);
}
