#include "codec/geo/erdas_aux.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/paths.h"

enum {
    // An entry holds the offset of its data, their size, its name, and then its type.
    NAME_BYTES = 64,
    BYTES_FROM_OFFSET_TO_TYPE = 8 + NAME_BYTES,
    // In the data, each string and each point follows a count and an offset.
    FIELD_HEADER_BYTES = 8,
};

// Returns the type's name in the first entry of that type, or NULL. The file's dictionary also
// lists the names of unused types, but only in an entry is a name followed by a NUL.
static const uint8_t *find_entry(Bytes file, const char *type) {
    return file.size ? memmem(file.data, file.size, type, strlen(type) + 1) : NULL;
}

// Returns the file from that entry's data on, or nothing if there is no such entry.
static Bytes data_of_entry(Bytes file, const char *type) {
    const uint8_t *found = find_entry(file, type);
    size_t at = found ? (size_t)(found - file.data) : 0;
    if (at < BYTES_FROM_OFFSET_TO_TYPE)
        return (Bytes){0};
    return bytes_from(file, little_endian_at(file, at - BYTES_FROM_OFFSET_TO_TYPE, 4));
}

// Takes a string or an array of points off the front of `data`.
static Bytes take_field(Bytes *data, size_t item_bytes) {
    Bytes field = bytes_from(*data, FIELD_HEADER_BYTES);
    field.size = min_size(field.size, little_endian_at(*data, 0, 4) * item_bytes);
    *data = bytes_from(*data, FIELD_HEADER_BYTES + field.size);
    return field;
}

bool is_erdas_aux_of(Bytes file, const char *image) {
    if (!HAS_AT(file, 0, "EHFA_HEADER_TAG"))
        return false;
    Bytes data = data_of_entry(file, "Eimg_DependentFile"), field = take_field(&data, 1);
    if (!field.size)
        return true;
    char named[PATH_MAX], other[PATH_MAX];
    snprintf(named, sizeof named, "%.*s", (int)min_size(field.size, PATH_MAX - 1), field.data);
    return snprintf(other, sizeof other, "%.*s%s", (int)(path_suffix(image) - image), image,
                    path_suffix(named)) >= PATH_MAX ||
           !is_file(other) || lead_to_one_place(other, image);
}

bool erdas_aux_states_place(Bytes file) {
    return find_entry(file, "Eprj_MapInfo") || find_entry(file, "Exfr_GenericXFormHeader");
}

bool erdas_aux_states_crs(Bytes file) {
    return find_entry(file, "Eprj_ProParameters") || find_entry(file, "Eprj_MapProjection842");
}

bool erdas_aux_states_nodata(Bytes file) {
    return find_entry(file, "Eimg_NonInitializedValue");
}

bool erdas_aux_has_tables(Bytes file) {
    Bytes rest = bytes_from(file, NAME_BYTES);
    for (const uint8_t *type; (type = find_entry(rest, "Edsc_Column"));) {
        size_t at = (size_t)(type - file.data);
        if (!HAS_AT(file, at - NAME_BYTES, "Histogram\0"))
            return true;
        rest = bytes_from(file, at + 1);
    }
    return false;
}

bool erdas_aux_has_overviews(Bytes file) {
    return find_entry(file, "Eimg_Layer_SubSample") || find_entry(file, "Eimg_RRDNamesList");
}

// The entry holds a projection's name, and then the centres of the first and the last pixel.
bool erdas_aux_repeats(Bytes file, Matrix transform, Size size) {
    const Position due[] = {{0.5, 0.5}, {(double)size.width - 0.5, (double)size.height - 0.5}};
    Bytes data = data_of_entry(file, "Eprj_MapInfo");
    take_field(&data, 1);
    for (size_t i = 0; i < COUNT_OF(due); i++) {
        Position stated;
        Bytes field = take_field(&data, sizeof stated);
        if (field.size != sizeof stated)
            return false;
        memcpy(&stated, field.data, sizeof stated);
        Position found = transformed(inverse_of(transform), stated);
        if (!(fabs(found.x - due[i].x) <= 1 && fabs(found.y - due[i].y) <= 1))
            return false;
    }
    return true;
}
