// This finds where a scan's codes end. libjpeg cannot tell, because it fetches several bytes ahead.
#pragma once

#include "codec/jpeg/file.h"

typedef enum {
    // The file is not a single scan of a usual kind, or is damaged before its end.
    SCAN_END_UNKNOWN,
    SCAN_END_EXACT,
    // The codes end with an encoder's normal padding, and more bytes follow.
    SCAN_END_STRAY_BYTES,
    // The last block ends in the middle of the data, without that padding.
    SCAN_END_ASTRAY,
} ScanEnd;

ScanEnd jpeg_scan_end(Bytes file, const JpegFile *jpeg);
