#include "codec/tiff/pixels.h"

#include "codec/tiff/handle.h"
#include "codec/tiff/jpeg2000.h"
#include "codec/tiff/jpeg_colours.h"
#include "codec/tiff/tags.h"

enum {
    MAX_INDEX_BITS = 16,
    EXTRASAMPLE_COREL_ALPHA = 999, // CorelDRAW writes this for unassociated alpha.
};

static bool find_type(size_t format, size_t bits, SampleType *type) {
    bool is_float = format == SAMPLEFORMAT_IEEEFP, is_signed = format == SAMPLEFORMAT_INT;
    if (!is_float && !is_signed && format != SAMPLEFORMAT_UINT && format != SAMPLEFORMAT_VOID)
        return false;
    size_t whole_bits = bits;
    if (is_float && (bits == 16 || bits == 24))
        whole_bits = 32;
    else if (!is_float && !is_signed && bits < 32)
        whole_bits = bits > 16 ? 32 : round_up(bits, 8);
    for (*type = SAMPLE_U8; *type <= SAMPLE_F64; ++*type)
        if (8 * sample_bytes(*type) == whole_bits && sample_is_float(*type) == is_float &&
            (is_float || sample_is_signed(*type) == is_signed))
            return true;
    *type = SAMPLE_U8;
    return false;
}

// Returns the photometric interpretation. The tag has no default, so a missing one is guessed as
// libtiff's own RGBA reader does.
static size_t photometric_of(TIFF *tiff, size_t samples, size_t compression) {
    uint16_t stated;
    if (TIFFGetField(tiff, TIFFTAG_PHOTOMETRIC, &stated))
        return stated == PHOTOMETRIC_MASK ? PHOTOMETRIC_MINISBLACK : stated;
    bool is_fax = compression == COMPRESSION_CCITTRLE || compression == COMPRESSION_CCITTRLEW ||
                  compression == COMPRESSION_CCITTFAX3 || compression == COMPRESSION_CCITTFAX4;
    return samples > 2 ? PHOTOMETRIC_RGB : is_fax ? PHOTOMETRIC_MINISWHITE : PHOTOMETRIC_MINISBLACK;
}

// Finds the first stored sample that is declared to be alpha, among those after the `colours`.
static void find_alpha(TiffLayer *layer, size_t colours) {
    // libtiff makes up entries where the tag has too few, so the tag is read as it is stored.
    RawTag extras = tiff_find_tag(layer->file, layer->directory, TIFFTAG_EXTRASAMPLES);
    size_t count = tiff_value_count(extras);
    // OpenCV writes alpha without the tag.
    if (!count && colours <= 3 && layer->samples == colours + 1)
        layer->roles.alpha = colours;
    for (size_t sample = colours; sample < layer->samples && !layer->roles.alpha; sample++) {
        if (sample + count < layer->samples)
            continue;
        size_t kind = tiff_value_at(layer->file, extras, sample + count - layer->samples);
        layer->is_premultiplied = kind == EXTRASAMPLE_ASSOCALPHA;
        if (layer->is_premultiplied || kind == EXTRASAMPLE_UNASSALPHA ||
            kind == EXTRASAMPLE_COREL_ALPHA)
            layer->roles.alpha = sample;
    }
}

// Reads the palette, if there is one. Its entries should have 16 bits, but old writers stored 8-bit
// values in them.
static bool take_palette(TIFF *tiff, TiffLayer *layer, Source *source, Report *report) {
    uint16_t *maps[3] = {0};
    if (layer->bits > MAX_INDEX_BITS ||
        !TIFFGetField(tiff, TIFFTAG_COLORMAP, &maps[0], &maps[1], &maps[2]))
        return false;
    size_t size = 3ul << layer->bits;
    uint8_t *colours = source_alloc(source, size, 1, report);
    if (!colours)
        return false;
    unsigned all = 0;
    for (size_t i = 0; i < size; i++)
        all |= maps[i % 3][i / 3];
    for (size_t i = 0; i < size; i++)
        colours[i] = (uint8_t)(maps[i % 3][i / 3] >> (all > UINT8_MAX ? 8 : 0));
    layer->palette = (Bytes){.data = colours, .size = size};
    return true;
}

static void use_palette(TiffLayer *layer, bool wants_indices) {
    if (wants_indices && layer->samples == 1) {
        layer->keeps_values = true;
        return;
    }
    find_alpha(layer, 1);
    double index = layer->nodata.value;
    layer->roles = (Roles){.colours = COLOURS_RGB,
                           .alpha = layer->roles.alpha ? 3 : 0,
                           .has_mask = layer->nodata.is_set && index >= 0 &&
                                       index < 1 << layer->bits && index == (int)index};
    layer->shape.channels += 2 + layer->roles.has_mask;
    layer->shape.type = SAMPLE_U8;
    layer->pixels = PIXELS_PALETTE;
}

static void use_cmyk(TiffLayer *layer) {
    find_alpha(layer, 4);
    layer->roles = (Roles){.colours = COLOURS_RGB, .alpha = layer->roles.alpha ? 3 : 0};
    layer->pixels = PIXELS_CMYK;
    layer->shape.channels--;
}

static void use_lab(TiffLayer *layer, size_t photometric, Source *source, Report *report) {
    layer->roles.colours = COLOURS_RGB;
    layer->pixels = PIXELS_LAB;
    layer->unpacked_type = layer->bits == 8 ? SAMPLE_U8 : SAMPLE_U16;
    layer->shape.type = SAMPLE_U8;
    layer->lab = lab_coding(source, photometric == PHOTOMETRIC_ICCLAB, report);
}

static void use_samples(TiffLayer *layer, size_t photometric) {
    bool is_float = sample_is_float(layer->shape.type),
         is_rgb = (photometric == PHOTOMETRIC_RGB && layer->samples >= 3) || layer->is_ycbcr_jpeg;
    if (is_rgb)
        layer->roles.colours = COLOURS_RGB;
    if (layer->use == LAYER_PICTURE)
        find_alpha(layer, is_rgb ? 3 : 1);
    if (layer->keeps_values || is_float)
        return;
    // Signed samples have no agreed white, and other readers leave them as they are.
    if (photometric == PHOTOMETRIC_MINISWHITE && !sample_is_signed(layer->shape.type))
        layer->pixels = PIXELS_INVERTED;
    if (layer->bits > 8 && layer->bits < 8 * sample_bytes(layer->shape.type))
        layer->maxval = (1u << layer->bits) - 1;
}

static bool use_libtiff_colours(TIFF *tiff, TiffLayer *layer, Report *report) {
    char why[1024];
    if (!TIFFRGBAImageOK(tiff, why))
        return fail(
            report,
            "this TIFF's colours are not supported: libtiff says \"%.200s\"; save it as RGB", why);
    layer->pixels = PIXELS_RGBA;
    layer->roles.colours = COLOURS_RGB;
    layer->shape.channels = 3;
    layer->shape.type = layer->unpacked_type = SAMPLE_U8;
    return true;
}

static void find_jpeg_colours(TIFF *tiff, TiffLayer *layer, size_t photometric) {
    if (layer->compression != COMPRESSION_JPEG || layer->planes > 1)
        return;
    layer->jpeg_tables = tiff_find_tag(layer->file, layer->directory, TIFFTAG_JPEGTABLES).values;
    layer->is_ycbcr_jpeg =
        layer->samples == 3 && (photometric == PHOTOMETRIC_YCBCR ||
                                (photometric == PHOTOMETRIC_RGB && tiff_hides_ycbcr(tiff, layer)));
    layer->has_plain_jpegs =
        layer->bits == 8 &&
        (layer->is_ycbcr_jpeg || (photometric == PHOTOMETRIC_RGB && layer->samples == 3) ||
         (photometric == PHOTOMETRIC_MINISBLACK && layer->samples == 1));
}

bool tiff_find_pixels(TIFF *tiff, TiffLayer *layer, Source *source, Report *report) {
    size_t samples = layer->samples, bits = layer->bits,
           photometric = photometric_of(tiff, samples, layer->compression);
    if (!samples || samples > MAX_BANDS)
        return fail(report,
                    "a TIFF of %zu samples a pixel is not supported; pick up to %d, as "
                    "`gdal_translate -b` does",
                    samples, MAX_BANDS);
    find_jpeg_colours(tiff, layer, photometric);
    if (tiff_is_jpeg2000(layer->compression))
        photometric = tiff_jpeg2000_photometric(tiff, layer, photometric);
    bool has_type =
        find_type(tiff_short_field(tiff, TIFFTAG_SAMPLEFORMAT), bits, &layer->unpacked_type);
    SampleType type = layer->shape.type = layer->unpacked_type;
    layer->shape.channels = samples;
    layer->roles.colours = COLOURS_GREY;
    // A microscope's palette is only a tint for showing the channel.
    if (photometric == PHOTOMETRIC_PALETTE && layer->use != LAYER_PICTURE)
        photometric = PHOTOMETRIC_MINISBLACK;
    bool may_have_palette = photometric == PHOTOMETRIC_PALETTE
                                ? samples <= 2
                                : photometric <= PHOTOMETRIC_MINISBLACK && samples == 1 &&
                                      layer->use == LAYER_PICTURE && !sample_is_signed(type);
    if (may_have_palette && has_type && !sample_is_float(type) &&
        take_palette(tiff, layer, source, report)) {
        layer->shape.type = layer->unpacked_type = bits > 8 ? SAMPLE_U16 : SAMPLE_U8;
        use_palette(layer, source->options.palette_index);
    } else if (photometric == PHOTOMETRIC_SEPARATED && has_type && (samples == 4 || samples == 5) &&
               (bits == 8 || bits == 16) && (type == SAMPLE_U8 || type == SAMPLE_U16)) {
        use_cmyk(layer);
    } else if ((photometric == PHOTOMETRIC_CIELAB || photometric == PHOTOMETRIC_ICCLAB) &&
               samples == 3 && (bits == 8 || bits == 16) && !sample_is_float(type) &&
               layer->compression != COMPRESSION_OJPEG) {
        use_lab(layer, photometric, source, report);
    } else if ((photometric > PHOTOMETRIC_RGB || layer->compression == COMPRESSION_OJPEG) &&
               !layer->is_ycbcr_jpeg) {
        use_libtiff_colours(tiff, layer, report);
    } else if (has_type) {
        use_samples(layer, photometric);
    } else {
        fail(report,
             "%s, with %zu bits, are not supported; save them as integers, float32 or float64",
             tiff_short_field(tiff, TIFFTAG_SAMPLEFORMAT) >= SAMPLEFORMAT_COMPLEXINT
                 ? "complex TIFF samples"
                 : "TIFF samples of this kind",
             bits);
    }
    return !failed(report) &&
           (!tiff_is_jpeg2000(layer->compression) || tiff_settle_jpeg2000_samples(layer, report));
}
