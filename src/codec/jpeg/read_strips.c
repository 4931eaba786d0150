#include "codec/jpeg/read_strips.h"

#include "base/array.h"
#include "codec/jpeg/ending.h"
#include "codec/jpeg/extent.h"
#include "codec/jpeg/joined.h"
#include "codec/jpeg/read_large_avx2.h"
#include "codec/jpeg/read_libjpeg.h"
#include "codec/jpeg/stage.h"
#include "codec/jpeg/tables.h"

enum {
    MIN_STREAMED_PIXELS = 1 << 24,
    MAX_SEARCHED_BYTES = 32 << 20,
    LIBJPEG_BYTES_PER_COLUMN = 256,
};

typedef struct {
    StripReader reader;
    const Source *source;
    LargeJpeg *large;
    LibjpegReader library;
    uint8_t inks[];
} JpegStrips;

StripPlan jpeg_plan_strips(const Source *source, size_t threads) {
    (void)threads;
    const JpegFile *jpeg = PARSED(source, const JpegFile);
    if (!jpeg->has_one_scan)
        return (StripPlan){0};
    return (StripPlan){.rows = 1,
                       .heap_bytes = LIBJPEG_BYTES_PER_COLUMN * jpeg->width +
                                     large_jpeg_bytes(jpeg->width) + jpeg_ink_bytes(jpeg),
                       .is_faster_whole = jpeg->width * jpeg->height < MIN_STREAMED_PIXELS,
                       .gpu_reads_strips = jpeg_is_usual(jpeg)};
}

static bool read_with_vectors(JpegStrips *strips, Executor *host, size_t top, const Image *strip) {
#ifdef HAVE_AVX2
    const Source *source = strips->source;
    if (!strips->large || !large_jpeg_read(strips->large, host, top, strip))
        return false;
    strips->library.file =
        (Bytes){source->file.data, source->file.size - large_jpeg_trailing_bytes(strips->large)};
    strips->library.has_end = true;
    return true;
#else
    (void)strips, (void)host, (void)top, (void)strip;
    return false;
#endif
}

static bool read_on_gpu(StripReader *reader, Executor *exec, size_t worker, size_t left, size_t top,
                        const Image *strip) {
    (void)worker, (void)left;
#ifdef HAVE_AVX2
    JpegStrips *strips = (JpegStrips *)reader;
    return strips->large && natural_pitch(strip->shape) % 16 == 0 &&
           jpeg_decode_rows_on_gpu(exec, large_jpeg_checkpoints(strips->large), top, strip);
#else
    (void)reader, (void)exec, (void)top, (void)strip;
    return false;
#endif
}

static bool read_with_libjpeg(JpegStrips *strips, size_t top, const Image *strip, Report *report) {
    const Source *source = strips->source;
    LibjpegReader *library = &strips->library;
    return (library->decoder.err || jpeg_find_end(source->file, PARSED(source, const JpegFile),
                                                  &library->file, &library->has_end, report)) &&
           libjpeg_read(library, source->shape, top, strip, report);
}

static void read_strip(StripReader *reader, Executor *host, size_t top, const Image *strip) {
    JpegStrips *strips = (JpegStrips *)reader;
    const Source *source = strips->source;
    strips->library.host = host;
    bool is_read = read_with_vectors(strips, host, top, strip) ||
                   read_with_libjpeg(strips, top, strip, host->report);
    if (is_read && exec_is_live(host) && top + strip->shape.height == source->shape.height &&
        jpeg_check_not_joined(source->file, PARSED(source, const JpegFile),
                              strips->library.file.size, host->report))
        jpeg_judge_ending(source, &strips->library, host->report);
}

static void close_strips(StripReader *reader) {
    JpegStrips *strips = (JpegStrips *)reader;
    libjpeg_close(&strips->library);
    free(strips->large);
    free(strips);
}

StripReader *jpeg_open_strips(const Source *source, Executor *host) {
    const JpegFile *jpeg = PARSED(source, const JpegFile);
    // The last row may never be read, so the end of a photo of ordinary size is looked for now.
    Bytes file = source->file;
    size_t size =
        jpeg_image_size((Bytes){file.data, min_size(file.size, MAX_SEARCHED_BYTES)}, jpeg);
    if (size && !jpeg_check_not_joined(file, jpeg, size, host->report))
        return NULL;
    JpegStrips *strips = array_of_zeros(1, sizeof *strips + jpeg_ink_bytes(jpeg), host->report);
    if (!strips)
        return NULL;
    strips->reader =
        (StripReader){.read = read_strip, .close = close_strips, .read_on_gpu = read_on_gpu};
#ifdef HAVE_AVX2
    if (host->backend == BACKEND_AVX2)
        strips->large = large_jpeg_open(source->file, jpeg, source->shape);
#endif
    strips->source = source;
    strips->library.inks = jpeg->components == JPEG_CMYK ? strips->inks : NULL;
    strips->library.source = source;
    return &strips->reader;
}
