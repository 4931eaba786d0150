#include "codec/levels.h"

#include <math.h>

// Programs that know no pixel size write a size for printing, such as 72, 300 or 350 dpi. Such
// pixels are larger than this many microns.
#define MAX_MEASURED_MICRONS 50.0

bool check_level_exists(const Source *source, Report *report) {
    size_t level = source->options.level, last = source->overview_count;
    if (level <= last)
        return true;
    return last
               ? fail(report,
                      "there is no level %zu, since its levels are 0 to %zu; `ncvtool info --json` "
                      "lists them",
                      level, last)
               : fail(report,
                      "there is no level %zu, since it holds only the full picture; "
                      "leave out --level",
                      level);
}

static bool settle_pixel_size(Source *source, Report *report) {
    Resolution *own = &source->metadata.resolution;
    double given = source->options.input_mpp;
    bool is_stated = own->across > 0 && own->down > 0 && !own->is_aspect_only;
    double microns = is_stated ? MICRONS_IN_METRE / own->across : INFINITY;
    own->is_measured = microns <= MAX_MEASURED_MICRONS;
    if (!given && !source->options.needs_pixel_size)
        return true;
    if (own->is_measured) {
        if (given && fabs(given / microns - 1) > MPP_TOLERANCE)
            add_warning(report, "it states %.4g microns a pixel, so --input-mpp is not used",
                        microns);
    } else if (given) {
        *own = (Resolution){.across = MICRONS_IN_METRE / given,
                            .down = MICRONS_IN_METRE / given,
                            .is_measured = true};
    } else {
        return fail(report,
                    "%s, so --mpp cannot be applied; give the microns of one full-size pixel with "
                    "--input-mpp",
                    is_stated ? "its pixel size is too large for a slide's, and may only be meant "
                                "for printing"
                              : "it states no pixel size");
    }
    own->follows_scaling = true;
    return true;
}

bool describe_level(Source *source, Report *report) {
    source->full_size = (Size){source->shape.width, source->shape.height};
    if (!check_level_exists(source, report) || !settle_pixel_size(source, report))
        return false;
    if (!source->options.level)
        return true;
    Size size = level_size(source, source->options.level);
    source->shape = resized(source->shape, size.width, size.height);
    Shape level = oriented(source->shape, source->orientation), full = upright_full_shape(source);
    double across = (double)level.width / (double)full.width,
           down = (double)level.height / (double)full.height;
    Metadata *metadata = &source->metadata;
    metadata->from_input = (Matrix){.m = {{across, 0, 0}, {0, down, 0}}};
    metadata->resolution.across *= across;
    metadata->resolution.down *= down;
    metadata->has_input_samples = false;
    return true;
}

// A level that was padded to whole tiles has another aspect ratio, and so an unknown scale.
static bool has_aspect_of(Shape level, Shape full) {
    return fabs((double)level.width * (double)full.height -
                (double)level.height * (double)full.width) <= (double)(full.width + full.height);
}

size_t smallest_level(const Source *source, const double shares[2]) {
    Shape full = upright_full_shape(source);
    size_t level = source->overview_count;
    for (; level > 0; level--) {
        Size size = level_size(source, level);
        Shape shape = oriented(resized(full, size.width, size.height), source->orientation);
        if ((double)shape.width / (double)full.width >= shares[0] &&
            (double)shape.height / (double)full.height >= shares[1] && has_aspect_of(shape, full) &&
            !level_has_holes(source, level))
            break;
    }
    return level;
}
