#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "harness/random.h"
#include "harness/test.h"
#include "rects/formats/number.h"
#include "rects/formats/number_text.h"

static void check_reads_as_strtod(const char *text) {
    double value = NAN;
    CHECK_THAT(parse_number(span_of(text), &value) && value == strtod(text, NULL),
               "%s was read as %.17g", text, value);
}

TEST(numbers_are_read_as_strtod_reads_them) {
    // The first two lie half way between doubles, and the next two just beside that.
    static const char *const edges[] = {"9007199254740993",     "4503599627370497.5",
                                        "4503599627370496.501", "4503599627370497.499",
                                        "9999999999999999999",  "18446744073709551617",
                                        "0.000000000000000001", "-258.1500244140625"};
    for (size_t i = 0; i < COUNT_OF(edges); i++)
        check_reads_as_strtod(edges[i]);
    uint64_t random = 1;
    for (size_t i = 0; i < 100000; i++) {
        char text[32] = "";
        size_t length = 1 + random_below(&random, 22), point = 1 + random_below(&random, length);
        for (size_t k = 0; k < length; k++)
            text[k] = (char)(k == point ? '.' : '0' + random_below(&random, 10));
        check_reads_as_strtod(text);
    }
}

TEST(numbers_are_rounded_as_printf_rounds_them) {
    uint64_t random = 2;
    for (size_t i = 0; i < 100000; i++) {
        int decimals = 1 + (int)random_below(&random, FRACTION_DECIMALS);
        // Every other value lies next to a tie.
        double value = i % 2 ? (random_fraction(&random) - 0.5) * pow(10, (double)(i % 15))
                             : ((double)random_below(&random, 100000) + 0.5) / pow(10, decimals);
        char ours[NUMBER_BYTES], theirs[NUMBER_BYTES];
        rounded_text(value, decimals, ours);
        snprintf(theirs, sizeof theirs, "%.*f", decimals, value);
        size_t length = strlen(ours);
        bool is_zero = strtod(theirs, NULL) == 0 && strtod(ours, NULL) == 0;
        CHECK_THAT(is_zero || (strncmp(ours, theirs, length) == 0 &&
                               strtod(ours, NULL) == strtod(theirs, NULL)),
                   "%s is not %s", ours, theirs);
    }
}
