#include "codec/buried.h"

#include "codec/heif/boxes.h"
#include "codec/ifd.h"
#include "codec/joined.h"
#include "codec/jpeg/views.h"
#include "codec/recognise.h"

enum {
    // Each signature that starts no whole file may cost a pass over the rest.
    MAX_FALSE_STARTS = 16,
    TAG_EXIF_DIRECTORY = 0x8769,
    TAG_TIME_TAKEN = 0x9003,
};

static bool starts_jpeg(Bytes bytes) {
    return HAS_AT(bytes, 0, "\xff\xd8\xff");
}

static bool starts_jpeg_or_png(Bytes bytes) {
    return starts_jpeg(bytes) || HAS_AT(bytes, 0, "\x89PNG\r\n\x1a\n");
}

// The result is all zero unless `file` is a JPEG with sound headers.
static JpegFile headers_of(Bytes file) {
    JpegFile jpeg;
    return starts_jpeg(file) && jpeg_parse(file, &jpeg, &(Report){0}) ? jpeg : (JpegFile){0};
}

static Bytes time_taken(Bytes exif) {
    Bytes link = ifd_find(exif, ifd_first_directory(exif), TAG_EXIF_DIRECTORY);
    return link.size ? ifd_find(exif, ifd_number(exif, (size_t)(link.data - exif.data), 4),
                                TAG_TIME_TAKEN)
                     : link;
}

// A camera that appends pictures writes EXIF, and gives them no other time than the photo's.
static bool may_belong_to(const JpegFile *photo, const JpegFile *picture) {
    Bytes time = time_taken(picture->exif);
    return photo->exif.size &&
           (!time.size || bytes_match(time_taken(photo->exif), 0, time.data, time.size));
}

bool check_for_buried_files(const Source *source, Report *report) {
    if (!starts_jpeg_or_png(source->file))
        return true;
    Bytes rest = source->codec->after_end(source->file);
    // Where the files follow one another directly, their reader counts them.
    if (!count_joined_files(rest).has_remainder)
        return true;
    JpegFile first = headers_of(source->file);
    size_t count = 0, false_starts = 0;
    bool may_be_own = true;
    while (rest.size && false_starts < MAX_FALSE_STARTS) {
        const Codec *codec = starts_jpeg_or_png(rest) ? codec_by_signature(rest) : NULL;
        Bytes after = codec                     ? codec->after_end(rest)
                      : HAS_AT(rest, 4, "ftyp") ? after_boxes(rest)
                                                : rest;
        if (codec && after.data) {
            JpegFile picture = headers_of(rest);
            count += !picture.headers.size || !jpeg_is_a_map(&picture);
            may_be_own &= may_belong_to(&first, &picture);
        }
        false_starts += !after.data;
        rest = after.data && after.data != rest.data ? after : bytes_from(rest, 1);
    }
    if (count && may_be_own)
        add_warning(report,
                    "the data after its end holds %zu more picture%s, and only the first is read; "
                    "send several files as a tar",
                    count, count == 1 ? "" : "s");
    return !count || may_be_own || fail_joined(report, count + 1, true);
}
