#include "codec/jpeg/views.h"

#include "codec/ifd.h"
#include "codec/jpeg/file.h"
#include "codec/jpeg/segments.h"

enum {
    TAG_PICTURE_LIST = 0xb002,
    // An entry holds a picture's kind, size and offset, and two links to other entries.
    PICTURE_ENTRY_BYTES = 16,
    MAX_HEADER_BYTES = 1 << 18,
    // A picture's class is the third byte of its kind.
    CLASS_UNDEFINED = 0,
    CLASS_VIEW = 2,
    CLASS_PRIMARY = 3,
};

// Returns whether a picture without a class is a further frame. Phones give no class to their gain
// maps and depth maps, and some programs give none to further frames. A frame has the first
// picture's shape, and does not describe itself as a map.
static bool is_further_frame(Bytes picture, const JpegFile *first) {
    static const char *const names_of_maps[] = {"hdr-gain-map", "iso:ts:21496", "pixeldatainfo"};
    JpegFile jpeg;
    picture.size = min_size(picture.size, MAX_HEADER_BYTES);
    if (!jpeg_parse(picture, &jpeg, &(Report){0}))
        return false;
    for (size_t i = 0; i < COUNT_OF(names_of_maps); i++)
        if (memmem(picture.data, jpeg.headers.size, names_of_maps[i], strlen(names_of_maps[i])))
            return false;
    return jpeg.width == first->width && jpeg.height == first->height &&
           jpeg.components == first->components;
}

// Counts the views that `index`, the MPF block, lists. `onward` is the rest of the file, from the
// start of that block.
static size_t count_listed_views(Bytes index, Bytes onward, const JpegFile *first) {
    Bytes list = ifd_find(index, ifd_first_directory(index), TAG_PICTURE_LIST);
    size_t count = 1;
    for (size_t i = 1; i < list.size / PICTURE_ENTRY_BYTES; i++) {
        size_t entry = (size_t)(list.data - index.data) + i * PICTURE_ENTRY_BYTES;
        size_t class = ifd_number(index, entry, 4) >> 16 & 0xff;
        Bytes picture = bytes_from(onward, ifd_number(index, entry + 8, 4));
        // An editor may have kept the list and dropped the pictures.
        count += picture.size && (class == CLASS_VIEW || class == CLASS_PRIMARY ||
                                  (class == CLASS_UNDEFINED && is_further_frame(picture, first)));
    }
    return count;
}

size_t jpeg_count_views(const Source *source) {
    const JpegFile *jpeg = PARSED(source, const JpegFile);
    Segment segment;
    for (Bytes rest = jpeg->headers; take_segment(&rest, &segment);) {
        if (segment.marker != MARKER_ICC || !HAS_AT(segment.payload, 0, "MPF\0"))
            continue;
        Bytes index = bytes_from(segment.payload, 4);
        return count_listed_views(
            index, bytes_from(source->file, (size_t)(index.data - source->file.data)), jpeg);
    }
    return 1;
}
