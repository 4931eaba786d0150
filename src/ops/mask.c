#include "ops/mask.h"

// Samples are judged by value, so -0.0 is zero and NaN is not.
static bool is_set(SampleType type, const uint8_t *row, size_t index) {
    uint64_t bits = load_bits(row, index, sample_bytes(type));
    return (sample_is_float(type) ? bits & ~sign_bit(type) : bits) != 0;
}

// Any band can select, unless alpha or the image's own mask makes the pixel clear.
static bool selects_pixel(Shape shape, Roles roles, const uint8_t *pixel) {
    bool has_colour = false;
    for (size_t c = 0; c < band_count(shape, roles); c++)
        has_colour |= (!c || c != roles.alpha) && is_set(shape.type, pixel, c);
    return has_colour && (!roles.alpha || is_set(shape.type, pixel, roles.alpha)) &&
           (!roles.has_mask || is_set(shape.type, pixel, shape.channels - 1));
}

// A flag never lies past the samples that it is made from, so this can work in place.
void reduce_to_flags(Image *mask, Roles roles, bool per_channel) {
    Shape shape = mask->shape;
    mask->shape.type = SAMPLE_U8;
    mask->shape.channels = per_channel ? shape.channels : 1;
    if (pixel_bytes(mask->shape) == pixel_bytes(shape))
        return;
    for (size_t y = 0; y < shape.height; y++) {
        uint8_t *row = image_row(mask, y);
        for (size_t i = 0; i < row_samples(mask->shape); i++)
            row[i] = per_channel ? is_set(shape.type, row, i)
                                 : selects_pixel(shape, roles, row + i * pixel_bytes(shape));
    }
}

bool mask_upload(Executor *exec, const MaskSettings *settings, const Frame *frame, Mask *mask) {
    Shape shape = frame->whole, flags = settings->flags.shape;
    if (flags.width != shape.width || flags.height != shape.height)
        return fail(exec->report,
                    "the image is %zux%zu but the mask %s is %zux%zu; give a mask of the image's "
                    "size",
                    shape.width, shape.height, settings->path, flags.width, flags.height);
    if (settings->per_channel && flags.channels != shape.channels)
        return fail(exec->report,
                    "the image has %zu channel%s but the mask %s has %zu; match them with convert "
                    "--channels, or leave out --mask-per-channel",
                    shape.channels, shape.channels == 1 ? "" : "s", settings->path, flags.channels);
    Image rows =
        image_window(&settings->flags, 0, frame->top, shape.width, frame->pixels.shape.height);
    *mask = (Mask){exec_upload_image(exec, &rows), settings->inverted};
    return true;
}
