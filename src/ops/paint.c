#include "ops/paint.h"

#include <math.h>

#include "kernels/planes.h"
#include "ops/validity.h"

Effect effect_of_painting(const Value *value, const Metadata *input) {
    size_t colours = input->palette.colours.size / 3;
    bool is_index = !value || (!value->is_colour && value->channels == 1 &&
                               rint(value->numbers[0]) < (double)colours);
    return is_index || !colours ? VALUES_PAINTED : VALUES_COLOURED;
}

// One number fills every band but alpha. A number for each band is used as it is, and so is any
// value for up to four bands without roles. Otherwise the value fills colour and alpha, and data
// bands get 0.
static bool find_samples(const Value *value, Shape shape, const Metadata *metadata,
                         uint64_t *samples, Report *report) {
    Roles roles = metadata->roles;
    Shape bands = with_channels(shape, band_count(shape, roles));
    bool is_number = !value->is_colour && value->channels == 1;
    bool is_by_band = bands.channels <= MAX_CHANNELS && !is_number &&
                      (roles.colours == COLOURS_UNSTATED ||
                       (!value->is_colour && value->channels == bands.channels));
    size_t colours = is_number ? 1 : painted_bands(shape, roles), bytes = sample_bytes(shape.type);
    PixelValue pixel;
    if (!value_to_pixel(
            value, with_channels(shape, is_by_band ? bands.channels : colours + (roles.alpha > 0)),
            metadata->maxval, &pixel, report))
        return false;
    for (size_t c = 0; c < bands.channels; c++) {
        bool is_alpha = !is_by_band && roles.alpha && c == roles.alpha;
        if (is_by_band || is_alpha || is_number || c < colours)
            samples[c] = load_bits(pixel.bytes, is_alpha ? colours : is_number ? 0 : c, bytes);
    }
    return true;
}

// Each plane gets its part of `samples`, or of `source` if that is not NULL.
static void set_planes(Executor *exec, const Image *image, const uint64_t *samples,
                       const Image *source, const Mask *mask) {
    const FillKernels *kernels = KERNELS(exec, fill);
    for (size_t first = 0; first < image->shape.channels; first += MAX_CHANNELS) {
        size_t mark = exec_mark(exec), count = channels_in_plane(image->shape, first);
        Image plane = take_channels(exec, image, first, count);
        PixelValue pixel = {0};
        for (size_t c = 0; samples && c < count; c++)
            store_bits(pixel.bytes, c, sample_bytes(plane.shape.type), samples[first + c]);
        Mask own = mask ? *mask : (Mask){0};
        if (own.flags.shape.channels > 1)
            own.flags = take_channels(exec, &mask->flags, first, count);
        if (source) {
            Image from = take_channels(exec, source, first, count);
            kernels->copy_masked(exec, &plane, &own, &from);
        } else if (mask) {
            kernels->fill_masked(exec, &plane, &own, &pixel);
        } else {
            kernels->fill(exec, &plane, &pixel);
        }
        if (count < image->shape.channels)
            copy_channels(exec, &plane, 0, image, first, count);
        exec_release(exec, mark);
    }
}

void paint(Executor *exec, const Image *image, const Metadata *metadata, const Value *value,
           const Mask *mask) {
    uint64_t samples[MAX_BANDS + 1];
    memset(samples, 0, image->shape.channels * sizeof *samples);
    if (metadata->roles.has_mask)
        samples[image->shape.channels - 1] = full_range_bits(image->shape.type);
    if (find_samples(value, image->shape, metadata, samples, exec->report) && image->shape.width &&
        image->shape.height)
        set_planes(exec, image, samples, NULL, mask);
}

void pad(Executor *exec, const Image *image, const Metadata *metadata, const Value *background,
         const Mask *mask) {
    uint64_t samples[MAX_BANDS + 1];
    SkippedSample skipped = skipped_in(metadata, image->shape);
    for (size_t c = 0; c < image->shape.channels; c++) {
        bool is_measured = !c || (c != skipped.mask && c != metadata->roles.alpha);
        samples[c] = skipped.has_value && is_measured && !background ? skipped.bits : 0;
    }
    if (!background || find_samples(background, image->shape, metadata, samples, exec->report))
        set_planes(exec, image, samples, NULL, mask);
}

void copy_masked(Executor *exec, const Image *image, const Mask *mask, const Image *source) {
    set_planes(exec, image, NULL, source, mask);
}
