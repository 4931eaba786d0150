#include "rects/formats/number_text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

const char *exact_text(double value, char text[NUMBER_BYTES]) {
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(text, NUMBER_BYTES, "%.*g", digits, value);
        if (strtod(text, NULL) == value)
            break;
    }
    return text;
}

const char *rounded_text(double value, int decimals, char text[NUMBER_BYTES]) {
    if (fabs(value) >= 1e15)
        return exact_text(value, text);
    char *end = text + snprintf(text, NUMBER_BYTES, "%.*f", decimals, value);
    while (end[-1] == '0')
        end--;
    end[end[-1] == '.' ? -1 : 0] = '\0';
    return text;
}
