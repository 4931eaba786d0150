// PNG is read through libdeflate. stb inflates and unfilters several times more slowly, verifies no
// checksum, and cannot give palette indices.
#include "codec/png/read.h"

#include <libdeflate.h>

#include "base/pages.h"
#include "codec/density.h"
#include "codec/exif.h"
#include "codec/flaws.h"
#include "codec/joined.h"
#include "codec/png/expand.h"
#include "codec/png/flaws.h"
#include "codec/png/unfilter.h"
#include "codec/raster.h"
#include "codec/stb/read.h"

enum {
    // At best, deflate encodes a match of 258 bytes in two bits.
    MAX_DEFLATE_RATIO = 1032,
    MAX_PASSES = 7,
    // For smaller streams, faulting pages in on a second thread showed no gain.
    MIN_FAULTED_BYTES = 32 << 20,
};

typedef struct {
    InterlacePass passes[MAX_PASSES];
    size_t count;
    size_t stream_bytes; // including each row's filter byte
} PassList;

static PassList layout_of(const PngFile *png) {
    static const uint8_t adam7[MAX_PASSES][4] = {{0, 0, 8, 8}, {4, 0, 8, 8}, {0, 4, 4, 8},
                                                 {2, 0, 4, 4}, {0, 2, 2, 4}, {1, 0, 2, 2},
                                                 {0, 1, 1, 2}};
    static const uint8_t whole[4] = {0, 0, 1, 1};
    PassList layout = {0};
    for (size_t i = 0; i < (png->is_interlaced ? MAX_PASSES : 1); i++) {
        const uint8_t *grid = png->is_interlaced ? adam7[i] : whole;
        InterlacePass pass = {
            .left = grid[0], .top = grid[1], .x_step = grid[2], .y_step = grid[3]};
        if (png->width <= pass.left || png->height <= pass.top)
            continue;
        pass.width = divide_up(png->width - pass.left, pass.x_step);
        pass.height = divide_up(png->height - pass.top, pass.y_step);
        pass.row_bytes = divide_up(pass.width * png->channels * png->depth, 8);
        size_t bytes = saturating_product(pass.row_bytes + 1, pass.height);
        layout.stream_bytes += min_size(bytes, SIZE_MAX / MAX_PASSES);
        layout.passes[layout.count++] = pass;
    }
    return layout;
}

// An fcTL chunk starts each frame of an animation. The still picture is one of those frames only if
// such a chunk comes before it.
static size_t count_frames(const Source *source) {
    size_t count = 0;
    PngChunk chunk;
    Bytes rest = bytes_from(source->file, PNG_SIGNATURE_BYTES);
    while (png_take_chunk(&rest, &chunk, &(Report){0}) && !png_chunk_is(&chunk, "IEND"))
        count += png_chunk_is(&chunk, "fcTL") || (count == 0 && png_chunk_is(&chunk, "IDAT"));
    return count;
}

static Resolution stored_resolution(const PngFile *png) {
    bool is_in_metres = big_endian_at(png->density, 8, 1) == 1;
    Resolution stated = resolution_from_density(big_endian_at(png->density, 0, 4),
                                                big_endian_at(png->density, 4, 4), is_in_metres);
    return states_resolution(stated) ? stated : exif_resolution(png->exif);
}

bool png_open(Source *source, Report *report) {
    PngFile png;
    if (!png_parse(source->file, &source->options, &png, report) ||
        !check_not_joined(png.trailer, report))
        return false;
    *PARSED(source, PngFile) = png;
    size_t channels = (png.is_indexed ? 3 : png.channels) + (png.transparency.size > 0);
    if (png.is_indexed && source->options.palette_index) {
        channels = 1;
        source->metadata.palette = (Palette){png.palette, png.transparency};
    }
    source->metadata.is_categorical = png.is_indexed;
    if (png.is_indexed && (!source->options.prefer_stb || source->options.palette_index)) {
        source->palette_size = png.palette.size / 3;
        source->palette_has_alpha = png.transparency.size > 0;
    }
    if (png.has_frames)
        source->page_count = max_size(count_frames(source), 1);
    source->compression = png.is_interlaced ? "interlaced" : NULL;
    source->shape =
        (Shape){png.width, png.height, channels, png.depth == 16 ? SAMPLE_U16 : SAMPLE_U8};
    source->metadata.profile = png.profile;
    // stb holds a copy of the compressed stream, the inflated stream, and the pixels twice over.
    if (source->options.prefer_stb)
        source->heap_bytes = png.idat_bytes + min_size(layout_of(&png).stream_bytes, INT32_MAX) +
                             2 * min_size(raster_bytes(source->shape), INT32_MAX);
    if (png.exif.size && !source->options.ignore_orientation)
        source->orientation = exif_orientation(png.exif, report);
    source->metadata.resolution = upright_resolution(stored_resolution(&png), source->orientation);
    return check_stated_size(source, layout_of(&png).stream_bytes / MAX_DEFLATE_RATIO,
                             png.idat_bytes, report);
}

typedef struct {
    const PngFile *png;
    const Image *image;
    uint8_t *room, *stream;
    size_t stream_bytes, capacity;
    Report *report;
    bool has_surplus;
    _Atomic bool is_over;
} Inflation;

static void inflate_idat(Inflation *job) {
    Bytes packed;
    if (!png_join_idat(job->png, job->room, &packed, job->report))
        return;
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    if (!decompressor) {
        fail_out_of_memory(job->report);
        return;
    }
    size_t taken = 0, given = 0;
    enum libdeflate_result result = libdeflate_zlib_decompress_ex(
        decompressor, packed.data, packed.size, job->stream, job->capacity, &taken, &given);
    libdeflate_free_decompressor(decompressor);
    if (result == LIBDEFLATE_SUCCESS && given >= job->stream_bytes)
        job->has_surplus = given > job->stream_bytes || taken < packed.size;
    else
        png_fail_to_inflate(job->png, result == LIBDEFLATE_BAD_DATA, job->report);
}

// Inflating uses only one thread, so an idle thread meanwhile faults in the pages that are about to
// be written.
static void inflate_or_fault_in(void *context, size_t task, size_t worker) {
    Inflation *job = context;
    if (task == 0) {
        inflate_idat(job);
        job->is_over = true;
    } else if (worker > 0) {
        pages_fault_in((Bytes){job->stream, job->stream_bytes}, &job->is_over);
        pages_fault_in((Bytes){job->image->data, job->image->pitch * job->image->shape.height},
                       &job->is_over);
    }
}

// Unfilters and expands every pass. Returns whether a pixel refers to a colour that the palette
// lacks.
static bool unpack(Executor *exec, const PngFile *png, const PassList *layout, uint8_t *stream,
                   const Image *image) {
    bool is_final = png_rows_are_pixels(png);
    Expansion expansion = {.png = png, .image = image};
    png_prepare_expansion(&expansion);
    for (size_t i = 0; i < layout->count; i++) {
        InterlacePass pass = layout->passes[i];
        FilteredRows rows = {.stream = stream,
                             .row_bytes = pass.row_bytes,
                             .rows = pass.height,
                             .pixel_bytes = divide_up(png->channels * png->depth, 8)};
        if (!png_filters_are_known(rows, exec->report))
            return false;
        expansion.pass = pass;
        expansion.rows = stream + 1;
        expansion.pitch = pass.row_bytes + 1;
        CPU_KERNELS(exec, png_unfilter)
            ->unfilter(rows, is_final ? image->data : stream + 1,
                       is_final ? image->pitch : expansion.pitch);
        if (!is_final)
            exec_for_bands(exec, pass.height, 4 * row_bytes(image->shape), png_expand_rows,
                           &expansion);
        stream += pass.height * expansion.pitch;
    }
    return expansion.has_index_past_table;
}

void png_decode(Executor *exec, const Source *source, const Image *image) {
    PngFile png = *PARSED(source, const PngFile);
    PassList layout = layout_of(&png);
    size_t capacity =
        layout.stream_bytes +
        png_max_surplus(layout.stream_bytes, layout.passes[layout.count - 1].row_bytes);
    uint8_t *stream = exec_alloc(exec, capacity);
    // The IDAT chunks are joined in the image's own memory if they fit, since that is unused until
    // the rows are unfiltered.
    bool image_has_room = png.idat_count == 1 || png.idat_bytes <= packed_bytes(image->shape);
    uint8_t *room = image_has_room ? image->data : exec_alloc(exec, png.idat_bytes);
    Inflation inflation = {.png = &png,
                           .image = image,
                           .room = room,
                           .stream = stream,
                           .stream_bytes = layout.stream_bytes,
                           .capacity = capacity,
                           .report = exec->report};
    exec_for_each(exec, layout.stream_bytes < MIN_FAULTED_BYTES ? 1 : 2, inflate_or_fault_in,
                  &inflation);
    if (!exec_is_live(exec))
        return;
    png_note_ending(source, inflation.has_surplus, exec->report);
    // stb checks neither checksums nor palette indices, so it only gets files without a flaw.
    bool is_for_stb = source->options.prefer_stb && !source->metadata.palette.colours.size &&
                      !(png.keeps_few_bits && png.depth < 8) && !png.lacks_end &&
                      !png.has_dropped_chunks && !inflation.has_surplus;
    bool left_palette =
        (!is_for_stb || png.is_indexed) && unpack(exec, &png, &layout, stream, image);
    if (left_palette)
        png_note_missing_colours(source, exec->report);
    if (is_for_stb && !left_palette)
        stb_decode(exec, (Bytes){0}, source->file, "png", image);
}
