// Kernels take at most MAX_CHANNELS, so a wider image goes through them a plane at a time.
#pragma once

#include "kernels/bands.h"

// Copies `count` channels, from `first` on in the source to `target_first` on in the target.
static inline void copy_channels(Executor *exec, const Image *source, size_t first,
                                 const Image *target, size_t target_first, size_t count) {
    for (size_t done = 0; done < count; done += MAX_CHANNELS) {
        BandCopy job = {
            .source = *source, .target = *target, .count = min_size(count - done, MAX_CHANNELS)};
        for (size_t i = 0; i < job.count; i++) {
            job.from[i] = (uint16_t)(first + done + i);
            job.to[i] = (uint16_t)(target_first + done + i);
        }
        KERNELS(exec, bands)->copy(exec, &job);
    }
}

static inline Shape with_channels(Shape shape, size_t channels) {
    shape.channels = channels;
    return shape;
}

// Returns these channels as a new image in the arena, or the source itself if they are all of it.
static inline Image take_channels(Executor *exec, const Image *source, size_t first, size_t count) {
    if (count == source->shape.channels)
        return *source;
    Image plane = exec_alloc_image(exec, with_channels(source->shape, count));
    copy_channels(exec, source, first, &plane, 0, count);
    return plane;
}

// Returns a view with one channel and a pixel for each sample, for work that treats all alike.
static inline Image as_one_channel(const Image *image) {
    Image flat = *image;
    flat.shape.width *= flat.shape.channels;
    flat.shape.channels = 1;
    return flat;
}
