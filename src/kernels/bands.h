// These kernels move bands between images of any number of channels, and mark invalid samples.
#pragma once

#include "kernels/skipped.h"
#include "kernels/table.h"

// Channel `from[i]` of each source pixel goes to channel `to[i]` of the target, which has the same
// size and type.
typedef struct {
    Image source, target;
    size_t count;
    uint16_t from[MAX_CHANNELS], to[MAX_CHANNELS];
} BandCopy;

// The target has the size of the source, and any type. A pixel is invalid if its first `judged`
// channels are all skipped.
typedef struct {
    Image source, target;
    SkippedSample skipped;
    size_t judged;
    size_t channel; // This channel of the target becomes 0 for an invalid pixel.
    bool fills;     // For a valid pixel it becomes the top of the full range, or else stays.
} ValidityMarking;

// The target was computed from the source, and has its size. If `mixed` is 0, each target channel
// came from the source channel of its index. Otherwise channel 0 came from the first `mixed`
// channels.
typedef struct {
    Image source, target;
    SkippedSample skipped;
    size_t mixed;
    SkippedSample new_nodata;
    bool moves_valid_samples; // A valid sample that equals the new value is moved off it.
} NoDataRestoring;

typedef struct {
    void (*copy)(Executor *exec, const BandCopy *job);
    void (*mark_validity)(Executor *exec, const ValidityMarking *job);
    // Gives each target sample that came from a skipped one the new no-data value.
    void (*restore_nodata)(Executor *exec, const NoDataRestoring *job);
} BandKernels;

DECLARE_KERNELS(BandKernels, bands);

SHARED_INLINE const uint8_t *pixel_at(const Image *image, size_t x, size_t y) {
    return image_row(image, y) + x * pixel_bytes(image->shape);
}

// `bytes` is the size of a sample.
SHARED_INLINE void copy_bands_of_pixel(const BandCopy *job, size_t bytes, size_t x, size_t y) {
    const uint8_t *source = image_row(&job->source, y) + x * job->source.shape.channels * bytes;
    uint8_t *target = image_row(&job->target, y) + x * job->target.shape.channels * bytes;
    for (size_t i = 0; i < job->count; i++)
        store_bits(target, job->to[i], bytes, load_bits(source, job->from[i], bytes));
}

SHARED_INLINE void mark_validity_of_pixel(const ValidityMarking *job, size_t x, size_t y) {
    Shape to = job->target.shape;
    bool is_valid = false;
    for (size_t c = 0; c < job->judged && !is_valid; c++)
        is_valid =
            !is_skipped(job->skipped, job->source.shape.type, pixel_at(&job->source, x, y), c);
    if (!is_valid || job->fills)
        store_bits(image_row(&job->target, y), x * to.channels + job->channel,
                   sample_bytes(to.type), is_valid ? full_range_bits(to.type) : 0);
}

SHARED_INLINE void restore_nodata_of_pixel(const NoDataRestoring *job, size_t x, size_t y) {
    Shape to = job->target.shape;
    const uint8_t *source = pixel_at(&job->source, x, y);
    uint8_t *target = image_row(&job->target, y) + x * pixel_bytes(to);
    for (size_t c = 0; c < (job->mixed ? 1 : to.channels); c++) {
        bool is_invalid = false;
        for (size_t own = c; own < (job->mixed ? job->mixed : c + 1); own++)
            is_invalid |= is_skipped(job->skipped, job->source.shape.type, source, own);
        if (is_invalid || job->moves_valid_samples)
            store_bits(target, c, sample_bytes(to.type),
                       is_invalid ? job->new_nodata.bits
                                  : away_from_nodata(job->new_nodata, to.type,
                                                     load_bits(target, c, sample_bytes(to.type))));
    }
}
