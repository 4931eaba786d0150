// These functions find how far a JPEG image and Samsung's trailer reach, without decoding anything.
#pragma once

#include "codec/jpeg/file.h"

// This says where following the markers after the headers stopped, and why.
typedef struct {
    enum {
        STOP_AT_FILE_END,
        STOP_AT_END_MARKER,
        STOP_AT_STRAY_MARKER,
    } reason;
    size_t offset; // the marker's offset, or the file's size
    size_t scans;  // the number of scans before the stop
    // Only restart markers lie between the first scan's header and the stop.
    bool is_direct;
} JpegStop;

JpegStop jpeg_follow_markers(Bytes file, const JpegFile *jpeg);

// Returns the size of the first image, up to its end marker or to the start of another JPEG. It is
// 0 if neither is found.
size_t jpeg_image_size(Bytes file, const JpegFile *jpeg);

// Returns the offset after Samsung's trailer if one starts at `start`, and otherwise `start`.
size_t jpeg_skip_samsung_trailer(Bytes file, size_t start);

// Returns the offset of Samsung's trailer, or the file's size if there is none. The trailer is a
// series of blocks followed by their index.
size_t jpeg_start_of_samsung_trailer(Bytes file);
