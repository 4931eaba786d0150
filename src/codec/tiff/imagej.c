// ImageJ describes a hyperstack in lines of KEY=VALUE. Its channels vary fastest, then Z, then T.
#include <iconv.h>
#include <tiffio.h>

#include "codec/flaws.h"
#include "codec/tiff/resolution.h"
#include "codec/tiff/stack.h"
#include "codec/tiff/tags.h"

enum {
    TAG_IMAGEJ_SIZES = 50838,
    TAG_IMAGEJ_METADATA = 50839,
    LABELS_KIND = 0x6c61626c, // "labl"
    MAX_KINDS = 16,
};

static size_t stated_count(Bytes description, const char *key) {
    Bytes value = text_after(description, key);
    size_t count;
    return take_number(&value, &count) && count ? count : 1;
}

// Returns the label of a plane, in UTF-16. The metadata is a list of blocks, the first of which
// says how many of each kind follow.
static Bytes label_of_plane(Bytes file, size_t directory, size_t plane) {
    RawTag sizes = tiff_find_tag(file, directory, TAG_IMAGEJ_SIZES);
    Bytes blocks = tiff_find_tag(file, directory, TAG_IMAGEJ_METADATA).values;
    RawTag header = {.type = TIFF_LONG, .values = blocks};
    size_t kinds = min_size(tiff_value_at(file, sizes, 0) / 8, MAX_KINDS), block = 1;
    for (size_t kind = 0; kind < kinds; kind++) {
        size_t count = tiff_value_at(file, header, 2 + 2 * kind);
        if (tiff_value_at(file, header, 1 + 2 * kind) == LABELS_KIND && plane < count &&
            block + plane < tiff_value_count(sizes)) {
            for (size_t i = 0; i < block + plane; i++)
                blocks = bytes_from(blocks, tiff_value_at(file, sizes, i));
            blocks.size = min_size(blocks.size, tiff_value_at(file, sizes, block + plane));
            return blocks;
        }
        block += count;
    }
    return (Bytes){0};
}

// A channel's name is the first line of its label.
static const char *read_name(Source *source, size_t directory, size_t plane, Report *report) {
    Bytes label = label_of_plane(source->file, directory, plane);
    if (!label.size)
        return NULL;
    iconv_t converter = iconv_open("UTF-8", source->file.data[0] == 'I' ? "UTF-16LE" : "UTF-16BE");
    if ((intptr_t)converter == -1)
        return NULL;
    char name[MAX_CHANNEL_NAME_BYTES + 1] = "", *from = (char *)label.data, *to = name;
    size_t room = MAX_CHANNEL_NAME_BYTES;
    iconv(converter, &from, &label.size, &to, &room);
    iconv_close(converter);
    return keep_channel_name(source, name, strcspn(name, "\n"), report);
}

// Returns the size of a plane if the only directory is followed by the pixels of all the planes,
// which is how ImageJ stores more than 4 GiB. Returns 0 otherwise.
static size_t contiguous_plane_bytes(const Survey *survey, size_t planes) {
    const Outline *first = survey->outlines;
    Bytes file = survey->file;
    size_t row = divide_up((size_t)first->width * first->samples * first->bits, 8),
           bytes = saturating_product(row, first->height),
           start = tiff_value_at(file, tiff_find_tag(file, first->offset, TIFFTAG_STRIPOFFSETS), 0),
           compression =
               tiff_value_at(file, tiff_find_tag(file, first->offset, TIFFTAG_COMPRESSION), 0);
    return survey->chain_count == 1 && start && compression <= COMPRESSION_NONE &&
                   saturating_product(bytes, planes) <= bytes_from(file, start).size
               ? bytes
               : 0;
}

static Resolution read_resolution(const Survey *survey) {
    const Outline *first = survey->outlines;
    Bytes unit = text_after(first->description, "\nunit="),
          unit_down = text_after(first->description, "\nyunit=");
    return resolution_of(tiff_rational(survey->file, first->offset, TIFFTAG_XRESOLUTION) /
                             metres_in_unit(unit),
                         tiff_rational(survey->file, first->offset, TIFFTAG_YRESOLUTION) /
                             metres_in_unit(unit_down.size ? unit_down : unit));
}

bool tiff_read_imagej(Source *source, const Survey *survey, size_t page, Stack *stack,
                      Report *report) {
    const Outline *first = survey->outlines;
    Bytes text = first->description;
    if (!HAS_AT(text, 0, "ImageJ=") && !HAS_AT(text, 0, "SCIFIO="))
        return true;
    size_t channels = stated_count(text, "\nchannels="), planes = stated_count(text, "\nimages="),
           pages =
               saturating_product(stated_count(text, "\nslices="), stated_count(text, "\nframes="));
    // ImageJ itself ignores dimensions that do not multiply to the number of planes.
    if (saturating_product(channels, pages) != planes) {
        channels = 1;
        pages = planes;
    }
    size_t plane_bytes = planes > 1 ? contiguous_plane_bytes(survey, planes) : 0;
    // Other programs copy the description when they split or join such files.
    if (!plane_bytes && planes != survey->chain_count)
        return planes < survey->chain_count ||
               note_damage(&source->options, report, "tif",
                           "its ImageJ description states %zu planes, but it holds %zu", planes,
                           survey->chain_count);
    stack->page_count = pages;
    stack->resolution = read_resolution(survey);
    if (page >= pages || !check_channel_count(channels, report))
        return !failed(report);
    for (size_t plane = page * channels; plane < (page + 1) * channels; plane++) {
        StackChannel channel = {
            .index = plane_bytes ? 0 : plane,
            .plane_offset = plane * plane_bytes,
            .name = channels > 1 ? read_name(source, first->offset, plane, report) : NULL};
        if (!ARRAY_APPEND(stack->channels, channel, report))
            return false;
    }
    return !failed(report);
}
