// A NumPy array file has a magic string, a version, a Python dictionary in text, and then the
// samples.
#include <stdio.h>

#include "codec/flaws.h"
#include "codec/joined.h"
#include "codec/raster.h"

enum {
    VERSION_OFFSET = 6,
    LENGTH_OFFSET = 8,
    MAX_AXES = 3,
    HEADING_BYTES = 128, // a multiple of 64, as NumPy asks, with room for any shape
};

typedef struct {
    Shape shape;
    Raster raster;
    size_t present_bytes;
    bool is_bool;
} Npy;

static char kind_of(SampleType type) {
    return (char)(sample_is_float(type) ? 'f' : sample_is_signed(type) ? 'i' : 'u');
}

// Takes white space off the front, and then `token` if it comes next.
static bool take(Bytes *text, const char *token) {
    while (text->size && is_space(text->data[0]))
        *text = bytes_from(*text, 1);
    bool found = bytes_match(*text, 0, token, strlen(token));
    if (found)
        *text = bytes_from(*text, strlen(token));
    return found;
}

static bool take_quote(Bytes *text) {
    return take(text, "'") || take(text, "\"");
}

static bool find_value(Bytes dictionary, const char *key, Bytes *value) {
    const uint8_t *found = memmem(dictionary.data, dictionary.size, key, strlen(key));
    if (!found)
        return false;
    *value = bytes_from(dictionary, (size_t)(found - dictionary.data) + strlen(key));
    return take_quote(value) && take(value, ":");
}

static bool parse_type(Bytes text, Npy *npy, Report *report) {
    const char *remedy = "save it as integers, float32 or float64 with astype()";
    if (!take_quote(&text))
        return fail(report, "an NPY array of records is not supported; %s", remedy);
    npy->raster.big_endian = take(&text, ">");
    if (!npy->raster.big_endian && !take(&text, "<") && !take(&text, "|"))
        take(&text, "=");
    char kind = (char)big_endian_at(text, 0, 1);
    size_t size = 0;
    text = bytes_from(text, 1);
    take_number(&text, &size);
    npy->is_bool = kind == 'b' && size == 1;
    for (SampleType type = SAMPLE_U8; type <= SAMPLE_F64; type++) {
        npy->shape.type = type;
        if (npy->is_bool || (kind == kind_of(type) && size == sample_bytes(type)))
            return true;
    }
    const char *what = kind == 'f'   ? (size == 2 ? "float16" : "long double")
                       : kind == 'c' ? "complex numbers"
                                     : "objects, text or dates";
    return fail(report, "an NPY array of %s is not supported; %s", what, remedy);
}

static bool parse_shape(Bytes text, Npy *npy, Report *report) {
    size_t sides[MAX_AXES] = {1, 1, 1}, axes = 0, side = 0;
    bool opened = take(&text, "(");
    for (; take(&text, "") && take_number(&text, &side); axes++) {
        if (axes < MAX_AXES)
            sides[axes] = side;
        // Python 2 wrote an L after long integers.
        take(&text, "L");
        take(&text, ",");
    }
    if (!opened || !take(&text, ")"))
        return fail_corrupt(report, "npy", "its shape is not a tuple of whole numbers");
    if (axes == 0 || axes > MAX_AXES)
        return fail(report,
                    "an NPY array with %zu axes is not an image; save it as (H,W) or (H,W,C)",
                    axes);
    if (sides[2] == 0 || sides[2] > MAX_BANDS)
        return fail(report,
                    "the NPY shape (%zu,%zu,%zu) is not (H,W,C) with 1 to 1024 bands; if the "
                    "channels come first, save array.transpose(1, 2, 0)",
                    sides[0], sides[1], sides[2]);
    npy->shape.height = axes == 1 ? 1 : sides[0];
    npy->shape.width = axes == 1 ? sides[0] : sides[1];
    npy->shape.channels = sides[2];
    return true;
}

static bool parse(Bytes file, Npy *npy, Report *report) {
    uint32_t version = big_endian_at(file, VERSION_OFFSET, 1);
    size_t length_bytes = version == 1 ? 2 : 4, start = LENGTH_OFFSET + length_bytes;
    size_t length = little_endian_at(file, LENGTH_OFFSET, length_bytes);
    if (file.size >= start && (version < 1 || version > 3))
        return fail_corrupt(report, "npy", "its version is not 1, 2 or 3");
    if (file.size < start + length)
        return fail_truncated(report, "npy");
    Bytes dictionary = {file.data + start, length}, type, order, shape;
    if (!find_value(dictionary, "descr", &type) || !find_value(dictionary, "shape", &shape) ||
        !find_value(dictionary, "fortran_order", &order))
        return fail_corrupt(report, "npy", "its header lacks descr, fortran_order or shape");
    npy->raster.column_major = take(&order, "True");
    if (!npy->raster.column_major && !take(&order, "False"))
        return fail_corrupt(report, "npy", "its fortran_order is neither True nor False");
    npy->raster.samples = file.data + start + length;
    npy->present_bytes = file.size - start - length;
    return parse_type(type, npy, report) && parse_shape(shape, npy, report);
}

static Bytes after_samples(const Npy *npy) {
    return bytes_from((Bytes){npy->raster.samples, npy->present_bytes}, raster_bytes(npy->shape));
}

static bool open_npy(Source *source, Report *report) {
    Npy npy = {0};
    if (!parse(source->file, &npy, report) || !check_not_joined(after_samples(&npy), report))
        return false;
    *PARSED(source, Npy) = npy;
    source->shape = npy.shape;
    // PyTorch puts the channels first, which would pass for a few rows of very many bands.
    Shape shape = npy.shape;
    if (shape.height <= MAX_CHANNELS && min_size(shape.width, shape.channels) > MAX_CHANNELS &&
        8 * shape.channels >= shape.width && source->options.last_band != LAST_BAND_DATA)
        return fail(
            report,
            "the NPY shape (%zu,%zu,%zu) looks as if the channels come first; save array.transpose(1, 2, 0), or add --last-band data if these are %zu bands",
            shape.height, shape.width, shape.channels, shape.channels);
    return check_stated_size(source, raster_bytes(npy.shape), npy.present_bytes, report);
}

static void decode_npy(Executor *exec, const Source *source, const Image *image) {
    Npy npy = *PARSED(source, const Npy);
    raster_read(exec, npy.raster, image);
    // NumPy takes any byte but 0 for True, and Pillow's one-bit images store 255.
    for (size_t y = 0; npy.is_bool && y < image->shape.height && exec_is_live(exec); y++)
        for (uint8_t *at = image_row(image, y), *end = at + row_bytes(npy.shape); at < end; at++)
            *at = *at != 0;
}

static StripPlan plan_npy_strips(const Source *source, size_t threads) {
    (void)threads;
    const Npy *npy = PARSED(source, const Npy);
    return (StripPlan){.rows = !npy->is_bool && !npy->raster.column_major,
                       .cell_width = source->shape.width};
}

static StripReader *open_npy_strips(const Source *source, Executor *host) {
    return raster_open_strips(PARSED(source, const Npy)->raster, source->shape, host->report);
}

static void encode_npy(Executor *host, const WriteOptions *options, const Metadata *metadata,
                       const Image *image, EncodedFile *file) {
    (void)options, (void)metadata;
    enum {
        START = LENGTH_OFFSET + 2
    };
    Shape shape = image->shape;
    size_t size = sample_bytes(shape.type);
    char heading[HEADING_BYTES] = "\x93NUMPY\x01";
    char last_axis[24] = "";
    if (shape.channels > 1)
        snprintf(last_axis, sizeof last_axis, ", %zu", shape.channels);
    heading[LENGTH_OFFSET] = HEADING_BYTES - START;
    int length = snprintf(heading + START, HEADING_BYTES - START,
                          "{'descr': '%c%c%zu', 'fortran_order': False, 'shape': (%zu, %zu%s), }",
                          size == 1 ? '|' : '<', kind_of(shape.type), size, shape.height,
                          shape.width, last_axis);
    memset(heading + START + length, ' ', (size_t)(HEADING_BYTES - START - length));
    heading[HEADING_BYTES - 1] = '\n';
    raster_write(host, (Bytes){(uint8_t *)heading, sizeof heading}, (Raster){0}, image, file);
}

static bool has_signature(Bytes file) {
    return HAS_AT(file, 0, "\x93NUMPY");
}

static Bytes after_end(Bytes bytes) {
    Npy npy = {0};
    return parse(bytes, &npy, &(Report){0}) ? after_samples(&npy) : (Bytes){0};
}

static const Codec npy_codec = {
    .name = "npy",
    .title = "NPY",
    .rank = 30,
    .has_signature = has_signature,
    .after_end = after_end,
    .open = open_npy,
    .decode = decode_npy,
    .plan_strips = plan_npy_strips,
    .open_strips = open_npy_strips,
    .holds_bands = true,
    .encode_one = encode_npy,
    .capacity = {.types = EVERY, .channels = EVERY, .max_side = SIZE_MAX, .max_bytes = SIZE_MAX},
    .holds_only_pixels = true,
    .default_types = EVERY,
};
REGISTER_CODEC(npy_codec);
