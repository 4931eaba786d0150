#include "codec/exif.h"

#include <errno.h>
#include <libexif/exif-data.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "codec/density.h"
#include "codec/flaws.h"
#include "codec/ifd.h"
#include "codec/previews.h"

Orientation exif_orientation(Bytes tiff, Report *report) {
    // libexif expects JPEG's prefix, even for a block that comes from a PNG file.
    static const char prefix[] = "Exif\0";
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
    // libexif silently drops whatever it has no memory for.
    if (value == 0 && errno == ENOMEM)
        fail_out_of_memory(report);
    exif_data_unref(exif);
    free(block);
    return value >= 1 && value <= 8 ? (Orientation)(value - 1) : ORIENT_KEEP;
}

enum {
    MAX_ENTRIES = 1024, // in one directory
    TYPE_DIRECTORY = 13,
    TAG_FREE_OFFSETS = 0x120,
    TAG_FREE_BYTE_COUNTS = 0x121,
    TAG_TILE_OFFSETS = 0x144,
    TAG_TILE_BYTE_COUNTS = 0x145,
    TAG_PADDING = 0xea1c,
    UNIT_NONE = 1,
    UNIT_CENTIMETRE = 3,
    RATIONAL_BYTES = 8,
};

// Returns 0 unless `value`, which lies in `tiff`, has the size of one rational and is one.
static double rational_in(Bytes tiff, Bytes value) {
    size_t offset = (size_t)(value.data - tiff.data);
    size_t divisor = value.size == RATIONAL_BYTES ? ifd_number(tiff, offset + 4, 4) : 0;
    return divisor ? (double)ifd_number(tiff, offset, 4) / (double)divisor : 0;
}

// Returns 0 if the block says that its resolution has no unit. The default is the inch.
static double units_per_metre(Bytes tiff) {
    Bytes value = ifd_find(tiff, ifd_first_directory(tiff), EXIF_TAG_RESOLUTION_UNIT);
    size_t unit = value.size == 2 ? ifd_number(tiff, (size_t)(value.data - tiff.data), 2) : 0;
    return unit == UNIT_NONE         ? 0
           : unit == UNIT_CENTIMETRE ? CENTIMETRES_PER_METRE
                                     : INCHES_PER_METRE;
}

Resolution exif_resolution(Bytes tiff) {
    if (!HAS_AT(tiff, 0, "II*\0") && !HAS_AT(tiff, 0, "MM\0*"))
        return (Resolution){0};
    size_t first = ifd_first_directory(tiff);
    return resolution_from_density(rational_in(tiff, ifd_find(tiff, first, EXIF_TAG_X_RESOLUTION)),
                                   rational_in(tiff, ifd_find(tiff, first, EXIF_TAG_Y_RESOLUTION)),
                                   units_per_metre(tiff));
}

typedef struct {
    Bytes old;
    Shape shape;
    Resolution resolution;
    bool was_turned;
    ByteArray block;
    Report *report;
} ExifCopy;

static void set_number(ExifCopy *copy, size_t offset, size_t bytes, size_t number) {
    for (size_t i = 0; i < bytes && !failed(copy->report); i++)
        copy->block.items[offset + (copy->old.data[0] == 'I' ? i : bytes - 1 - i)] =
            (uint8_t)(number >> 8 * i);
}

// Adds `size` bytes to the block and returns their offset, which is even as TIFF requires. Returns
// 0 if there is no room.
static size_t reserve(ExifCopy *copy, size_t size) {
    size_t offset = round_up(copy->block.count, 2);
    return offset + size <= MAX_EXIF_BYTES &&
                   append_zeros(&copy->block, offset + size - copy->block.count, copy->report)
               ? offset
               : 0;
}

static bool holds_no_pixels(IfdEntry entry, ExifIfd kind) {
    if (kind == EXIF_IFD_GPS)
        return is_free_of_pixels(entry.value);
    switch (entry.tag) {
    // Maker notes are in private formats, and many hold previews. The other tags here point to
    // pictures or to further directories.
    case EXIF_TAG_MAKER_NOTE:
    case EXIF_TAG_STRIP_OFFSETS:
    case EXIF_TAG_STRIP_BYTE_COUNTS:
    case TAG_FREE_OFFSETS:
    case TAG_FREE_BYTE_COUNTS:
    case TAG_TILE_OFFSETS:
    case TAG_TILE_BYTE_COUNTS:
    case EXIF_TAG_SUB_IFDS:
    case EXIF_TAG_JPEG_INTERCHANGE_FORMAT:
    case EXIF_TAG_JPEG_INTERCHANGE_FORMAT_LENGTH:
    case EXIF_TAG_EXIF_IFD_POINTER:
    case EXIF_TAG_GPS_INFO_IFD_POINTER:
    case EXIF_TAG_INTEROPERABILITY_IFD_POINTER:
        return false;
    // These may be long, and are text in UTF-16 or tables of settings.
    case EXIF_TAG_XP_TITLE:
    case EXIF_TAG_XP_COMMENT:
    case EXIF_TAG_XP_AUTHOR:
    case EXIF_TAG_XP_KEYWORDS:
    case EXIF_TAG_XP_SUBJECT:
    case EXIF_TAG_TRANSFER_FUNCTION:
    case EXIF_TAG_OECF:
    case EXIF_TAG_SPATIAL_FREQUENCY_RESPONSE:
    case EXIF_TAG_PRINT_IMAGE_MATCHING:
        return !has_encoded_picture(entry.value);
    case EXIF_TAG_USER_COMMENT:
        return HAS_AT(entry.value, 0, "UNICODE") ? !has_encoded_picture(entry.value)
                                                 : is_free_of_pixels(entry.value);
    default:
        return entry.type == EXIF_FORMAT_ASCII || entry.type == IFD_TYPE_UTF8
                   ? is_free_of_pixels(entry.value)
                   : entry.type != TYPE_DIRECTORY && entry.value.size <= MAX_SHORT_VALUE_BYTES;
    }
}

// Returns the entry's value, cut off at the NUL if it is a text that binary data follow. A camera
// may leave whatever was in its memory there.
static Bytes without_leftovers(IfdEntry entry) {
    Bytes value = entry.value;
    if (entry.type == EXIF_FORMAT_ASCII && value.size <= MAX_EXIF_BYTES &&
        !is_free_of_pixels(value))
        value.size = min_size(strnlen((const char *)value.data, value.size) + 1, value.size);
    return value;
}

// Returns the kind of directory that `tag` points to, or EXIF_IFD_COUNT if it points to none.
static ExifIfd directory_behind(unsigned tag, ExifIfd kind) {
    if (kind == EXIF_IFD_0 && tag == EXIF_TAG_EXIF_IFD_POINTER)
        return EXIF_IFD_EXIF;
    if (kind == EXIF_IFD_0 && tag == EXIF_TAG_GPS_INFO_IFD_POINTER)
        return EXIF_IFD_GPS;
    return kind == EXIF_IFD_EXIF && tag == EXIF_TAG_INTEROPERABILITY_IFD_POINTER
               ? EXIF_IFD_INTEROPERABILITY
               : EXIF_IFD_COUNT;
}

// Returns the value that the tag must have after the edit, or 0 if the edit does not affect it.
static size_t new_number(const ExifCopy *copy, unsigned tag) {
    if (tag == EXIF_TAG_IMAGE_WIDTH || tag == EXIF_TAG_PIXEL_X_DIMENSION)
        return copy->shape.width;
    if (tag == EXIF_TAG_IMAGE_LENGTH || tag == EXIF_TAG_PIXEL_Y_DIMENSION)
        return copy->shape.height;
    return tag == EXIF_TAG_ORIENTATION && copy->was_turned;
}

static void set_single_number(ExifCopy *copy, size_t offset, bool is_short, size_t number) {
    set_number(copy, offset + 2, 2, is_short ? EXIF_FORMAT_SHORT : EXIF_FORMAT_LONG);
    set_number(copy, offset + 4, 4, 1);
    set_number(copy, offset + IFD_VALUE_IN_ENTRY, is_short ? 2 : 4, number);
}

static bool copy_value(ExifCopy *copy, size_t offset, IfdEntry entry) {
    size_t field = offset + IFD_VALUE_IN_ENTRY;
    size_t target = entry.value.size <= 4 ? field : reserve(copy, entry.value.size);
    if (!target)
        return false;
    memcpy(copy->block.items + target, entry.value.data, entry.value.size);
    set_number(copy, offset + 2, 2, entry.type);
    set_number(copy, offset + 4, 4, entry.value.size / max_size(ifd_type_bytes(entry.type), 1));
    if (target != field)
        set_number(copy, field, 4, target);
    return true;
}

static bool is_density(unsigned tag, ExifIfd kind) {
    return kind == EXIF_IFD_0 && (tag == EXIF_TAG_X_RESOLUTION || tag == EXIF_TAG_Y_RESOLUTION);
}

// Writes a resolution tag anew, in the unit that the block has. Returns false if the tag must go,
// because the result has no resolution that this unit can state.
static bool set_density(ExifCopy *copy, size_t offset, IfdEntry entry) {
    Resolution resolution = copy->resolution;
    double units = units_per_metre(copy->old);
    if (!states_resolution(resolution) || (resolution.is_aspect_only && units > 0))
        return false;
    double density = (entry.tag == EXIF_TAG_X_RESOLUTION ? resolution.across : resolution.down) /
                     (units > 0 ? units : 1);
    // PNG's whole pixels to the metre are this far from a round number to the inch.
    bool is_whole = fabs(density - round(density)) < density / 2000;
    double divisor = is_whole ? 1 : 1000;
    size_t target = density * divisor < INT32_MAX ? reserve(copy, RATIONAL_BYTES) : 0;
    if (!target)
        return false;
    set_number(copy, target, 4, (size_t)round(density * divisor));
    set_number(copy, target + 4, 4, (size_t)divisor);
    set_single_number(copy, offset, false, target);
    set_number(copy, offset + 2, 2, EXIF_FORMAT_RATIONAL);
    return true;
}

// Copies a directory, without its link to the next one. Returns the copy's offset, or 0 if there is
// no room.
// NOLINTNEXTLINE(misc-no-recursion): directory_behind leads two levels down at most
static size_t copy_directory(ExifCopy *copy, size_t directory, ExifIfd kind) {
    size_t count = ifd_entry_count(copy->old, directory), kept = 0;
    size_t start = count <= MAX_ENTRIES ? reserve(copy, ifd_entry_offset(0, count) + 4) : 0;
    for (size_t i = 0; start && i < count; i++) {
        IfdEntry entry = ifd_entry(copy->old, directory, i);
        if (!entry.value.size || entry.tag == TAG_PADDING)
            continue;
        entry.value = without_leftovers(entry);
        size_t from = ifd_entry_offset(directory, i), to = ifd_entry_offset(start, kept);
        ExifIfd behind = directory_behind(entry.tag, kind);
        size_t number =
            behind == EXIF_IFD_COUNT
                ? new_number(copy, entry.tag)
                : copy_directory(copy, ifd_number(copy->old, from + IFD_VALUE_IN_ENTRY, 4), behind);
        if (is_density(entry.tag, kind)) {
            if (!set_density(copy, to, entry))
                continue;
        } else if (number) {
            bool is_short = behind == EXIF_IFD_COUNT && entry.type == EXIF_FORMAT_SHORT;
            set_single_number(copy, to, is_short && number <= UINT16_MAX, number);
        } else if (entry.value.size > MAX_EXIF_BYTES || !holds_no_pixels(entry, kind) ||
                   !copy_value(copy, to, entry)) {
            warn_of_loss(copy->report,
                         "its maker notes or other binary EXIF tags, which may hold previews");
            continue;
        }
        set_number(copy, to, 2, entry.tag);
        set_number(copy, start, 2, ++kept);
    }
    return start;
}

void exif_carry_over(Bytes tiff, Shape shape, Resolution resolution, bool was_turned,
                     ByteArray *kept, Report *report) {
    ExifCopy copy = {.old = tiff,
                     .shape = shape,
                     .resolution = resolution,
                     .was_turned = was_turned,
                     .report = report};
    size_t first = 0;
    if (HAS_AT(tiff, 0, "II*\0") || HAS_AT(tiff, 0, "MM\0*")) {
        append_bytes(&copy.block, (Bytes){tiff.data, 4}, report);
        append_zeros(&copy.block, 4, report);
        first = copy_directory(&copy, ifd_first_directory(tiff), EXIF_IFD_0);
    }
    if (first) {
        set_number(&copy, 4, 4, first);
        append_bytes(kept, bytes_in(&copy.block), report);
    } else {
        warn_of_loss(report, "EXIF that cannot be read");
    }
    free(copy.block.items);
}
