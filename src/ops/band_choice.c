#include "ops/band_choice.h"

#include <stdlib.h>
#include <strings.h>

#include "kernels/planes.h"
#include "ops/alpha.h"
#include "ops/conversion.h"
#include "ops/validity.h"

static bool is_word(const char *word, const char *text, size_t length) {
    return word && strncasecmp(word, text, length) == 0 && !word[length];
}

// A band's name comes before any band's role. Returns the number of bands if none matches.
static size_t find_band(const Frame *frame, const char *text, size_t length) {
    const Band *bands = frame->metadata.bands;
    size_t count = band_count(frame->whole, frame->metadata.roles);
    for (size_t i = 0; bands && i < count; i++)
        if (is_word(bands[i].name, text, length))
            return i;
    size_t index = 0;
    while (index < count &&
           !is_word(band_role(&frame->metadata, frame->whole, index), text, length))
        index++;
    return index;
}

size_t parse_band_list(const char *list, const Frame *frame, uint16_t picks[MAX_BANDS],
                       Report *report) {
    size_t count = 0, available = frame ? band_count(frame->whole, frame->metadata.roles) : 0;
    for (const char *next = list;; next++) {
        size_t length = strcspn(next, ",");
        if (!length || count == MAX_BANDS)
            return fail_as(report, FAILURE_USAGE,
                           "--bands takes 1 to %d numbers or names, such as 3,2,1, not '%.100s'",
                           MAX_BANDS, list);
        size_t index = strspn(next, "0123456789") == length ? strtoull(next, NULL, 10)
                       : frame                              ? find_band(frame, next, length)
                                                            : 0;
        if (frame && index >= available)
            return fail(
                report,
                "there is no band '%.*s' among these %zu, which count from 0; `ncvtool info` lists them",
                (int)min_size(length, 100), next, available);
        picks[count++] = (uint16_t)index;
        if (!*(next += length))
            return count;
    }
}

void pick_bands(Executor *exec, Frame *frame, const uint16_t *picks, size_t count) {
    Metadata *metadata = &frame->metadata;
    Roles old = metadata->roles, *roles = &metadata->roles;
    Image source = frame->pixels;
    size_t old_colours = colour_bands(source.shape, old), in_order = 0;
    set_pixels(frame, exec_alloc_image(exec, with_channels(source.shape, count + old.has_mask)));
    frame->is_shared = false;
    roles->alpha = 0;
    for (size_t first = 0; first < frame->whole.channels; first += MAX_CHANNELS) {
        BandCopy job = {.source = source,
                        .target = frame->pixels,
                        .count = channels_in_plane(frame->whole, first)};
        for (size_t i = 0, to = first; i < job.count; i++, to++) {
            job.from[i] = to < count ? picks[to] : (uint16_t)(source.shape.channels - 1);
            job.to[i] = (uint16_t)to;
            roles->alpha = old.alpha && job.from[i] == old.alpha ? to : roles->alpha;
            in_order += to < count && job.from[i] == to && in_order == to;
        }
        KERNELS(exec, bands)->copy(exec, &job);
    }
    // Three bands are picked to be seen as a picture.
    bool is_rgb = (old.colours == COLOURS_RGB && in_order >= 3) ||
                  (count - (roles->alpha == 3) == 3 && roles->alpha % 3 == 0);
    if (old.colours != COLOURS_UNSTATED)
        roles->colours = is_rgb ? COLOURS_RGB : COLOURS_GREY;
    if (in_order < old_colours)
        metadata->profile = (ColourProfile){0};
    if (count > 1)
        metadata->palette = (Palette){0};
}

size_t find_picture_bands(Frame *frame, size_t channels, uint16_t picks[MAX_CHANNELS],
                          Report *report) {
    Roles *roles = &frame->metadata.roles;
    // The user calls the channels a picture's. So the last of two or four is alpha if nothing else
    // is known, and three bands that are to be RGB are that.
    if (roles->colours == COLOURS_UNSTATED && frame->whole.channels <= MAX_CHANNELS)
        *roles = picture_roles(frame->whole);
    if (channels >= 3 && painted_bands(frame->whole, *roles) == 3)
        roles->colours = COLOURS_RGB;
    size_t count = find_colours(frame, picks, report);
    if (count && roles->alpha)
        picks[count++] = (uint16_t)roles->alpha;
    return count;
}

void drop_channels(Executor *exec, Frame *frame, size_t channels, const Value *background) {
    Metadata *metadata = &frame->metadata;
    Shape to = with_channels(frame->whole, channels);
    Image masked = frame->pixels;
    bool keeps_mask = metadata->roles.has_mask && !has_extra_channel(to);
    if (keeps_mask)
        drop_mask(exec, frame);
    keep_picture(exec, frame, false);
    if (failed(exec->report))
        return;
    if (metadata->roles.alpha && !has_extra_channel(to) && background)
        flatten_frame(exec, frame, background);
    Image source = frame->pixels;
    size_t colours = min_size(colour_channels(source.shape), colour_channels(to));
    set_pixels(frame, rechannel_image(exec, &source,
                                      colours + (metadata->roles.alpha && has_extra_channel(to))));
    metadata->roles = picture_roles(frame->whole);
    SkippedSample skipped = samples_to_skip(metadata->nodata, (Roles){0}, source.shape);
    if (colours < colour_channels(source.shape)) {
        if (skipped.has_value)
            KERNELS(exec, bands)
                ->restore_nodata(exec, &(NoDataRestoring){.source = source,
                                                          .target = frame->pixels,
                                                          .skipped = skipped,
                                                          .mixed = 3,
                                                          .new_nodata = skipped,
                                                          .moves_valid_samples = true});
        *metadata = metadata_after(VALUES_BLENDED, *metadata);
        metadata->profile = (ColourProfile){0};
        forget_bands(metadata);
    }
    if (keeps_mask)
        copy_mask(exec, frame, &masked);
}

void add_channels(Executor *exec, Frame *frame, size_t channels) {
    Metadata *metadata = &frame->metadata;
    Image masked = frame->pixels;
    bool has_mask = metadata->roles.has_mask;
    if (band_count(frame->whole, metadata->roles) == channels)
        return;
    if (has_mask)
        drop_mask(exec, frame);
    Image source = frame->pixels;
    set_pixels(frame, rechannel_image(exec, &source, channels));
    frame->is_shared = false;
    SkippedSample skipped = samples_to_skip(metadata->nodata, (Roles){0}, source.shape);
    // New alpha shows no-data as clear, and takes its place.
    if (skipped.has_value && has_extra_channel(frame->whole) && !has_extra_channel(source.shape)) {
        KERNELS(exec, bands)
            ->mark_validity(exec, &(ValidityMarking){.source = source,
                                                     .target = frame->pixels,
                                                     .skipped = skipped,
                                                     .judged = source.shape.channels,
                                                     .channel = channels - 1});
        metadata->nodata.is_set = false;
    }
    if (colour_channels(source.shape) != colour_channels(frame->whole))
        metadata->profile = (ColourProfile){0};
    metadata->roles = picture_roles(frame->whole);
    metadata->palette = (Palette){0};
    metadata->has_input_samples = false;
    if (has_mask)
        copy_mask(exec, frame, &masked);
}
