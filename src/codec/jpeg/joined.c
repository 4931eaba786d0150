#include "codec/jpeg/joined.h"

#include "codec/cursor.h"
#include "codec/joined.h"
#include "codec/jpeg/extent.h"
#include "codec/jpeg/views.h"

enum {
    // A phone may append the unedited picture and a mask without listing them.
    MAX_UNLISTED_PICTURES = 2,
};

// Returns the sum of the numbers that the XMP in `headers` gives for properties of this name.
static size_t sum_of_properties(Bytes headers, const char *name) {
    size_t sum = 0, length = strlen(name);
    for (const uint8_t *found; (found = memmem(headers.data, headers.size, name, length));) {
        headers = bytes_from(headers, (size_t)(found - headers.data) + length);
        // The property is an attribute or an element.
        Bytes value = bytes_from(headers, HAS_AT(headers, 0, "=") ? 2 : 1);
        size_t number = 0;
        take_number(&value, &number);
        sum += min_size(number, UINT32_MAX);
    }
    return sum;
}

// GDAL's mask is a zlib stream, and then the offset at which that starts.
static size_t skip_mask(Bytes file, size_t start) {
    uint32_t offset = (uint32_t)start;
    const uint8_t *found =
        HAS_AT(file, start, "\x78")
            ? memmem(file.data + start, file.size - start, &offset, sizeof offset)
            : NULL;
    return found ? (size_t)(found - file.data) + sizeof offset : start;
}

// Skips what belongs to the image that ends at `end`: the pictures in its MPF list, the items of
// Google's container in its XMP, maps that name themselves, Samsung's trailer, and GDAL's mask.
static Bytes after_own_trailers(Bytes file, const JpegFile *jpeg, size_t end) {
    size_t contained = sum_of_properties(jpeg->headers, "Item:Length") +
                       sum_of_properties(jpeg->headers, "Item:Padding");
    end = max_size(end + contained, jpeg_end_of_listed_pictures(file, jpeg));
    JpegFile next;
    for (size_t size; HAS_AT(file, end, "\xff\xd8\xff"); end += size) {
        Bytes rest = bytes_from(file, end);
        if (!jpeg_parse(rest, &next, &(Report){0}) || !jpeg_is_a_map(&next) ||
            !(size = jpeg_image_size(rest, &next)))
            break;
    }
    return bytes_from(file, skip_mask(file, jpeg_skip_samsung_trailer(file, end)));
}

bool jpeg_check_not_joined(Bytes file, const JpegFile *jpeg, size_t end, Report *report) {
    if (end >= file.size)
        return true;
    Bytes rest = after_own_trailers(file, jpeg, end);
    JoinedFiles others = count_joined_files(rest);
    // After the pictures that a phone has not listed come data of its own.
    return !others.count ||
           (jpeg->exif.size && others.has_remainder && others.count <= MAX_UNLISTED_PICTURES) ||
           check_not_joined(rest, report);
}

Bytes jpeg_after_end(Bytes file) {
    JpegFile jpeg;
    size_t size = jpeg_parse(file, &jpeg, &(Report){0}) ? jpeg_image_size(file, &jpeg) : 0;
    return size ? after_own_trailers(file, &jpeg, size) : (Bytes){0};
}
