#include "codec/tiff/redeflate.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

enum {
    STRIPS_PER_PROBE = 64,
    MIN_SAVED_PERCENT = 7,
    LIBDEFLATE_STATE_BYTES = 1 << 20,
    PROBE_ROOM = PNG_STRIP_BYTES + 2 * PNG_STRIP_GROWTH,
};

typedef struct {
    Bytes *parts;
    size_t part_count, size;
    uint8_t *room;        // The parts lie here.
    const uint8_t *plain; // These are the bytes before compression, or NULL if the host lacks them.
} Stream;

typedef struct {
    struct libdeflate_compressor *compressor;
    struct libdeflate_decompressor *decompressor;
} Coders;

// Returns the size that libdeflate gives one part's bytes. Each part is whole deflate blocks, so it
// can be inflated alone once an empty last block follows it.
static size_t probe(Coders coders, Bytes part, bool is_first) {
    static const uint8_t last_block[] = {0x03, 0x00};
    uint8_t packed[PROBE_ROOM], plain[PNG_STRIP_BYTES];
    size_t header = is_first ? ZLIB_HEADER_BYTES : 0, size = part.size - header, plain_size;
    memcpy(mempcpy(packed, part.data + header, size), last_block, sizeof last_block);
    if (libdeflate_deflate_decompress(coders.decompressor, packed, size + sizeof last_block, plain,
                                      sizeof plain, &plain_size) != LIBDEFLATE_SUCCESS)
        return part.size;
    size_t smaller =
        libdeflate_deflate_compress(coders.compressor, plain, plain_size, packed, size);
    return smaller ? smaller + header : part.size;
}

// The probes are spread evenly over the compressed bytes, so that padding does not get any.
static bool would_be_smaller(const Stream *stream, size_t total, Coders coders) {
    size_t count = divide_up(stream->part_count, STRIPS_PER_PROBE), ours = 0, theirs = 0;
    for (size_t i = 0, end = 0, done = 0; i < stream->part_count && done < count; i++) {
        end += stream->parts[i].size;
        if (2 * count * end <= (2 * done + 1) * total)
            continue;
        ours += stream->parts[i].size;
        theirs += probe(coders, stream->parts[i], i == 0);
        done++;
    }
    return 100 * theirs < (100 - MIN_SAVED_PERCENT) * ours;
}

// Joins the parts in `packed`, and inflates them behind it. Returns NULL if they are unsound.
static const uint8_t *inflate_parts(const Stream *stream, size_t total, Coders coders,
                                    uint8_t *packed) {
    uint8_t *next = packed;
    for (size_t i = 0; i < stream->part_count; i++)
        next = mempcpy(next, stream->parts[i].data, stream->parts[i].size);
    return libdeflate_zlib_decompress(coders.decompressor, packed, total, next, stream->size,
                                      NULL) == LIBDEFLATE_SUCCESS
               ? next
               : NULL;
}

// Returns false if memory is short.
static bool compress_again(const Stream *stream, size_t total, Coders coders) {
    uint8_t *packed = malloc(total + (stream->plain ? 0 : stream->size));
    if (!packed)
        return false;
    const uint8_t *plain =
        stream->plain ? stream->plain : inflate_parts(stream, total, coders, packed);
    size_t size =
        plain ? libdeflate_zlib_compress(coders.compressor, plain, stream->size, packed, total) : 0;
    for (size_t i = 0; size && i < stream->part_count; i++)
        stream->parts[i] = (Bytes){stream->room, i ? 0 : size};
    memcpy(stream->room, packed, size);
    free(packed);
    return true;
}

static void redeflate(Executor *exec, const void *context) {
    const Stream *stream = context;
    Coders coders = {.compressor = libdeflate_alloc_compressor(DEFLATE_LEVEL),
                     .decompressor = libdeflate_alloc_decompressor()};
    size_t total = 0;
    for (size_t i = 0; i < stream->part_count; i++)
        total += stream->parts[i].size;
    if (!coders.compressor || !coders.decompressor ||
        (would_be_smaller(stream, total, coders) && !compress_again(stream, total, coders)))
        fail_out_of_memory(exec->report);
    libdeflate_free_compressor(coders.compressor);
    libdeflate_free_decompressor(coders.decompressor);
}

size_t redeflate_if_smaller(Executor *exec, const PngBatch *batch, const Image *rows,
                            Bytes *parts) {
    bool is_at_hand = exec->backend != BACKEND_GPU && batch->bare_filter == PNG_NONE &&
                      rows->pitch == row_bytes(rows->shape);
    Stream stream = {.parts = parts,
                     .part_count = batch->strip_count,
                     .size = packed_bytes(rows->shape),
                     .room = batch->chunks,
                     .plain = is_at_hand ? rows->data : NULL};
    exec_finally(exec, redeflate, &stream, sizeof stream);
    return batch->room + (is_at_hand ? 0 : stream.size) + LIBDEFLATE_STATE_BYTES;
}
