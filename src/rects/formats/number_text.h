// Numbers as they are written to box files.
#pragma once

enum {
    NUMBER_BYTES = 32,
    PIXEL_DECIMALS = 4,
    FRACTION_DECIMALS = 9,
};

// With the fewest digits that give the same number back.
const char *exact_text(double value, char text[NUMBER_BYTES]);
// Without trailing zeros.
const char *rounded_text(double value, int decimals, char text[NUMBER_BYTES]);
