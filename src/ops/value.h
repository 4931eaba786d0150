// A value or colour from the command line: parsed once, then made into a pixel for each image.
#pragma once

#include "base/report.h"
#include "image/sample_bits.h"

typedef struct {
    const char *option; // for messages, such as "--value"
    size_t channels;    // how many numbers were given; 3 or 4 for a colour
    bool is_colour;     // The numbers run from 0 to 255, and stand for the full range.
    double numbers[MAX_CHANNELS];
    long double wide_numbers[MAX_CHANNELS]; // These keep every digit of a 64-bit integer.
} Value;

// Parses `7`, `255,0,0`, `#ff8000`, `#ff800080`, `red` or the like. A failure is wrong usage.
bool value_parse(Value *value, const char *text, const char *option, Report *report);

Value value_of_colour(uint8_t red, uint8_t green, uint8_t blue);

// One number sets every colour channel, and alpha left out is opaque. A colour becomes its luma in
// a grey image. Fails where numbers have no channel to go to, and warns of those it clamps.
// `maxval` is the white of a colour, or 0 for the top of the full range.
bool value_to_pixel(const Value *value, Shape shape, unsigned maxval, PixelValue *pixel,
                    Report *report);
