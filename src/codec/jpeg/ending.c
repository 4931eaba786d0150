// Almost any bytes pass for codes, so a decoder would fill a cut picture from its trailer. Trailers
// of known kinds are therefore taken off before anything is decoded.
#include "codec/jpeg/ending.h"

#include "codec/flaws.h"
#include "codec/jpeg/last_code.h"
#include "codec/jpeg/segments.h"

enum {
    // Each scan walks the whole image, so a small file of very many would take hours.
    MAX_SCANS = 256,
    SEF_HEADER_BYTES = 12, // "SEFH", a version, and the number of entries
    SEF_ENTRY_BYTES = 12,  // a block's kind, how far before the header it starts, and its size
    SEF_FOOTER_BYTES = 8,  // the size of the header and the entries, and "SEFT"
};

// Where the markers after the headers lead.
typedef struct {
    enum {
        STOP_AT_FILE_END,
        STOP_AT_END_MARKER,
        STOP_AT_STRAY_MARKER,
    } reason;
    size_t place;   // of that marker, or the file's size
    size_t scans;   // before it
    bool is_direct; // only restart markers lie between the first scan and it
} Stop;

static Stop follow_markers(Bytes file, const JpegFile *jpeg) {
    Stop stop = {.reason = STOP_AT_FILE_END, .place = file.size};
    Segment segment;
    size_t restarts = 0, others = 0;
    for (Bytes rest = bytes_from(file, jpeg->headers.size); take_segment(&rest, &segment);) {
        uint8_t marker = segment.marker;
        if (marker == MARKER_SCAN) {
            restarts = 0;
            stop.scans++;
        }
        bool is_restart = marker >= MARKER_FIRST_RESTART && marker < MARKER_START;
        if (marker == MARKER_END || marker < MARKER_BASELINE || marker == MARKER_START ||
            marker_is_frame(marker) ||
            (is_restart && marker != MARKER_FIRST_RESTART + restarts++ % 8)) {
            stop.reason = marker == MARKER_END ? STOP_AT_END_MARKER : STOP_AT_STRAY_MARKER;
            size_t lead = marker_is_frame(marker) ? 4 : 2; // a frame's marker has a length after it
            stop.place = (size_t)(segment.payload.data - file.data) - lead;
            break;
        }
        others += !is_restart;
    }
    stop.is_direct = others == 1;
    return stop;
}

// Samsung's trailer is a run of blocks and then their index. Gives the file's size if it has none.
static size_t start_of_sef(Bytes file) {
    size_t footer = file.size - SEF_FOOTER_BYTES, index_bytes = little_endian_at(file, footer, 4);
    if (!HAS_AT(file, footer + 4, "SEFT") || index_bytes > footer ||
        !HAS_AT(file, footer - index_bytes, "SEFH"))
        return file.size;
    size_t header = footer - index_bytes, start = header;
    for (size_t entry = header + SEF_HEADER_BYTES; entry + SEF_ENTRY_BYTES <= footer;
         entry += SEF_ENTRY_BYTES) {
        size_t distance = little_endian_at(file, entry + 4, 4);
        if (distance <= header && bytes_match(file, header - distance, file.data + entry, 4))
            start = min_size(start, header - distance);
    }
    return start;
}

// Gives the file's size if no trailer of a known kind starts by the place of `stop`.
static size_t start_of_known_trailer(Bytes file, const JpegFile *jpeg, Stop stop) {
    size_t first = jpeg->headers.size, start = start_of_sef(file);
    if (start <= first || start > stop.place)
        start = file.size;
    // Other trailers take a search, which the usual whole file is spared.
    if (stop.reason == STOP_AT_END_MARKER && (stop.is_direct || stop.place + 2 == file.size))
        return start;
    // A further JPEG file, such as a gain map.
    if (HAS_AT(file, stop.place, "\xff\xd8\xff"))
        start = min_size(start, stop.place);
    // A motion photo's MP4 starts with a short box of this type, after the box's size.
    const uint8_t *type = memmem(file.data + first, stop.place - first, "ftyp", 4);
    if (type && HAS_AT(file, (size_t)(type - file.data) - 4, "\0\0\0"))
        start = min_size(start, max_size((size_t)(type - file.data) - 4, first));
    return start;
}

// Codes end with a zero byte at times, but a longer run of them is padding.
static Bytes without_padding(Bytes image) {
    size_t size = image.size;
    while (image.data[size - 1] == 0)
        size--;
    size += size < image.size && image.data[size - 1] == 0xff; // the zero that is stuffed after it
    if (image.size - size > 1)
        image.size = size;
    while (image.data[image.size - 1] == 0xff)
        image.size--;
    return image;
}

bool jpeg_find_end(Bytes file, const JpegFile *jpeg, Bytes *image, bool *has_end, Report *report) {
    Stop stop = follow_markers(file, jpeg);
    if (stop.scans > MAX_SCANS)
        return fail_corrupt(report, "jpg", "it has more than %d scans", MAX_SCANS);
    size_t trailer = start_of_known_trailer(file, jpeg, stop);
    *has_end = stop.reason == STOP_AT_END_MARKER && trailer == file.size;
    if (*has_end) {
        *image = (Bytes){file.data, stop.place + 2};
        return true;
    }
    *image = (Bytes){file.data, min_size(trailer, stop.place)};
    CodesFound found = jpeg_find_last_code(image, jpeg, report);
    if (found == CODES_WHOLE)
        return true;
    if (stop.reason == STOP_AT_STRAY_MARKER && trailer == file.size)
        return fail_corrupt(report, "jpg", "a stray marker lies among its pixels");
    *image = without_padding(*image);
    // An arithmetic code goes on with zeros where its data end, so nothing would show a loss.
    return (found == CODES_UNKNOWN && !jpeg->is_arithmetic && !failed(report)) ||
           fail_truncated(report, "jpg");
}
