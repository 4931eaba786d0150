#include "codec/tiff/decompress.h"

#include <isa-l/igzip_lib.h>
#include <libdeflate.h>
#include <lzma.h>
#include <tiffio.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/array.h"
#include "codec/flaws.h"

enum {
    BUFFER_BYTES = 32 << 10,
    MAX_STEP_BYTES = 1 << 30, // ISA-L counts in 32 bits
};

typedef enum {
    STREAM_GOES_ON,
    STREAM_ENDED,
    STREAM_DAMAGED,
    STREAM_LACKS_MEMORY,
} StreamState;

struct Decompressor {
    size_t compression;
    bool reverses_bits;
    StreamState state;
    // `input` is what the library has been offered, and `rest` is the part of the stream after
    // that.
    Bytes input, rest;
    uint8_t *output;
    size_t room;

    ZSTD_DCtx *zstd;
    lzma_stream lzma;
    struct libdeflate_decompressor *whole_inflater;
    struct inflate_state inflater;
    uint8_t reversed[BUFFER_BYTES], discarded[BUFFER_BYTES];
};

static bool is_deflate(size_t compression) {
    return compression == COMPRESSION_ADOBE_DEFLATE || compression == COMPRESSION_DEFLATE;
}

bool decompressor_supports(size_t compression) {
    return is_deflate(compression) || compression == COMPRESSION_ZSTD ||
           compression == COMPRESSION_LZMA;
}

Decompressor *decompressor_open(size_t compression, bool reverses_bits, Report *report) {
    Decompressor *decompressor = array_of_zeros(1, sizeof *decompressor, report);
    if (!decompressor)
        return NULL;
    decompressor->compression = compression;
    decompressor->reverses_bits = reverses_bits;
    if (compression == COMPRESSION_ZSTD)
        decompressor->zstd = ZSTD_createDCtx();
    if (is_deflate(compression))
        decompressor->whole_inflater = libdeflate_alloc_decompressor();
    if (compression == COMPRESSION_LZMA || decompressor->zstd || decompressor->whole_inflater)
        return decompressor;
    free(decompressor);
    fail_out_of_memory(report);
    return NULL;
}

void decompressor_close(Decompressor *decompressor) {
    if (!decompressor)
        return;
    ZSTD_freeDCtx(decompressor->zstd);
    lzma_end(&decompressor->lzma);
    libdeflate_free_decompressor(decompressor->whole_inflater);
    free(decompressor);
}

static void advance(Decompressor *decompressor, size_t taken, size_t given) {
    decompressor->input = bytes_from(decompressor->input, taken);
    decompressor->output += given;
    decompressor->room -= given;
}

static StreamState step_deflate(Decompressor *decompressor) {
    struct inflate_state *inflater = &decompressor->inflater;
    inflater->next_in = (uint8_t *)decompressor->input.data;
    inflater->avail_in = (uint32_t)decompressor->input.size;
    inflater->next_out = decompressor->output;
    inflater->avail_out = (uint32_t)decompressor->room;
    if (isal_inflate(inflater) != ISAL_DECOMP_OK)
        return STREAM_DAMAGED;
    advance(decompressor, decompressor->input.size - inflater->avail_in,
            decompressor->room - inflater->avail_out);
    return inflater->block_state == ISAL_BLOCK_FINISH ? STREAM_ENDED : STREAM_GOES_ON;
}

static StreamState step_zstd(Decompressor *decompressor) {
    ZSTD_inBuffer input = {.src = decompressor->input.data, .size = decompressor->input.size};
    ZSTD_outBuffer output = {.dst = decompressor->output, .size = decompressor->room};
    size_t result = ZSTD_decompressStream(decompressor->zstd, &output, &input);
    if (ZSTD_isError(result))
        return ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation ? STREAM_LACKS_MEMORY
                                                                         : STREAM_DAMAGED;
    advance(decompressor, input.pos, output.pos);
    return result ? STREAM_GOES_ON : STREAM_ENDED;
}

static StreamState step_lzma(Decompressor *decompressor) {
    lzma_stream *lzma = &decompressor->lzma;
    lzma->next_in = decompressor->input.data;
    lzma->avail_in = decompressor->input.size;
    lzma->next_out = decompressor->output;
    lzma->avail_out = decompressor->room;
    lzma_ret result = lzma_code(lzma, LZMA_RUN);
    advance(decompressor, decompressor->input.size - lzma->avail_in,
            decompressor->room - lzma->avail_out);
    return result == LZMA_OK           ? STREAM_GOES_ON
           : result == LZMA_STREAM_END ? STREAM_ENDED
           : result == LZMA_MEM_ERROR  ? STREAM_LACKS_MEMORY
                                       : STREAM_DAMAGED;
}

static void take_input(Decompressor *decompressor) {
    Bytes rest = decompressor->rest;
    size_t size = min_size(rest.size, decompressor->reverses_bits ? BUFFER_BYTES : MAX_STEP_BYTES);
    decompressor->input = (Bytes){.data = rest.data, .size = size};
    decompressor->rest = bytes_from(rest, size);
    if (decompressor->reverses_bits) {
        decompressor->input.data = memcpy(decompressor->reversed, rest.data, size);
        TIFFReverseBits(decompressor->reversed, (tmsize_t)size);
    }
}

// Decompresses `size` bytes and returns how many it got, which is fewer only if the stream ends or
// fails first.
static size_t give_bytes(Decompressor *decompressor, uint8_t *target, size_t size) {
    size_t given = 0;
    while (given < size && decompressor->state == STREAM_GOES_ON) {
        if (!decompressor->input.size)
            take_input(decompressor);
        size_t input = decompressor->input.size,
               room = min_size(size - given, target ? MAX_STEP_BYTES : BUFFER_BYTES);
        decompressor->output = target ? target + given : decompressor->discarded;
        decompressor->room = room;
        decompressor->state = is_deflate(decompressor->compression) ? step_deflate(decompressor)
                              : decompressor->zstd                  ? step_zstd(decompressor)
                                                                    : step_lzma(decompressor);
        given += room - decompressor->room;
        // When a stream is cut off, the libraries just wait for more input, so a step without
        // progress means damage.
        if (decompressor->state == STREAM_GOES_ON && decompressor->room == room &&
            decompressor->input.size == input)
            decompressor->state = STREAM_DAMAGED;
    }
    return given;
}

static bool check_state(const Decompressor *decompressor, Report *report) {
    if (decompressor->state == STREAM_LACKS_MEMORY)
        return fail_out_of_memory(report);
    return decompressor->state != STREAM_DAMAGED ||
           fail_corrupt(report, "tif",
                        "a tile or strip cannot be decompressed, or its checksum is wrong");
}

bool decompressor_begin(Decompressor *decompressor, Bytes stream, Report *report) {
    decompressor->state = STREAM_GOES_ON;
    decompressor->input = (Bytes){0};
    decompressor->rest = stream;
    if (is_deflate(decompressor->compression)) {
        isal_inflate_init(&decompressor->inflater);
        decompressor->inflater.crc_flag = ISAL_ZLIB;
    } else if (decompressor->zstd) {
        ZSTD_DCtx_reset(decompressor->zstd, ZSTD_reset_session_only);
    } else if (lzma_stream_decoder(&decompressor->lzma, UINT64_MAX, 0) != LZMA_OK) {
        return fail_out_of_memory(report);
    }
    return true;
}

bool decompressor_read(Decompressor *decompressor, uint8_t *target, size_t size, Report *report) {
    size_t given = give_bytes(decompressor, target, size);
    return check_state(decompressor, report) &&
           (given == size ||
            fail_corrupt(report, "tif", "a tile or strip holds fewer pixels than it should"));
}

bool decompressor_end(Decompressor *decompressor, Padding padding, Report *report) {
    size_t max_surplus = padding.max_rows * padding.row_bytes,
           surplus = give_bytes(decompressor, NULL, max_surplus + 1);
    return check_state(decompressor, report) &&
           (!surplus || (surplus <= max_surplus && surplus % padding.row_bytes == 0) ||
            fail_corrupt(report, "tif", "a tile or strip holds more pixels than it should"));
}

bool decompress_whole(Decompressor *decompressor, Bytes stream, uint8_t *target, size_t size,
                      Padding padding, Report *report) {
    // libdeflate succeeds only if both the size and the checksum are right. If it fails, the stream
    // is read again in parts, to tell padding from damage.
    if (decompressor->whole_inflater && !decompressor->reverses_bits &&
        libdeflate_zlib_decompress(decompressor->whole_inflater, stream.data, stream.size, target,
                                   size, NULL) == LIBDEFLATE_SUCCESS)
        return true;
    return decompressor_begin(decompressor, stream, report) &&
           decompressor_read(decompressor, target, size, report) &&
           decompressor_end(decompressor, padding, report);
}

size_t decompressor_window_bytes(const Decompressor *decompressor) {
    return ZSTD_sizeof_DCtx(decompressor->zstd) + lzma_memusage(&decompressor->lzma);
}
