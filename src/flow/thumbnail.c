#include "flow/thumbnail.h"

#include <math.h>

#include "codec/levels.h"
#include "codec/source.h"

enum {
    // A thumbnail is this many times smaller than the slide, unless its longer side would then be
    // shorter than MIN_SIDE.
    SHRINKAGE = 16,
    MIN_SIDE = 1024,
    MAX_THUMBNAIL_PIXELS = 8 << 20,
    // A smaller stored level will do too, within these two limits, since it spares a larger read.
    MAX_LEVEL_SHRINKAGE = 33,
    MIN_LEVEL_SIDE = 250,
    // Larger levels are read in strips, and one at a time, so that many slides take little memory.
    MAX_WHOLE_BYTES = 8 << 20,
};

typedef struct {
    Sink sink;
    ThreadPool *threads;
    TissueMap *map;
} TissueSink;

static void judge_thumbnail(Sink *sink, size_t index, const Result *result, const EncodedFile *file,
                            Report *report) {
    (void)index, (void)file;
    const TissueSink *own = (TissueSink *)sink;
    find_tissue(&result->frame.pixels, result->frame.metadata.roles, own->threads, own->map,
                report);
}

// Returns the share of the slide's sides that a thumbnail has.
static double share_of_sides(Shape full, double shrinkage, double min_side) {
    double share = fmax(1 / shrinkage, min_side / (double)max_size(full.width, full.height));
    return fmin(share, sqrt(MAX_THUMBNAIL_PIXELS / ((double)full.width * (double)full.height)));
}

// No option that changes colours applies, so missing tiles are white whatever --background is.
static ReadOptions thumbnail_options(const Source *source) {
    const ReadOptions *own = &source->options;
    double share = share_of_sides(upright_full_shape(source), MAX_LEVEL_SHRINKAGE, MIN_LEVEL_SIDE);
    return (ReadOptions){.max_pixels = own->max_pixels,
                         .max_streamed_pixels = DEFAULT_MAX_STREAMED_PIXELS,
                         .path = own->path,
                         .page_choice = own->page_choice,
                         .page = own->page,
                         .page_index = own->page_index,
                         .level = smallest_level(source, (double[]){share, share}),
                         .last_band = own->last_band,
                         .ignore_orientation = own->ignore_orientation};
}

bool thumbnail_open(Thumbnail *thumbnail, const Source *source, const FileBuffer *file,
                    const Flow *flow, Report *report) {
    ReadOptions options = thumbnail_options(source);
    Shape full = upright_full_shape(source);
    double side =
        share_of_sides(full, SHRINKAGE, MIN_SIDE) * (double)max_size(full.width, full.height);
    thumbnail->shrink = (ResizeSettings){.filter = RESIZE_BY_BOX,
                                         .mode = MODE_FIT,
                                         .sides = {{ceil(side), ceil(side)}},
                                         .count = 1,
                                         .max_pixels = UINT64_MAX};
    thumbnail->step = (Step){.operation = &resize_operation, .settings = &thumbnail->shrink};
    thumbnail->flow = (Flow){.steps = &thumbnail->step,
                             .step_count = 1,
                             .slides.thumbnail_turn = flow->slides.thumbnail_turn,
                             .keeps_frames = true,
                             .cpu_backend = flow->cpu_backend,
                             .threads = flow->threads,
                             .max_whole_bytes = MAX_WHOLE_BYTES,
                             .is_cancelled = flow->is_cancelled};
    Piece *piece = &thumbnail->piece;
    return source_open(&piece->source, file->bytes, &options, report) &&
           check_tissue_can_be_judged(piece->source.shape, &piece->source.metadata, report) &&
           piece_open(piece, &thumbnail->flow, (InputName){0}, file, &thumbnail->clock, report);
}

void thumbnail_close(Thumbnail *thumbnail) {
    piece_close(&thumbnail->piece);
}

Needs thumbnail_count(Thumbnail *thumbnail, size_t max_bytes) {
    Needs needs = piece_count(&thumbnail->piece, false, max_bytes);
    const Results *results = &thumbnail->piece.whole.task.results;
    if (results->count) {
        Shape shape = results->items->frame.whole;
        Size size = {shape.width, shape.height};
        needs.host_heap += tissue_map_bytes(size) + tissue_scratch_bytes(size);
    }
    return needs;
}

void thumbnail_map_tissue(Thumbnail *thumbnail, Allocator *arena, TissueMap *map) {
    Piece *piece = &thumbnail->piece;
    TissueSink sink = {.sink.put = judge_thumbnail, .threads = thumbnail->flow.threads, .map = map};
    bool takes_turn = packed_bytes(piece->source.shape) > MAX_WHOLE_BYTES;
    if (takes_turn)
        pthread_mutex_lock(thumbnail->flow.slides.thumbnail_turn);
    piece_start(piece, (Arenas){.host = arena}, &sink.sink);
    piece_finish(piece, &sink.sink);
    if (takes_turn)
        pthread_mutex_unlock(thumbnail->flow.slides.thumbnail_turn);
    file_drop_pages(piece->stream.file);
}
