#include "codec/tiff/read.h"

#include <stdatomic.h>

#include "base/mapping.h"
#include "codec/deflate/zlib_gpu.h"
#include "codec/flaws.h"
#include "codec/jpeg/read_avx2.h"
#include "codec/jpeg/segments.h"
#include "codec/jpeg2000/decode_avx2.h"
#include "codec/source.h"
#include "codec/tiff/decompress.h"
#include "codec/tiff/handle.h"
#include "codec/tiff/jpeg2000.h"
#include "codec/tiff/layout.h"
#include "codec/tiff/predictor.h"
#include "codec/tiff/predictor_gpu.h"
#include "codec/tiff/samples.h"

enum {
    JPEG_MARKER_BYTES = 2,
    // A last strip may be padded by this much, or by as many rows as the image has.
    MAX_PADDING_BYTES = 256 << 20,
};

// Each thread has a worker. Where strips are read by rows, each plane has one instead, which keeps
// its position in that plane's strip.
typedef struct {
    TiffHandle handle;
    Decompressor *decompressor;  // NULL if the compression is left to libtiff
    uint8_t *chunk;              // This holds a chunk's planes, and then a row of scratch.
    bool is_left_out[MAX_BANDS]; // This says which planes of the chunk the file leaves out.
    ARRAY_OF(uint8_t) jpeg;
    struct Jpeg2000Scratch *jpeg2000;
    Report report;
} Worker;

typedef struct {
    StripReader reader;
    const TiffLayer *layer;
    bool has_vectors;
    size_t top;
    const Image *strip;
    atomic_size_t next_chunk;
    atomic_bool has_failed;
    size_t thread_count, worker_count;
    Worker workers[];
} TiffReader;

static size_t plane_bytes(const TiffLayer *layer) {
    return layer->chunk_pitch * layer->chunk_height;
}

static bool start_worker(const TiffReader *reader, Worker *worker) {
    const TiffLayer *layer = reader->layer;
    if (worker->chunk || failed(&worker->report))
        return !failed(&worker->report);
    worker->handle.file = reader->layer->file;
    if (!tiff_handle_open(&worker->handle, layer->directory, &worker->report))
        return false;
    if (layer->true_subsampling[0]) {
        TIFFSetField(worker->handle.tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_YCBCR);
        TIFFSetField(worker->handle.tiff, TIFFTAG_YCBCRSUBSAMPLING, layer->true_subsampling[0],
                     layer->true_subsampling[1]);
    }
    if (layer->is_ycbcr_jpeg)
        TIFFSetField(worker->handle.tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    // The caller applies the orientation. Otherwise libtiff would apply half of it to each chunk.
    TIFFSetField(worker->handle.tiff, TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT);
    worker->handle.is_decoding = true;
    if (decompressor_supports(layer->compression))
        worker->decompressor =
            decompressor_open(layer->compression, layer->reverses_bits, &worker->report);
    if (!failed(&worker->report))
        worker->chunk = array_of_zeros(layer->chunk_height * layer->planes + 1, layer->chunk_pitch,
                                       &worker->report);
    return worker->chunk != NULL;
}

static uint32_t chunk_number(const TiffLayer *layer, TIFF *tiff, size_t x, size_t y, size_t plane) {
    return layer->is_tiled ? TIFFComputeTile(tiff, (uint32_t)x, (uint32_t)y, 0, (uint16_t)plane)
                           : TIFFComputeStrip(tiff, (uint32_t)y, (uint16_t)plane);
}

static Bytes bytes_of_chunk(const TiffReader *reader, Worker *worker, uint32_t number) {
    return tiff_chunk_bytes(reader->layer->file, worker->handle.tiff, number);
}

// Returns the chunk as a JPEG file with the page's tables, or no bytes if it is left to libtiff.
static Bytes jpeg_of_chunk(const TiffReader *reader, Worker *worker, uint32_t number,
                           JpegFile *jpeg) {
    // Only the TIFF's tags say that Aperio's tiles are RGB, so they get Adobe's segment for that.
    static const uint8_t says_rgb[] = {0xff, MARKER_ADOBE, 0, 14, 'A', 'd', 'o', 'b', 'e',
                                       0,    100,          0, 0,  0,   0,   0};
    const TiffLayer *layer = reader->layer;
    Bytes tables = layer->jpeg_tables, file = bytes_of_chunk(reader, worker, number);
    bool is_rgb = layer->samples == 3 && !layer->is_ycbcr_jpeg;
    if (!layer->has_plain_jpegs || layer->goes_by_rows || !HAS_AT(file, 0, "\xff\xd8") ||
        file.size > 4 * plane_bytes(layer))
        return (Bytes){0};
    if (is_rgb || tables.size > JPEG_MARKER_BYTES) {
        Bytes start = tables.size > JPEG_MARKER_BYTES
                          ? (Bytes){tables.data, tables.size - JPEG_MARKER_BYTES}
                          : (Bytes){file.data, JPEG_MARKER_BYTES};
        if (!ARRAY_RESERVE(worker->jpeg, start.size + sizeof says_rgb + file.size, &worker->report))
            return (Bytes){0};
        uint8_t *end = mempcpy(worker->jpeg.items, start.data, start.size);
        end = mempcpy(end, says_rgb, is_rgb ? sizeof says_rgb : 0);
        end = mempcpy(end, file.data + JPEG_MARKER_BYTES, file.size - JPEG_MARKER_BYTES);
        file = (Bytes){worker->jpeg.items, (size_t)(end - worker->jpeg.items)};
    }
    return jpeg_parse(file, jpeg, &(Report){0}) && jpeg->is_rgb == is_rgb ? file : (Bytes){0};
}

// Returns false to leave the chunk to libtiff. Our decoder gives the same pixels twice as fast.
static bool decode_plain_jpeg(const TiffReader *reader, Worker *worker, uint32_t number,
                              const Image *whole) {
#ifdef HAVE_AVX2
    JpegFile jpeg;
    Bytes file = reader->has_vectors ? jpeg_of_chunk(reader, worker, number, &jpeg) : (Bytes){0};
    return file.size &&
           same_shape(whole->shape, (Shape){jpeg.width, jpeg.height, jpeg.components, SAMPLE_U8}) &&
           jpeg_read_avx2(file, &jpeg, whole);
#else
    (void)reader, (void)worker, (void)number, (void)whole;
    return false;
#endif
}

// GDAL leaves out tiles that hold only no-data. libtiff treats the tiles past the end of a short
// list of offsets the same way, and reads a tile that has a size but no offset from the start of
// the file. Those two cases are CHUNK_WITHOUT_OFFSET.
typedef enum {
    CHUNK_STORED,
    CHUNK_LEFT_OUT,
    CHUNK_WITHOUT_OFFSET
} ChunkState;

static ChunkState state_of_chunk(const TiffLayer *layer, TIFF *tiff, uint32_t number) {
    int lacks_size = 0, lacks_offset = 0;
    uint64_t size = TIFFGetStrileByteCountWithErr(tiff, number, &lacks_size),
             offset = TIFFGetStrileOffsetWithErr(tiff, number, &lacks_offset);
    if (lacks_size || lacks_offset || (!offset && (size || number >= layer->listed_chunks)))
        return CHUNK_WITHOUT_OFFSET;
    // A scanner may give a missing tile an offset all the same.
    return offset && (size || !layer->is_of_slide || !layer->is_tiled) ? CHUNK_STORED
                                                                       : CHUNK_LEFT_OUT;
}

// Some rows of one plane of a stored tile or strip.
typedef struct {
    uint32_t number;
    size_t plane, x, y, rows;
} Span;

static bool starts_its_chunk(const TiffLayer *layer, Span span) {
    return span.y % layer->stored_height == 0;
}

static size_t stated_rows_after(const TiffLayer *layer, Span span) {
    return layer->stored_height - span.y % layer->stored_height - span.rows;
}

static Padding padding_after(const TiffReader *reader, Span span, size_t pitch) {
    size_t max_rows = max_size(MAX_PADDING_BYTES / pitch, reader->layer->shape.height);
    return (Padding){.row_bytes = pitch,
                     .max_rows = min_size(stated_rows_after(reader->layer, span), max_rows)};
}

static bool find_stream(const TiffReader *reader, Worker *worker, Span span, Bytes *stream) {
    *stream = bytes_of_chunk(reader, worker, span.number);
    return stream->size || fail_truncated(&worker->report, "tif");
}

static bool decompress_span(const TiffReader *reader, Worker *worker, Span span, uint8_t *target) {
    const TiffLayer *layer = reader->layer;
    Decompressor *decompressor = worker->decompressor;
    Report *report = &worker->report;
    Padding padding = padding_after(reader, span, layer->chunk_pitch);
    size_t bytes = span.rows * layer->chunk_pitch;
    Bytes stream;
    if (!find_stream(reader, worker, span, &stream))
        return false;
    if (!layer->goes_by_rows) {
        bool is_read = decompress_whole(decompressor, stream, target, bytes, padding, report);
        // A row of tiles with many bands takes much of the file, which need not stay in memory.
        mapping_give_back(stream);
        return is_read;
    }
    bool is_last = !stated_rows_after(layer, span) || span.y + 1 == reader->layer->shape.height;
    return (!starts_its_chunk(layer, span) || decompressor_begin(decompressor, stream, report)) &&
           decompressor_read(decompressor, target, bytes, report) &&
           (!is_last || decompressor_end(decompressor, padding, report));
}

// libtiff only warns of a JPEG that is smaller than its tile or strip, and leaves the other pixels
// as they were. That is harmless only if those lie outside the image.
static bool check_jpeg_size(const TiffReader *reader, Worker *worker, Span span) {
    const TiffLayer *layer = reader->layer;
    Shape shape = reader->layer->shape;
    JpegFile jpeg;
    return layer->compression != COMPRESSION_JPEG || !starts_its_chunk(layer, span) ||
           !jpeg_parse(bytes_of_chunk(reader, worker, span.number), &jpeg, &(Report){0}) ||
           (jpeg.width >= min_size(layer->chunk_width, shape.width - span.x) &&
            jpeg.height >= min_size(layer->stored_height, shape.height - span.y)) ||
           fail_corrupt(&worker->report, "tif",
                        "a tile or strip holds fewer pixels than it should");
}

static bool check_libtiff(Worker *worker, bool has_succeeded) {
    return (has_succeeded && !worker->handle.message[0]) ||
           tiff_fail(&worker->handle, &worker->report);
}

// Reads rows of a plane that has no directory of its own, and so is unknown to libtiff.
static bool copy_span(const TiffLayer *layer, Worker *worker, Span span, uint8_t *target) {
    Bytes stored = bytes_from(layer->file, TIFFGetStrileOffset(worker->handle.tiff, span.number));
    stored = bytes_from(bytes_from(stored, layer->plane_offset),
                        span.y % layer->stored_height * layer->chunk_pitch);
    if (stored.size < span.rows * layer->chunk_pitch)
        return fail_truncated(&worker->report, "tif");
    memcpy(target, stored.data, span.rows * layer->chunk_pitch);
    tiff_restore_rows(layer, target, span.rows, NULL);
    return true;
}

static bool decode_jpeg2000(const TiffReader *reader, Worker *worker, Span span, uint8_t *target) {
    Bytes stored;
    if (!find_stream(reader, worker, span, &stored))
        return false;
    Jpeg2000Cell cell = tiff_jpeg2000_cell(reader->layer, stored, span.x, span.y);
    size_t pitch = reader->layer->chunk_pitch;
#ifdef HAVE_AVX2
    if (reader->has_vectors && jpeg2000_decode_cell_avx2(&cell, target, pitch, &worker->jpeg2000))
        return true;
#endif
    return jpeg2000_decode_cell(&cell, target, pitch, &worker->report);
}

static bool decode_span(const TiffReader *reader, Worker *worker, Span span, uint8_t *target) {
    const TiffLayer *layer = reader->layer;
    TIFF *tiff = worker->handle.tiff;
    size_t bytes = layer->chunk_pitch * span.rows;
    if (layer->plane_offset)
        return copy_span(layer, worker, span, target);
    if (tiff_is_jpeg2000(layer->compression))
        return decode_jpeg2000(reader, worker, span, target);
    if (worker->decompressor) {
        if (!decompress_span(reader, worker, span, target))
            return false;
        tiff_restore_rows(layer, target, span.rows,
                          worker->chunk + layer->planes * plane_bytes(layer));
        return true;
    }
    bool is_read = layer->goes_by_rows
                       ? TIFFReadScanline(tiff, target, (uint32_t)span.y, (uint16_t)span.plane) == 1
                       : (layer->is_tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(
                             tiff, span.number, target, (tmsize_t)bytes) == (tmsize_t)bytes;
    return check_libtiff(worker, is_read) && check_jpeg_size(reader, worker, span);
}

static bool decode_planes(TiffReader *reader, Worker *worker, Span span) {
    const TiffLayer *layer = reader->layer;
    for (; span.plane < layer->planes; span.plane++) {
        if (worker->is_left_out[span.plane])
            continue;
        Worker *decoder = layer->goes_by_rows ? &reader->workers[span.plane] : worker;
        span.number = chunk_number(layer, worker->handle.tiff, span.x, span.y, span.plane);
        if (!start_worker(reader, decoder) ||
            !decode_span(reader, decoder, span, worker->chunk + span.plane * plane_bytes(layer)))
            return false;
    }
    return true;
}

// libtiff converts the rarer colour spaces only from data that it decompresses itself, so their
// streams are checked in a pass of their own.
static bool check_streams(const TiffReader *reader, Worker *worker, Span span) {
    const TiffLayer *layer = reader->layer;
    TIFF *tiff = worker->handle.tiff;
    size_t bytes =
        layer->is_tiled ? TIFFTileSize64(tiff) : TIFFVStripSize64(tiff, (uint32_t)span.rows);
    Padding padding = padding_after(reader, span, max_size(TIFFScanlineSize64(tiff), 1));
    for (; span.plane < layer->planes; span.plane++) {
        Bytes stream;
        span.number = chunk_number(layer, tiff, span.x, span.y, span.plane);
        if (!find_stream(reader, worker, span, &stream) ||
            !decompressor_begin(worker->decompressor, stream, &worker->report) ||
            !decompressor_read(worker->decompressor, NULL, bytes, &worker->report) ||
            !decompressor_end(worker->decompressor, padding, &worker->report))
            return false;
    }
    return true;
}

static bool decode_as_rgba(const TiffReader *reader, Worker *worker, Span span) {
    TIFF *tiff = worker->handle.tiff;
    uint32_t x = (uint32_t)span.x, y = (uint32_t)span.y, *pixels = (uint32_t *)worker->chunk;
    bool is_read = reader->layer->is_tiled ? TIFFReadRGBATileExt(tiff, x, y, pixels, true)
                                           : TIFFReadRGBAStripExt(tiff, y, pixels, true);
    return check_libtiff(worker, is_read) && check_jpeg_size(reader, worker, span) &&
           (!worker->decompressor || check_streams(reader, worker, span));
}

// Notes which planes of a chunk are left out, and counts them. It fails for a chunk that is lost.
static bool find_left_out(const TiffLayer *layer, Worker *worker, Span span, size_t *count) {
    TIFF *tiff = worker->handle.tiff;
    for (size_t plane = 0; plane < layer->planes; plane++) {
        ChunkState state =
            state_of_chunk(layer, tiff, chunk_number(layer, tiff, span.x, span.y, plane));
        if (state == CHUNK_WITHOUT_OFFSET)
            return worker->handle.is_short_of_memory
                       ? fail_out_of_memory(&worker->report)
                       : fail_corrupt(&worker->report, "tif",
                                      "it does not say where one of its tiles or strips lies");
        *count += worker->is_left_out[plane] = state == CHUNK_LEFT_OUT;
    }
    return true;
}

// `left` is a column of the strip, and `y` a row of the image. Where the layers of a page have
// chunks of different heights, a chunk may reach above and below the strip.
static bool read_chunk(TiffReader *reader, Worker *worker, size_t left, size_t y) {
    const TiffLayer *layer = reader->layer;
    Shape shape = reader->strip->shape;
    size_t top = max_size(y, reader->top),
           bottom = min_size(y + layer->chunk_height, reader->top + shape.height),
           rows = layer->is_tiled ? layer->chunk_height
                                  : min_size(layer->chunk_height, layer->shape.height - y);
    Image window = image_window(reader->strip, left, top - reader->top,
                                min_size(layer->chunk_width, shape.width - left), bottom - top);
    Image whole = {resized(layer->shape, layer->chunk_width, rows), worker->chunk,
                   layer->chunk_pitch, MEMORY_PAGEABLE};
    Span span = {.x = reader->reader.left + left, .y = y, .rows = rows};
    span.number = chunk_number(layer, worker->handle.tiff, span.x, y, 0);
    size_t left_out = 0;
    if (!find_left_out(layer, worker, span, &left_out))
        return false;
    if (left_out < layer->planes) {
        bool is_direct = same_shape(whole.shape, window.shape) && tiff_rows_are_pixels(layer),
             is_decoded =
                 decode_plain_jpeg(reader, worker, span.number, is_direct ? &window : &whole);
        if (is_decoded && is_direct)
            return true;
        if (!is_decoded && !(layer->pixels == PIXELS_RGBA ? decode_as_rgba(reader, worker, span)
                                                          : decode_planes(reader, worker, span)))
            return false;
    }
    StoredRow row = {.plane_bytes = plane_bytes(layer),
                     .is_left_out = left_out ? worker->is_left_out : NULL};
    for (size_t i = top - y; i < bottom - y; i++) {
        row.data = image_row(&whole, layer->pixels == PIXELS_RGBA ? rows - 1 - i : i);
        tiff_convert_row(layer, row, window.shape, image_row(&window, y + i - top));
    }
    return true;
}

static size_t chunks_across(const TiffReader *reader) {
    return divide_up(reader->strip->shape.width, reader->layer->chunk_width);
}

static size_t chunks_in_strip(const TiffReader *reader) {
    size_t height = reader->layer->chunk_height;
    return chunks_across(reader) *
           divide_up(reader->top % height + reader->strip->shape.height, height);
}

// Each thread takes the next chunk until none is left.
static void read_chunks(void *context, size_t index, size_t worker_index) {
    (void)index;
    TiffReader *reader = context;
    const TiffLayer *layer = reader->layer;
    Worker *worker = &reader->workers[worker_index];
    size_t across = chunks_across(reader), count = chunks_in_strip(reader),
           first_row = reader->top / layer->chunk_height;
    for (size_t chunk; !reader->has_failed && (chunk = reader->next_chunk++) < count;) {
        size_t left = chunk % across * layer->chunk_width,
               y = (first_row + chunk / across) * layer->chunk_height;
        if (reader->reader.is_wanted && !reader->reader.is_wanted[chunk])
            continue;
        if (!start_worker(reader, worker)) {
            reader->has_failed = true;
        } else if (!read_chunk(reader, worker, left, y)) {
            reader->has_failed = true;
            if (layer->is_tiled)
                name_failed_tile(&worker->report, reader->reader.left + left, y);
        }
    }
}

static void read_strip(StripReader *base, Executor *host, size_t top, const Image *strip) {
    TiffReader *reader = (TiffReader *)base;
    reader->top = top;
    reader->strip = strip;
    reader->next_chunk = 0;
    thread_pool_run(host->threads, min_size(reader->thread_count, chunks_in_strip(reader)),
                    read_chunks, reader);
    for (size_t i = 0; i < reader->worker_count; i++)
        report_merge(host->report, &reader->workers[i].report, NULL);
}

static bool decode_jpeg_on_gpu(Executor *exec, Bytes file, Shape tile, const Image *window) {
    ReadOptions options = {.max_pixels = tile.width * tile.height, .ignore_orientation = true};
    if (!file.size)
        return false;
    Source source;
    bool is_taken = source_open(&source, file, &options, exec->report) &&
                    same_shape(source.shape, tile) && source_decodes_on_gpu(&source);
    if (is_taken) {
        bool is_inside = same_shape(window->shape, tile);
        Image whole = is_inside ? *window : exec_alloc_image(exec, tile);
        source_decode(exec, &source, &whole);
        whole.shape = window->shape;
        if (!is_inside)
            exec_copy_image(exec, window, &whole);
    }
    source_close(&source);
    return is_taken;
}

static bool inflate_on_gpu(Executor *exec, Bytes file, bool has_predictor, Shape tile,
                           const Image *window) {
    if (!zlib_header_is_sound(file) || file.size > INFLATE_MAX_INPUT ||
        packed_bytes(tile) > INFLATE_MAX_OUTPUT)
        return false;
    uint8_t *staged = exec_alloc(exec->host, staged_stream_bytes(file.size));
    exec_copy(exec->host, staged, file.data, file.size);
    Image stored = {window->shape, exec_alloc(exec, packed_bytes(tile)), row_bytes(tile),
                    MEMORY_DEVICE};
    gpu_inflate_zlib(exec, (Bytes){staged, file.size}, stored.data, packed_bytes(tile));
    if (has_predictor)
        gpu_undo_predictor(exec, &stored, window);
    else
        exec_copy_image(exec, window, &stored);
    return true;
}

static bool read_on_gpu(StripReader *base, Executor *exec, size_t worker_index, size_t left,
                        size_t top, const Image *window) {
    TiffReader *reader = (TiffReader *)base;
    const TiffLayer *layer = reader->layer;
    Worker *worker = &reader->workers[worker_index];
    if (!start_worker(reader, worker))
        return false;
    uint32_t number = chunk_number(layer, worker->handle.tiff, left, top, 0);
    Shape tile = resized(window->shape, layer->chunk_width, layer->chunk_height);
    return layer->has_plain_deflate
               ? inflate_on_gpu(exec, bytes_of_chunk(reader, worker, number),
                                layer->predictor == PREDICTOR_HORIZONTAL, tile, window)
               : decode_jpeg_on_gpu(exec, jpeg_of_chunk(reader, worker, number, &(JpegFile){0}),
                                    tile, window);
}

static bool find_jpeg2000(StripReader *base, size_t worker_index, size_t left, size_t top,
                          Jpeg2000Cell *cell) {
    TiffReader *reader = (TiffReader *)base;
    const TiffLayer *layer = reader->layer;
    Worker *worker = &reader->workers[worker_index];
    if (!start_worker(reader, worker))
        return false;
    uint32_t number = chunk_number(layer, worker->handle.tiff, left, top, 0);
    if (state_of_chunk(layer, worker->handle.tiff, number) != CHUNK_STORED)
        return false;
    *cell = tiff_jpeg2000_cell(layer, bytes_of_chunk(reader, worker, number), left, top);
    return true;
}

static void close_reader(StripReader *base) {
    TiffReader *reader = (TiffReader *)base;
    for (Worker *worker = reader->workers; worker < reader->workers + reader->worker_count;
         worker++) {
        tiff_handle_close(&worker->handle);
        decompressor_close(worker->decompressor);
        free(worker->chunk);
        free(worker->jpeg.items);
#ifdef HAVE_AVX2
        jpeg2000_scratch_release(worker->jpeg2000);
#endif
    }
    free(reader);
}

StripReader *tiff_open_layer(const TiffLayer *layer, Executor *host, size_t threads) {
    threads = tiff_reading_threads(layer, threads);
    size_t workers = layer->goes_by_rows ? layer->planes : threads;
    TiffReader *reader = array_of_zeros(1, sizeof *reader + workers * sizeof(Worker), host->report);
    if (reader)
        *reader = (TiffReader){.reader = {.read = read_strip,
                                          .close = close_reader,
                                          .read_on_gpu = read_on_gpu,
                                          .find_jpeg2000 = find_jpeg2000},
                               .layer = layer,
                               .has_vectors = host->backend == BACKEND_AVX2,
                               .thread_count = threads,
                               .worker_count = workers};
    return (StripReader *)reader;
}
