#include "codec/tiff/resolution.h"

#include <tiffio.h>

#include "codec/tiff/description.h"
#include "codec/tiff/parts.h"
#include "codec/tiff/tags.h"
#include "image/sample_bits.h"

#define METRES_IN_INCH 0.0254

Resolution resolution_of(double across, double down) {
    if (!(across > 0 && down > 0 && isfinite(across) && isfinite(down)))
        return (Resolution){0};
    return (Resolution){.across = across, .down = down, .follows_scaling = true};
}

double metres_in_unit(Bytes text) {
    // ImageJ writes the micro sign as an escape, or in Latin-1.
    static const struct {
        const char *name;
        double metres;
    } units[] = {{"um", 1e-6},           {"µm", 1e-6},
                 {"μm", 1e-6},           {"\\u00B5m", 1e-6},
                 {"\xb5m", 1e-6},        {"micron", 1e-6},
                 {"microns", 1e-6},      {"pm", 1e-12},
                 {"Å", 1e-10},           {"\\u00C5", 1e-10},
                 {"nm", 1e-9},           {"mm", 1e-3},
                 {"cm", 1e-2},           {"m", 1},
                 {"meter", 1},           {"km", 1e3},
                 {"in", METRES_IN_INCH}, {"inch", METRES_IN_INCH}};
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        size_t length = strlen(units[i].name);
        if (bytes_match(text, 0, units[i].name, length) && big_endian_at(text, length, 1) < ' ')
            return units[i].metres;
    }
    return NAN;
}

double tiff_rational(Bytes file, size_t directory, unsigned tag) {
    RawTag raw = tiff_find_tag(file, directory, tag);
    if (raw.type == TIFF_RATIONAL || raw.type == TIFF_SRATIONAL) {
        raw.type = TIFF_LONG;
        size_t denominator = tiff_value_at(file, raw, 1);
        return denominator ? (double)tiff_value_at(file, raw, 0) / (double)denominator : 0;
    }
    size_t bits = raw.values.size ? tiff_value_at(file, raw, 0) : 0;
    return raw.type == TIFF_DOUBLE  ? f64_of_bits(bits)
           : raw.type == TIFF_FLOAT ? f32_of_bits((uint32_t)bits)
                                    : (double)bits;
}

static Resolution from_tags(Bytes file, size_t directory) {
    RawTag stated = tiff_find_tag(file, directory, TIFFTAG_RESOLUTIONUNIT);
    size_t unit = stated.values.size ? tiff_value_at(file, stated, 0) : RESUNIT_INCH;
    double across = tiff_rational(file, directory, TIFFTAG_XRESOLUTION),
           down = tiff_rational(file, directory, TIFFTAG_YRESOLUTION);
    if (unit == RESUNIT_INCH || unit == RESUNIT_CENTIMETER) {
        double metres = unit == RESUNIT_INCH ? METRES_IN_INCH : 0.01;
        return resolution_of(across / metres, down / metres);
    }
    Resolution aspect = resolution_of(across == down ? 0 : across, down);
    aspect.is_aspect_only = aspect.across > 0;
    return aspect;
}

// Aperio states microns to the pixel in the description, and Ventana in the XMP.
static Resolution from_scanner(const Survey *survey, const Outline *page) {
    Bytes file = survey->file;
    double microns =
        is_from_aperio(page) ? number_at_start(text_after(page->description, "|MPP = ")) : 0;
    const Outline *places[] = {page, survey->outlines};
    for (size_t i = 0; i < COUNT_OF(places) && page->is_tiled && microns <= 0; i++) {
        Bytes xmp = tiff_find_tag(file, places[i]->offset, TIFFTAG_XMLPACKET).values;
        microns = number_at_start(text_after(text_after(xmp, "<iScan "), "ScanRes=\""));
    }
    return microns > 0 ? resolution_of(1e6 / microns, 1e6 / microns) : (Resolution){0};
}

Resolution tiff_resolution(const Survey *survey, size_t index, Resolution stated) {
    if (stated.across > 0)
        return stated;
    const Outline *it = &survey->outlines[index];
    Resolution own = from_tags(survey->file, it->offset);
    if (it->part == PART_LABEL)
        return own;
    const Outline *page = it->owner == NO_OWNER ? it : &survey->outlines[it->owner];
    Resolution full = from_scanner(survey, page);
    if (full.across <= 0) {
        full = from_tags(survey->file, page->offset);
        // Many writers copy a page's tags to its overviews, for which they are not true.
        if (full.across <= 0 || (own.across > 0 && own.across != full.across))
            return own;
    }
    if (it->part != PART_OVERVIEW && !has_same_size(it, page) && !is_scaled_down(it, page))
        return own;
    if (it != page && !full.is_aspect_only) {
        full.across *= (double)it->width / page->width;
        full.down *= (double)it->height / page->height;
    }
    return full;
}
