#include "codec/jpeg/carry_over.h"

#include <stdlib.h>

#include "codec/exif.h"
#include "codec/flaws.h"
#include "codec/jpeg/file.h"
#include "codec/jpeg/segments.h"

enum {
    SEGMENT_LEAD = 4,
    // In JFIF's segment, which follows the start marker in every file of ours: the unit and two
    // densities.
    DENSITY_IN_PAYLOAD = 7,
    DENSITY_BYTES = 5,
    THUMBNAIL_SIZE_BYTES = 2,
};

static bool is_xmp(Segment segment) {
    return segment.marker == MARKER_EXIF && HAS_AT(segment.payload, 0, "http://ns.adobe.com/x");
}

static bool is_exif(Segment segment) {
    return segment.marker == MARKER_EXIF && HAS_AT(segment.payload, 0, "Exif\0\0");
}

static bool is_jfif(Segment segment) {
    return segment.marker == MARKER_JFIF && HAS_AT(segment.payload, 0, "JFIF\0") &&
           segment.payload.size >= DENSITY_IN_PAYLOAD + DENSITY_BYTES;
}

// The profile and Adobe's colour transform belong to the pixels, and are dealt with there.
static bool is_foreign(Segment segment) {
    return segment.marker >= MARKER_JFIF && segment.marker <= MARKER_LAST_APPLICATION &&
           !HAS_AT(segment.payload, 0, JPEG_ICC_NAME) && !HAS_AT(segment.payload, 0, "Adobe");
}

static bool has_trailer(const Source *old, const JpegFile *jpeg) {
    Bytes image = old->file;
    jpeg_find_end(old->file, jpeg, &image, &(bool){false}, &(Report){0});
    for (size_t i = image.size; i < old->file.size; i++)
        if (old->file.data[i] != 0 && old->file.data[i] != 0xff)
            return true;
    return false;
}

void jpeg_carry_over(const Source *old, Shape shape, const WriteOptions *options, FileEdit *edit,
                     Report *report) {
    const JpegFile *jpeg = PARSED(old, const JpegFile);
    bool was_turned = old->orientation != ORIENT_KEEP;
    size_t jfif_end = DENSITY_BYTES + THUMBNAIL_SIZE_BYTES;
    uint8_t *added = calloc(jfif_end + jpeg->headers.size, 1), *next = added + jfif_end;
    if (!added) {
        fail_out_of_memory(report);
        return;
    }
    added[2] = added[4] = 1; // square pixels of no stated size
    Segment segment;
    for (Bytes rest = jpeg->headers; take_segment(&rest, &segment);) {
        Bytes payload = segment.payload;
        if (is_jfif(segment)) {
            memcpy(added, payload.data + DENSITY_IN_PAYLOAD, DENSITY_BYTES);
        } else if (is_exif(segment) || is_xmp(segment) || segment.marker == MARKER_COMMENT) {
            uint8_t *copy = next + SEGMENT_LEAD;
            next = mempcpy(next, payload.data - SEGMENT_LEAD, SEGMENT_LEAD + payload.size);
            if (is_exif(segment))
                exif_update(copy + 6, payload.size - 6, shape, was_turned);
            else if (is_xmp(segment) && was_turned)
                xmp_make_upright(copy, payload.size);
        } else if (is_foreign(segment)) {
            warn_of_loss(report, "its metadata other than EXIF, XMP and comments, such as IPTC");
        }
    }
    *edit = (FileEdit){
        2 + SEGMENT_LEAD + DENSITY_IN_PAYLOAD, jfif_end, {added, (size_t)(next - added)}};
    if (has_trailer(old, jpeg))
        warn_of_loss(report, "the frames or data after its first image");
    add_warning(report,
                "editing in place encodes the JPEG again, at quality %d, which loses some detail",
                options->jpeg_quality);
}
