#include "codec/tiff/handle.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

#include "codec/tiff/tags.h"

enum {
    MAX_ALLOCATION_BYTES = 512 << 20,
};

static Bytes contents(const TiffHandle *handle) {
    return handle->file.data ? handle->file : (Bytes){handle->written, handle->written_size};
}

static tmsize_t read_bytes(thandle_t context, void *target, tmsize_t wanted) {
    TiffHandle *handle = context;
    Bytes rest = bytes_from(contents(handle), handle->position);
    size_t count = min_size(rest.size, (size_t)wanted);
    if (count)
        memcpy(target, rest.data, count);
    handle->position += count;
    return (tmsize_t)count;
}

static tmsize_t write_bytes(thandle_t context, void *source, tmsize_t count) {
    TiffHandle *handle = context;
    size_t end = handle->position + (size_t)count;
    if (end > handle->capacity) {
        uint8_t *grown = realloc(handle->written, 2 * end);
        handle->is_short_of_memory |= !grown;
        if (!grown)
            return -1;
        handle->written = grown;
        handle->capacity = 2 * end;
    }
    memcpy(handle->written + handle->position, source, (size_t)count);
    handle->written_size = max_size(handle->written_size, handle->position = end);
    return count;
}

static toff_t size_of(thandle_t context) {
    return contents(context).size;
}

static toff_t seek(thandle_t context, toff_t offset, int whence) {
    TiffHandle *handle = context;
    return handle->position = offset + (whence == SEEK_SET   ? 0
                                        : whence == SEEK_CUR ? handle->position
                                                             : size_of(handle));
}

static int close_nothing(thandle_t context) {
    (void)context;
    return 0;
}

// Lets libtiff decode straight from the file's bytes, without copying them.
static int map(thandle_t context, void **start, toff_t *size) {
    Bytes file = ((const TiffHandle *)context)->file;
    *start = (void *)file.data;
    *size = file.size;
    return file.data != NULL;
}

static void unmap(thandle_t context, void *start, toff_t size) {
    (void)context, (void)start, (void)size;
}

static int on_error(TIFF *tiff, void *context, const char *module, const char *format,
                    va_list arguments) {
    (void)tiff, (void)module;
    TiffHandle *handle = context;
    handle->is_short_of_memory |= errno == ENOMEM;
    if (!handle->message[0])
        vsnprintf(handle->message, sizeof handle->message, format, arguments);
    if (handle->way_out && (strstr(format, "space for list of custom values") ||
                            strstr(format, "Failed to allocate fields array")))
        longjmp(*handle->way_out, 1);
    return 1;
}

// Treats a decoder's warnings as errors. Other warnings are ignored, because they are about tags,
// which real files get wrong in many harmless ways.
static int on_warning(TIFF *tiff, void *context, const char *module, const char *format,
                      va_list arguments) {
    bool is_about_pixels =
        module && (strcmp(module, "JPEGLib") == 0 || strncmp(module, "Fax", 3) == 0 ||
                   strcmp(module, "PackBitsDecode") == 0);
    return !((TiffHandle *)context)->is_decoding || !is_about_pixels ||
           on_error(tiff, context, module, format, arguments);
}

bool tiff_fail(const TiffHandle *handle, Report *report) {
    if (handle->is_short_of_memory || errno == ENOMEM)
        return fail_out_of_memory(report);
    if (!handle->file.data)
        return fail(report, "cannot encode TIFF: libtiff says \"%s\"", handle->message);
    return fail(
        report,
        "truncated, corrupt or unsupported tif file: libtiff says \"%s\"; copy or export it again",
        handle->message[0] ? handle->message : "invalid data");
}

static bool open_directory(TiffHandle *handle, size_t directory, TIFFOpenOptions *options) {
    // The "O" makes libtiff load the offsets of tiles only as they are needed, and the "h" keeps
    // it from reading the first directory.
    bool is_first = !handle->file.data || directory == tiff_first_directory(handle->file);
    const char *mode = !handle->file.data ? "wl" : is_first ? "rO" : "rOh";
    handle->tiff = TIFFClientOpenExt("image", mode, handle, read_bytes, write_bytes, seek,
                                     close_nothing, size_of, map, unmap, options);
    return handle->tiff && !handle->is_short_of_memory &&
           (is_first || TIFFSetSubDirectory(handle->tiff, directory));
}

// If libtiff 4.5 has no memory to list a tag, or the tags that a compression adds, it keeps its
// count and crashes on its next look at the list. So the handle is then given up, and never freed.
static bool open_or_give_up(TiffHandle *handle, size_t directory, TIFFOpenOptions *options) {
    jmp_buf way_out;
    handle->way_out = &way_out;
    if (setjmp(way_out)) {
        handle->tiff = NULL;
        handle->way_out = NULL;
        handle->is_short_of_memory = true;
        return false;
    }
    bool is_open = open_directory(handle, directory, options);
    handle->way_out = NULL;
    return is_open;
}

bool tiff_handle_open(TiffHandle *handle, size_t directory, Report *report) {
    // Only errno tells whether libtiff failed for lack of memory.
    errno = 0;
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (!options)
        return fail_out_of_memory(report);
    TIFFOpenOptionsSetMaxSingleMemAlloc(options, MAX_ALLOCATION_BYTES);
    TIFFOpenOptionsSetErrorHandlerExtR(options, on_error, handle);
    TIFFOpenOptionsSetWarningHandlerExtR(options, on_warning, handle);
    bool is_open = open_or_give_up(handle, directory, options);
    TIFFOpenOptionsFree(options);
    if (!is_open)
        return tiff_fail(handle, report);
    handle->message[0] = '\0';
    return true;
}

void tiff_handle_close(TiffHandle *handle) {
    if (handle->tiff) {
        // In write mode, libtiff would now write a directory that nobody reads, and would crash if
        // memory is short.
        TIFFSetMode(handle->tiff, O_RDONLY);
        TIFFCleanup(handle->tiff);
    }
    free(handle->written);
    handle->tiff = NULL;
    handle->written = NULL;
}

size_t tiff_short_field(TIFF *tiff, uint32_t tag) {
    uint16_t value = 0;
    TIFFGetFieldDefaulted(tiff, tag, &value);
    return value;
}

size_t tiff_long_field(TIFF *tiff, uint32_t tag) {
    uint32_t value = 0;
    TIFFGetFieldDefaulted(tiff, tag, &value);
    return value;
}

Bytes tiff_chunk_bytes(Bytes file, TIFF *tiff, uint32_t number) {
    size_t offset = TIFFGetStrileOffset(tiff, number), size = TIFFGetStrileByteCount(tiff, number);
    Bytes rest = bytes_from(file, offset);
    return (Bytes){.data = rest.data, .size = offset && size <= rest.size ? size : 0};
}
