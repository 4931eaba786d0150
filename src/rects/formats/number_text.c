#include "rects/formats/number_text.h"

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *exact_text(double value, char text[NUMBER_BYTES]) {
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(text, NUMBER_BYTES, "%.*g", digits, value);
        if (strtod(text, NULL) == value)
            break;
    }
    return text;
}

// Writes units / 10^decimals.
static const char *decimal_text(int64_t units, int decimals, char text[NUMBER_BYTES]) {
    uint64_t rest = (uint64_t)llabs(units);
    for (; decimals && rest % 10 == 0; decimals--)
        rest /= 10;
    char digits[NUMBER_BYTES], *at = digits + NUMBER_BYTES;
    *--at = '\0';
    for (int place = 0; rest || place <= decimals; place++, rest /= 10) {
        if (place && place == decimals)
            *--at = '.';
        *--at = (char)('0' + rest % 10);
    }
    if (units < 0)
        *--at = '-';
    return memcpy(text, at, (size_t)(digits + NUMBER_BYTES - at));
}

// printf is slow, and is needed only where the product's own rounding could decide the last digit.
const char *rounded_text(double value, int decimals, char text[NUMBER_BYTES]) {
    double scale = 1;
    for (int i = 0; i < decimals; i++)
        scale *= 10;
    double scaled = value * scale, units = rint(scaled);
    if (fabs(scaled) < 1e13 && fabs(scaled - units) < 0.49)
        return decimal_text((int64_t)units, decimals, text);
    if (fabs(value) >= 1e15)
        return exact_text(value, text);
    char *end = text + snprintf(text, NUMBER_BYTES, "%.*f", decimals, value);
    while (end[-1] == '0')
        end--;
    end[end[-1] == '.' ? -1 : 0] = '\0';
    return text;
}
