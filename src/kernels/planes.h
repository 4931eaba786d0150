// Kernels take at most MAX_CHANNELS, so a wider image goes through them a plane at a time.
#pragma once

#include "kernels/bands.h"
#include "kernels/transpose.h"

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

static inline size_t channels_in_plane(Shape shape, size_t first) {
    return min_size(shape.channels - first, MAX_CHANNELS);
}

static inline void orient_image(Executor *exec, const Image *source, const Image *target,
                                Orientation orientation) {
    bool is_wide = source->shape.channels > MAX_CHANNELS;
    for (size_t first = 0; first < source->shape.channels; first += MAX_CHANNELS) {
        size_t mark = exec_mark(exec), count = channels_in_plane(source->shape, first);
        Image plane = take_channels(exec, source, first, count);
        Image turned =
            is_wide ? exec_alloc_image(exec, with_channels(target->shape, count)) : *target;
        KERNELS(exec, transpose)->orient(exec, &plane, &turned, orientation);
        if (is_wide)
            copy_channels(exec, &turned, 0, target, first, count);
        exec_release(exec, mark);
    }
}
