// Only EXIF, XMP, IPTC and comments are kept, each without the pictures that it may hold.
#include "codec/jpeg/carry_over.h"

#include "codec/exif.h"
#include "codec/flaws.h"
#include "codec/iptc.h"
#include "codec/jpeg/ending.h"
#include "codec/jpeg/quality.h"
#include "codec/jpeg/segments.h"
#include "codec/previews.h"
#include "codec/xmp.h"

#define EXIF_NAME "Exif\0"
#define XMP_NAME "http://ns.adobe.com/xap/1.0/"
#define EXTENDED_XMP_NAME "http://ns.adobe.com/xmp/extension/"
#define PHOTOSHOP_NAME "Photoshop 3.0"

enum {
    MAX_PAYLOAD_BYTES = UINT16_MAX - 2,
    // A part of extended XMP starts with a label: the name, and the 32 digits by which the main
    // packet refers to it. The total size and the part's offset follow.
    EXTENSION_LABEL_BYTES = sizeof EXTENDED_XMP_NAME + 32,
    EXTENSION_LEAD = EXTENSION_LABEL_BYTES + 8,
};

typedef struct {
    Shape shape;
    Resolution resolution;
    bool was_turned;
    ByteArray added;
    // Photoshop resources and extended XMP may be spread over several segments, and are joined
    // here.
    ByteArray resources, extension;
    Bytes extension_label;
    Report *report;
} JpegExtras;

// Tests a segment's marker and name. The comparison includes the name's NUL, which the file has
// too.
#define IS_NAMED(segment, its_marker, name)                                                        \
    ((segment).marker == (its_marker) && bytes_match((segment).payload, 0, name, sizeof(name)))

// Returns whether this is an application segment that the edit loses. The ICC profile and Adobe's
// colour transform do not count, because they are handled with the pixels.
static bool is_foreign(Segment segment) {
    return segment.marker >= MARKER_JFIF && segment.marker <= MARKER_LAST_APPLICATION &&
           !HAS_AT(segment.payload, 0, JPEG_ICC_NAME) && !HAS_AT(segment.payload, 0, "Adobe");
}

static void start_segment(JpegExtras *extras, uint8_t marker, size_t payload_bytes) {
    append_big_endian(&extras->added, 0xff00U | marker, 2, extras->report);
    append_big_endian(&extras->added, 2 + payload_bytes, 2, extras->report);
}

// Adds a segment that holds `name` and then `body`, unless the body is empty. It frees the body.
static void add_segment(JpegExtras *extras, uint8_t marker, Bytes name, ByteArray *body) {
    if (name.size + body->count > MAX_PAYLOAD_BYTES) {
        warn_of_loss(extras->report, "XMP or IPTC data that do not fit in one segment");
    } else if (body->count) {
        start_segment(extras, marker, name.size + body->count);
        append_bytes(&extras->added, name, extras->report);
        append_bytes(&extras->added, bytes_in(body), extras->report);
    }
    free(body->items);
}

// Copies one part of the extended XMP to its offset. The parts may come in any order. A missing
// part leaves zeros, which the XML parser refuses.
static bool join_extension(JpegExtras *extras, Bytes payload) {
    size_t size = big_endian_at(payload, EXTENSION_LABEL_BYTES, 4);
    size_t offset = big_endian_at(payload, EXTENSION_LABEL_BYTES + 4, 4);
    Bytes part = bytes_from(payload, EXTENSION_LEAD);
    if (!extras->extension_label.size && part.size && size <= MAX_XMP_BYTES &&
        append_zeros(&extras->extension, size, extras->report))
        extras->extension_label = (Bytes){payload.data, EXTENSION_LABEL_BYTES};
    Bytes label = extras->extension_label;
    if (!label.size || !bytes_match(payload, 0, label.data, label.size) ||
        offset + part.size > extras->extension.count)
        return false;
    memcpy(extras->extension.items + offset, part.data, part.size);
    return true;
}

// Writes the extended XMP under its old label, so that the main packet still refers to it.
static void add_extension(JpegExtras *extras) {
    ByteArray safe = {0};
    xmp_carry_over(bytes_in(&extras->extension), extras->was_turned, &safe, extras->report);
    for (size_t offset = 0, size; offset < safe.count; offset += size) {
        size = min_size(safe.count - offset, MAX_PAYLOAD_BYTES - EXTENSION_LEAD);
        start_segment(extras, MARKER_EXIF, EXTENSION_LEAD + size);
        append_bytes(&extras->added, extras->extension_label, extras->report);
        append_big_endian(&extras->added, safe.count, 4, extras->report);
        append_big_endian(&extras->added, offset, 4, extras->report);
        append_bytes(&extras->added, (Bytes){safe.items + offset, size}, extras->report);
    }
    free(safe.items);
}

static void carry_segment(JpegExtras *extras, Segment segment) {
    Bytes payload = segment.payload;
    Report *report = extras->report;
    ByteArray body = {0};
    if (IS_NAMED(segment, MARKER_EXIF, "Exif")) {
        exif_carry_over(bytes_from(payload, sizeof EXIF_NAME), extras->shape, extras->resolution,
                        extras->was_turned, &body, report);
        add_segment(extras, MARKER_EXIF, (Bytes){(const uint8_t *)EXIF_NAME, sizeof EXIF_NAME},
                    &body);
    } else if (IS_NAMED(segment, MARKER_EXIF, XMP_NAME)) {
        xmp_carry_over(bytes_from(payload, sizeof XMP_NAME), extras->was_turned, &body, report);
        add_segment(extras, MARKER_EXIF, (Bytes){payload.data, sizeof XMP_NAME}, &body);
    } else if (IS_NAMED(segment, MARKER_EXIF, EXTENDED_XMP_NAME)) {
        if (!join_extension(extras, payload))
            warn_of_loss(report, "XMP that is malformed or too large");
    } else if (IS_NAMED(segment, MARKER_PHOTOSHOP, PHOTOSHOP_NAME)) {
        append_bytes(&extras->resources, bytes_from(payload, sizeof PHOTOSHOP_NAME), report);
    } else if (segment.marker == MARKER_COMMENT && is_free_of_pixels(payload)) {
        start_segment(extras, MARKER_COMMENT, payload.size);
        append_bytes(&extras->added, payload, report);
    } else if (segment.marker == MARKER_COMMENT || is_foreign(segment)) {
        warn_of_loss(report, "its metadata other than EXIF, XMP, IPTC and comments in plain text");
    }
}

static bool has_trailer(const Source *old, const JpegFile *jpeg) {
    Bytes image = old->file;
    jpeg_find_end(old->file, jpeg, &image, &(bool){false}, &(Report){0});
    for (size_t i = image.size; i < old->file.size; i++)
        if (old->file.data[i] != 0 && old->file.data[i] != 0xff)
            return true;
    return false;
}

void jpeg_carry_over(const Source *old, Shape shape, const Metadata *metadata,
                     const WriteOptions *options, FileEdit *edit, Report *report) {
    const JpegFile *jpeg = PARSED(old, const JpegFile);
    JpegExtras extras = {.shape = shape,
                         .resolution = metadata->resolution,
                         .was_turned = old->orientation != ORIENT_KEEP,
                         .report = report};
    add_warning(report, "editing in place encodes the JPEG again, at quality %d, which %s",
                options->jpeg_quality,
                jpeg_keeps_quality(old, options->jpeg_quality)
                    ? "is no lower than its own but still loses a little detail"
                    : "is lower than its own and loses detail");
    Segment segment;
    for (Bytes rest = jpeg->headers; take_segment(&rest, &segment);) {
        // The encoder has written the new density into a JFIF segment of its own.
        if (!IS_NAMED(segment, MARKER_JFIF, "JFIF"))
            carry_segment(&extras, segment);
    }
    if (extras.extension_label.size)
        add_extension(&extras);
    ByteArray iptc = {0};
    photoshop_carry_over(bytes_in(&extras.resources), &iptc, report);
    add_segment(&extras, MARKER_PHOTOSHOP,
                (Bytes){(const uint8_t *)PHOTOSHOP_NAME, sizeof PHOTOSHOP_NAME}, &iptc);
    free(extras.resources.items);
    free(extras.extension.items);
    *edit =
        (FileEdit){.offset = WRITTEN_JFIF_END, .added = {extras.added.items, extras.added.count}};
    if (has_trailer(old, jpeg) && !old->metadata.roles.has_mask)
        warn_of_loss(report, "the frames or data after its first image");
}
