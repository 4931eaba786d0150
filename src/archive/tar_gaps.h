// Tells the zeros that end a tar from those that an interrupted download has left. libarchive
// passes over both, and also takes the end of the file for the end of a tar.
#pragma once

#include "archive/stream.h"

enum {
    TAR_BLOCK_BYTES = 512,
    TAR_END_BYTES = 2 * TAR_BLOCK_BYTES,
};

// A gap is the zeros after a member. Offsets count decompressed bytes. A TarGaps starts as zero.
typedef struct {
    Bytes block; // These are the latest bytes that were read.
    uint64_t block_offset;
    uint64_t start_of_tar; // Several tars may have been joined, and the latest starts here.
    uint64_t end_of_data, start, end;
} TarGaps;

// Call this with all bytes that are read. They have to stay valid until the next call.
void tar_gaps_see(TarGaps *gaps, Bytes block, uint64_t offset);
// Starts to measure the gap after a member whose data ends here.
void tar_gaps_begin(TarGaps *gaps, uint64_t end_of_data);
// Call this when the next header has been read, or the file has ended. It fails unless the gap is
// empty, or is the end of a tar.
bool tar_gaps_check(TarGaps *gaps, const ArchiveStream *stream, bool is_at_end, Report *report);
