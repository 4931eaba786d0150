#include "codec/heif/decode.h"

#include <errno.h>
#include <libheif/heif.h>
#include <sched.h>

#include "base/shared_library.h"
#include "codec/flaws.h"
#include "codec/heif/picture.h"
#include "image/sample_bits.h"

#define FOR_EACH_FUNCTION(X, L)                                                                    \
    X(L, heif_context_alloc)                                                                       \
    X(L, heif_context_free)                                                                        \
    X(L, heif_context_get_image_handle)                                                            \
    X(L, heif_context_get_primary_image_handle)                                                    \
    X(L, heif_context_read_from_memory_without_copy)                                               \
    X(L, heif_context_set_max_decoding_threads)                                                    \
    X(L, heif_context_set_maximum_image_size_limit)                                                \
    X(L, heif_decode_image)                                                                        \
    X(L, heif_decoding_options_alloc)                                                              \
    X(L, heif_decoding_options_free)                                                               \
    X(L, heif_get_version_number)                                                                  \
    X(L, heif_image_get_bits_per_pixel_range)                                                      \
    X(L, heif_image_get_height)                                                                    \
    X(L, heif_image_get_plane_readonly)                                                            \
    X(L, heif_image_get_width)                                                                     \
    X(L, heif_image_handle_release)                                                                \
    X(L, heif_image_has_channel)                                                                   \
    X(L, heif_image_release)                                                                       \
    X(L, heif_init)

DEFINE_SHARED_LIBRARY(heif, FOR_EACH_FUNCTION, .title = "libheif", .soname = "libheif.so.1",
                      .package = "libheif1");

static bool is_ok(struct heif_error error, const Source *source, Report *report) {
    const char *format = source->codec->name;
    bool is_av1 = PARSED(source, const HeifPicture)->is_av1;
    if (error.code == heif_error_Ok)
        return true;
    int length = (int)strcspn(error.message, "\n");
    if (error.subcode == heif_suberror_Unsupported_codec)
        return fail(
            blame_system(report), "this libheif has no decoder for %s; install the package %s",
            is_av1 ? "AV1" : "HEVC", is_av1 ? "libheif-plugin-dav1d" : "libheif-plugin-libde265");
    if (error.subcode == heif_suberror_End_of_data && error.code == heif_error_Invalid_input)
        return fail_truncated(report, format);
    if (error.subcode == heif_suberror_Security_limit_exceeded)
        return fail(
            report,
            "it is larger than its header states, or than libheif reads (%.*s); export it again",
            length, error.message);
    if (error.subcode == heif_suberror_Invalid_image_size)
        return fail_corrupt(report, format,
                            "its pixels do not have the size that its header states");
    // libheif reports a plane that it could not allocate as an unsupported conversion.
    if (errno == ENOMEM || error.code == heif_error_Memory_allocation_error)
        return fail_out_of_memory(report);
    if (error.code == heif_error_Unsupported_feature ||
        error.code == heif_error_Unsupported_filetype)
        return fail(report, "libheif cannot read it (%.*s); convert it to PNG with another tool",
                    length, error.message);
    return fail_corrupt(report, format, "libheif cannot decode it (%.*s)", length, error.message);
}

static Bytes edited_file(Executor *host, const HeifPicture *picture) {
    Bytes file = picture->file;
    if (!picture->edit_count)
        return file;
    uint8_t *copy = exec_alloc(host, file.size);
    if (exec_is_live(host)) {
        memcpy(copy, file.data, file.size);
        for (const FileEdit *edit = picture->edits; edit < picture->edits + picture->edit_count;
             edit++)
            memcpy(copy + edit->offset, edit->added.data, edit->added.size);
    }
    return (Bytes){copy, file.size};
}

// libheif has dav1d start a thread for each CPU that the caller may run on, and has no option for
// that. So this keeps the calling thread to `count` CPUs. It returns whether it has changed them
// from `allowed`.
static bool keep_to_cpus(size_t count, cpu_set_t *allowed) {
    int current = sched_getcpu();
    if (current < 0 || sched_getaffinity(0, sizeof *allowed, allowed) != 0 ||
        (size_t)CPU_COUNT(allowed) <= count)
        return false;
    cpu_set_t kept;
    CPU_ZERO(&kept);
    for (size_t cpu = (size_t)current % CPU_SETSIZE; count; cpu = (cpu + 1) % CPU_SETSIZE) {
        if (CPU_ISSET(cpu, allowed)) {
            CPU_SET(cpu, &kept);
            count--;
        }
    }
    return sched_setaffinity(0, sizeof kept, &kept) == 0;
}

// Unless it is strict, libheif 1.21 and later leaves a grid's damaged tiles black. But it then also
// refuses the reserved colour codes that some encoders write, which do no harm.
static struct heif_error decode_strictly(const struct heif_image_handle *handle, bool is_as_coded,
                                         struct heif_image **planes) {
    enum heif_colorspace space = is_as_coded ? heif_colorspace_undefined : heif_colorspace_RGB;
    enum heif_chroma chroma = is_as_coded ? heif_chroma_undefined : heif_chroma_444;
    struct heif_decoding_options *options = heif.heif_decoding_options_alloc();
    options->strict_decoding = true;
    struct heif_error error = heif.heif_decode_image(handle, planes, space, chroma, options);
    heif.heif_decoding_options_free(options);
    bool is_about_codes = error.subcode == heif_suberror_Unknown_NCLX_color_primaries ||
                          error.subcode == heif_suberror_Unknown_NCLX_transfer_characteristics ||
                          error.subcode == heif_suberror_Unknown_NCLX_matrix_coefficients;
    return is_about_codes ? heif.heif_decode_image(handle, planes, space, chroma, NULL) : error;
}

// Returns planes of red, green, blue and perhaps alpha, or NULL after a failure. Grey of a limited
// range is asked for as it is coded, since only some versions of libheif would expand it.
static struct heif_image *decode_planes(const Source *source, Bytes file, size_t threads,
                                        Report *report) {
    const HeifPicture *picture = PARSED(source, const HeifPicture);
    struct heif_context *context = heif.heif_context_alloc();
    struct heif_image_handle *handle = NULL;
    struct heif_image *planes = NULL;
    errno = 0;
    // Some writers mark the primary picture as a thumbnail, which libheif does not find by its ID.
    if (is_ok(heif.heif_context_read_from_memory_without_copy(context, file.data, file.size, NULL),
              source, report) &&
        is_ok(picture->is_primary
                  ? heif.heif_context_get_primary_image_handle(context, &handle)
                  : heif.heif_context_get_image_handle(context, picture->id, &handle),
              source, report)) {
        // Grids and coded pictures state their sizes again, and must keep to what was counted.
        heif.heif_context_set_maximum_image_size_limit(context, (int)picture->max_side);
        // With 0, the tiles are decoded on the calling thread.
        heif.heif_context_set_max_decoding_threads(context, threads > 1 ? (int)threads : 0);
        cpu_set_t allowed;
        bool is_kept = picture->is_av1 && keep_to_cpus(threads, &allowed);
        is_ok(decode_strictly(handle, picture->has_limited_grey, &planes), source, report);
        if (is_kept)
            sched_setaffinity(0, sizeof allowed, &allowed);
        heif.heif_image_handle_release(handle);
    }
    heif.heif_context_free(context);
    return planes;
}

typedef struct {
    const uint8_t *samples;
    size_t pitch;
    unsigned bits;
    bool is_limited;
} Plane;

typedef struct {
    Plane planes[MAX_CHANNELS];
    const Image *image;
    bool is_premultiplied;
} Interleaving;

static bool find_planes(const struct heif_image *decoded, const Source *source, Plane *planes,
                        Report *report) {
    enum {
        FIRST_VERSION_TO_EXPAND = 0x01100000, // This is 1.16.
    };
    const HeifPicture *picture = PARSED(source, const HeifPicture);
    Shape shape = source->shape;
    // Some versions give a grid as RGB, whatever is asked for.
    bool has_luma = heif.heif_image_has_channel(decoded, heif_channel_Y);
    bool is_grey_limited = picture->has_limited_grey &&
                           (has_luma || heif.heif_get_version_number() < FIRST_VERSION_TO_EXPAND);
    for (size_t c = 0; c < shape.channels; c++) {
        bool is_alpha = c == colour_channels(shape);
        enum heif_channel channel = is_alpha   ? heif_channel_Alpha
                                    : has_luma ? heif_channel_Y
                                               : heif_channel_R + c;
        int pitch = 0, bits = heif.heif_image_get_bits_per_pixel_range(decoded, channel);
        const uint8_t *samples = heif.heif_image_get_plane_readonly(decoded, channel, &pitch);
        if (!samples || (size_t)heif.heif_image_get_width(decoded, channel) != shape.width ||
            (size_t)heif.heif_image_get_height(decoded, channel) != shape.height)
            return is_alpha
                       ? fail_unsupported(report, "alpha of another size than its picture")
                       : fail_corrupt(report, source->codec->name,
                                      "its pixels do not have the size that its header states");
        if (bits < 8 || bits > 16 || (!is_alpha && (bits > 8) != (shape.type == SAMPLE_U16)))
            return fail_corrupt(report, source->codec->name,
                                "its pixels do not have the depth that its header states");
        planes[c] = (Plane){.samples = samples,
                            .pitch = (size_t)pitch,
                            .bits = (unsigned)bits,
                            .is_limited = is_alpha ? picture->has_limited_alpha : is_grey_limited};
    }
    return true;
}

static unsigned in_full_range(unsigned sample, unsigned bits) {
    size_t black = (size_t)16 << (bits - 8), span = (size_t)219 << (bits - 8);
    size_t level = min_size(max_size(sample, black) - black, span);
    return (unsigned)((level * ((1U << bits) - 1) + span / 2) / span);
}

// A sample's bits are repeated to fill 16, so that white stays white and opaque stays opaque.
static void copy_plane_row(Plane plane, size_t y, Shape shape, uint8_t *target) {
    const uint8_t *row = plane.samples + y * plane.pitch;
    size_t bytes = sample_bytes(shape.type), step = shape.channels;
    if (plane.bits == 8 && bytes == 1 && !plane.is_limited) {
        for (size_t x = 0; x < shape.width; x++)
            target[x * step] = row[x];
        return;
    }
    for (size_t x = 0; x < shape.width; x++) {
        unsigned sample = plane.bits > 8 ? ((const uint16_t *)row)[x] : row[x];
        sample = plane.is_limited ? in_full_range(sample, plane.bits) : sample;
        unsigned wide = sample << (16 - plane.bits) | sample >> (2 * plane.bits - 16);
        store_bits(target, x * step, bytes, bytes == 1 ? wide >> 8 : wide);
    }
}

static void divide_by_alpha(uint8_t *pixel, Shape shape) {
    size_t bytes = sample_bytes(shape.type), colours = colour_channels(shape);
    size_t full = bytes == 1 ? UINT8_MAX : UINT16_MAX;
    for (size_t x = 0; x < shape.width; x++, pixel += pixel_bytes(shape)) {
        size_t alpha = load_bits(pixel, colours, bytes);
        for (size_t c = 0; alpha && c < colours; c++)
            store_bits(pixel, c, bytes,
                       min_size((load_bits(pixel, c, bytes) * full + alpha / 2) / alpha, full));
    }
}

static void interleave_rows(void *context, size_t first_row, size_t end_row) {
    const Interleaving *job = context;
    Shape shape = job->image->shape;
    for (size_t y = first_row; y < end_row; y++) {
        uint8_t *row = image_row(job->image, y);
        for (size_t c = 0; c < shape.channels; c++)
            copy_plane_row(job->planes[c], y, shape, row + c * sample_bytes(shape.type));
        if (job->is_premultiplied)
            divide_by_alpha(row, shape);
    }
}

void heif_decode_picture(Executor *host, const Source *source, const Image *image) {
    const HeifPicture *picture = PARSED(source, const HeifPicture);
    Bytes file = edited_file(host, picture);
    if (!exec_is_live(host) ||
        !shared_library_load(&heif_library, source->codec->title, host->report))
        return;
    // The first call loads the plug-ins, and later ones only count. If a plug-in is broken,
    // decoding says which decoder is missing.
    heif.heif_init(NULL);
    size_t threads = min_size(thread_pool_size(host->threads) - 1, source->max_helpers) + 1;
    struct heif_image *decoded = decode_planes(source, file, threads, host->report);
    Interleaving job = {.image = image, .is_premultiplied = picture->is_premultiplied};
    if (decoded && find_planes(decoded, source, job.planes, host->report))
        exec_for_bands(host, image->shape.height, 2 * row_bytes(image->shape), interleave_rows,
                       &job);
    if (decoded)
        heif.heif_image_release(decoded);
}
