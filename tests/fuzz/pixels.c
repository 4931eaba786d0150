#include "pixels.h"

#include <string.h>

#include "target.h"

void require_same_pixels(const Image *first, const Image *second, const char *promise) {
    for (size_t y = 0; y < first->shape.height; y++)
        require(memcmp(image_row(first, y), image_row(second, y), row_bytes(first->shape)) == 0,
                promise);
}

void require_pixels_of_libjpeg(Executor *plain, const Source *source, const Image *ours) {
    Image expected = exec_alloc_image(plain, source->shape);
    source_decode(plain, source, &expected);
    require(!failed(plain->report), "libjpeg-turbo reads what our decoder does");
    require_same_pixels(&expected, ours, "our decoder gives libjpeg-turbo's pixels");
}
