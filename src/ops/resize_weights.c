#include "ops/resize_weights.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/array.h"

enum {
    CACHE_SLOTS = 4093,
    MAX_CACHED_BYTES = 12 << 20,
    TABLE_ALIGNMENT = 16,
};

static double sinc(double x) {
    return x == 0 ? 1 : sin(x * M_PI) / (x * M_PI);
}

static double filter_at(ResizeFilter filter, double x) {
    const double a = -0.5; // This is the parameter of the cubic filter.
    double far = fabs(x);
    if (filter == RESIZE_BY_LANCZOS)
        return x >= -3 && x < 3 ? sinc(x) * sinc(x / 3) : 0;
    if (filter == RESIZE_BY_BICUBIC)
        return far < 1   ? ((a + 2) * far - (a + 3)) * far * far + 1
               : far < 2 ? (((far - 5) * far + 8) * far - 4) * a
                         : 0;
    if (filter == RESIZE_BY_BILINEAR)
        return far < 1 ? 1 - far : 0;
    return x > -0.5 && x <= 0.5;
}

// These are measured in input pixels. A filter is stretched when the image shrinks.
typedef struct {
    double scale, stretch, support;
} Reach;

static Reach reach_of(ResizeAxis axis) {
    static const double supports[] = {[RESIZE_BY_LANCZOS] = 3,
                                      [RESIZE_BY_BICUBIC] = 2,
                                      [RESIZE_BY_BILINEAR] = 1,
                                      [RESIZE_BY_BOX] = 0.5,
                                      [RESIZE_BY_NEAREST] = 0};
    double scale = (double)axis.inputs / (double)axis.outputs, stretch = scale < 1 ? 1 : scale;
    return (Reach){.scale = scale, .stretch = stretch, .support = supports[axis.filter] * stretch};
}

static double centre_of(Reach reach, size_t output) {
    return ((double)output + 0.5) * reach.scale;
}

static Taps taps_of(ResizeAxis axis, Reach reach, size_t output) {
    double centre = centre_of(reach, output);
    int64_t first = (int64_t)(centre - reach.support + 0.5),
            end = (int64_t)(centre + reach.support + 0.5);
    first = first < 0 ? 0 : first;
    return (Taps){(uint32_t)first, (uint32_t)(min_size((size_t)end, axis.inputs) - (size_t)first)};
}

// A side that keeps its length is not filtered.
static ResizeAxis simplified(ResizeAxis axis) {
    if (axis.inputs == axis.outputs && axis.filter != RESIZE_BY_NEAREST)
        axis.filter = RESIZE_BY_BOX;
    return axis;
}

WeightLayout weight_layout_of(ResizeAxis axis) {
    axis = simplified(axis);
    Reach reach = reach_of(axis);
    bool has_nearest = axis.arithmetic == RESIZE_VALID;
    // Rounding the two ends of an output's taps can add one, and so can taking in the nearest.
    size_t most = min_size((size_t)(2 * reach.support + 1e-3) + 1 + has_nearest, axis.inputs);
    WeightLayout layout = {.stride = round_up(most, RESIZE_TAP_GROUP),
                           .nearest_offset = axis.outputs * sizeof(Taps)};
    layout.weights_offset =
        round_up(layout.nearest_offset + (has_nearest ? axis.outputs * sizeof(uint32_t) : 0),
                 TABLE_ALIGNMENT);
    layout.bytes =
        layout.weights_offset + axis.outputs * layout.stride * resize_weight_bytes(axis.arithmetic);
    return layout;
}

// Pillow adds the step again and again, so this does too, to get the same rounding errors.
static void pick_nearest(ResizeAxis axis, Taps *taps) {
    double step = reach_of(axis).scale, position = step * 0.5;
    for (size_t output = 0; output < axis.outputs; output++) {
        taps[output] = (Taps){(uint32_t)min_size((size_t)position, axis.inputs - 1), 1};
        position += step;
    }
}

// Where an output lies halfway between two inputs, pick_nearest may choose the one that a box
// leaves out. The taps then grow by one, but never to start before `min_first`.
static Taps taps_with_nearest(Taps taps, size_t nearest, size_t min_first) {
    size_t first = max_size(taps.first - (nearest < taps.first), min_first),
           end = taps.first + taps.count;
    return (Taps){.first = (uint32_t)first, .count = (uint32_t)(end + (nearest >= end) - first)};
}

static double raw_weight(ResizeAxis axis, Reach reach, size_t output, size_t input) {
    return filter_at(axis.filter,
                     ((double)input - centre_of(reach, output) + 0.5) * (1 / reach.stretch));
}

static void weigh_output(ResizeAxis axis, Reach reach, size_t output, Taps taps, void *weights) {
    double kept[256], total = 0; // Weights that do not fit here are computed twice.
    for (size_t i = 0; i < taps.count; i++) {
        double weight = raw_weight(axis, reach, output, taps.first + i);
        total += weight;
        if (i < COUNT_OF(kept))
            kept[i] = weight;
    }
    for (size_t i = 0; i < taps.count; i++) {
        double weight =
            i < COUNT_OF(kept) ? kept[i] : raw_weight(axis, reach, output, taps.first + i);
        weight = total != 0 ? weight / total : weight;
        if (axis.arithmetic != RESIZE_FIXED)
            ((double *)weights)[i] = weight;
        else
            ((int32_t *)weights)[i] =
                (int32_t)((weight < 0 ? -0.5 : 0.5) + weight * (1 << RESIZE_WEIGHT_BITS));
    }
}

static void compute_table(ResizeAxis axis, WeightLayout layout, uint8_t *table) {
    Taps *taps = memset(table, 0, layout.bytes);
    if (axis.filter == RESIZE_BY_NEAREST || axis.arithmetic == RESIZE_VALID)
        pick_nearest(axis, taps);
    if (axis.filter == RESIZE_BY_NEAREST)
        return;
    Reach reach = reach_of(axis);
    size_t pitch = layout.stride * resize_weight_bytes(axis.arithmetic);
    for (size_t output = 0; output < axis.outputs; output++) {
        Taps own = taps_of(axis, reach, output);
        if (axis.arithmetic == RESIZE_VALID) {
            size_t nearest = taps[output].first;
            own = taps_with_nearest(own, nearest, output ? taps[output - 1].first : 0);
            ((uint32_t *)(table + layout.nearest_offset))[output] =
                (uint32_t)min_size(max_size(nearest, own.first) - own.first, own.count - 1);
        }
        taps[output] = own;
        weigh_output(axis, reach, output, taps[output],
                     table + layout.weights_offset + output * pitch);
    }
}

typedef struct {
    pthread_mutex_t lock;
    ResizeAxis axis;
    void *table;
    size_t bytes;
} CacheSlot;

struct WeightCache {
    atomic_size_t bytes, next_victim;
    CacheSlot slots[CACHE_SLOTS];
};

WeightCache *weight_cache_create(Report *report) {
    WeightCache *cache = array_of_zeros(1, sizeof *cache, report);
    for (size_t i = 0; cache && i < CACHE_SLOTS; i++)
        pthread_mutex_init(&cache->slots[i].lock, NULL);
    return cache;
}

void weight_cache_destroy(WeightCache *cache) {
    for (size_t i = 0; cache && i < CACHE_SLOTS; i++)
        free(cache->slots[i].table);
    free(cache);
}

// Takes over `table`, which may be NULL.
static void replace(WeightCache *cache, CacheSlot *slot, ResizeAxis axis, void *table,
                    size_t bytes) {
    pthread_mutex_lock(&slot->lock);
    void *old = slot->table;
    cache->bytes += bytes - slot->bytes;
    slot->axis = axis;
    slot->table = table;
    slot->bytes = bytes;
    pthread_mutex_unlock(&slot->lock);
    free(old);
}

void make_weights(WeightCache *cache, ResizeAxis axis, WeightLayout layout, void *table) {
    axis = simplified(axis);
    if (!cache || layout.bytes > MAX_CACHED_BYTES / 16) {
        compute_table(axis, layout, table);
        return;
    }
    CacheSlot *slot =
        &cache->slots[(axis.inputs * 40503 + axis.outputs * 257 + axis.filter) % CACHE_SLOTS];
    pthread_mutex_lock(&slot->lock);
    bool is_there = slot->table && memcmp(&slot->axis, &axis, sizeof axis) == 0;
    if (is_there)
        memcpy(table, slot->table, layout.bytes);
    pthread_mutex_unlock(&slot->lock);
    if (is_there)
        return;
    compute_table(axis, layout, table);
    while (cache->bytes + layout.bytes > MAX_CACHED_BYTES)
        replace(cache, &cache->slots[cache->next_victim++ % CACHE_SLOTS], axis, NULL, 0);
    void *copy = malloc(layout.bytes);
    if (copy)
        replace(cache, slot, axis, memcpy(copy, table, layout.bytes), layout.bytes);
}
