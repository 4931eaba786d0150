// The bytes of an archive's file, decompressed if they are gzip or zstd. libarchive could do that
// too, but it does not compare gzip's checksum, so damage would give wrong pixels in silence.
#pragma once

#include <sys/types.h>

#include "base/report.h"

enum {
    ARCHIVE_HEAD_BYTES = 512,
    // Beyond its first bytes, a compressed tar may expand to this many times its size.
    MAX_EXPANSION = 2000,
    MIN_LIMITED_EXPANSION_BYTES = 256 << 20,
};

typedef enum {
    ARCHIVE_UNKNOWN,
    ARCHIVE_TAR,
    ARCHIVE_GZIP,
    ARCHIVE_ZSTD,
    ARCHIVE_ZIP,
} ArchiveKind;

// `head` is a file's first ARCHIVE_HEAD_BYTES, or all of a shorter one.
ArchiveKind archive_kind_of(Bytes head);

// The owner sets the first six members, and the others start as zero.
typedef struct {
    int descriptor;
    ArchiveKind kind;
    bool is_seekable;
    uint64_t size;   // It is 0 unless the file is seekable.
    uint64_t offset; // The file has been read up to here.
    Bytes unused;    // These bytes have been read from the file, and not yet passed on.

    uint64_t expanded_bytes;
    size_t block_bytes;
    uint8_t *input, *output;
    struct inflate_state *inflater;
    struct ZSTD_DCtx_s *zstd;
    bool is_between_frames;
} ArchiveStream;

// Returns the next bytes, which stay valid until the next call. They are none at the end, and after
// a failure.
Bytes archive_stream_read(ArchiveStream *stream, Report *report);
// Whether the bytes that are read are those of a file that can be read at any offset.
bool archive_stream_can_seek(const ArchiveStream *stream);
void archive_stream_seek(ArchiveStream *stream, uint64_t offset);
// Leaves the descriptor open.
void archive_stream_release(ArchiveStream *stream);
