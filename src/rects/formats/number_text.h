// Numbers as they are written to box files.
#pragma once

enum {
    NUMBER_BYTES = 32,
    PIXEL_DECIMALS = 4,
    FRACTION_DECIMALS = 9,
};

// Formats a number with as few digits as are needed to read the same number back.
const char *exact_text(double value, char text[NUMBER_BYTES]);
// Formats a number with at most `decimals` decimals, and without trailing zeros.
const char *rounded_text(double value, int decimals, char text[NUMBER_BYTES]);
