// Where a scan's codes end, which libjpeg does not tell: it fetches several bytes ahead.
#pragma once

#include "codec/jpeg/file.h"

typedef enum {
    SCAN_END_UNKNOWN, // not one usual scan, or damaged before its end
    SCAN_END_EXACT,
    SCAN_END_STRAY_BYTES, // the codes end as a writer ends them, and more bytes follow
    SCAN_END_ASTRAY,      // the codes run out of blocks in the middle of the data
} ScanEnd;

ScanEnd jpeg_scan_end(Bytes file, const JpegFile *jpeg);
