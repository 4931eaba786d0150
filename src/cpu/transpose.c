#include "kernels/transpose.h"
#include "kernels/channel_limit.h"

#include <string.h>

#include "exec/executor.h"
#include "kernels/reorientation.h"

// A transpose reads this many source rows at a time, so that their cache lines are used in full.
enum {
    STRIP_PIXELS = 32,
};

// This is inlined for each pixel size, so that the memcpy is a move or two.
SHARED_INLINE void move_rows(Reorientation job, size_t bytes, size_t first_row, size_t end_row) {
    job.pixel_bytes = bytes;
    size_t width = job.move == MOVE_TRANSPOSE ? job.height : job.width;
    size_t strip = job.move == MOVE_TRANSPOSE ? STRIP_PIXELS : width;
    for (size_t left = 0; left < width; left += strip)
        for (size_t y = first_row; y < end_row; y++)
            for (size_t x = left; x < min_size(left + strip, width); x++)
                memcpy(row_at(job.target, y) + x * bytes, source_pixel(&job, x, y), bytes);
}

static void move_band(void *context, size_t first_row, size_t end_row) {
    const Reorientation *job = context;
#define MOVE_IF_CHOSEN(bytes)                                                                      \
    if (job->pixel_bytes == (bytes))                                                               \
        move_rows(*job, bytes, first_row, end_row);
    FOR_EACH_PIXEL_SIZE(MOVE_IF_CHOSEN)
#undef MOVE_IF_CHOSEN
}

static void orient(Executor *exec, const Image *source, const Image *target,
                   Orientation orientation) {
    if (!has_few_channels(exec, source->shape))
        return;
    Reorientation job = reorientation_of(source, target, orientation);
    exec_for_bands(exec, target->shape.height, 2 * row_bytes(target->shape), move_band, &job);
}

const TransposeKernels transpose_plain = {orient};
