#include "flow/format.h"

#include "codec/encode.h"
#include "codec/geo/aux_xml.h"
#include "codec/tiff/chunk.h"
#include "kernels/planes.h"
#include "ops/alpha.h"
#include "ops/validity.h"

// Returns the format that the user has chosen, or that the layout has, or else NULL.
static const Codec *fixed_format(const Flow *flow) {
    return flow->tiling && flow->tiling->layout == LAYOUT_COG ? &tiff_tile_codec : flow->format;
}

static bool prefers_input_format(const Flow *flow, const Codec *input_format) {
    return flow->keeps_format && codec_is_writable(input_format);
}

bool format_holds_palette(const Flow *flow, const Source *source) {
    const Codec *format = fixed_format(flow);
    if (flow->tiling && format != &tiff_tile_codec)
        return false;
    if (!format)
        format = prefers_input_format(flow, source->codec)
                     ? source->codec
                     : default_format((Shape){.channels = 1, .type = SAMPLE_U8});
    return source->palette_size <= format->max_palette_size &&
           (format->holds_palette_alpha || !source->palette_has_alpha) &&
           !loses_samples(format, &flow->write);
}

// Whether the frame has bands besides colour and alpha.
static bool has_data_bands(const Frame *frame) {
    Roles roles = frame->metadata.roles;
    size_t colours = colour_bands(frame->whole, roles);
    return band_count(frame->whole, roles) > colours + (roles.alpha > 0) ||
           (roles.alpha && roles.alpha != colours);
}

// NPY says nothing of its bands, so a format with alpha may store the last as that.
static bool holds_bands(const Codec *format, const Frame *frame) {
    return format->holds_bands || !has_data_bands(frame) ||
           (frame->metadata.roles.colours == COLOURS_UNSTATED &&
            frame->whole.channels <= MAX_CHANNELS && !frame->metadata.roles.has_mask &&
            stores_alpha(format));
}

// Whether the format holds every result as it is, or with its mask as alpha.
static bool suits_all(const Codec *format, const Task *task) {
    for (size_t i = 0; i < task->results.count; i++) {
        const Frame *frame = &task->results.items[i].frame;
        Roles roles = frame->metadata.roles;
        Shape shape =
            with_channels(frame->whole, frame->whole.channels - (roles.has_mask && roles.alpha));
        if (!holds_bands(format, frame) || !format_can_hold(format, shape, &(Report){0}) ||
            ((roles.alpha || (roles.has_mask && !format->appends_mask)) && !stores_alpha(format)) ||
            (roles.has_mask && format->holds_bands && !format->holds_mask) ||
            (frame->metadata.stays_categorical && format->is_lossy))
            return false;
    }
    return true;
}

const Codec *choose_format(const Flow *flow, const Codec *input_format, const Task *task) {
    const Frame *first = &task->results.items[0].frame;
    if (fixed_format(flow))
        return fixed_format(flow);
    if (flow->tiling)
        return codec_for_extension(tiles_suit_jpeg(first->whole, &first->metadata) ? "jpg" : "png");
    const Codec *kept = codec_to_keep(input_format);
    if (kept && prefers_input_format(flow, kept) && suits_all(kept, task))
        return kept;
    const Codec *usual = default_format(first->whole);
    bool needs_tiff =
        first->metadata.roles.has_mask
            ? !suits_all(usual, task)
            : has_data_bands(first) && first->metadata.roles.colours != COLOURS_UNSTATED;
    needs_tiff |= !aux_xml_holds_crs(&first->metadata, task->exec->report);
    return needs_tiff ? codec_for_extension("tif") : usual;
}

// Lossy compression would move samples onto and off the no-data value, so a mask or alpha takes its
// place. Every lossy format keeps one of those exactly.
static void fit_nodata(Executor *exec, const WriteOptions *options, const Codec *format,
                       Frame *frame) {
    Metadata *metadata = &frame->metadata;
    SkippedSample skipped = skipped_in(metadata, frame->whole);
    if (!skipped.has_value || !loses_samples(format, options))
        return;
    metadata->nodata.is_set = false;
    Image source = frame->pixels;
    size_t bands = band_count(source.shape, metadata->roles);
    set_pixels(frame, exec_alloc_image(exec, with_channels(source.shape, bands + 1)));
    copy_channels(exec, &source, 0, &frame->pixels, 0, bands);
    KERNELS(exec, bands)
        ->mark_validity(exec,
                        &(ValidityMarking){.source = source,
                                           .target = frame->pixels,
                                           .skipped = skipped,
                                           .judged = painted_bands(source.shape, metadata->roles),
                                           .channel = bands,
                                           .fills = true});
    metadata->roles.has_mask = true;
}

// `had_mask` is false if the frame's mask only stands for its no-data value.
static void fit_transparency(Executor *exec, const Flow *flow, const Codec *format, bool had_mask,
                             Frame *frame) {
    Roles *roles = &frame->metadata.roles;
    Image masked = frame->pixels;
    bool keeps_mask = roles->has_mask && format->appends_mask && !palette_size(frame);
    if (keeps_mask && !had_mask && !roles->alpha)
        return;
    if (roles->has_mask && !format->holds_mask) {
        bool is_dropped = format->holds_bands || palette_size(frame);
        if (is_dropped || !(stores_alpha(format) || keeps_mask))
            add_warning(
                exec->report,
                "%s cannot store this image's mask, so masked pixels %s; write TIFF to keep it",
                format->title, is_dropped ? "look valid" : "get the background's colour");
        if (is_dropped)
            drop_mask(exec, frame);
        else
            keep_picture(exec, frame, false);
    }
    if (roles->alpha && !stores_alpha(format))
        flatten_frame(exec, frame, flow->background);
    if (keeps_mask)
        copy_mask(exec, frame, &masked);
}

void fit_to_format(Executor *exec, const Flow *flow, const Codec *format,
                   const WriteOptions *options, Frame *frame) {
    Report *report = exec->report;
    if (frame->metadata.refusal && !flow->is_stacked) {
        fail(report, "%s", frame->metadata.refusal);
        return;
    }
    if (!holds_bands(format, frame)) {
        size_t count = band_count(frame->whole, frame->metadata.roles);
        fail(
            report,
            "%s cannot hold these %zu bands, since they are not colour and alpha; write TIFF or NPY, or pick some with `convert --bands`%s",
            format->title, count,
            count == 3              ? ", such as --bands 0,1,2 for RGB"
            : count <= MAX_CHANNELS ? ", or add --last-band alpha if the last band is alpha"
                                    : "");
        return;
    }
    if ((frame->metadata.stays_categorical || (palette_size(frame) && format->max_palette_size)) &&
        loses_samples(format, options))
        fail(
            report,
            "JPEG would give a categorical image new values; write PNG, or TIFF with another --tiff-compression");
    bool had_mask = frame->metadata.roles.has_mask;
    fit_nodata(exec, options, format, frame);
    fit_transparency(exec, flow, format, had_mask, frame);
    // Of the formats that hold what PNG cannot, viewers show only TIFF.
    if (flow->tiling && default_format(frame->whole) != codec_for_extension("png"))
        format_holds_samples(format, frame->whole, "a TIFF with --layout cog", report);
    if (!failed(report) && format_can_hold(format, frame->whole, report) &&
        frame->metadata.maxval && !format->states_maxval && format != &tiff_tile_codec)
        add_warning(
            report,
            "%s cannot store a maximum of %u, so the image will look dark; write PNM, or stretch it with `ncvtool convert --rescale`",
            format->title, frame->metadata.maxval);
}
