#include "codec/geo/world_file.h"

#include <math.h>

#include "codec/cursor.h"
#include "codec/geo/xml_text.h"

enum {
    LINE_COUNT = 6,
    MAX_NUMBER_BYTES = 128,
};

#define ADVICE "; repair this world file or remove it"

// Takes the next line that is not blank off the text, without the white space around it.
static Bytes take_line(Bytes *text, size_t *line_number) {
    for (; text->size && is_space(text->data[0]); *text = bytes_from(*text, 1))
        *line_number += text->data[0] == '\n' || (text->data[0] == '\r' && !HAS_AT(*text, 1, "\n"));
    Bytes line = {text->data, 0};
    while (line.size < text->size && line.data[line.size] != '\n' && line.data[line.size] != '\r')
        line.size++;
    *text = bytes_from(*text, line.size);
    while (line.size && is_space(line.data[line.size - 1]))
        line.size--;
    return line;
}

// Some programs write a decimal comma, and GDAL reads that.
static bool parse_line(Bytes line, bool has_decimal_commas, double *number) {
    char text[MAX_NUMBER_BYTES] = "", *end;
    if (line.size >= sizeof text)
        return false;
    char *comma = strchr(memcpy(text, line.data, line.size), ',');
    if (comma && has_decimal_commas)
        *comma = '.';
    *number = strtod(text, &end);
    return end == text + line.size && isfinite(*number);
}

void read_world_file(Bytes text, const char *path, Georeference *draft, Report *report) {
    text = bytes_from(text, HAS_AT(text, 0, "\xef\xbb\xbf") ? 3 : 0);
    if (memchr(text.data, '\0', text.size))
        fail_at(report, path, 0, "it is binary or UTF-16, and not plain text" ADVICE);
    Bytes lines[LINE_COUNT];
    size_t line_numbers[LINE_COUNT], line_number = 1;
    bool has_point = false;
    for (size_t i = 0; i < LINE_COUNT; i++) {
        lines[i] = take_line(&text, &line_number);
        line_numbers[i] = line_number;
        has_point |= memchr(lines[i].data, '.', lines[i].size) != NULL;
    }
    Matrix centred = {0};
    for (size_t i = 0; i < LINE_COUNT && !failed(report); i++) {
        if (!lines[i].size)
            fail_at(report, path, 0, "it has %zu of the six numbers that it needs" ADVICE, i);
        else if (!parse_line(lines[i], !has_point, &centred.m[i % 2][i / 2]))
            fail_at(report, path, line_numbers[i], "'%.*s' is not a number" ADVICE,
                    (int)min_size(lines[i].size, 40), (const char *)lines[i].data);
    }
    if (centred.m[0][0] * centred.m[1][1] == centred.m[0][1] * centred.m[1][0])
        fail_at(report, path, 0, "it gives the pixels no size" ADVICE);
    draft->has_transform = draft->has_centred = true;
    draft->centred = draft->transform = centred;
    // GDAL subtracts one half step after the other, and this gives its very numbers.
    for (size_t i = 0; i < 2; i++)
        draft->transform.m[i][2] = centred.m[i][2] - centred.m[i][0] / 2 - centred.m[i][1] / 2;
}

void write_world_file(ByteArray *text, const Metadata *metadata, Report *report) {
    Matrix centred = moved_centred_transform(metadata);
    for (size_t i = 0; i < LINE_COUNT; i++)
        append_format(text, report, "%.17g\n", centred.m[i % 2][i / 2]);
}
