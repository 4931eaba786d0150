#include "flow/format.h"

#include "codec/encode.h"
#include "codec/tiff/chunk.h"

static bool holds_all_results(const Codec *format, const Task *task, Report *report) {
    for (size_t i = 0; i < task->results.count; i++) {
        const Result *result = &task->results.items[i];
        if (!format_can_hold(result->format ? result->format : format, result->frame.whole, report))
            return false;
    }
    return true;
}

static const Codec *format_of_files(const Flow *flow, const Codec *input_format, const Task *task) {
    bool suits = flow->keeps_format && codec_is_writable(input_format) &&
                 holds_all_results(input_format, task, &(Report){0});
    for (size_t i = 0; suits && i < task->results.count; i++)
        suits =
            !(input_format->drops_alpha && has_extra_channel(task->results.items[i].frame.whole));
    return suits ? input_format : default_format(task->results.items[0].frame.whole);
}

const Codec *choose_format(const Flow *flow, const Codec *input_format, const Task *task,
                           Report *report) {
    const Frame *first = &task->results.items[0].frame;
    if (flow->tiling && flow->tiling->layout == LAYOUT_COG) {
        tiff_can_hold(&flow->write, first->whole, report);
        return &tiff_tile_codec;
    }
    const Codec *format = flow->format, *png = codec_for_extension("png");
    if (!format && flow->tiling)
        format =
            tiles_suit_jpeg(first->whole, palette_size(first)) ? codec_for_extension("jpg") : png;
    else if (!format)
        format = format_of_files(flow, input_format, task);
    // Of the formats that hold what PNG cannot, viewers show only TIFF.
    if (flow->tiling && default_format(first->whole) != png)
        format_holds_samples(format, first->whole, "a TIFF with --layout cog", report);
    if (!failed(report) && holds_all_results(format, task, report) && first->metadata.maxval &&
        !format->states_maxval)
        add_warning(
            report,
            "%s cannot store a maximum of %u, so the image will look dark; write pnm, or stretch it with `ncvtool convert --rescale`",
            format->title, first->metadata.maxval);
    return format;
}
