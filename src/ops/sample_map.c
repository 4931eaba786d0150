#include "ops/sample_map.h"

#include <math.h>

#include "kernels/nodata.h"
#include "kernels/planes.h"
#include "ops/alpha.h"
#include "ops/conversion.h"
#include "ops/validity.h"

// Where the type cannot hold the old value, the new one lies far from the usual measurements.
static NoData nodata_for(NoData nodata, SampleType type) {
    if (type == SAMPLE_F32 && isfinite(nodata.value))
        nodata.value = fabs(nodata.value) > FLT_MAX ? NAN : (float)nodata.value;
    else if (!samples_to_skip(nodata, (Roles){0}, (Shape){.type = type}).has_value)
        nodata.value = sample_is_signed(type) ? (double)integer_least(type)
                                              : fmin((double)integer_greatest(type), 0x1p53);
    return nodata;
}

// `bands` are those of the frame, without its mask.
static Image map_bands(Executor *exec, const Frame *frame, const Image *bands,
                       const SampleMap *map) {
    const Metadata *metadata = &frame->metadata;
    size_t alpha = metadata->roles.alpha;
    // Only --normalize treats alpha apart, and its kernels know it as the last of two or four.
    bool has_usual_alpha =
        bands->shape.channels <= MAX_CHANNELS && alpha == colour_channels(bands->shape);
    Image source = has_usual_alpha ? *bands : as_one_channel(bands), mapped;
    if (map->kind == MAP_NORMALIZE) {
        RangeRule rule = {
            .skipped = skipped_in(metadata, frame->whole), .alpha = alpha, .clip = map->clip};
        bool is_plain = !skips_any(rule.skipped) && !rule.clip && (has_usual_alpha || !alpha);
        mapped = map->range ? normalize_to_range(exec, &source, map->type, *map->range)
                 : is_plain ? normalize_image(exec, &source, map->type)
                            : normalize_by_rule(exec, &source, map->type, &frame->pixels, rule);
    } else if (map->kind == MAP_RESCALE) {
        mapped = metadata->maxval ? stretch_image(exec, &source, metadata->maxval, map->type)
                                  : rescale_image(exec, &source, map->type);
    } else {
        mapped = map->kind == MAP_AFFINE
                     ? scale_image(exec, &source, map->type, map->scale, map->offset)
                     : cast_image(exec, &source, map->type);
    }
    mapped.shape.width = bands->shape.width;
    mapped.shape.channels = bands->shape.channels;
    if (map->kind == MAP_NORMALIZE && alpha && !has_usual_alpha) {
        Image own = take_channels(exec, bands, alpha, 1),
              rescaled = rescale_image(exec, &own, map->type);
        copy_channels(exec, &rescaled, 0, &mapped, alpha, 1);
    }
    return mapped;
}

void map_frame(Executor *exec, Frame *frame, const SampleMap *map) {
    Metadata *metadata = &frame->metadata;
    Image source = frame->pixels;
    bool is_same_range = map->kind == MAP_CAST || (map->kind == MAP_RESCALE && !metadata->maxval);
    if (is_same_range && map->type == source.shape.type)
        return;
    SkippedSample skipped = skipped_in(metadata, source.shape), nodata = skipped;
    nodata.mask = 0;
    Image bands = take_channels(exec, &source, 0, band_count(source.shape, metadata->roles));
    // No-data must not count among the samples that had to be clamped.
    if (skipped.has_value && map->kind != MAP_NORMALIZE) {
        Image valid = exec_alloc_image(exec, bands.shape);
        exec_copy_image(exec, &valid, &bands);
        double harmless =
            map->kind == MAP_AFFINE && map->scale != 0 ? (1 - map->offset) / map->scale : 0;
        KERNELS(exec, nodata)
            ->replace(exec, &valid, nodata,
                      rounded_bits(source.shape.type, harmless, &(uint64_t){0}));
        bands = valid;
    }
    set_pixels(frame, map_bands(exec, frame, &bands, map));
    frame->is_shared = false;
    metadata->nodata.is_set = skipped.has_value;
    if (skipped.has_value) {
        metadata->nodata = nodata_for(metadata->nodata, map->type);
        KERNELS(exec, bands)
            ->restore_nodata(
                exec, &(NoDataRestoring){
                          .source = source,
                          .target = frame->pixels,
                          .skipped = nodata,
                          .new_nodata = samples_to_skip(metadata->nodata, (Roles){0}, frame->whole),
                          .moves_valid_samples = true});
    }
    // Alpha is no measurement, so it is never no-data.
    if (skipped.has_value && metadata->roles.alpha) {
        Frame alpha = {.metadata.maxval = map->kind == MAP_RESCALE ? metadata->maxval : 0};
        set_pixels(&alpha, take_channels(exec, &source, metadata->roles.alpha, 1));
        SampleMap own = *map;
        own.kind = own.kind == MAP_NORMALIZE ? MAP_RESCALE : own.kind;
        Image mapped = map_bands(exec, &alpha, &alpha.pixels, &own);
        copy_channels(exec, &mapped, 0, &frame->pixels, metadata->roles.alpha, 1);
    }
    if (metadata->roles.has_mask)
        copy_mask(exec, frame, &source);
    bool keeps_classes = metadata->has_input_classes && map->kind == MAP_CAST;
    *metadata = metadata_after(VALUES_BLENDED, *metadata);
    metadata->maxval = 0;
    metadata->has_input_classes = keeps_classes;
    if (map->kind != MAP_RESCALE)
        metadata->profile = (ColourProfile){0};
}
