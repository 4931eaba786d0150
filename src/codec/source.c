#include "codec/source.h"

#include "codec/colour.h"
#include "codec/flaws.h"
#include "codec/geo/sidecars.h"
#include "codec/levels.h"
#include "codec/mask_file.h"
#include "codec/recognise.h"
#include "codec/regions.h"
#include "codec/slide/slide.h"
#include "codec/slide/vendor.h"
#include "kernels/planes.h"

enum {
    MIN_UNBATCHED_BYTES = 16 << 20,
};

struct SourceBlock {
    struct SourceBlock *next;
    _Alignas(max_align_t) unsigned char bytes[];
};

void *source_alloc(Source *source, size_t count, size_t size, Report *report) {
    size_t bytes = min_size(saturating_product(count, size), SIZE_MAX / 2);
    struct SourceBlock *block = array_of_zeros(1, sizeof *block + bytes, report);
    if (!block)
        return NULL;
    block->next = source->blocks;
    source->blocks = block;
    return block->bytes;
}

const char *source_keep_text(Source *source, const char *text, size_t length, Report *report) {
    char *copy = source_alloc(source, length + 1, 1, report);
    return copy && length ? memcpy(copy, text, length) : copy;
}

Band *source_bands(Source *source, Report *report) {
    if (source->metadata.bands)
        return (Band *)source->metadata.bands;
    size_t count = band_count(source->shape, source->metadata.roles);
    Band *bands = source_alloc(source, count + 1, sizeof *bands, report);
    for (size_t i = 0; bands && i <= count; i++)
        bands[i] = (Band){.scale = 1, .origin = i < count ? i : NEW_BAND};
    source->metadata.bands = bands;
    return bands;
}

void source_close(Source *source) {
    colour_release(source);
    for (struct SourceBlock *block; (block = source->blocks); free(block))
        source->blocks = block->next;
}

static void settle_roles(Source *source) {
    Roles *roles = &source->metadata.roles;
    Shape bands = {.channels = band_count(source->shape, *roles)};
    LastBand chosen = source->options.last_band;
    bool has_mask = roles->has_mask;
    if (!source->codec->holds_bands)
        *roles = picture_roles(bands);
    roles->has_mask = has_mask;
    bool is_unstated = roles->colours == COLOURS_UNSTATED && bands.channels <= MAX_CHANNELS;
    if (has_extra_channel(bands) &&
        (chosen == LAST_BAND_ALPHA || (chosen == LAST_BAND_ALPHA_IF_UNSTATED && is_unstated)))
        roles->alpha = bands.channels - 1;
    if (chosen != LAST_BAND_DATA || !roles->alpha || roles->alpha != bands.channels - 1)
        return;
    roles->alpha = 0;
    // Such a file is then like NPY, so that its own format can still hold it.
    if (!source->codec->holds_bands)
        roles->colours = COLOURS_UNSTATED;
}

// The new colours are white.
static bool lengthen_palette(Source *source, Report *report) {
    Bytes *colours = &source->metadata.palette.colours;
    size_t size = 3 * source->options.min_palette_size;
    if (!colours->size || colours->size >= size)
        return true;
    uint8_t *longer = source_alloc(source, size, 1, report);
    if (longer)
        *colours =
            (Bytes){memcpy(memset(longer, UINT8_MAX, size), colours->data, colours->size), size};
    return longer != NULL;
}

bool source_open(Source *source, Bytes file, const ReadOptions *options, Report *report) {
    source->blocks = NULL;
    source->colour = NULL;
    return source_reopen(source, file, *options, report);
}

// The image's source owns all that the mask's source allocates, so the mask needs no closing.
static bool open_mask_file(Source *source, Report *report) {
    Source *mask = source_alloc(source, 1, sizeof *mask, report);
    if (!mask)
        return false;
    Report own = {0};
    mask->blocks = source->blocks;
    bool is_open = source_reopen(mask, source->options.mask_file, mask_file_options(source), &own);
    source->blocks = mask->blocks;
    colour_release(mask);
    return (is_open && attach_mask_file(source, mask, &own)) ||
           fail_as(report, own.failure, "its .msk file cannot be used: %s", own.cause);
}

// OpenSlide fills the holes of a level from a larger one.
static bool reopen_to_fill_holes(Source *source, ReadOptions given, Report *report) {
    if (!given.path || given.is_in_archive ||
        (given.page_choice != PAGE_ONLY && given.page_choice != PAGE_FIRST))
        return fail(
            report,
            "its level %zu lacks tiles, which cannot be filled in under --page, in an archive or in a pipe; read the file itself without --page, or use --level auto",
            given.level);
    given.needs_openslide = true;
    return source_reopen(source, source->file, given, report);
}

bool source_reopen(Source *source, Bytes file, ReadOptions given, Report *report) {
    colour_release(source);
    *source = (Source){.file = file,
                       .options = given,
                       .codec = given.needs_openslide || vendor_of_slide(file, &given)
                                    ? &slide_codec
                                    : recognise_format(file, report),
                       .metadata = {.from_input = identity_matrix,
                                    .has_input_classes = true,
                                    .has_input_samples = true},
                       .page_count = 1,
                       .blocks = source->blocks};
    const ReadOptions *options = &source->options;
    if (source->codec && options->page && !source->codec->has_pages)
        return fail(report, "--page is for TIFF, HEIC and AVIF, and this is %s",
                    source->codec->title);
    if (!source->codec || !source->codec->open(source, report) || failed(report) ||
        !sidecars_apply(source, report))
        return false;
    if (level_has_holes(source, given.level))
        return reopen_to_fill_holes(source, given, report);
    // A sidecar's no-data value is an index, which the codec needs before it gives colours.
    if (source->palette_size && !given.palette_index && source->metadata.nodata.is_set &&
        !given.nodata.is_set) {
        given.nodata = source->metadata.nodata;
        return source_reopen(source, file, given, report);
    }
    if (needs_mask_file(source) && !open_mask_file(source, report))
        return false;
    settle_roles(source);
    source->metadata.is_categorical |= options->is_categorical;
    source->metadata.stays_categorical = options->is_categorical;
    if (source->has_masked_nodata)
        source->metadata.nodata = (NoData){0};
    else if (options->nodata.is_set)
        source->metadata.nodata = options->nodata;
    if (!describe_level(source, report) || !lengthen_palette(source, report) ||
        !colour_plan(source, report))
        return false;
    source->heap_bytes += colour_heap_bytes(source);
    if (source->page_count > 1 && !source->codec->has_pages && warns_of_other_pictures(options))
        add_warning(report, "this file holds %zu frames or pictures, and only the first is read",
                    source->page_count);
    if (!options->max_streamed_pixels ||
        (source->codec->plan_strips && source->orientation == ORIENT_KEEP && !options->prefer_stb &&
         !source->mask && source->codec->plan_strips(source, 1).rows))
        return true;
    source->options.max_streamed_pixels = 0;
    return check_stated_size(source, 0, 0, report);
}

size_t source_count_pages(const Source *source) {
    return source->codec && source->codec->count_pages ? source->codec->count_pages(source)
                                                       : max_size(source->page_count, 1);
}

StripPlan source_plan_strips(const Source *source, size_t threads) {
    StripPlan plan = source->codec->plan_strips(source, threads);
    if (source->colour)
        plan.gpu_reads_cells = plan.gpu_reads_strips = false;
    plan.heap_bytes += colour_heap_bytes(source);
    return plan;
}

bool source_can_stream(const Source *source) {
    return source->options.max_streamed_pixels > 0;
}

bool source_decodes_on_gpu(const Source *source) {
    return source->codec && source->codec->decodes_on_gpu && !source->options.keep_on_host &&
           !source->options.prefer_stb && !source->colour && !source->mask &&
           source->codec->decodes_on_gpu(source);
}

bool source_streams_on_gpu(const Source *source) {
    return source_can_stream(source) && source->codec->streams_on_gpu &&
           !source->options.keep_on_host && !source->colour &&
           source->codec->streams_on_gpu(source);
}

// In these functions, `covered` is NULL unless the codec's `decode_area` is to fill the image.
static void decode_on_host(Executor *host, const Source *source, const Area *covered,
                           const Image *image) {
    size_t mark = exec_mark(host);
    if (covered)
        source->codec->decode_area(host, source, *covered, image);
    else if (source->mask)
        decode_with_mask_file(host, source, image);
    else
        source->codec->decode(host, source, image);
    colour_convert(host, source, image);
    exec_release(host, mark);
}

static void decode_and_upload(Executor *exec, const Source *source, const Area *covered,
                              const Image *image) {
    size_t mark = exec_mark(exec->host);
    Image staged = exec_alloc_image(exec->host, image->shape);
    decode_on_host(exec->host, source, covered, &staged);
    exec_copy(exec, image->data, staged.data, staged.pitch * staged.shape.height);
    // Pinned memory is costly, so this is freed for the encoder if the image joins no batch.
    if (source->options.saves_memory || packed_bytes(image->shape) >= MIN_UNBATCHED_BYTES) {
        exec_wait(exec);
        exec_release(exec->host, mark);
    }
}

static void decode(Executor *exec, const Source *source, const Area *covered, const Image *image) {
    if (exec->backend != BACKEND_GPU)
        decode_on_host(exec, source, covered, image);
    else if (!source_decodes_on_gpu(source))
        decode_and_upload(exec, source, covered, image);
    else if (covered)
        source->codec->decode_area(exec, source, *covered, image);
    else
        source->codec->decode_on_gpu(exec, source, image);
}

void source_decode(Executor *exec, const Source *source, const Image *image) {
    decode(exec, source, NULL, image);
}

// Returns where an area of the upright image lies in the stored one.
static Area stored_area(const Source *source, Area area) {
    Orientation turn = source->orientation;
    int64_t width = (int64_t)source->shape.width, height = (int64_t)source->shape.height;
    if (turn >= ORIENT_TRANSPOSE)
        area = (Area){area.top, area.left, area.bottom, area.right};
    if (turn == ORIENT_FLIP_H || turn == ORIENT_ROT180 || turn == ORIENT_TRANSVERSE ||
        turn == ORIENT_ROT270)
        area = (Area){width - area.right, area.top, width - area.left, area.bottom};
    if (turn == ORIENT_FLIP_V || turn == ORIENT_ROT180 || turn == ORIENT_TRANSVERSE ||
        turn == ORIENT_ROT90)
        area = (Area){area.left, height - area.bottom, area.right, height - area.top};
    return area;
}

static Image read_stored_area(Executor *exec, const Source *source, Area area) {
    Area covered = source_reads_areas(source) ? source->codec->cover_area(source, area) : area;
    Image image = exec_alloc_image(exec, shape_of_area(source->shape, covered));
    decode(exec, source, source_reads_areas(source) ? &covered : NULL, &image);
    Shape shape = shape_of_area(source->shape, area);
    return image_window(&image, (size_t)(area.left - covered.left),
                        (size_t)(area.top - covered.top), shape.width, shape.height);
}

Image source_read_area(Executor *exec, const Source *source, Area area) {
    if (source->orientation == ORIENT_KEEP)
        return read_stored_area(exec, source, area);
    Image upright = exec_alloc_image(exec, shape_of_area(source->shape, area));
    size_t mark = exec_mark(exec);
    Image stored = read_stored_area(exec, source, stored_area(source, area));
    orient_image(exec, &stored, &upright, source->orientation);
    exec_release(exec, mark);
    return upright;
}

Image source_read(Executor *exec, const Source *source) {
    return source_read_area(exec, source, area_of_image(source_upright_shape(source)));
}
