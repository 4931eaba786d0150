#include "codec/exif.h"

#include <errno.h>
#include <libexif/exif-data.h>
#include <stdlib.h>
#include <string.h>

#include "codec/cursor.h"

Orientation exif_orientation(Bytes tiff, Report *report) {
    static const char prefix[] = "Exif\0"; // libexif wants JPEG's, also for a PNG's block
    size_t size = min_size(tiff.size, UINT16_MAX - sizeof prefix);
    errno = 0;
    uint8_t *block = malloc(sizeof prefix + size);
    ExifData *exif = exif_data_new();
    uint32_t value = 0;
    if (block && exif) {
        memcpy(block, prefix, sizeof prefix);
        memcpy(block + sizeof prefix, tiff.data, size);
        exif_data_unset_option(exif, EXIF_DATA_OPTION_FOLLOW_SPECIFICATION);
        exif_data_load_data(exif, block, (unsigned)(sizeof prefix + size));
        ExifEntry *entry = exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
        ExifByteOrder order = exif_data_get_byte_order(exif);
        if (entry && entry->format == EXIF_FORMAT_SHORT && entry->size >= 2)
            value = exif_get_short(entry->data, order);
        else if (entry && entry->format == EXIF_FORMAT_LONG && entry->size >= 4)
            value = exif_get_long(entry->data, order);
    }
    if (value == 0 && errno == ENOMEM) // libexif leaves out what it has no memory for
        fail_out_of_memory(report);
    exif_data_unref(exif);
    free(block);
    return value >= 1 && value <= 8 ? (Orientation)(value - 1) : ORIENT_KEEP;
}

enum {
    ENTRY_BYTES = 12, // a tag, its type, its count, and its value or where that lies
};

typedef struct {
    uint8_t *data;
    size_t size;
} Tiff;

static size_t number_at(Tiff tiff, size_t offset, size_t bytes) {
    Bytes all = {tiff.data, tiff.size};
    return HAS_AT(all, 0, "II") ? little_endian_at(all, offset, bytes)
                                : big_endian_at(all, offset, bytes);
}

static void set_number(Tiff tiff, size_t offset, size_t bytes, size_t value) {
    for (size_t i = 0; i < bytes && offset + bytes <= tiff.size; i++)
        tiff.data[offset + (tiff.data[0] == 'I' ? i : bytes - 1 - i)] = (uint8_t)(value >> 8 * i);
}

static size_t end_of_entries(Tiff tiff, size_t directory) {
    return directory + 2 + ENTRY_BYTES * number_at(tiff, directory, 2);
}

// The size of the tag's one whole number, and its place. 0 if the directory has no such tag.
static size_t find_tag(Tiff tiff, size_t directory, ExifTag tag, size_t *place) {
    size_t end = directory ? min_size(end_of_entries(tiff, directory), tiff.size) : 0;
    for (size_t entry = directory + 2; entry < end; entry += ENTRY_BYTES)
        if (number_at(tiff, entry, 2) == tag) {
            *place = entry + 8;
            return number_at(tiff, entry + 2, 2) == EXIF_FORMAT_SHORT ? 2 : 4;
        }
    return 0;
}

static size_t tag_value(Tiff tiff, size_t directory, ExifTag tag) {
    size_t place = 0, bytes = find_tag(tiff, directory, tag, &place);
    return bytes ? number_at(tiff, place, bytes) : 0;
}

static void set_tag(Tiff tiff, size_t directory, ExifTag tag, size_t value) {
    size_t place = 0, bytes = find_tag(tiff, directory, tag, &place);
    set_number(tiff, place, bytes, value);
}

// NOLINTNEXTLINE(readability-non-const-parameter): it is written through `block`
void exif_update(uint8_t *tiff, size_t size, Shape shape, bool was_turned) {
    Tiff block = {tiff, size};
    size_t first = number_at(block, 4, 4),
           photo = tag_value(block, first, EXIF_TAG_EXIF_IFD_POINTER);
    if (!first)
        return;
    if (was_turned)
        set_tag(block, first, EXIF_TAG_ORIENTATION, 1);
    set_tag(block, first, EXIF_TAG_IMAGE_WIDTH, shape.width);
    set_tag(block, first, EXIF_TAG_IMAGE_LENGTH, shape.height);
    set_tag(block, photo, EXIF_TAG_PIXEL_X_DIMENSION, shape.width);
    set_tag(block, photo, EXIF_TAG_PIXEL_Y_DIMENSION, shape.height);

    // The thumbnail is wiped too, since it would still show what the user painted over.
    size_t link = end_of_entries(block, first), second = number_at(block, link, 4);
    size_t start = tag_value(block, second, EXIF_TAG_JPEG_INTERCHANGE_FORMAT);
    size_t length = tag_value(block, second, EXIF_TAG_JPEG_INTERCHANGE_FORMAT_LENGTH);
    if (HAS_AT(((Bytes){tiff, size}), start, "\xff\xd8"))
        memset(tiff + start, 0, min_size(length, size - start));
    set_number(block, link, 4, 0);
}

void xmp_make_upright(uint8_t *text, size_t size) {
    static const char name[] = "tiff:Orientation";
    uint8_t *end = text + size;
    for (uint8_t *at = text; (at = memmem(at, (size_t)(end - at), name, sizeof name - 1));) {
        // The value follows as an attribute's or as an element's.
        for (at += sizeof name - 1; at < end && (is_space(*at) || (*at && strchr("=\"'>", *at)));)
            at++;
        if (at < end && *at >= '2' && *at <= '8')
            *at = '1';
    }
}
