#include <math.h>

#include "commands/command.h"
#include "ops/conversion.h"

typedef struct {
    int type;             // -1 keeps the input's
    int64_t channels;     // 0 keeps the input's
    double scale, offset; // NAN until given
    bool rescale, normalize;
} ConvertSettings;

typedef ConvertSettings Settings;

static const Option options[] = {
    OPTION("type", CHOICE, type, .help = "the result's type (default: the input's)",
           .choices = sample_type_names),
    OPTION("scale", NUMBER, scale, .value_name = "A",
           .help = "multiply each sample by A (default: 1)"),
    OPTION("offset", NUMBER, offset, .value_name = "B", .help = "then add B (default: 0)"),
    OPTION("rescale", FLAG, rescale, .help = "map the input type's full range to that of --type"),
    OPTION("normalize", FLAG, normalize,
           .help = "map the least and greatest colour samples to the full range"),
    OPTION("channels", INTEGER, channels, .value_name = "N",
           .help = "1 grey, 2 grey and alpha, 3 RGB, 4 RGBA", .min = 1, .max = MAX_CHANNELS),
    {0},
};

static bool is_affine(const ConvertSettings *settings) {
    return !isnan(settings->scale) || !isnan(settings->offset);
}

static bool prepare(void *opaque, Invocation *invocation, Report *report) {
    (void)invocation;
    const ConvertSettings *settings = opaque;
    if (is_affine(settings) + settings->rescale + settings->normalize > 1)
        return fail_as(report, FAILURE_USAGE,
                       "--rescale, --normalize and --scale or --offset each decide the values; "
                       "give one of them");
    return true;
}

// Scaling by 1/255 is the usual way to floats from 0 to 1, but the type stays unless it is asked
// for.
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

// Channels go before the samples are mapped and come after, so that --normalize fills the range
// with the luma itself, and new alpha is opaque whatever the scale.
static void apply(const void *opaque, Task *task) {
    const ConvertSettings *settings = opaque;
    Shape from = task->input.pixels.shape, to = from;
    if (settings->channels)
        to.channels = (size_t)settings->channels;
    size_t kept =
        min_size(colour_channels(from), colour_channels(to)) + (has_alpha(from) && has_alpha(to));
    Image narrowed = rechannel_image(task->exec, &task->input.pixels, kept);
    Image mapped = map_samples(task->exec, settings, &narrowed, task->input.metadata.maxval);
    add_result(task, rechannel_image(task->exec, &mapped, to.channels), NO_LEVEL);

    bool keeps_values = !is_affine(settings) && !settings->normalize;
    bool keeps_type = mapped.shape.type == from.type;
    task->keeps_profile = keeps_values && (keeps_type || settings->rescale) &&
                          colour_channels(from) == colour_channels(to);
    task->keeps_maxval = keeps_values && keeps_type && !settings->rescale;
    task->keeps_place = true;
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

static StripUse strip_use(const void *opaque) {
    return ((const ConvertSettings *)opaque)->normalize ? NEEDS_WHOLE_INPUT : TAKES_EACH_STRIP;
}

static const Command convert_command = {
    .name = "convert",
    .summary = "change the sample type, range, channels or file format",
    .usage = "INPUT... [--type T] [--scale A] [--offset B] [--channels N]\n"
             "INPUT... [--type T] --rescale|--normalize [--channels N]",
    .examples = "ncvtool convert photo.png -o photo.jpg\n"
                "ncvtool convert photo.png --channels 1 -o grey.png\n"
                "ncvtool convert depth.png --type f32 --scale 0.001 -o metres.pfm\n"
                "ncvtool convert depth.png --type u8 --normalize -o preview.png",
    .options = options,
    .defaults = &(const ConvertSettings){.type = -1, .scale = NAN, .offset = NAN},
    .settings_size = sizeof(ConvertSettings),
    .prepare = prepare,
    .operation = &(const Operation){.apply = apply, .strip_use = strip_use, .only_reads = true},
};
REGISTER_COMMAND(convert_command);
