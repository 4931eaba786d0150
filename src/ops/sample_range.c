#include "ops/sample_range.h"

#include <stdlib.h>

#include "base/array.h"

enum {
    DIGITS = 1 << RANGE_DIGIT_BITS,
};

static size_t digit_bits(SampleType type) {
    return min_size(8 * sample_bytes(type), RANGE_DIGIT_BITS);
}

static inline void take_row(RangeFinder *finder, const RangeRule *rule, SampleType type,
                            Shape shape, const uint8_t *row) {
    size_t bytes = sample_bytes(type),
           bands = rule->skipped.mask ? rule->skipped.mask : shape.channels;
    size_t digit = digit_bits(type), shift = 8 * bytes - finder->known_bits - digit;
    for (size_t x = 0; x < shape.width; x++, row += shape.channels * bytes)
        for (size_t c = 0; c < bands; c++) {
            uint64_t bits = load_bits(row, c, bytes), key = order_key(type, bits);
            if ((c && c == rule->alpha) || !bits_are_finite(type, bits) ||
                is_skipped(rule->skipped, type, row, c))
                continue;
            if (!finder->counts)
                widen_extremes(&finder->range, key, key);
            for (size_t end = 0; finder->counts && end < 2; end++)
                if (key >> shift >> digit == finder->prefixes[end])
                    finder->counts[end * DIGITS + (key >> shift & ((1U << digit) - 1))]++;
        }
}

void range_take(RangeFinder *finder, const RangeRule *rule, const Image *rows, Report *report) {
    if (rule->clip > 0 && !finder->counts &&
        !(finder->counts = array_of_zeros(1, RANGE_HEAP_BYTES, report)))
        return;
    Shape shape = rows->shape;
    // The types that are usual in maps and microscopy get code of their own.
    for (size_t y = 0; y < shape.height; y++) {
        if (shape.type == SAMPLE_U16)
            take_row(finder, rule, SAMPLE_U16, shape, image_row(rows, y));
        else if (shape.type == SAMPLE_F32)
            take_row(finder, rule, SAMPLE_F32, shape, image_row(rows, y));
        else
            take_row(finder, rule, shape.type, shape, image_row(rows, y));
    }
}

bool range_end_pass(RangeFinder *finder, const RangeRule *rule, SampleType type) {
    if (!finder->counts)
        return false;
    if (!finder->known_bits) {
        uint64_t total = 0;
        for (size_t i = 0; i < DIGITS; i++)
            total += finder->counts[i];
        if (!total)
            return false;
        finder->ranks[0] = min_size((size_t)((double)total * rule->clip / 100), (total - 1) / 2);
        finder->ranks[1] = total - 1 - finder->ranks[0];
    }
    for (size_t end = 0; end < 2; end++) {
        const uint64_t *counts = finder->counts + end * DIGITS;
        size_t digit = 0;
        while (digit + 1 < DIGITS && finder->ranks[end] >= counts[digit])
            finder->ranks[end] -= counts[digit++];
        finder->prefixes[end] = finder->prefixes[end] << digit_bits(type) | digit;
    }
    memset(finder->counts, 0, RANGE_HEAP_BYTES);
    finder->known_bits += digit_bits(type);
    if (finder->known_bits < 8 * sample_bytes(type))
        return true;
    widen_extremes(&finder->range, finder->prefixes[0], finder->prefixes[1]);
    return false;
}

void range_release(RangeFinder *finder) {
    free(finder->counts);
    *finder = (RangeFinder){0};
}
