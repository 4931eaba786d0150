#include "flow/piece.h"

#include <stdio.h>

#include "archive/names.h"
#include "codec/geo/same_place.h"
#include "codec/levels.h"
#include "codec/source.h"
#include "flow/format.h"
#include "ops/chance.h"

enum {
    // A stream cannot join a batch, so stopping early in a file has to spare at least this much.
    MIN_SPARED_BYTES = 4 << 20,
    // This is the same for results that stay in memory. A loader's batches take nearly all of its
    // GPU memory, and would have to make room for a stream.
    MIN_SPARED_BYTES_OF_FRAMES = 64 << 20,
    // The CPU takes this many times as long to stream JPEG 2000 tiles as JPEG tiles.
    JPEG2000_SLOWNESS = 6,
};

size_t piece_decoded_bytes(const Piece *piece) {
    Shape shape = piece->whole.input.whole;
    return piece->is_streamed ? piece->stream.regions.decoded_pixels * pixel_bytes(shape)
                              : packed_bytes(shape);
}

size_t piece_streaming_cost(const Piece *piece) {
    const Source *source = &piece->source;
    bool is_slow = source_can_stream(source) && source_plan_strips(source, 1).has_jpeg2000_cells;
    return piece_decoded_bytes(piece) * (is_slow ? JPEG2000_SLOWNESS : 1);
}

// The choice does not depend on the device, so damage outside the regions has the same effect on
// both.
static void choose_streaming(Piece *piece) {
    Part *whole = &piece->whole;
    Source *source = &piece->source;
    Stream *stream = &piece->stream;
    size_t index = stream->gathering_step = chain_gathering_step(whole->chain);
    if (index == whole->chain.count)
        return;
    const Step *step = &whole->chain.steps[index];
    bool can_stream = source_can_stream(source);
    StripPlan plan = can_stream ? source->codec->plan_strips(source, 1) : (StripPlan){0};
    Shape shape = whole->input.whole;
    bool reads_area = index == 0 && source_reads_areas(source);
    if ((can_stream || reads_area) && step->operation->list_regions)
        step->operation->list_regions(step->settings,
                                      &(Task){.exec = &(Executor){.report = whole->report},
                                              .input = whole->input,
                                              .input_state = whole->chain.states[index]},
                                      &stream->regions.wanted);
    regions_plan(&stream->regions, shape, plan, index > 0);
    size_t decoded = stream->regions.decoded_pixels * pixel_bytes(shape), all = packed_bytes(shape);
    size_t min_spared = whole->flow->keeps_frames ? MIN_SPARED_BYTES_OF_FRAMES : MIN_SPARED_BYTES;
    bool spares_much = decoded <= all / 2 && (plan.cell_width || all - decoded >= min_spared);
    if (plan.is_faster_whole && !spares_much)
        source->options.max_streamed_pixels = 0;
    piece->is_streamed =
        step->operation->always_gathers ||
        (source_can_stream(source) &&
         (spares_much || whole->flow->strip_rows || all > whole->flow->max_whole_bytes ||
          shape.width * shape.height > source->options.max_pixels));
    if (reads_area && !piece->is_streamed)
        whole->shown = stream->regions.bounds;
}

// A palette image is opened for its colours, and again for its indices if every step and the format
// can keep them.
static void choose_indices(Source *source, const Flow *flow, Report *report) {
    Chain chain = {.steps = flow->steps, .count = flow->step_count};
    ReadOptions options = source->options;
    if (source->palette_size && !options.palette_index && flow->keeps_palettes &&
        !options.converts_to_srgb && !chain_needs_colours(chain, source->palette_size) &&
        format_holds_palette(flow, source)) {
        options.palette_index = true;
        source_reopen(source, source->file, options, report);
    }
}

static uint64_t chance_key_for(InputName name) {
    if (!name.is_view)
        return chance_key_of(name.path);
    char key[PATH_MAX];
    snprintf(key, sizeof key, "%.*s", (int)(end_of_key(name.path) - name.path), name.path);
    return chance_key_of(key);
}

// Opens the source again if the first step can do with a smaller level. Returns the size that the
// level then stands for, which is zero if that is its own.
static Size choose_level(Piece *piece, const Flow *flow, Report *report) {
    Source *source = &piece->source;
    const Step *first = flow->steps;
    if (!flow->slides.chooses_level || !first->operation->level_need || failed(report))
        return (Size){0};
    LevelNeed need = first->operation->level_need(first->settings, &piece->slide);
    ReadOptions options = source->options;
    // Overviews of classes may have been blended, or picked by another rule.
    options.level = source->metadata.is_categorical ? 0 : smallest_level(source, need.shares);
    if (!options.level)
        return (Size){0};
    source_reopen(source, source->file, options, report);
    return need.measures_full_size ? (Size){piece->slide.full.width, piece->slide.full.height}
                                   : (Size){0};
}

static void describe_slide(Piece *piece, const Flow *flow) {
    const Source *source = &piece->source;
    Slide *slide = &piece->slide;
    const Metadata *metadata = &source->metadata;
    slide->full = flow->made_size.width
                      ? resized(source->shape, flow->made_size.width, flow->made_size.height)
                      : upright_full_shape(source);
    slide->scan_corner = source->scan_corner;
    slide->counts_in_full_pixels = flow->slides.counts_in_full_pixels;
    if (source->options.needs_pixel_size) {
        slide->microns[0] =
            MICRONS_IN_METRE / metadata->resolution.across * metadata->from_input.m[0][0];
        slide->microns[1] =
            MICRONS_IN_METRE / metadata->resolution.down * metadata->from_input.m[1][1];
    }
}

static void check_size_of_mask(Shape image, Shape mask, Report *report) {
    if (mask.width != image.width || mask.height != image.height)
        fail(report, "this mask is %zux%zu, but its image is %zux%zu; %s", mask.width, mask.height,
             image.width, image.height,
             mask.width == image.height && mask.height == image.width
                 ? "if the mask ignores the image's EXIF rotation, add --no-auto-orient"
                 : "give a mask of the image's size");
}

static void check_place_of_mask(const Frame *image, const Frame *mask, Report *report) {
    if (!failed(report) &&
        lie_in_different_places(&image->metadata, (Size){image->whole.width, image->whole.height},
                                &mask->metadata, (Size){mask->whole.width, mask->whole.height}))
        fail(
            report,
            "this mask is georeferenced to another place than its image; give a mask of the same area, or correct or remove its georeferencing");
}

// A mask is read in full, and stands for an image of the size that its leader's steps go by.
static void follow_leader(Frame *mask, const Frame *leader) {
    Shape due = frame_at_due_size(leader).whole;
    mask->slide = leader->slide;
    if (due.width != mask->whole.width || due.height != mask->whole.height)
        mask->due_size = (Size){due.width, due.height};
}

bool piece_open(Piece *piece, const Flow *flow, InputName name, const FileBuffer *file,
                StageClock *clock, Report *report) {
    choose_indices(&piece->source, flow, report);
    describe_slide(piece, flow);
    Size due_size = choose_level(piece, flow, report);
    Shape full = piece->slide.full;
    Shape shape = piece->source.options.level ? source_upright_shape(&piece->source) : full;
    piece->whole =
        (Part){.flow = flow,
               .report = report,
               .clock = clock,
               .chain = {.steps = flow->steps, .count = flow->step_count, .states = piece->states},
               .input = {.whole = shape,
                         .metadata = piece->source.metadata,
                         .placement = placement_of_input(full),
                         .due_size = due_size,
                         .slide = &piece->slide,
                         .chance_key = chance_key_for(name) + piece->epoch * 0x9e3779b97f4a7c15},
               .source = &piece->source};
    if (piece->source.options.level && !failed(report))
        placement_scale(&piece->whole.input.placement, (double)shape.width / (double)full.width,
                        (double)shape.height / (double)full.height);
    if (piece->leader) {
        check_size_of_mask(piece_full_shape(piece->leader), shape, report);
        check_place_of_mask(&piece->leader->whole.input, &piece->whole.input, report);
        follow_leader(&piece->whole.input, &piece->leader->whole.input);
    }
    piece->stream = (Stream){.whole = &piece->whole, .file = file};
    if (!failed(report) && chain_open(piece->whole.chain, name, &piece->slide, report))
        choose_streaming(piece);
    return !failed(report);
}

void piece_close(Piece *piece) {
    chain_close(piece->whole.chain);
    part_close(&piece->whole);
    source_close(&piece->source);
    free(piece->slide.tissue.bits);
    free(piece->stream.regions.wanted.items);
    thread_pool_destroy(piece->own_threads);
}

// Returns the findings of the first step that judges boxes, or else of the last that counts them.
const Findings *piece_findings(const Piece *piece) {
    Chain chain = piece->whole.chain;
    const Findings *findings = NULL;
    for (size_t i = 0; i < chain.count && !(findings && findings->is_judged); i++)
        if (chain.steps[i].operation->findings)
            findings = chain.steps[i].operation->findings(chain.states[i]);
    return findings;
}

static size_t held_file_bytes(const Piece *piece) {
    const Source *source = &piece->source;
    return source_leaves_file_mapped(source) && file_is_mapped(piece->stream.file)
               ? min_size(source->file.size, 2 * packed_bytes(source->shape))
               : source->file.size;
}

Needs piece_count(Piece *piece, bool on_gpu, size_t max_bytes) {
    Part *whole = &piece->whole;
    for (whole->threads = whole->flow->threads;;) {
        whole->format = NULL;
        whole->only_lists = piece->is_streamed;
        Needs needs = part_count(whole, on_gpu);
        needs.host_heap += held_file_bytes(piece);
        if (piece->is_streamed && !failed(whole->report))
            needs = stream_count(&piece->stream, on_gpu);
        size_t results = whole->task.results.count, threads = thread_pool_size(whole->threads);
        needs.host_heap +=
            whole->task.heap_bytes + (results > FEW_RESULTS ? results * BYTES_PER_RESULT : 0);
        if (needs.host_arena + needs.host_heap <= max_bytes || threads == 1 ||
            failed(whole->report))
            return needs;
        thread_pool_destroy(piece->own_threads);
        if (!(whole->threads = piece->own_threads = thread_pool_create(threads / 2)))
            fail_out_of_memory(whole->report);
    }
}

void piece_start(Piece *piece, Arenas arenas, Sink *sink) {
    piece->whole.sink = sink;
    if (piece->is_streamed)
        stream_run(&piece->stream, arenas, sink);
    else
        part_start(&piece->whole, arenas);
    if (file_is_mapped(piece->stream.file))
        file_check_unchanged(piece->stream.file, piece->whole.report);
}

void piece_finish(Piece *piece, Sink *sink) {
    if (!piece->is_streamed)
        part_finish(&piece->whole, sink);
}

bool piece_decode_on_host(Piece *piece) {
    Source *source = &piece->source;
    bool was_on_gpu = source_decodes_on_gpu(source) || source_streams_on_gpu(source);
    source->options.keep_on_host = true;
    return was_on_gpu;
}

bool piece_encode_on_host(Piece *piece) {
    bool was_on_host = piece->whole.encodes_on_host;
    piece->whole.encodes_on_host = true;
    return !was_on_host;
}
