#include "codec/jpeg2000/openjpeg.h"

#include <errno.h>
#include <openjpeg-2.5/openjpeg.h>
#include <setjmp.h>
#include <stdio.h>

#include "base/mapping.h"
#include "base/shared_library.h"
#include "image/sample_bits.h"

#define FOR_EACH_FUNCTION(X, L)                                                                    \
    X(L, opj_codec_set_threads)                                                                    \
    X(L, opj_create_decompress)                                                                    \
    X(L, opj_decode)                                                                               \
    X(L, opj_decoder_set_strict_mode)                                                              \
    X(L, opj_destroy_codec)                                                                        \
    X(L, opj_image_destroy)                                                                        \
    X(L, opj_read_header)                                                                          \
    X(L, opj_set_decode_area)                                                                      \
    X(L, opj_set_default_decoder_parameters)                                                       \
    X(L, opj_set_error_handler)                                                                    \
    X(L, opj_set_warning_handler)                                                                  \
    X(L, opj_setup_decoder)                                                                        \
    X(L, opj_stream_create)                                                                        \
    X(L, opj_stream_destroy)                                                                       \
    X(L, opj_stream_set_read_function)                                                             \
    X(L, opj_stream_set_seek_function)                                                             \
    X(L, opj_stream_set_skip_function)                                                             \
    X(L, opj_stream_set_user_data)                                                                 \
    X(L, opj_stream_set_user_data_length)

DEFINE_SHARED_LIBRARY(opj, FOR_EACH_FUNCTION, .title = "OpenJPEG 2.5", .soname = "libopenjp2.so.7",
                      .package = "libopenjp2-7");

enum {
    STREAM_BUFFER_BYTES = 4096,
    COPY_STEP_BYTES = 8 << 20,
    CODEC_BYTES = 256 << 10,
    COMPONENT_BYTES = 4096,
    // The wavelet keeps this much for each sample of a row or column, on each thread.
    LINE_BYTES_PER_SAMPLE = 64,
};

// The codestream that OpenJPEG reads is `head`, then the packets of all parts, and an end marker.
struct OpenJpegTile {
    const Codestream *stream;
    Area area;
    const TilePart *parts;
    size_t part_count;
    ARRAY_OF(uint8_t) head;
    size_t size, position;
    opj_codec_t *codec;
    opj_stream_t *input;
    opj_image_t *image;
    char message[256]; // This is the first error.
    jmp_buf escape;
};

static Bytes piece_of_input(const OpenJpegTile *tile, size_t index) {
    return !index                      ? (Bytes){tile->head.items, tile->head.count}
           : index <= tile->part_count ? tile->parts[index - 1].packets
                                       : (Bytes){(const uint8_t *)"\xff\xd9", J2K_MARKER_BYTES};
}

static OPJ_SIZE_T read_input(void *target, OPJ_SIZE_T wanted, void *context) {
    OpenJpegTile *tile = context;
    if (tile->position >= tile->size)
        return (OPJ_SIZE_T)-1;
    size_t offset = tile->position, index = 0;
    for (; offset >= piece_of_input(tile, index).size; index++)
        offset -= piece_of_input(tile, index).size;
    Bytes piece = bytes_from(piece_of_input(tile, index), offset);
    piece.size = min_size(piece.size, min_size(wanted, COPY_STEP_BYTES));
    memcpy(target, piece.data, piece.size);
    int error = errno;
    mapping_give_back(piece);
    errno = error;
    tile->position += piece.size;
    return piece.size;
}

static OPJ_BOOL seek_input(OPJ_OFF_T position, void *context) {
    OpenJpegTile *tile = context;
    tile->position = (size_t)position;
    return tile->position <= tile->size;
}

static OPJ_OFF_T skip_input(OPJ_OFF_T distance, void *context) {
    const OpenJpegTile *tile = context;
    return seek_input((OPJ_OFF_T)tile->position + distance, context) ? distance : -1;
}

static void put_number(uint8_t *place, size_t bytes, size_t value) {
    for (size_t i = 0; i < bytes; i++)
        place[i] = (uint8_t)(value >> 8 * (bytes - 1 - i));
}

static bool add_to_head(OpenJpegTile *tile, const void *bytes, size_t size, Report *report) {
    if (!ARRAY_RESERVE(tile->head, size, report))
        return false;
    memcpy(tile->head.items + tile->head.count, bytes, size);
    tile->head.count += size;
    return true;
}

static bool add_needed_segments(OpenJpegTile *tile, Bytes header, Report *report) {
    for (MarkerSegment segment; take_marker_segment(&header, &segment);)
        if (!marker_is_informative(segment.marker) &&
            !add_to_head(tile, segment.whole.data, segment.whole.size, report))
            return false;
    return true;
}

// The tile keeps its place on the reference grid, since the wavelet and the code-blocks follow
// that.
static bool write_head(OpenJpegTile *tile, Report *report) {
    const Codestream *stream = tile->stream;
    if (!add_to_head(tile, "\xff\x4f", J2K_MARKER_BYTES, report) ||
        !add_to_head(tile, stream->size_segment.data, stream->size_segment.size, report) ||
        !add_needed_segments(tile, stream->main_header, report))
        return false;
    size_t tile_start = tile->head.count, packet_bytes = 0;
    if (!add_to_head(tile, "\xff\x90\0\x0a\0\0\0\0\0\0\0\1", J2K_SOT_BYTES, report))
        return false;
    for (size_t i = 0; i < tile->part_count; i++) {
        packet_bytes += tile->parts[i].packets.size;
        if (!add_needed_segments(tile, tile->parts[i].header, report))
            return false;
    }
    if (!add_to_head(tile, "\xff\x93", J2K_MARKER_BYTES, report))
        return false;
    Area it = tile->area;
    const int64_t sizes[] = {it.right,           it.bottom,          it.left, it.top,
                             it.right - it.left, it.bottom - it.top, it.left, it.top};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        put_number(tile->head.items + 8 + 4 * i, 4, (size_t)sizes[i]);
    put_number(tile->head.items + tile_start + 6, 4, tile->head.count - tile_start + packet_bytes);
    tile->size = tile->head.count + packet_bytes + J2K_MARKER_BYTES;
    return true;
}

// OpenJPEG lets only one of its threads call this at a time.
static void note_error(const char *message, void *context) {
    OpenJpegTile *tile = context;
    if (!tile->message[0])
        snprintf(tile->message, sizeof tile->message, "OpenJPEG says \"%.*s\"",
                 (int)min_size(strcspn(message, "\n"), 200), message);
    // It would go on without the tree, and crash. It makes these trees on the calling thread.
    if (strstr(message, "memory to create Tag-tree"))
        longjmp(tile->escape, 1);
}

// A packet header that does not end where it must has been misread, though OpenJPEG only warns.
static void note_warning(const char *message, void *context) {
    if (strstr(message, "EPH"))
        note_error(message, context);
}

static bool check_call(const OpenJpegTile *tile, bool has_succeeded, Report *report) {
    if (has_succeeded && !tile->message[0])
        return true;
    if (errno == ENOMEM || strstr(tile->message, "enough memory") ||
        strstr(tile->message, "Cannot allocate"))
        return fail_out_of_memory(report);
    return fail_corrupt_codestream(report,
                                   tile->message[0] ? tile->message : "OpenJPEG cannot decode it");
}

static bool read_header(OpenJpegTile *tile, size_t threads, Report *report) {
    errno = 0;
    tile->codec = opj.opj_create_decompress(OPJ_CODEC_J2K);
    tile->input = opj.opj_stream_create(STREAM_BUFFER_BYTES, true);
    if (!tile->codec || !tile->input)
        return fail_out_of_memory(report);
    opj.opj_stream_set_user_data(tile->input, tile, NULL);
    opj.opj_stream_set_user_data_length(tile->input, tile->size);
    opj.opj_stream_set_read_function(tile->input, read_input);
    opj.opj_stream_set_seek_function(tile->input, seek_input);
    opj.opj_stream_set_skip_function(tile->input, skip_input);
    opj.opj_set_error_handler(tile->codec, note_error, tile);
    opj.opj_set_warning_handler(tile->codec, note_warning, tile);
    opj_dparameters_t parameters;
    opj.opj_set_default_decoder_parameters(&parameters);
    if (!check_call(tile,
                    opj.opj_setup_decoder(tile->codec, &parameters) &&
                        opj.opj_decoder_set_strict_mode(tile->codec, true),
                    report))
        return false;
    // If its threads cannot be started, OpenJPEG is left to work on this one.
    if (threads > 1 && !opj.opj_codec_set_threads(tile->codec, (int)threads) &&
        !opj.opj_codec_set_threads(tile->codec, 0))
        return fail_out_of_memory(report);
    // It leaves out the image's components without a word if it has no memory for them.
    return check_call(tile, opj.opj_read_header(tile->input, tile->codec, &tile->image), report) &&
           (tile->image->numcomps == tile->stream->shape.channels || fail_out_of_memory(report));
}

OpenJpegTile *openjpeg_open_tile(const Codestream *stream, size_t number, size_t threads,
                                 Report *report) {
    OpenJpegTile *tile = shared_library_load(&opj_library, "JPEG 2000", report)
                             ? array_of_zeros(1, sizeof *tile, report)
                             : NULL;
    if (!tile)
        return NULL;
    tile->stream = stream;
    tile->area = codestream_tile_area(stream, number);
    tile->parts = codestream_tile_parts(stream, number, &tile->part_count);
    if (write_head(tile, report) && read_header(tile, threads, report))
        return tile;
    openjpeg_close_tile(tile);
    return NULL;
}

void openjpeg_close_tile(OpenJpegTile *tile) {
    if (!tile)
        return;
    if (tile->image)
        opj.opj_image_destroy(tile->image);
    if (tile->input)
        opj.opj_stream_destroy(tile->input);
    if (tile->codec)
        opj.opj_destroy_codec(tile->codec);
    free(tile->head.items);
    free(tile);
}

// A pixel takes the sample at or before it, or the first one if that lies outside the tile.
static size_t sample_index(size_t position, size_t step, size_t first, size_t count) {
    return min_size(max_size(position / step, first) - first, count - 1);
}

static void store_component(const opj_image_comp_t *component, size_t left, size_t y, Shape shape,
                            uint8_t *target) {
    const int32_t *samples =
        component->data +
        sample_index(y, component->dy, component->y0, component->h) * component->w;
    size_t bytes = sample_bytes(shape.type), first = component->x0, step = component->dx;
    if (step == 1 && bytes == 1) {
        for (size_t x = 0; x < shape.width; x++)
            target[x * shape.channels] = (uint8_t)samples[left - first + x];
        return;
    }
    for (size_t x = 0; x < shape.width;) {
        int32_t sample = samples[sample_index(left + x, step, first, component->w)];
        for (size_t end = min_size(x + step - (left + x) % step, shape.width); x < end; x++)
            store_bits(target, x * shape.channels, bytes, (uint64_t)sample);
    }
}

static void convert_ycbcr(YcbcrRule rule, unsigned bits, Shape shape, uint8_t *row) {
    size_t bytes = sample_bytes(shape.type);
    for (size_t i = 0; i < row_samples(shape); i += shape.channels) {
        int samples[3];
        for (size_t c = 0; c < 3; c++)
            samples[c] = (int)load_bits(row, i + c, bytes);
        ycbcr_to_rgb(rule, bits, samples);
        for (size_t c = 0; c < 3; c++)
            store_bits(row, i + c, bytes, (uint64_t)samples[c]);
    }
}

static void store_pixels(const OpenJpegTile *tile, Area area, const PixelRecipe *recipe,
                         const Image *target) {
    Shape shape = target->shape;
    for (size_t y = 0; y < shape.height; y++) {
        uint8_t *row = image_row(target, y);
        for (size_t c = 0; c < tile->image->numcomps; c++)
            store_component(&tile->image->comps[recipe->is_reordered ? recipe->components[c] : c],
                            (size_t)area.left, (size_t)area.top + y, shape,
                            row + c * sample_bytes(shape.type));
        if (recipe->ycbcr)
            convert_ycbcr(recipe->ycbcr, tile->stream->bits, shape, row);
        for (size_t x = 0; recipe->palette.size && x < shape.width; x++)
            memcpy(row + 3 * x, recipe->palette.data + (size_t)3 * row[3 * x], 3);
    }
}

// The area to decode has to hold the subsampled samples that the first wanted pixels take.
static Area widened(const OpenJpegTile *tile, Area area) {
    Area wide = area;
    for (size_t c = 0; c < tile->stream->shape.channels; c++) {
        int64_t left = area.left - (int64_t)codestream_step_across(tile->stream, c) + 1,
                top = area.top - (int64_t)codestream_step_down(tile->stream, c) + 1;
        wide.left = left < wide.left ? left : wide.left;
        wide.top = top < wide.top ? top : wide.top;
    }
    return area_within(wide, tile->area);
}

static bool run_decoder(OpenJpegTile *tile) {
    if (setjmp(tile->escape))
        return false;
    return opj.opj_decode(tile->codec, tile->input, tile->image);
}

bool openjpeg_decode(OpenJpegTile *tile, Area area, const PixelRecipe *recipe, const Image *target,
                     Report *report) {
    Area wide = widened(tile, area);
    errno = 0;
    if (!check_call(tile,
                    opj.opj_set_decode_area(tile->codec, tile->image, (int)wide.left, (int)wide.top,
                                            (int)wide.right, (int)wide.bottom) &&
                        run_decoder(tile),
                    report))
        return false;
    for (size_t c = 0; c < tile->image->numcomps; c++)
        if (!tile->image->comps[c].data || !tile->image->comps[c].w || !tile->image->comps[c].h)
            return fail_corrupt_codestream(report, "a component has no samples");
    store_pixels(tile, area, recipe, target);
    return true;
}

// For a part, OpenJPEG also holds the code-blocks around it, and a second copy of their samples.
size_t openjpeg_heap_bytes(const Codestream *stream, size_t samples, bool is_whole,
                           size_t threads) {
    Area tile = area_within(stream->first_tile, stream->image);
    size_t side = max_size((size_t)(tile.right - tile.left), (size_t)(tile.bottom - tile.top));
    return min_size(samples, SIZE_MAX >> 16) * sizeof(int32_t) * (is_whole ? 1 : 4) +
           stream->max_tile_bytes + stream->structure_bytes +
           stream->shape.channels * COMPONENT_BYTES +
           threads * (CODEC_BYTES + side * LINE_BYTES_PER_SAMPLE);
}
