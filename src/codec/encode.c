#include "codec/encode.h"

static bool holds_size(const Capacity *capacity, Shape shape) {
    return max_size(shape.width, shape.height) <= capacity->max_side &&
           saturating_product(row_bytes(shape), shape.height) <= capacity->max_bytes;
}

static bool holds_channels(const Capacity *capacity, size_t channels) {
    return capacity->channels & ONLY(min_size(channels, MAX_CHANNELS + 1));
}

// The search always finds a format, because NPY is a default for every type and holds any image.
static const Codec *first_default(Shape shape, bool must_hold_size) {
    const Codec **codec = all_codecs;
    while (!((*codec)->default_types & ONLY(shape.type)) ||
           !holds_channels(&(*codec)->capacity, shape.channels) ||
           (shape.channels > MAX_CHANNELS && !(*codec)->holds_bands) ||
           (must_hold_size && !holds_size(&(*codec)->capacity, shape)))
        codec++;
    return *codec;
}

const Codec *default_format(Shape shape) {
    return first_default(shape, false);
}

// Returns the options of `convert` that give a sample type which the format can hold.
static const char *type_remedy(const Capacity *capacity, SampleType type) {
    if (capacity->types & ONLY(type))
        return "";
    if (capacity->types & ONLY(SAMPLE_F32))
        return " --type f32 --rescale";
    if (capacity->types & ONLY(SAMPLE_U16))
        return " --type u16 --normalize";
    return type == SAMPLE_U16 ? " --type u8 --rescale" : " --type u8 --normalize";
}

static const char *channels_remedy(const Capacity *capacity, size_t channels) {
    if (holds_channels(capacity, channels))
        return "";
    if (capacity->channels & ONLY(4))
        return " --channels 4";
    return channels == 2 ? " --channels 1" : " --channels 3";
}

bool format_holds_samples(const Codec *codec, Shape shape, const char *other, Report *report) {
    const char *for_type = type_remedy(&codec->capacity, shape.type);
    const char *for_channels = channels_remedy(&codec->capacity, shape.channels);
    return (!*for_type && !*for_channels) ||
           fail(
               report,
               "%s cannot hold %s samples in %zu channel%s; write %s, or use `ncvtool convert%s%s`",
               codec->title, sample_type_names[shape.type], shape.channels,
               shape.channels == 1 ? "" : "s", other, for_type, for_channels);
}

bool format_can_hold(const Codec *codec, Shape shape, Report *report) {
    if (!format_holds_samples(codec, shape, default_format(shape)->title, report))
        return false;
    return holds_size(&codec->capacity, shape) ||
           fail(report, "%s cannot hold an image as large as %zux%zu; write %s", codec->title,
                shape.width, shape.height, first_default(shape, true)->title);
}

void encode_images(Executor *exec, const Codec *codec, const WriteOptions *options,
                   const Metadata *metadata, const Image *images, size_t count,
                   EncodedFile *files) {
    if (codec->encode_all)
        codec->encode_all(exec, options, metadata, images, count, files);
    else
        for (size_t i = 0; i < count; i++)
            codec->encode_one(exec, options, metadata, &images[i], &files[i]);
}

bool format_reads_back_as(const Codec *codec, Shape written, Shape read) {
    bool may_lose_alpha = codec->drops_alpha || codec->omits_opaque_alpha;
    return read.width == written.width && read.height == written.height &&
           read.type == (codec->stores_f32 ? SAMPLE_F32 : written.type) &&
           colour_channels(read) == (codec->stores_grey_as_rgb ? 3 : colour_channels(written)) &&
           (has_extra_channel(read) ? has_extra_channel(written)
                                    : !has_extra_channel(written) || may_lose_alpha);
}
