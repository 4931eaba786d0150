#include "ops/conversion_plan.h"

static Arithmetic arithmetic_between(SampleType from, SampleType to) {
    return sample_fits_f32(from) && sample_fits_f32(to) ? ARITHMETIC_F32 : ARITHMETIC_F64;
}

static double held_in(Arithmetic arithmetic, double value) {
    return arithmetic == ARITHMETIC_F32 ? (float)value : value;
}

static Conversion in_all_lanes(Arithmetic arithmetic, Mapping mapping, Coefficients by) {
    return (Conversion){.arithmetic = arithmetic, .mapping = mapping, .lanes = {by, by, by, by}};
}

Conversion plan_cast(SampleType from, SampleType to) {
    // Going through f64 would round a 64-bit integer twice on its way to f32.
    bool needs_all_bits = sample_is_integer64(from) && to != SAMPLE_F64;
    return (Conversion){.arithmetic =
                            needs_all_bits ? ARITHMETIC_INTEGER : arithmetic_between(from, to),
                        .mapping = MAPPING_CAST};
}

Conversion plan_scale(SampleType from, SampleType to, double scale, double offset) {
    bool overflows_f32 = fabs(scale) > FLT_MAX || fabs(offset) > FLT_MAX;
    Arithmetic arithmetic = overflows_f32 ? ARITHMETIC_F64 : arithmetic_between(from, to);
    Coefficients by = {.scale = held_in(arithmetic, scale), .offset = held_in(arithmetic, offset)};
    return in_all_lanes(arithmetic, MAPPING_AFFINE, by);
}

// A quotient in f32 rounds to the right integer while both types together have at most 24 bits.
static Arithmetic arithmetic_for_stretch(SampleType from, SampleType to) {
    size_t target_bytes = to == SAMPLE_F32 ? 1 : sample_bytes(to);
    return sample_bytes(from) + target_bytes <= 3 ? ARITHMETIC_F32 : ARITHMETIC_F64;
}

// Takes `least` to 0 and `greatest` to the top of the full range of `to`.
static Coefficients stretch_between(Arithmetic arithmetic, double least, double greatest,
                                    SampleType to) {
    if (!(least < greatest))
        return (Coefficients){.span = 1, .inverse_span = 1};
    // Scaling by a power of two is exact, and keeps the span and its inverse within f64's limits.
    double magnitude = fmax(fabs(least), fabs(greatest));
    double scale = magnitude > 0x1p500 ? 0x1p-600 : magnitude < 0x1p-500 ? 0x1p600 : 1;
    double span = greatest * scale - least * scale;
    return (Coefficients){.scale = scale,
                          .offset = 0 - least * scale,
                          .top = sample_full_range(to),
                          .span = span,
                          .inverse_span = held_in(arithmetic, 1 / span)};
}

Conversion plan_stretch(SampleType from, double white, SampleType to) {
    Arithmetic arithmetic = arithmetic_for_stretch(from, to);
    return in_all_lanes(arithmetic, MAPPING_STRETCH, stretch_between(arithmetic, 0, white, to));
}

Conversion plan_rescale(SampleType from, SampleType to) {
    if (from == to || (sample_is_float(from) && sample_is_float(to)))
        return plan_cast(from, to);
    // One unsigned maximum is an odd multiple of the other, so no product is a tie in rounding.
    bool ranges_divide = !sample_is_signed(from) && !sample_is_signed(to) &&
                         !sample_is_integer64(from) && !sample_is_integer64(to);
    if (sample_is_float(from) || ranges_divide)
        return plan_scale(from, to, sample_full_range(to) / sample_full_range(from), 0);
    return plan_stretch(from, sample_full_range(from), to);
}

Conversion plan_normalize(Shape from, SampleType to, Extremes extremes) {
    uint64_t least_key = ~extremes.not_least, origin = 0;
    double least = 0, greatest = 0;
    if (least_key <= extremes.greatest) {
        least = value_of_bits(from.type, bits_of_order_key(from.type, least_key));
        greatest = value_of_bits(from.type, bits_of_order_key(from.type, extremes.greatest));
    }
    if (sample_is_integer64(from.type) && least_key && fmax(-least, greatest) >= 0x1p53) {
        origin = least_key;
        least = 0;
        greatest = (double)(extremes.greatest - least_key);
    }
    Arithmetic arithmetic = arithmetic_for_stretch(from.type, to);
    Conversion conversion = {.arithmetic = arithmetic, .mapping = MAPPING_STRETCH};
    for (size_t lane = 0; lane < CONVERSION_LANES; lane++) {
        bool is_alpha = is_alpha_sample(from, lane);
        conversion.lanes[lane] =
            is_alpha ? stretch_between(arithmetic, 0, sample_full_range(from.type), to)
                     : stretch_between(arithmetic, least, greatest, to);
        conversion.origins[lane] = is_alpha ? 0 : origin;
    }
    return conversion;
}

bool conversion_may_clamp(const Conversion *conversion, SampleType from, SampleType to) {
    if (sample_is_float(to))
        return from == SAMPLE_F64 && to == SAMPLE_F32 && conversion->mapping == MAPPING_CAST;
    if (sample_is_float(from))
        return true;
    // Every mapping is monotonic, so the ends of the type decide.
    uint64_t clamped = 0;
    convert_sample(conversion, from, to, 0, sign_bit(from), &clamped);
    convert_sample(conversion, from, to, 0, integer_greatest(from), &clamped);
    return clamped != 0;
}
