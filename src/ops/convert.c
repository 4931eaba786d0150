#include "ops/convert.h"

#include "ops/conversion.h"

// Users scale by 1/255 to get floats from 0 to 1, but the type changes only with --type.
static void warn_if_collapsed(const ConvertSettings *settings, SampleType type, Report *report) {
    if (!sample_is_float(type) && settings->scale != 0 &&
        fabs(settings->scale) * sample_full_range(type) < 2.5)
        add_warning(report,
                    "the result stays %s, in which this scale leaves hardly any levels; "
                    "add --type f32 to keep fractions",
                    sample_type_names[type]);
}

static Image map_samples(Executor *exec, const ConvertSettings *settings, const Image *source,
                         unsigned maxval) {
    SampleType type = settings->type < 0 ? source->shape.type : (SampleType)settings->type;
    if (settings->normalize)
        return normalize_image(exec, source, type);
    if (settings->rescale && maxval)
        return stretch_image(exec, source, maxval, type);
    if (settings->rescale && settings->type < 0)
        add_warning(exec->report, "--rescale changes nothing without --type; to stretch the "
                                  "contrast, use --normalize");
    if (settings->rescale)
        return rescale_image(exec, source, type);
    if (is_affine(settings) && settings->type < 0)
        warn_if_collapsed(settings, type, exec->report);
    if (is_affine(settings))
        return scale_image(exec, source, type, isnan(settings->scale) ? 1 : settings->scale,
                           isnan(settings->offset) ? 0 : settings->offset);
    return cast_image(exec, source, type);
}

// Channels are dropped before the samples are mapped, and added afterwards, so that --normalize
// fills the range with the luma itself, and new alpha is opaque whatever the scale.
static void apply(const void *opaque, Task *task) {
    const ConvertSettings *settings = opaque;
    Shape from = task->input.pixels.shape, to = from;
    if (settings->channels)
        to.channels = (size_t)settings->channels;
    size_t kept = min_size(colour_channels(from), colour_channels(to)) +
                  (has_extra_channel(from) && has_extra_channel(to));
    Image narrowed = rechannel_image(task->exec, &task->input.pixels, kept);
    Image mapped = map_samples(task->exec, settings, &narrowed, task->input.metadata.maxval);
    add_result(task, rechannel_image(task->exec, &mapped, to.channels), NO_LEVEL);

    bool keeps_values = !is_affine(settings) && !settings->normalize;
    bool keeps_type = mapped.shape.type == from.type;
    task->keeps_profile = keeps_values && (keeps_type || settings->rescale) &&
                          colour_channels(from) == colour_channels(to);
    task->keeps_maxval = keeps_values && keeps_type && !settings->rescale;
    task->keeps_georeference = true;
    task->keeps_nodata =
        keeps_values && !settings->rescale && (keeps_type || sample_is_float(mapped.shape.type));
    NoData nodata = task->input.metadata.nodata;
    if (nodata.is_set && !isnan(nodata.value) &&
        (!task->keeps_nodata || colour_channels(to) < colour_channels(from)))
        add_warning(task->exec->report, "the no-data value %g is converted like any other sample",
                    nodata.value);
    task->keeps_nodata |= isnan(nodata.value) && sample_is_float(mapped.shape.type);
    task->keeps_palette = keeps_values && keeps_type && from.channels == to.channels;
}

const Operation convert_operation = {
    .apply = apply, .leaves_input_unchanged = true, .takes_strips = true};
const Operation normalize_operation = {.apply = apply, .leaves_input_unchanged = true};
