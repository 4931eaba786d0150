#include "codec/png/read_gpu.h"

#include <string.h>

#include "base/array.h"
#include "codec/cursor.h"
#include "codec/deflate/symbols.h"
#include "codec/deflate/zlib_gpu.h"
#include "codec/png/decode_gpu.h"
#include "codec/png/expand.h"
#include "codec/png/flaws.h"

enum {
    STREAM_MARGIN = 8,
    // The GPU unfilters bands of rows 64 steps apart, so the CPU is faster for taller images.
    MAX_ROWS_PER_COLUMN = 16,
    FREE_ROWS = 4096,
    // These limit the bytes of one round of inflating, for a file that is read in strips.
    MAX_ROUND_INPUT = 16 << 20,
    MAX_ROUND_OUTPUT = 48 << 20,
    MIN_ROUND_OUTPUT = 1 << 20,
};

static size_t stream_bytes_of(const PngFile *png, size_t rows) {
    return saturating_product(png_stored_row_bytes(png) + 1, rows);
}

bool png_streams_on_gpu(const Source *source) {
    const PngFile *png = PARSED(source, const PngFile);
    return !png->is_interlaced && !png->lacks_end &&
           png->idat_bytes > ZLIB_HEADER_BYTES + ADLER_BYTES &&
           png->height <= FREE_ROWS + MAX_ROWS_PER_COLUMN * png->width &&
           png_stored_row_bytes(png) < MAX_ROUND_OUTPUT;
}

bool png_decodes_on_gpu(const Source *source) {
    const PngFile *png = PARSED(source, const PngFile);
    return png_streams_on_gpu(source) && png->idat_bytes <= INFLATE_MAX_INPUT &&
           stream_bytes_of(png, png->height) <= INFLATE_MAX_OUTPUT;
}

static void decline(Executor *exec) {
    fail_as(exec->report, FAILURE_DECLINED, "the GPU cannot decode this PNG");
}

typedef struct {
    unsigned has_unknown_filter, left_palette;
} Findings;

// An unpacker turns inflated rows into pixels. It serves any number of strips.
typedef struct {
    const Source *source;
    const PngFile *png;
    GpuExpansion expansion;
    Findings *findings;
} Unpacker;

static Unpacker open_unpacker(Executor *exec, const Source *source) {
    const PngFile *png = PARSED(source, const PngFile);
    Unpacker unpacker = {.source = source,
                         .png = png,
                         .expansion = {.depth = (unsigned)png->depth,
                                       .channels = (unsigned)png->channels,
                                       .has_key = png->transparency.size > 0},
                         .findings = exec_alloc(exec->host, sizeof(Findings))};
    if (exec_is_live(exec))
        *unpacker.findings = (Findings){0};
    if (png->channels == 1 && png->depth <= 8 && !png_rows_are_pixels(png)) {
        Expansion on_host = {.png = png, .image = &(Image){.shape = source->shape}};
        png_prepare_expansion(&on_host);
        void *staged = exec_alloc(exec->host, sizeof on_host.table);
        exec_copy(exec->host, staged, on_host.table, sizeof on_host.table);
        unpacker.expansion.table = exec_upload(exec, staged, sizeof on_host.table);
        unpacker.expansion.table_size = (unsigned)on_host.table_size;
    } else {
        for (size_t i = 0; unpacker.expansion.has_key && i < png->channels * png->depth / 8; i++)
            unpacker.expansion.key[i] = png->transparency.data[png->depth == 16 ? i : 2 * i + 1];
    }
    return unpacker;
}

// Unless `last_row` is NULL, it receives the last unfiltered row. Unless `is_top` is set too, it
// must hold the row above the image on entry.
static void unpack(Executor *exec, const Unpacker *unpacker, uint8_t *stream, uint8_t *last_row,
                   bool is_top, const Image *image) {
    const PngFile *png = unpacker->png;
    FilteredRows rows = {.stream = stream,
                         .row_bytes = png_stored_row_bytes(png),
                         .rows = image->shape.height,
                         .pixel_bytes = divide_up(png->channels * png->depth, 8)};
    size_t mark = exec_mark(exec);
    GpuExpansion expansion = unpacker->expansion;
    bool is_direct = png_rows_are_pixels(png) && image->pitch % sizeof(uint32_t) == 0;
    expansion.target = *image;
    expansion.rows =
        is_direct ? *image
                  : exec_alloc_image(exec, (Shape){round_up(rows.row_bytes, sizeof(uint32_t)),
                                                   rows.rows, 1, SAMPLE_U8});
    gpu_png_unfilter(exec, rows, is_top ? NULL : last_row, &expansion.rows,
                     &unpacker->findings->has_unknown_filter);
    if (last_row)
        exec_copy(exec, last_row, image_row(&expansion.rows, rows.rows - 1), rows.row_bytes);
    if (!is_direct)
        gpu_png_expand(exec, &expansion, &unpacker->findings->left_palette);
    exec_release(exec, mark);
}

static void check_rows(Executor *exec, const void *context) {
    const Unpacker *unpacker = context;
    if (unpacker->findings->has_unknown_filter)
        decline(exec);
    else if (unpacker->findings->left_palette)
        png_note_missing_colours(unpacker->source, exec->report);
}

// This reads the payloads of the IDAT chunks as one stream, and checks each chunk on reaching it.
typedef struct {
    Bytes rest, payload;
    size_t chunks_left;
} IdatReader;

static IdatReader idat_reader_of(const PngFile *png) {
    return (IdatReader){.rest = png->from_first_idat, .chunks_left = png->idat_count};
}

// Gives fewer than `room` bytes only after the last chunk.
static size_t take_idat_bytes(Executor *exec, IdatReader *reader, uint8_t *target, size_t room) {
    Report unheard = {0};
    size_t done = 0;
    while (exec_is_live(exec) && (reader->payload.size ? done < room : reader->chunks_left > 0)) {
        if (!reader->payload.size &&
            (reader->chunks_left--, !png_take_idat(&reader->rest, &reader->payload, &unheard)))
            decline(exec);
        size_t count = min_size(reader->payload.size, room - done);
        if (count)
            memcpy(target + done, reader->payload.data, count);
        reader->payload = bytes_from(reader->payload, count);
        done += count;
    }
    return done;
}

void png_decode_on_gpu(Executor *exec, const Source *source, const Image *image) {
    const PngFile *png = PARSED(source, const PngFile);
    uint8_t *staged = exec_alloc(exec->host, staged_stream_bytes(png->idat_bytes));
    IdatReader reader = idat_reader_of(png);
    take_idat_bytes(exec, &reader, staged, png->idat_bytes);
    size_t mark = exec_mark(exec), bytes = stream_bytes_of(png, png->height);
    uint8_t *stream = exec_alloc(exec, bytes + STREAM_MARGIN);
    gpu_inflate_zlib(exec, (Bytes){staged, png->idat_bytes}, stream, bytes);
    Unpacker unpacker = open_unpacker(exec, source);
    unpack(exec, &unpacker, stream, NULL, true, image);
    exec_finally(exec, check_rows, &unpacker, sizeof unpacker);
    exec_release(exec, mark);
}

// Each round inflates as many whole blocks as fit its buffers. The rows then wait in `stream`.
typedef struct {
    StripReader reader;
    Unpacker unpacker;
    IdatReader idat;
    uint8_t *staged, *stream, *last_row;
    size_t staged_room, held;
    Inflation round;
    InflateVerdict *verdict;
    uint32_t adler;
    bool has_ended;
} PngGpuStrips;

static void inflate_a_round(PngGpuStrips *strips, Executor *exec) {
    Inflation *round = &strips->round;
    size_t spent = round->first_bit / 8,
           kept = round->staged.size - min_size(spent, round->staged.size);
    bool is_first = !round->staged.size;
    memmove(strips->staged, strips->staged + spent, kept);
    round->first_bit = is_first ? 8 * ZLIB_HEADER_BYTES : round->first_bit % 8;
    round->staged.size = kept + take_idat_bytes(exec, &strips->idat, strips->staged + kept,
                                                strips->staged_room - kept);
    round->target = strips->stream + strips->held;
    gpu_inflate(exec, round, strips->verdict);
    if (!exec_wait(exec))
        return;
    const InflateVerdict *verdict = strips->verdict;
    strips->adler = adler_after(strips->adler, verdict);
    strips->has_ended = verdict->has_ended;
    if (verdict->is_unsound || verdict->end_bit == round->first_bit ||
        (is_first && !zlib_header_is_sound(round->staged)) ||
        (strips->has_ended && (strips->idat.chunks_left || strips->idat.payload.size ||
                               !zlib_ends_soundly(round->staged, verdict, strips->adler))))
        decline(exec);
    round->first_bit = verdict->end_bit;
    strips->held += verdict->size;

    // The history moves by way of the room after the cells, since source and target may overlap.
    round->history = min_size(round->history + verdict->size, INFLATE_HISTORY);
    size_t bytes = round->history * sizeof *round->cells;
    exec_copy(exec, round->cells + round->capacity, round->cells + verdict->size - round->history,
              bytes);
    exec_copy(exec, round->cells - round->history, round->cells + round->capacity, bytes);
}

static void read_strip(StripReader *reader, Executor *exec, size_t top, const Image *strip) {
    PngGpuStrips *strips = (PngGpuStrips *)reader;
    const PngFile *png = strips->unpacker.png;
    size_t bytes = stream_bytes_of(png, strip->shape.height);
    bool is_last = top + strip->shape.height == png->height;
    if (!exec_is_live(exec)) // Counting takes the memory of a whole round.
        gpu_inflate(exec, &(Inflation){.staged = {NULL, strips->staged_room}}, NULL);
    while (exec_is_live(exec) && !strips->has_ended && strips->held < bytes + is_last)
        inflate_a_round(strips, exec);
    if (exec_is_live(exec) && (is_last ? strips->held != bytes : strips->held < bytes))
        decline(exec);
    unpack(exec, &strips->unpacker, strips->stream, strips->last_row, top == 0, strip);
    strips->held -= bytes;
    exec_copy(exec, strips->round.cells, strips->stream + bytes, strips->held);
    exec_copy(exec, strips->stream, strips->round.cells, strips->held);
    // The caller may stop after any strip, so each one is checked.
    exec_finally(exec, check_rows, &strips->unpacker, sizeof strips->unpacker);
}

static void close_strips(StripReader *reader) {
    free(reader);
}

StripReader *png_open_strips_on_gpu(const Source *source, Executor *exec, size_t rows) {
    const PngFile *png = PARSED(source, const PngFile);
    size_t strip_bytes = stream_bytes_of(png, rows),
           capacity = min_size(max_size(strip_bytes, MIN_ROUND_OUTPUT), MAX_ROUND_OUTPUT);
    PngGpuStrips own = {.reader = {.read = read_strip, .close = close_strips},
                        .unpacker = open_unpacker(exec, source),
                        .idat = idat_reader_of(png),
                        .staged_room =
                            min_size(min_size(png->idat_bytes, capacity / 2), MAX_ROUND_INPUT),
                        .adler = 1};
    own.staged = exec_alloc(exec->host, staged_stream_bytes(own.staged_room));
    own.verdict = exec_alloc(exec->host, sizeof *own.verdict);
    own.stream = exec_alloc(exec, strip_bytes + capacity + STREAM_MARGIN);
    own.last_row = exec_alloc(exec, round_up(png_stored_row_bytes(png), sizeof(uint32_t)));
    uint32_t *cells = exec_alloc(exec, (capacity + 2ul * INFLATE_HISTORY) * sizeof *cells);
    own.round = (Inflation){
        .staged = {own.staged, 0}, .capacity = capacity, .cells = cells + INFLATE_HISTORY};
    PngGpuStrips *strips = array_of_zeros(1, sizeof own, exec->report);
    if (strips)
        *strips = own;
    return (StripReader *)strips;
}
