#include "ops/alpha.h"

#include <strings.h>

#include "kernels/flatten.h"
#include "kernels/planes.h"
#include "ops/validity.h"

// Returns whether the file calls three of its bands red, green and blue, and which those are.
static bool find_rgb(const Frame *frame, uint16_t indices[3]) {
    static const char *const roles[] = {"red", "green", "blue"};
    size_t bands = band_count(frame->whole, frame->metadata.roles);
    for (size_t c = 0; c < 3; c++) {
        indices[c] = 0;
        while (indices[c] < bands &&
               strcasecmp(band_role(&frame->metadata, frame->whole, indices[c]), roles[c]) != 0)
            indices[c]++;
        if (indices[c] == bands)
            return false;
    }
    return true;
}

size_t find_colours(const Frame *frame, uint16_t indices[3], Report *report) {
    if (find_rgb(frame, indices))
        return 3;
    Roles roles = frame->metadata.roles;
    size_t bands = band_count(frame->whole, roles), colours = colour_bands(frame->whole, roles);
    if (colours == 1 && bands - (roles.alpha > 0) >= 3)
        return fail(
            report,
            "these %zu bands are neither grey nor RGB; pick one or three with `convert --bands`",
            bands);
    for (uint16_t c = 0; c < 3; c++)
        indices[c] = c;
    return colours;
}

void keep_picture(Executor *exec, Frame *frame, bool clears_nodata) {
    Metadata *metadata = &frame->metadata;
    Roles roles = metadata->roles;
    Image source = frame->pixels;
    uint16_t rgb[3] = {0};
    size_t bands = band_count(source.shape, roles),
           colours = find_colours(frame, rgb, exec->report);
    if (!colours)
        return;
    bool is_in_order = rgb[0] == 0 && rgb[1] == 1 && rgb[2] == 2;
    SkippedSample skipped =
        samples_to_skip(clears_nodata ? metadata->nodata : (NoData){0}, roles, source.shape);
    size_t count = colours + (roles.alpha || skips_any(skipped));
    metadata->roles = (Roles){.colours = colours == 3 ? COLOURS_RGB : COLOURS_GREY,
                              .alpha = count > colours ? colours : 0};
    // The list of bands still fits if they stay in their places.
    if (!is_in_order || (count > colours && roles.alpha != colours && bands != colours))
        forget_bands(metadata);
    if (is_in_order && count == source.shape.channels && !skipped.has_value &&
        (!skipped.mask || bands == colours) && (!roles.alpha || roles.alpha == colours))
        return;
    metadata->nodata.is_set &= !clears_nodata;
    set_pixels(frame, exec_alloc_image(exec, with_channels(source.shape, count)));
    BandCopy picking = {.source = source,
                        .target = frame->pixels,
                        .count = colours,
                        .from = {rgb[0], rgb[1], rgb[2]},
                        .to = {0, 1, 2}};
    KERNELS(exec, bands)->copy(exec, &picking);
    if (roles.alpha)
        copy_channels(exec, &source, roles.alpha, &frame->pixels, colours, 1);
    if (skips_any(skipped))
        KERNELS(exec, bands)
            ->mark_validity(exec, &(ValidityMarking){.source = source,
                                                     .target = frame->pixels,
                                                     .skipped = skipped,
                                                     .judged = is_in_order ? colours : bands,
                                                     .channel = colours,
                                                     .fills = !roles.alpha});
}

void flatten_frame(Executor *exec, Frame *frame, const Value *background) {
    Value white = value_of_colour(UINT8_MAX, UINT8_MAX, UINT8_MAX);
    Shape shape = with_channels(frame->pixels.shape, frame->pixels.shape.channels - 1);
    Flattening job = {.source = frame->pixels, .target = exec_alloc_image(exec, shape)};
    if (value_to_pixel(background ? background : &white, shape, frame->metadata.maxval,
                       &job.background, exec->report))
        KERNELS(exec, flatten)->flatten(exec, &job);
    set_pixels(frame, job.target);
    frame->metadata.roles.alpha = 0;
    frame->metadata.has_input_samples = frame->metadata.has_input_classes = false;
}

void drop_mask(Executor *exec, Frame *frame) {
    set_pixels(frame, take_channels(exec, &frame->pixels, 0,
                                    band_count(frame->whole, frame->metadata.roles)));
    frame->metadata.roles.has_mask = false;
}

void copy_mask(Executor *exec, Frame *frame, const Image *masked) {
    Image bands = frame->pixels;
    set_pixels(frame, exec_alloc_image(exec, with_channels(bands.shape, bands.shape.channels + 1)));
    copy_channels(exec, &bands, 0, &frame->pixels, 0, bands.shape.channels);
    KERNELS(exec, bands)
        ->mark_validity(exec, &(ValidityMarking){.source = *masked,
                                                 .target = frame->pixels,
                                                 .skipped.mask = masked->shape.channels - 1,
                                                 .judged = 1,
                                                 .channel = bands.shape.channels,
                                                 .fills = true});
    frame->metadata.roles.has_mask = true;
}
