#include "codec/jpeg/views.h"

#include "codec/ifd.h"
#include "codec/jpeg/file.h"
#include "codec/jpeg/segments.h"

enum {
    TAG_PICTURE_LIST = 0xb002,
    // An entry holds a picture's kind, size and offset, and two links to other entries.
    PICTURE_ENTRY_BYTES = 16,
    MAX_HEADER_BYTES = 1 << 18,
    // Beyond this many, a picture without a class is taken for a frame and not examined.
    MAX_EXAMINED_PICTURES = 64,
    // A picture's class is the third byte of its kind.
    CLASS_UNDEFINED = 0,
    CLASS_VIEW = 2,
    CLASS_PRIMARY = 3,
    CLASS_GAIN_MAP = 5,
};

static bool mentions(const JpegFile *jpeg, const char *name) {
    return memmem(jpeg->headers.data, jpeg->headers.size, name, strlen(name));
}

// These are the names that Adobe, ISO and Apple use.
static bool mentions_gain_map(const JpegFile *jpeg) {
    return mentions(jpeg, "hdr-gain-map") || mentions(jpeg, "iso:ts:21496") ||
           mentions(jpeg, "hdrgainmap");
}

// A picture that has a map uses the same names, but it also has a list of pictures.
bool jpeg_is_a_map(const JpegFile *jpeg) {
    return !jpeg->has_picture_list && (mentions_gain_map(jpeg) || mentions(jpeg, "pixeldatainfo"));
}

// Notes what a picture without a class is. Phones give no class to their gain maps and depth maps,
// and some programs give none to further frames. A frame has the first picture's shape, and does
// not describe itself as a map.
static void examine(Bytes picture, const JpegFile *first, JpegPictures *pictures) {
    JpegFile jpeg;
    picture.size = min_size(picture.size, MAX_HEADER_BYTES);
    if (!jpeg_parse(picture, &jpeg, &(Report){0}))
        return;
    if (mentions_gain_map(&jpeg))
        pictures->has_gain_map = true;
    else if (jpeg.width == first->width && jpeg.height == first->height &&
             jpeg.components == first->components && !mentions(&jpeg, "pixeldatainfo"))
        pictures->views++;
}

// Goes through the pictures that `index`, the MPF block, lists. `onward` is the rest of the file,
// from the start of that block.
static JpegPictures read_list(Bytes index, Bytes onward, const JpegFile *first) {
    Bytes list = ifd_find(index, ifd_first_directory(index), TAG_PICTURE_LIST);
    JpegPictures pictures = {.views = 1};
    for (size_t i = 1; i < list.size / PICTURE_ENTRY_BYTES; i++) {
        size_t entry = (size_t)(list.data - index.data) + i * PICTURE_ENTRY_BYTES;
        size_t class = ifd_number(index, entry, 4) >> 16 & 0xff;
        Bytes picture = bytes_from(onward, ifd_number(index, entry + 8, 4));
        // An editor may have kept the list and dropped the pictures.
        if (!picture.size)
            continue;
        if (class == CLASS_UNDEFINED && i <= MAX_EXAMINED_PICTURES)
            examine(picture, first, &pictures);
        else if (class == CLASS_GAIN_MAP)
            pictures.has_gain_map = true;
        else
            pictures.views +=
                class == CLASS_VIEW || class == CLASS_PRIMARY || class == CLASS_UNDEFINED;
    }
    return pictures;
}

// Returns the MPF block, or nothing.
static Bytes find_index(const JpegFile *jpeg) {
    Segment segment;
    for (Bytes rest = jpeg->headers; take_segment(&rest, &segment);)
        if (segment.marker == MARKER_ICC && HAS_AT(segment.payload, 0, "MPF\0"))
            return bytes_from(segment.payload, 4);
    return (Bytes){0};
}

JpegPictures jpeg_list_pictures(const Source *source) {
    const JpegFile *jpeg = PARSED(source, const JpegFile);
    Bytes index = find_index(jpeg);
    if (!index.size)
        return (JpegPictures){.views = 1};
    return read_list(index, bytes_from(source->file, (size_t)(index.data - source->file.data)),
                     jpeg);
}

size_t jpeg_end_of_listed_pictures(Bytes file, const JpegFile *jpeg) {
    Bytes index = find_index(jpeg);
    Bytes list = index.size ? ifd_find(index, ifd_first_directory(index), TAG_PICTURE_LIST) : index;
    size_t end = 0;
    for (size_t i = 1; i < list.size / PICTURE_ENTRY_BYTES; i++) {
        size_t entry = (size_t)(list.data - index.data) + i * PICTURE_ENTRY_BYTES;
        size_t start = (size_t)(index.data - file.data) + ifd_number(index, entry + 8, 4);
        // An editor may have kept the list and dropped the pictures.
        if (HAS_AT(file, start, "\xff\xd8"))
            end = max_size(end, start + ifd_number(index, entry + 4, 4));
    }
    return end;
}
