#include "ops/iiif_jpeg.h"

#include "ops/background.h"
#include "ops/conversion.h"

Image pixels_for_jpeg(Executor *exec, Image pixels, unsigned maxval, const Value *background) {
    Value white = value_of_colour(UINT8_MAX, UINT8_MAX, UINT8_MAX);
    if (has_alpha(pixels.shape))
        pixels = flatten_image(exec, &pixels, background ? background : &white);
    return maxval ? stretch_image(exec, &pixels, maxval, SAMPLE_U8)
                  : rescale_image(exec, &pixels, SAMPLE_U8);
}
