// A PGM, PPM or PFM file has a magic number, a width, a height and one more field in text, and then
// the samples.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "codec/flaws.h"
#include "codec/joined.h"
#include "codec/raster.h"
#include "codec/stb/read.h"

enum {
    FIELD_BYTES = 64,
    HEADING_BYTES = 64,
};

typedef struct {
    Shape shape;
    double last_field; // the greatest sample of a PNM; the scale and byte order of a PFM
    Bytes samples;
} Netpbm;

static void skip_comment(Bytes *text) {
    if (HAS_AT(*text, 0, "#"))
        while (text->size && text->data[0] != '\n' && text->data[0] != '\r')
            *text = bytes_from(*text, 1);
}

static void skip_space(Bytes *text) {
    for (skip_comment(text); text->size && is_space(text->data[0]); skip_comment(text))
        *text = bytes_from(*text, 1);
}

static Bytes take_field(Bytes *text) {
    skip_space(text);
    Bytes field = {text->data, 0};
    while (field.size < text->size && !is_space(field.data[field.size]) &&
           field.data[field.size] != '#')
        field.size++;
    *text = bytes_from(*text, field.size);
    return field;
}

static bool parse_whole(Bytes field, size_t *number) {
    return take_number(&field, number) && field.size == 0;
}

static bool parse_real(Bytes field, double *number) {
    char text[FIELD_BYTES] = "", *end = NULL;
    memcpy(text, field.data, min_size(field.size, sizeof text - 1));
    *number = strtod(text, &end);
    return (size_t)(end - text) == field.size && isfinite(*number);
}

// Skips the white space that ends the header. That is normally one byte, since the first sample can
// look like white space too. More is skipped only if the header's other lines also end in CR LF, or
// if the samples then fill the file exactly.
static Bytes skip_header_end(Bytes file, Bytes text, size_t expected) {
    size_t blanks = 1, surplus = text.size - min_size(expected, text.size);
    while (blanks < text.size && is_space(text.data[blanks]))
        blanks++;
    if (HAS_AT(text, 0, "\r\n") && memmem(file.data, file.size - text.size, "\r\n", 2))
        return bytes_from(text, 2);
    return bytes_from(text, surplus > 1 && surplus <= blanks ? surplus : 1);
}

static bool is_pfm(Bytes file) {
    return file.data[1] == 'f' || file.data[1] == 'F';
}

static bool parse(Bytes file, const char *format, Netpbm *netpbm, Report *report) {
    uint8_t kind = file.data[1];
    if (strchr("12347", kind))
        return fail_unsupported(report, kind == '7'                  ? "PAM"
                                        : kind == '1' || kind == '4' ? "PBM"
                                                                     : "plain-text PGM or PPM");
    Shape *shape = &netpbm->shape;
    Bytes text = bytes_from(file, 2);
    Bytes width = take_field(&text), height = take_field(&text), last = take_field(&text);
    skip_comment(&text);
    if (text.size == 0)
        return fail_truncated(report, format);
    if (!parse_whole(width, &shape->width) || !parse_whole(height, &shape->height))
        return fail_corrupt(report, format, "its width and height are not whole numbers");
    shape->channels = file.data[1] == '6' || file.data[1] == 'F' ? 3 : 1;
    if (is_pfm(file)) {
        if (!parse_real(last, &netpbm->last_field) || netpbm->last_field == 0)
            return fail_corrupt(report, format, "its scale is zero or not a number");
        shape->type = SAMPLE_F32;
    } else {
        size_t greatest = 0;
        if (!parse_whole(last, &greatest) || greatest == 0 || greatest > UINT16_MAX)
            return fail_corrupt(report, format, "its greatest sample is not from 1 to 65535");
        netpbm->last_field = (double)greatest;
        shape->type = greatest > UINT8_MAX ? SAMPLE_U16 : SAMPLE_U8;
    }
    netpbm->samples = skip_header_end(file, text, raster_bytes(*shape));
    return true;
}

// Skips any white space and comments too.
static Bytes after_samples(const Netpbm *netpbm) {
    Bytes rest = bytes_from(netpbm->samples, raster_bytes(netpbm->shape));
    skip_space(&rest);
    return rest;
}

static bool open_netpbm(Source *source, Report *report) {
    Netpbm netpbm = {0};
    if (!parse(source->file, source->codec->name, &netpbm, report) ||
        !check_not_joined(after_samples(&netpbm), report))
        return false;
    *PARSED(source, Netpbm) = netpbm;
    source->shape = netpbm.shape;
    if (!is_pfm(source->file) && netpbm.last_field < sample_full_range(netpbm.shape.type))
        source->metadata.maxval = (unsigned)netpbm.last_field;
    if (source->options.prefer_stb && netpbm.shape.type == SAMPLE_U8)
        source->heap_bytes = stb_heap_bytes(netpbm.shape);
    if (is_pfm(source->file) && fabs(netpbm.last_field) != 1)
        add_warning(
            report,
            "the PFM scale %g is not applied when the file is read; `ncvtool convert --scale %g` multiplies the samples by it",
            fabs(netpbm.last_field), fabs(netpbm.last_field));
    return check_stated_size(source, raster_bytes(netpbm.shape), netpbm.samples.size, report);
}

static Bytes format_heading(char text[HEADING_BYTES], char kind, Shape shape,
                            const char *last_field) {
    int size = snprintf(text, HEADING_BYTES, "P%c\n%zu %zu\n%s\n", kind, shape.width, shape.height,
                        last_field);
    return (Bytes){(uint8_t *)text, (size_t)size};
}

static Raster raster_of(const Source *source) {
    const Netpbm *netpbm = PARSED(source, const Netpbm);
    return (Raster){.samples = netpbm->samples.data,
                    .big_endian = !is_pfm(source->file) || netpbm->last_field > 0,
                    .bottom_up = is_pfm(source->file)};
}

static void decode_netpbm(Executor *exec, const Source *source, const Image *image) {
    Bytes file = source->file;
    Netpbm netpbm = *PARSED(source, const Netpbm);
    // stb gets the byte order of 16-bit samples wrong, so it only reads 8-bit files. It also
    // misjudges where some headers end, so it gets a rebuilt one.
    if (source->options.prefer_stb && image->shape.type == SAMPLE_U8) {
        char text[HEADING_BYTES];
        Bytes heading = format_heading(text, (char)file.data[1], image->shape, "255");
        stb_decode(exec, heading, netpbm.samples, source->codec->name, image);
        return;
    }
    raster_read(exec, raster_of(source), image);
}

static StripPlan plan_netpbm_strips(const Source *source, size_t threads) {
    (void)threads;
    return (StripPlan){.rows = 1, .cell_width = source->shape.width};
}

static StripReader *open_netpbm_strips(const Source *source, Executor *host) {
    return raster_open_strips(raster_of(source), source->shape, host->report);
}

static void write_netpbm(Executor *host, char kind, const char *last_field, Raster layout,
                         const Image *image, EncodedFile *file) {
    char text[HEADING_BYTES];
    raster_write(host, format_heading(text, kind, image->shape, last_field), layout, image, file);
}

static bool stays_within(const Image *image, unsigned maxval) {
    unsigned greatest = 0;
    for (size_t y = 0; y < image->shape.height; y++) {
        const void *row = image_row(image, y);
        for (size_t i = 0; i < row_samples(image->shape); i++) {
            unsigned sample = image->shape.type == SAMPLE_U8 ? ((const uint8_t *)row)[i]
                                                             : ((const uint16_t *)row)[i];
            greatest = sample > greatest ? sample : greatest;
        }
    }
    return greatest <= maxval;
}

static void encode_pnm(Executor *host, const WriteOptions *options, const Metadata *metadata,
                       const Image *image, EncodedFile *file) {
    (void)options;
    unsigned full = (unsigned)sample_full_range(image->shape.type);
    unsigned maxval = metadata->maxval ? metadata->maxval : full;
    if (maxval < full && exec_is_live(host) && !stays_within(image, maxval)) {
        add_warning(
            host->report,
            "samples exceed the input's maxval of %u, so the result's maxval is %u and it looks darker",
            maxval, full);
        maxval = full;
    }
    char field[16];
    snprintf(field, sizeof field, "%u", maxval);
    write_netpbm(host, image->shape.channels == 1 ? '5' : '6', field, (Raster){.big_endian = true},
                 image, file);
}

static void warn_of_netpbm_extras(const Source *old, Shape shape, const Metadata *metadata,
                                  const WriteOptions *options, FileEdit *edit, Report *report) {
    (void)shape, (void)metadata, (void)options, (void)edit;
    Bytes samples = PARSED(old, const Netpbm)->samples;
    if (memchr(old->file.data, '#', old->file.size - samples.size))
        warn_of_loss(report, "its comments");
    if (after_samples(PARSED(old, const Netpbm)).size)
        warn_of_loss(report, "the frames or data after its first image");
}

typedef struct {
    const Image *source, *target;
    _Atomic bool inexact;
} FloatCast;

// f32 rounds a wide type's greatest value upward, so comparing with that first keeps the cast back
// to the integer in range.
#define INTEGER_SURVIVES(Type, greatest)                                                           \
    ((sizeof(Type) <= 2 || target[i] < (float)(greatest)) && (Type)target[i] == source[i])
#define FLOAT_SURVIVES(Type) ((Type)target[i] == source[i] || isnan(target[i]))
#define CAST_CASE(enumerator, Type, survives)                                                      \
    case enumerator:                                                                               \
        for (size_t i = 0; i < count; i++) {                                                       \
            const Type *source = row;                                                              \
            target[i] = (float)source[i];                                                          \
            exact &= (survives);                                                                   \
        }                                                                                          \
        break;
#define INTEGER_CASE(enumerator, name, Type, least, greatest)                                      \
    CAST_CASE(enumerator, Type, INTEGER_SURVIVES(Type, greatest))
#define FLOAT_CASE(enumerator, name, Type, least, greatest)                                        \
    CAST_CASE(enumerator, Type, FLOAT_SURVIVES(Type))

// Returns whether every value came through unchanged.
static bool cast_row(float *target, const void *row, SampleType type, size_t count) {
    bool exact = true;
    switch (type) {
        FOR_EACH_INTEGER_TYPE(INTEGER_CASE)
        FOR_EACH_FLOAT_TYPE(FLOAT_CASE)
    }
    return exact;
}

static void cast_rows(void *context, size_t first_row, size_t end_row) {
    FloatCast *cast = context;
    Shape shape = cast->source->shape;
    bool exact = true;
    for (size_t y = first_row; y < end_row; y++)
        exact &= cast_row((float *)image_row(cast->target, y), image_row(cast->source, y),
                          shape.type, row_samples(shape));
    if (!exact)
        cast->inexact = true;
}

static void encode_pfm(Executor *host, const WriteOptions *options, const Metadata *metadata,
                       const Image *image, EncodedFile *file) {
    (void)options, (void)metadata;
    Image floats = *image;
    if (image->shape.type != SAMPLE_F32) {
        floats.shape.type = SAMPLE_F32;
        floats = exec_alloc_image(host, floats.shape);
        FloatCast cast = {.source = image, .target = &floats, .inexact = false};
        exec_for_bands(host, floats.shape.height, 2 * row_bytes(floats.shape), cast_rows, &cast);
        if (cast.inexact)
            add_warning(
                host->report,
                "PFM holds f32, which rounds some of these %s values; write NPY to keep them",
                sample_type_names[image->shape.type]);
    }
    write_netpbm(host, floats.shape.channels == 1 ? 'f' : 'F', "-1.0", (Raster){.bottom_up = true},
                 &floats, file);
}

static bool starts_as(Bytes file, const char *kinds) {
    return file.size >= 3 && file.data[0] == 'P' && file.data[1] && strchr(kinds, file.data[1]) &&
           (is_space(file.data[2]) || file.data[2] == '#');
}

static bool has_pnm_signature(Bytes file) {
    return starts_as(file, "1234567");
}

static bool has_pfm_signature(Bytes file) {
    return starts_as(file, "fF");
}

static Bytes after_end(Bytes bytes) {
    Netpbm netpbm = {0};
    return parse(bytes, "pnm", &netpbm, &(Report){0}) ? after_samples(&netpbm) : (Bytes){0};
}

// Warns if the extension contradicts the image, since .pgm means grey and .ppm means colour.
static void check_pnm_extension(const char *extension, Shape shape, Report *report) {
    bool is_grey = shape.channels == 1;
    if (strcasecmp(extension, is_grey ? "ppm" : "pgm") == 0)
        add_warning(
            report,
            "this .%s file is written in %s, which its extension does not suggest; to make it match, use `ncvtool convert --channels %d`",
            extension, is_grey ? "grey" : "colour", is_grey ? 3 : 1);
}

static const Codec pnm_codec = {
    .name = "pnm",
    .title = "PNM",
    .rank = 50,
    .has_signature = has_pnm_signature,
    .after_end = after_end,
    .open = open_netpbm,
    .decode = decode_netpbm,
    .plan_strips = plan_netpbm_strips,
    .open_strips = open_netpbm_strips,
    .has_weak_signature = true,
    .other_extensions = (const char *const[]){"pgm", "ppm", NULL},
    .encode_one = encode_pnm,
    .capacity = {.types = ONLY(SAMPLE_U8) | ONLY(SAMPLE_U16),
                 .channels = ONLY(1) | ONLY(3),
                 .max_side = SIZE_MAX,
                 .max_bytes = SIZE_MAX},
    .states_maxval = true,
    .carry_over = warn_of_netpbm_extras,
    .check_extension = check_pnm_extension,
};
REGISTER_CODEC(pnm_codec);

static const Codec pfm_codec = {
    .name = "pfm",
    .title = "PFM",
    .rank = 20,
    .has_signature = has_pfm_signature,
    .after_end = after_end,
    .open = open_netpbm,
    .decode = decode_netpbm,
    .plan_strips = plan_netpbm_strips,
    .open_strips = open_netpbm_strips,
    .has_weak_signature = true,
    .encode_one = encode_pfm,
    .carry_over = warn_of_netpbm_extras,
    .capacity = {.types = EVERY,
                 .channels = ONLY(1) | ONLY(3),
                 .max_side = SIZE_MAX,
                 .max_bytes = SIZE_MAX},
    .default_types = ONLY(SAMPLE_F32),
    .stores_f32 = true,
};
REGISTER_CODEC(pfm_codec);
