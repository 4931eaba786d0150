#include "codec/stb/read.h"

#include <errno.h>
#include <stb/stb_image.h>

#include "codec/flaws.h"
#include "codec/raster.h"

typedef struct {
    Bytes parts[2];
} StbInput;

// Copies up to `wanted` bytes to `target`, or skips them if `target` is NULL.
static int read_source(void *context, char *target, int wanted) {
    StbInput *source = context;
    size_t done = 0;
    for (Bytes *part = source->parts; part < source->parts + COUNT_OF(source->parts); part++) {
        size_t count = min_size(part->size, (size_t)wanted - done);
        if (count == 0)
            continue;
        if (target)
            memcpy(target + done, part->data, count);
        *part = bytes_from(*part, count);
        done += count;
    }
    return (int)done;
}

static void skip_source(void *context, int count) {
    read_source(context, NULL, count);
}

static int source_is_spent(void *context) {
    const StbInput *source = context;
    return source->parts[0].size + source->parts[1].size == 0;
}

static void *load(StbInput *source, SampleType type, int *width, int *height, int *channels) {
    static const stbi_io_callbacks calls = {
        .read = read_source, .skip = skip_source, .eof = source_is_spent};
    if (type == SAMPLE_F32)
        return stbi_loadf_from_callbacks(&calls, source, width, height, channels, 0);
    if (type == SAMPLE_U16)
        return stbi_load_16_from_callbacks(&calls, source, width, height, channels, 0);
    return stbi_load_from_callbacks(&calls, source, width, height, channels, 0);
}

void stb_decode(Executor *exec, Bytes heading, Bytes body, const char *format, const Image *image) {
    Shape shape = image->shape;
    if (raster_bytes(shape) > INT32_MAX)
        fail(exec->report,
             "%zux%zu is more than stb reads; convert it to PNG or NPY with another tool",
             shape.width, shape.height);
    if (!exec_is_live(exec))
        return;
    StbInput source = {{heading, body}};
    int width = 0, height = 0, channels = 0;
    errno = 0;
    void *pixels = load(&source, shape.type, &width, &height, &channels);
    const char *reason = stbi_failure_reason();
    // stb often blames the file when memory is short.
    if (!pixels && errno == ENOMEM)
        fail_out_of_memory(exec->report);
    else if (!pixels)
        fail(exec->report, "corrupt or unsupported %s file: stb says \"%s\"; export it again",
             format, reason && *reason ? reason : "invalid data");
    else if (!same_shape(shape,
                         (Shape){(size_t)width, (size_t)height, (size_t)channels, shape.type}))
        fail_corrupt(exec->report, format, "its pixels do not match its header");
    else
        raster_read(exec, (Raster){.samples = pixels}, image);
    stbi_image_free(pixels);
}

void decode_with_stb(Executor *exec, const Source *source, const Image *image) {
    stb_decode(exec, (Bytes){0}, source->file, source->codec->name, image);
}
