// These functions build the text of GDAL's XML documents, and read the numbers in it.
#pragma once

#include "codec/byte_array.h"

void append_format(ByteArray *text, Report *report, const char *format, ...) PRINTF_LIKE(3);
// Appends a value for an element or an attribute. GDAL's TIFF tag has its values escaped twice.
void append_escaped(ByteArray *text, const char *value, bool twice, Report *report);
// Appends ` name="value"`, unless the value is NULL.
void append_attribute(ByteArray *text, const char *name, const char *value, Report *report);

// Ends the array with a NUL that it does not count, and returns it as a string.
char *as_string(ByteArray *text, Report *report);
// Does the same, but leaves out the white space at both ends.
char *as_trimmed_string(ByteArray *text, Report *report);

// Reads exactly `count` numbers, with commas or white space between them.
bool parse_numbers(const char *text, double *numbers, size_t count);
bool are_finite(const double *numbers, size_t count);
