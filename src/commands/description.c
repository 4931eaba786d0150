#include "commands/description.h"

#include <math.h>

#include "base/text.h"
#include "codec/geo/georeference.h"
#include "codec/source.h"
#include "image/json_shape.h"

#define METRES_PER_INCH 0.0254
// A pixel size is shown in microns from this many pixels to the metre on, and below it in dpi.
#define MIN_MICROSCOPIC_RESOLUTION 1e5

static Shape shape_of_bands(const Source *source) {
    Shape shape = source_upright_shape(source);
    shape.channels = band_count(shape, source->metadata.roles);
    return shape;
}

static bool has_profile(const ColourProfile *profile) {
    return profile->icc_bytes || profile->png_iccp.size;
}

static Band band_at(const Source *source, size_t index) {
    return source->metadata.bands ? source->metadata.bands[index] : (Band){.scale = 1};
}

// Whether there is more to say of the bands than that they are grey or RGB, with any alpha last.
static bool has_special_bands(const Source *source) {
    Shape shape = shape_of_bands(source);
    Roles roles = source->metadata.roles, usual = picture_roles(shape);
    bool is_special = roles.colours != COLOURS_UNSTATED &&
                      (shape.channels > MAX_CHANNELS || roles.colours != usual.colours ||
                       roles.alpha != usual.alpha);
    for (size_t i = 0; i < shape.channels; i++) {
        Band band = band_at(source, i);
        is_special |= band.name || band.role || band.unit || band.scale != 1 || band.offset != 0;
    }
    return is_special;
}

static void print_bands(const Source *source, FILE *out) {
    for (size_t i = 0; i < shape_of_bands(source).channels; i++) {
        Band band = band_at(source, i);
        fprintf(out, "%s%zu ", i ? "; " : ", bands (", i);
        put_escaped(band.name ? band.name : band_role(&source->metadata, source->shape, i), false,
                    out);
        if (band.scale != 1 || band.offset != 0)
            fprintf(out, " times %g plus %g", band.scale, band.offset);
        if (band.unit) {
            fputs(" in ", out);
            put_escaped(band.unit, false, out);
        }
    }
    fputc(')', out);
}

static void print_resolution(Resolution resolution, FILE *out) {
    if (resolution.is_aspect_only) {
        fprintf(out, ", pixels %g times as high as wide", resolution.across / resolution.down);
        return;
    }
    bool is_fine = resolution.across >= MIN_MICROSCOPIC_RESOLUTION;
    fprintf(out, ", %.5g", is_fine ? 1e6 / resolution.across : resolution.across * METRES_PER_INCH);
    if (resolution.down != resolution.across)
        fprintf(out, "x%.5g", is_fine ? 1e6 / resolution.down : resolution.down * METRES_PER_INCH);
    fputs(is_fine ? " microns a pixel" : " dpi", out);
}

void describe_as_text(const char *path, const Source *source, Shape shape, FILE *out) {
    const Metadata *metadata = &source->metadata;
    put_escaped(path, false, out);
    fprintf(out, ": %s, %zux%zu, %zu channel%s, %s", source->codec->name, shape.width, shape.height,
            shape.channels, shape.channels == 1 ? "" : "s", sample_type_names[shape.type]);
    if (source->orientation != ORIENT_KEEP)
        fprintf(out, ", EXIF orientation %d", source->orientation + 1);
    if (source->compression)
        fprintf(out, ", %s", source->compression);
    if (source->page_count > 1)
        fprintf(out, ", %zu %s", source->page_count, source->codec->has_pages ? "pages" : "frames");
    if (source->overview_count)
        fprintf(out, ", %zu levels", source->overview_count + 1);
    if (source->palette_size)
        fprintf(out, ", a palette of %zu", source->palette_size);
    if (has_special_bands(source))
        print_bands(source, out);
    if (metadata->nodata.is_set)
        fprintf(out, ", no-data %g", metadata->nodata.value);
    if (metadata->roles.has_mask)
        fputs(", a mask", out);
    if (has_profile(&metadata->profile))
        fputs(", an ICC profile", out);
    if (metadata->resolution.across)
        print_resolution(metadata->resolution, out);
    if (metadata->georeference) {
        char text[CRS_NAME_BYTES];
        const char *crs = georeference_crs(metadata->georeference, text);
        fputs(", georeferenced in ", out);
        put_escaped(crs ? crs : "an unstated CRS", false, out);
        fprintf(out, " (%s)", georeference_kind(metadata->georeference));
    }
    if (metadata->refusal) {
        fputs(", unreadable metadata: ", out);
        put_escaped(metadata->refusal, false, out);
    }
    fputc('\n', out);
}

static void add_levels(yajl_gen json, const Source *source) {
    json_key(json, "levels");
    yajl_gen_array_open(json);
    for (size_t i = 0; i <= source->overview_count; i++) {
        Shape shape = source_upright_shape(source);
        Size size = i ? source->overviews[i - 1] : (Size){shape.width, shape.height};
        yajl_gen_map_open(json);
        json_count(json, "level", i);
        json_count(json, "width", size.width);
        json_count(json, "height", size.height);
        yajl_gen_map_close(json);
    }
    yajl_gen_array_close(json);
}

static void add_bands(yajl_gen json, const Source *source) {
    json_key(json, "bands");
    yajl_gen_array_open(json);
    for (size_t i = 0; i < shape_of_bands(source).channels; i++) {
        Band band = band_at(source, i);
        yajl_gen_map_open(json);
        json_text(json, "role", band_role(&source->metadata, source->shape, i));
        json_text(json, "name", band.name);
        json_number(json, "scale", band.scale);
        json_number(json, "offset", band.offset);
        json_text(json, "unit", band.unit);
        yajl_gen_map_close(json);
    }
    yajl_gen_array_close(json);
}

static void add_optional_number(yajl_gen json, const char *key, bool exists, double number) {
    if (exists)
        json_number(json, key, number);
    else
        json_text(json, key, NULL);
}

static void add_meaning(yajl_gen json, const Source *source) {
    const Metadata *metadata = &source->metadata;
    const Georeference *place = metadata->georeference;
    Resolution resolution = metadata->resolution;
    char text[CRS_NAME_BYTES];
    json_text(json, "compression", source->compression);
    json_count(json, "pages", source->page_count);
    add_levels(json, source);
    add_bands(json, source);
    json_count(json, "palette", source->palette_size);
    add_optional_number(json, "nodata", metadata->nodata.is_set, metadata->nodata.value);
    json_flag(json, "mask", metadata->roles.has_mask);
    json_flag(json, "profile", has_profile(&metadata->profile));
    // Rounding takes off what the way through pixels to the metre has added.
    add_optional_number(json, "mpp", resolution.across && !resolution.is_aspect_only,
                        round(1e15 / fmax(resolution.across, 1e-9)) / 1e9);
    json_text(json, "georeference", place ? georeference_kind(place) : NULL);
    json_text(json, "crs", place ? georeference_crs(place, text) : NULL);
    json_text(json, "refusal", metadata->refusal);
}

bool describe_as_json(const char *path, const Source *source, Shape shape, const Report *report,
                      FILE *out) {
    yajl_gen json = json_begin_line(out);
    if (!json)
        return false;
    json_text(json, "input", path);
    json_flag(json, "ok", !failed(report));
    json_text(json, "error", failed(report) ? report->cause : NULL);
    if (!failed(report)) {
        json_text(json, "format", source->codec->name);
        json_shape(json, shape);
        json_count(json, "orientation", source->orientation + 1);
        add_meaning(json, source);
    }
    return json_end_line(json, out);
}
