#include "codec/format.h"

#include <strings.h>

const char *const writable_format_names[] = {"png", "pfm", "npy", "jpg", "pnm",
                                             "bmp", "tga", "hdr", NULL};

const char *format_name(Format format) {
    if (format_is_writable(format))
        return writable_format_names[format];
    return format == FORMAT_GIF ? "gif" : format == FORMAT_PSD ? "psd" : "unknown";
}

Format format_from_extension(const char *extension) {
    static const struct {
        const char *extension;
        Format format;
    } aliases[] = {{"jpeg", FORMAT_JPG},
                   {"jpe", FORMAT_JPG},
                   {"jfif", FORMAT_JPG},
                   {"pgm", FORMAT_PNM},
                   {"ppm", FORMAT_PNM}};
    for (Format format = FORMAT_PNG; format <= FORMAT_PSD; format++)
        if (strcasecmp(extension, format_name(format)) == 0)
            return format;
    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        if (strcasecmp(extension, aliases[i].extension) == 0)
            return aliases[i].format;
    return FORMAT_NONE;
}

Format default_format(Shape shape) {
    if (shape.type == SAMPLE_U8 || shape.type == SAMPLE_U16)
        return FORMAT_PNG;
    return shape.type == SAMPLE_F32 && !has_alpha(shape) ? FORMAT_PFM : FORMAT_NPY;
}

#define BIT(index) (1U << (index))
#define ANY (~0U)

typedef struct {
    unsigned types, channels; // a bit for each that fits
    size_t max_side, max_bytes;
} Capacity;

// stb's writers count in `int`, and a BMP takes up to four bytes for a grey pixel.
static const Capacity capacities[] = {
    [FORMAT_PNG] = {BIT(SAMPLE_U8) | BIT(SAMPLE_U16), ANY, INT32_MAX, SIZE_MAX},
    [FORMAT_PFM] = {ANY, BIT(1) | BIT(3), SIZE_MAX, SIZE_MAX},
    [FORMAT_NPY] = {ANY, ANY, SIZE_MAX, SIZE_MAX},
    [FORMAT_JPG] = {BIT(SAMPLE_U8), ANY, 65500, SIZE_MAX},
    [FORMAT_PNM] = {BIT(SAMPLE_U8) | BIT(SAMPLE_U16), BIT(1) | BIT(3), SIZE_MAX, SIZE_MAX},
    [FORMAT_BMP] = {BIT(SAMPLE_U8), BIT(1) | BIT(3) | BIT(4), 1 << 24, 500 << 20},
    [FORMAT_TGA] = {BIT(SAMPLE_U8), ANY, UINT16_MAX, INT32_MAX},
    [FORMAT_HDR] = {BIT(SAMPLE_F32), BIT(1) | BIT(3), 1 << 24, INT32_MAX},
};

// The options of `convert` that give a type the format holds.
static const char *type_remedy(const Capacity *capacity, SampleType type) {
    if (capacity->types & BIT(type))
        return "";
    if (capacity->types & BIT(SAMPLE_F32))
        return " --type f32 --rescale";
    if (capacity->types & BIT(SAMPLE_U16))
        return " --type u16 --normalize";
    return type == SAMPLE_U16 ? " --type u8 --rescale" : " --type u8 --normalize";
}

static const char *channels_remedy(const Capacity *capacity, size_t channels) {
    if (capacity->channels & BIT(channels))
        return "";
    if (capacity->channels & BIT(4))
        return " --channels 4";
    return channels == 2 ? " --channels 1" : " --channels 3";
}

bool format_can_hold(Format format, Shape shape, Report *report) {
    const char *name = format_name(format);
    if (!format_is_writable(format))
        return fail(report, "%s is read but not written; choose another format, such as png", name);
    const Capacity *capacity = &capacities[format];
    const char *for_type = type_remedy(capacity, shape.type);
    const char *for_channels = channels_remedy(capacity, shape.channels);
    if (*for_type || *for_channels)
        return fail(report,
                    "%s cannot hold %s samples in %zu channel%s; write %s, or use "
                    "`ncvtool convert%s%s`",
                    name, sample_type_names[shape.type], shape.channels,
                    shape.channels == 1 ? "" : "s", format_name(default_format(shape)), for_type,
                    for_channels);
    if (max_size(shape.width, shape.height) > capacity->max_side ||
        saturating_product(row_bytes(shape), shape.height) > capacity->max_bytes)
        return fail(report, "%s cannot hold an image as large as %zux%zu; write %s", name,
                    shape.width, shape.height,
                    format == FORMAT_PNG ? "npy" : format_name(default_format(shape)));
    return true;
}

void warn_if_extension_misleads(const char *extension, Shape shape, Report *report) {
    bool is_grey = shape.channels == 1;
    if (strcasecmp(extension, is_grey ? "ppm" : "pgm") == 0)
        add_warning(report,
                    "a .%s file is written in %s; `ncvtool convert --channels %d` fits the name",
                    extension, is_grey ? "grey" : "colour", is_grey ? 3 : 1);
}
