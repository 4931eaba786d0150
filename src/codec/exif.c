#include "codec/exif.h"

#include <errno.h>
#include <libexif/exif-data.h>
#include <stdlib.h>
#include <string.h>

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
