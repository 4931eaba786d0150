#include "codec/mask_file.h"

#include "image/sample_bits.h"
#include "kernels/planes.h"

bool needs_mask_file(const Source *source) {
    return source->options.mask_file.size && !source->options.page && !source->codec->holds_mask &&
           !source->metadata.roles.has_mask;
}

ReadOptions mask_file_options(const Source *source) {
    return (ReadOptions){.max_pixels = source->options.max_pixels,
                         .page_choice = PAGE_FIRST,
                         .is_categorical = true,
                         .ignore_orientation = true};
}

bool attach_mask_file(Source *source, const Source *mask, Report *report) {
    Shape wanted = {.width = source->shape.width,
                    .height = source->shape.height,
                    .channels = 1,
                    .type = SAMPLE_U8};
    if (!same_shape(mask->shape, wanted))
        return fail(report, "it is not one band of %zux%zu pixels and up to 8 bits", wanted.width,
                    wanted.height);
    source->mask = mask;
    source->shape.channels++;
    source->metadata.roles.has_mask = true;
    source->heap_bytes += mask->heap_bytes;
    source->helper_bytes = max_size(source->helper_bytes, mask->helper_bytes);
    source->max_helpers = max_size(source->max_helpers, mask->max_helpers);
    return true;
}

static void store_mask(const Image *mask, const Image *image) {
    Shape shape = image->shape;
    uint64_t valid = full_range_bits(shape.type);
    for (size_t y = 0; y < shape.height; y++)
        for (size_t x = 0; x < shape.width; x++)
            store_bits(image_row(image, y), (x + 1) * shape.channels - 1, sample_bytes(shape.type),
                       image_row(mask, y)[x] ? valid : 0);
}

void decode_with_mask_file(Executor *host, const Source *source, const Image *image) {
    Source unmasked = *source;
    unmasked.shape.channels--;
    unmasked.metadata.roles.has_mask = false;
    Image picture = exec_alloc_image(host, unmasked.shape);
    Image mask = exec_alloc_image(host, source->mask->shape);
    source->codec->decode(host, &unmasked, &picture);
    copy_channels(host, &picture, 0, image, 0, picture.shape.channels);
    source->mask->codec->decode(host, source->mask, &mask);
    if (exec_is_live(host))
        store_mask(&mask, image);
}
