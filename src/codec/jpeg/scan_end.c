#include "codec/jpeg/scan_end.h"

#include "codec/jpeg/intervals.h"
#include "codec/jpeg/tables.h"
#include "codec/jpeg/walk.h"

// Skips to the last restart interval. libjpeg reports bytes that are left over in the others.
static Bytes last_interval(Bytes coded, size_t interval_count) {
    Segment restart;
    for (size_t i = 1; i < interval_count; i++)
        take_segment(&coded, &restart);
    return coded;
}

ScanEnd jpeg_scan_end(Bytes file, const JpegFile *jpeg) {
    JpegTables tables;
    Bytes coded = jpeg_is_usual(jpeg) ? jpeg_read_tables(file, jpeg, &tables) : (Bytes){0};
    if (!coded.size)
        return SCAN_END_UNKNOWN;
    JpegLayout layout = jpeg_layout_of(jpeg);
    size_t intervals = jpeg_interval_count(layout);
    JpegWalk walk = {.rest = last_interval(coded, intervals)};
    for (size_t mcu = (intervals - 1) * layout.mcus_per_interval; mcu < jpeg_mcu_count(layout);
         mcu++)
        if (!jpeg_skip_mcu(&walk, layout, &tables))
            return SCAN_END_UNKNOWN;
    jpeg_refill(&walk);
    if (walk.bit_count < 8)
        return SCAN_END_EXACT;
    return jpeg_is_at_filler(walk) ? SCAN_END_STRAY_BYTES : SCAN_END_ASTRAY;
}
