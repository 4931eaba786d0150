#include "codec/jpeg/area.h"

#include "codec/jpeg/read.h"
#include "codec/jpeg/stage.h"
#include "codec/jpeg/tables.h"

enum {
    // The GPU writes whole vectors, and libjpeg-turbo enlarges the chroma of very narrow pictures
    // by another rule.
    MIN_WINDOW_WIDTH = 16,
};

// Widens a range to whole MCUs. A pixel takes subsampled chroma from its neighbours too.
static void cover_range(int64_t *start, int64_t *end, size_t mcu_side, size_t side, size_t least) {
    size_t margin = mcu_side > JPEG_BLOCK_SIDE;
    size_t first = min_size(max_size((size_t)*start, margin) - margin, side - least);
    first -= first % mcu_side;
    *start = (int64_t)first;
    *end =
        (int64_t)min_size(round_up(max_size((size_t)*end + margin, first + least), mcu_side), side);
}

Area jpeg_cover_area(const Source *source, Area wanted) {
    const JpegFile *jpeg = PARSED(source, const JpegFile);
    if (!jpeg_has_usual_frame(jpeg) || jpeg_is_shared_by_threads(jpeg) ||
        source->metadata.roles.has_mask || source->options.prefer_stb)
        return area_of_image(source->shape);
    JpegLayout layout = jpeg_layout_of(jpeg);
    cover_range(&wanted.left, &wanted.right, jpeg_mcu_width(layout), jpeg->width, MIN_WINDOW_WIDTH);
    cover_range(&wanted.top, &wanted.bottom, jpeg_mcu_height(layout), jpeg->height, 1);
    return wanted;
}

void jpeg_decode_area(Executor *exec, const Source *source, Area covered, const Image *image) {
    JpegTarget target = {.image = *image,
                         .left = (size_t)covered.left,
                         .top = (size_t)covered.top,
                         .is_own_buffer = true};
    if (exec->backend == BACKEND_GPU)
        jpeg_decode_window_on_gpu(exec, source, &target);
    else if (same_shape(image->shape, source->shape))
        source->codec->decode(exec, source, image);
    else
        jpeg_decode_window(exec, source, &target);
}
