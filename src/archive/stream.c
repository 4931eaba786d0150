#include "archive/stream.h"

#include <isa-l/igzip_lib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/array.h"
#include "base/file.h"
#include "codec/cursor.h"
#include "codec/recognise.h"

enum {
    // The headers and small members between two images of a tar fit into the first read after a
    // seek. Each further read is twice as long.
    MIN_BLOCK_BYTES = 8 << 10,
    MAX_BLOCK_BYTES = 256 << 10,
};

ArchiveKind archive_kind_of(Bytes head) {
    // pzstd starts a file with a skippable frame.
    return has_tar_signature(head)           ? ARCHIVE_TAR
           : HAS_AT(head, 0, "\x1f\x8b\x08") ? ARCHIVE_GZIP
           : HAS_AT(head, 0, "\x28\xb5\x2f\xfd") || HAS_AT(head, 0, "\x50\x2a\x4d\x18")
               ? ARCHIVE_ZSTD
           : HAS_AT(head, 0, "PK\x03\x04") || HAS_AT(head, 0, "PK\x05\x06") ? ARCHIVE_ZIP
                                                                            : ARCHIVE_UNKNOWN;
}

static bool is_compressed(const ArchiveStream *stream) {
    return stream->kind == ARCHIVE_GZIP || stream->kind == ARCHIVE_ZSTD;
}

static void read_block(ArchiveStream *stream, Report *report) {
    if (!stream->input && !(stream->input = malloc(MAX_BLOCK_BYTES))) {
        fail_out_of_memory(report);
        return;
    }
    stream->block_bytes =
        min_size(max_size(2 * stream->block_bytes, MIN_BLOCK_BYTES), MAX_BLOCK_BYTES);
    ssize_t got = read_fully(stream->descriptor, stream->input, stream->block_bytes,
                             stream->is_seekable ? (off_t)stream->offset : -1);
    if (got < 0)
        fail(blame_system(report), "cannot read: %m");
    stream->unused = (Bytes){stream->input, got < 0 ? 0 : (size_t)got};
    stream->offset += stream->unused.size;
}

// These two return how many bytes they have put into the stream's output.
static size_t inflate_some(ArchiveStream *stream, Report *report) {
    struct inflate_state *inflater = stream->inflater;
    if (stream->is_between_frames) {
        if (!stream->unused.size)
            return 0;
        isal_inflate_init(inflater);
        inflater->crc_flag = ISAL_GZIP;
    }
    inflater->next_in = (uint8_t *)stream->unused.data;
    inflater->avail_in = (uint32_t)stream->unused.size;
    inflater->next_out = stream->output;
    inflater->avail_out = MAX_BLOCK_BYTES;
    int result = isal_inflate(inflater);
    if (result < 0 || result == ISAL_NEED_DICT)
        fail(report, "the archive is damaged: its gzip data %s",
             result == ISAL_INCORRECT_CHECKSUM ? "has a wrong checksum" : "cannot be decompressed");
    stream->unused = bytes_from(stream->unused, stream->unused.size - inflater->avail_in);
    stream->is_between_frames = inflater->block_state == ISAL_BLOCK_FINISH;
    return MAX_BLOCK_BYTES - inflater->avail_out;
}

static size_t unzstd_some(ArchiveStream *stream, Report *report) {
    if (stream->is_between_frames && !stream->unused.size)
        return 0;
    ZSTD_inBuffer input = {.src = stream->unused.data, .size = stream->unused.size};
    ZSTD_outBuffer output = {.dst = stream->output, .size = MAX_BLOCK_BYTES};
    size_t result = ZSTD_decompressStream(stream->zstd, &output, &input);
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
        fail_out_of_memory(report);
    else if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge)
        fail(
            report,
            "its zstd window is larger than the limit of 128 MiB; pipe it through `zstd -d --long=31`");
    else if (ZSTD_isError(result))
        fail(report, "the archive is damaged: zstd says \"%s\"", ZSTD_getErrorName(result));
    stream->unused = bytes_from(stream->unused, input.pos);
    stream->is_between_frames = result == 0;
    return output.pos;
}

static bool open_decompressor(ArchiveStream *stream, Report *report) {
    stream->is_between_frames = true;
    if (stream->kind == ARCHIVE_GZIP)
        stream->inflater = malloc(sizeof *stream->inflater);
    else
        stream->zstd = ZSTD_createDCtx();
    return ((stream->inflater || stream->zstd) && (stream->output = malloc(MAX_BLOCK_BYTES))) ||
           fail_out_of_memory(report);
}

static Bytes read_decompressed(ArchiveStream *stream, Report *report) {
    if (!stream->output && !open_decompressor(stream, report))
        return (Bytes){0};
    size_t size = 0;
    for (bool is_at_end = false; !size && !is_at_end && !failed(report);) {
        if (!stream->unused.size)
            read_block(stream, report);
        is_at_end = !stream->unused.size;
        // bsdtar pads the last frame with zeros when it writes to a pipe.
        while (stream->is_between_frames && stream->unused.size && !stream->unused.data[0])
            stream->unused = bytes_from(stream->unused, 1);
        size = stream->kind == ARCHIVE_GZIP ? inflate_some(stream, report)
                                            : unzstd_some(stream, report);
    }
    stream->expanded_bytes += size;
    if (!size && !stream->is_between_frames)
        fail(report, "the archive is cut short; copy or download it again");
    if (stream->expanded_bytes > MIN_LIMITED_EXPANSION_BYTES + MAX_EXPANSION * stream->offset)
        fail(report,
             "it expands to more than %d times its size, which is the limit; decompress it first",
             MAX_EXPANSION);
    return (Bytes){stream->output, failed(report) ? 0 : size};
}

Bytes archive_stream_read(ArchiveStream *stream, Report *report) {
    if (failed(report))
        return (Bytes){0};
    if (is_compressed(stream))
        return read_decompressed(stream, report);
    if (!stream->unused.size)
        read_block(stream, report);
    Bytes block = stream->unused;
    stream->unused.size = 0;
    return block;
}

bool archive_stream_can_seek(const ArchiveStream *stream) {
    return stream->is_seekable && !is_compressed(stream);
}

void archive_stream_seek(ArchiveStream *stream, uint64_t offset) {
    stream->offset = offset;
    stream->unused.size = stream->block_bytes = 0;
}

void archive_stream_release(ArchiveStream *stream) {
    free(stream->input);
    free(stream->output);
    free(stream->inflater);
    ZSTD_freeDCtx(stream->zstd);
}
