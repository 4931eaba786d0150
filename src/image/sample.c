#include "image/sample.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define NAME(id, name, T, least, greatest) [id] = #name,
const char *const sample_type_names[SAMPLE_TYPE_COUNT + 1] = {FOR_EACH_SAMPLE_TYPE(NAME)};

double sample_full_range(SampleType type) {
#define GREATEST(id, name, T, least, greatest) [id] = (double)(greatest),
    static const double greatest_integers[] = {FOR_EACH_INTEGER_TYPE(GREATEST)};
    return sample_is_float(type) ? 1.0 : greatest_integers[type];
}

double sample_as_double(SampleType type, const void *sample) {
#define LOAD(id, name, T, least, greatest)                                                         \
    if (type == (id)) {                                                                            \
        T value;                                                                                   \
        memcpy(&value, sample, sizeof value);                                                      \
        return (double)value;                                                                      \
    }
    FOR_EACH_SAMPLE_TYPE(LOAD)
    return 0;
}

const char *sample_as_text(SampleType type, const void *sample, char text[SAMPLE_TEXT_BYTES]) {
    uint64_t bits = 0;
    memcpy(&bits, sample, sample_bytes(type));
    if (type == SAMPLE_U64)
        snprintf(text, SAMPLE_TEXT_BYTES, "%" PRIu64, bits);
    else if (type == SAMPLE_S64)
        snprintf(text, SAMPLE_TEXT_BYTES, "%" PRId64, (int64_t)bits);
    else
        snprintf(text, SAMPLE_TEXT_BYTES, "%.*g", type == SAMPLE_F32 ? 9 : 17,
                 sample_as_double(type, sample));
    return text;
}
