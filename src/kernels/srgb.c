#include "kernels/srgb.h"

#include <math.h>
#include <pthread.h>

static uint32_t curve_u8[2 * (1 << 8) + SRGB8_BUCKETS], curve_u16[2 * (1 << 16) + SRGB16_BUCKETS];

// Returns the linear light of a code by IEC 61966-2-1, scaled so that the linear segment gives the
// code itself in fixed point.
static uint32_t light_of(double code, double white) {
    double level = code / white;
    double steps = level <= 0.04045 ? code : pow((level + 0.055) / 1.055, 2.4) * 12.92 * white;
    return (uint32_t)lrint(steps * (1 << LIGHT_FRACTION_BITS));
}

static void tabulate(uint32_t *curve, SampleType type) {
    uint32_t white = (uint32_t)curve_codes(type) - 1;
    uint32_t *limits = curve + curve_codes(type), *buckets = limits + curve_codes(type);
    for (uint32_t code = 0; code <= white; code++) {
        curve[code] = light_of(code, white);
        limits[code] = code < white ? light_of(code + 0.5, white) : INT32_MAX;
    }
    for (uint32_t bucket = 0, code = 0; bucket < curve_buckets(type); bucket++) {
        while (bucket << curve_bucket_bits(type) >= limits[code])
            code++;
        buckets[bucket] = code;
    }
}

static void tabulate_u8(void) {
    tabulate(curve_u8, SAMPLE_U8);
}

static void tabulate_u16(void) {
    tabulate(curve_u16, SAMPLE_U16);
}

Curve srgb_curve(SampleType type) {
    static pthread_once_t once_u8 = PTHREAD_ONCE_INIT, once_u16 = PTHREAD_ONCE_INIT;
    if (type == SAMPLE_U8) {
        pthread_once(&once_u8, tabulate_u8);
        return curve_u8;
    }
    if (type == SAMPLE_U16) {
        pthread_once(&once_u16, tabulate_u16);
        return curve_u16;
    }
    return NULL;
}
