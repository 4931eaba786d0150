#include "ops/value.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "kernels/channels.h"
#include "kernels/conversion.h"

// These have the values that CSS gives them.
static const struct {
    const char *name, *digits;
} named_colours[] = {
    {"aqua", "00ffff"},   {"black", "000000"},     {"blue", "0000ff"},   {"brown", "a52a2a"},
    {"cyan", "00ffff"},   {"fuchsia", "ff00ff"},   {"gold", "ffd700"},   {"gray", "808080"},
    {"green", "008000"},  {"grey", "808080"},      {"lime", "00ff00"},   {"magenta", "ff00ff"},
    {"maroon", "800000"}, {"navy", "000080"},      {"olive", "808000"},  {"orange", "ffa500"},
    {"pink", "ffc0cb"},   {"purple", "800080"},    {"red", "ff0000"},    {"silver", "c0c0c0"},
    {"teal", "008080"},   {"transparent", "0000"}, {"violet", "ee82ee"}, {"white", "ffffff"},
    {"yellow", "ffff00"},
};

// Parses RGB, RGBA, RRGGBB or RRGGBBAA.
static bool parse_hex(Value *value, const char *digits) {
    size_t length = strspn(digits, "0123456789abcdefABCDEF");
    if (digits[length] || (length != 3 && length != 4 && length != 6 && length != 8))
        return false;
    size_t step = length > 4 ? 2 : 1;
    value->is_colour = true;
    value->channels = length / step;
    for (size_t c = 0; c < value->channels; c++) {
        char pair[] = {digits[c * step], digits[c * step + step - 1], '\0'};
        value->numbers[c] = (double)strtoul(pair, NULL, 16);
    }
    return true;
}

static bool parse_numbers(Value *value, const char *text) {
    while (value->channels < MAX_CHANNELS) {
        char *end;
        value->numbers[value->channels] = strtod(text, &end);
        value->wide_numbers[value->channels++] = strtold(text, NULL);
        if (end == text)
            return false;
        while (isspace((unsigned char)*end))
            end++;
        if (*end != ',')
            return *end == '\0';
        text = end + 1;
    }
    return false;
}

bool value_parse(Value *value, const char *text, const char *option, Report *report) {
    *value = (Value){.option = option};
    for (size_t i = 0; i < COUNT_OF(named_colours); i++)
        if (strcasecmp(text, named_colours[i].name) == 0)
            return parse_hex(value, named_colours[i].digits);
    if (text[0] == '#' ? parse_hex(value, text + 1) : parse_numbers(value, text))
        return true;
    return fail_as(report, FAILURE_USAGE,
                   "%s '%s' is not a value; give 1 to 4 numbers (255,0,0) or a colour ('#ff8000', "
                   "'#ff800080', red, transparent)",
                   option, text);
}

Value value_of_colour(uint8_t red, uint8_t green, uint8_t blue) {
    return (Value){.option = "", .channels = 3, .is_colour = true, .numbers = {red, green, blue}};
}

static uint64_t colour_bits(double level, SampleType type, unsigned maxval) {
    uint64_t clamped = 0;
    if (sample_is_float(type))
        return rounded_bits(type, level / UINT8_MAX, &clamped);
    // The product is split in two, since it could overflow. An odd divisor leaves no ties.
    uint64_t top = maxval ? maxval : integer_greatest(type), whole = (uint64_t)level;
    return top / UINT8_MAX * whole + (top % UINT8_MAX * whole + UINT8_MAX / 2) / UINT8_MAX;
}

static uint64_t number_bits(const Value *value, size_t channel, SampleType type, Report *report) {
    double number = value->numbers[channel];
    long double whole = rintl(value->wide_numbers[channel]);
    uint64_t clamped = 0, bits;
    if (!sample_is_float(type) && whole >= integer_least(type) && whole <= integer_greatest(type))
        return whole < 0 ? (uint64_t)(int64_t)whole : (uint64_t)whole;
    bits =
        rounded_bits(type, type == SAMPLE_F32 ? clamp_to_f32(number, &clamped) : number, &clamped);
    char text[SAMPLE_TEXT_BYTES];
    if (clamped || !sample_is_float(type))
        add_warning(
            report,
            "%s %g does not fit %s and became %s, since the numbers are samples and are not scaled to the type",
            value->option, number, sample_type_names[type], sample_as_text(type, &bits, text));
    return bits;
}

bool value_to_pixel(const Value *value, Shape shape, unsigned maxval, PixelValue *pixel,
                    Report *report) {
    static const char *const layouts[] = {"grey", "grey and alpha", "RGB", "RGBA"};
    *pixel = (PixelValue){0};
    Shape given = {.channels = value->channels};
    bool loses_alpha = has_extra_channel(given) && !has_extra_channel(shape);
    if (!value->is_colour && (loses_alpha || colour_channels(given) > colour_channels(shape)))
        return fail(report,
                    "%s has %zu numbers (%s) but the image is %s; give %zu, or a colour such as "
                    "'#ff8000'",
                    value->option, value->channels, layouts[value->channels - 1],
                    layouts[shape.channels - 1], shape.channels);
    const double *levels = value->numbers;
    bool clears_all = levels[0] + levels[1] + levels[2] + levels[3] == 0;
    if (loses_alpha && levels[3] != UINT8_MAX && !clears_all)
        add_warning(
            report,
            "the image has no alpha, so the alpha of %s is ignored; to add alpha first, use convert --channels 4",
            value->option);

    _Alignas(uint64_t) uint8_t samples[MAX_PIXEL_BYTES] = {0}, fitted[MAX_PIXEL_BYTES];
    for (size_t c = 0; c < value->channels; c++)
        store_bits(samples, c, sample_bytes(shape.type),
                   value->is_colour ? colour_bits(value->numbers[c], shape.type, maxval)
                                    : number_bits(value, c, shape.type, report));
    rechannel_pixel(shape.type, samples, value->channels, fitted, shape.channels);
    memcpy(pixel->bytes, fitted, pixel_bytes(shape));
    return true;
}
