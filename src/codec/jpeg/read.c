// Decoding gives the pixels that libjpeg-turbo gives with its default settings, which OpenCV and
// Pillow also use.
#include "codec/stb/read.h"
#include "codec/jpeg/read.h"

#include "codec/colour.h"
#include "codec/density.h"
#include "codec/exif.h"
#include "codec/flaws.h"
#include "codec/jpeg/ending.h"
#include "codec/jpeg/read_avx2.h"
#include "codec/jpeg/read_large_avx2.h"
#include "codec/jpeg/read_libjpeg.h"
#include "codec/jpeg/views.h"
#include "codec/source.h"

enum {
    // Huffman coding spends at least one bit on each block.
    MAX_PIXELS_PER_BYTE = 8 * DCTSIZE2,
    // For a smaller image, building our own decoder's tables costs more than it saves.
    MIN_VECTOR_PIXELS = 128 * 128,
    // Sharing an image among threads costs a second walk over its codes, which a batch of ordinary
    // photos should not pay for.
    MIN_SHARED_PIXELS = 1 << 26,
};

bool jpeg_is_shared_by_threads(const JpegFile *jpeg) {
    return jpeg->width * jpeg->height >= MIN_SHARED_PIXELS;
}

// Returns the heap memory that decoding takes. For a file of several scans, libjpeg holds all
// coefficients at once. stb holds those too, as well as each component's samples and the pixels.
static size_t heap_bytes_of(const Source *source, const JpegFile *jpeg) {
    size_t max_across = 1, max_down = 1, blocks_per_mcu = 0;
    for (size_t i = 0; i < jpeg->components; i++) {
        size_t across = jpeg->sampling[i] >> 4, down = jpeg->sampling[i] & 15;
        max_across = max_size(max_across, across);
        max_down = max_size(max_down, down);
        blocks_per_mcu += across * down;
    }
    size_t row_of_mcus = divide_up(jpeg->width, DCTSIZE * max_across) * blocks_per_mcu * DCTSIZE2;
    size_t samples = row_of_mcus * divide_up(jpeg->height, DCTSIZE * max_down);
    size_t coefficients = jpeg->has_one_scan ? 0 : samples * sizeof(JCOEF);
    size_t shared = jpeg_is_shared_by_threads(jpeg) ? large_jpeg_bytes(jpeg->width) : 0;
    return coefficients + shared +
           (source->options.prefer_stb ? samples + packed_bytes(source->shape) : 0);
}

static Resolution stored_resolution(const JpegFile *jpeg) {
    enum {
        UNIT_INCH = 1,
        UNIT_CENTIMETRE = 2,
    };
    Bytes fields = bytes_from(jpeg->jfif, JFIF_DENSITY_OFFSET);
    uint32_t unit = big_endian_at(fields, 0, 1);
    Resolution stated =
        resolution_from_density(big_endian_at(fields, 1, 2), big_endian_at(fields, 3, 2),
                                unit == UNIT_INCH         ? INCHES_PER_METRE
                                : unit == UNIT_CENTIMETRE ? CENTIMETRES_PER_METRE
                                                          : 0);
    return states_resolution(stated) ? stated : exif_resolution(jpeg->exif);
}

static void note_other_pictures(Source *source, Report *report) {
    JpegPictures pictures = jpeg_list_pictures(source);
    source->page_count = pictures.views;
    if (pictures.has_gain_map && warns_of_other_pictures(&source->options))
        warn_of_gain_map(report);
}

bool jpeg_open(Source *source, Report *report) {
    Bytes file = source->file;
    JpegFile jpeg;
    if (!jpeg_parse(file, &jpeg, report))
        return false;
    *PARSED(source, JpegFile) = jpeg;
    source->shape = (Shape){jpeg.width, jpeg.height, jpeg.components == 1 ? 1 : 3, SAMPLE_U8};
    if (jpeg.exif.size && !source->options.ignore_orientation)
        source->orientation = exif_orientation(jpeg.exif, report);
    size_t icc_bytes = jpeg_gather_icc(jpeg.headers, NULL);
    ColourProfile profile = {
        .jpeg_with_icc = jpeg.headers, .icc_bytes = icc_bytes, .is_grey = jpeg.components == 1};
    if (jpeg.components == JPEG_CMYK)
        colour_plan_cmyk(source, profile, TRANSFORM_INVERTED_CMYK_U8, report);
    else if (icc_bytes)
        source->metadata.profile = profile;
    source->metadata.resolution = upright_resolution(stored_resolution(&jpeg), source->orientation);
    source->compression = jpeg.is_progressive  ? "progressive"
                          : jpeg.is_arithmetic ? "arithmetic"
                                               : "baseline";
    if (jpeg.has_picture_list)
        note_other_pictures(source, report);
    if (jpeg.has_stray_bytes)
        note_damage(&source->options, report, "jpg", "stray bytes lie among its headers");
    source->heap_bytes = heap_bytes_of(source, &jpeg);
    size_t min_bytes = jpeg.is_arithmetic ? 0 : jpeg.width * jpeg.height / MAX_PIXELS_PER_BYTE;
    return check_stated_size(source, min_bytes, file.size - jpeg.headers.size, report);
}

static bool decode_with_vectors(Executor *exec, Bytes file, const JpegFile *jpeg,
                                const JpegTarget *target) {
#ifdef HAVE_AVX2
    if (exec->backend != BACKEND_AVX2 || jpeg->width * jpeg->height < MIN_VECTOR_PIXELS)
        return false;
    if (!jpeg_is_shared_by_threads(jpeg) || exec_workers(exec, 2) == 1)
        return jpeg_read_window_avx2(file, jpeg, target);
    LargeJpeg *large = large_jpeg_open(file, jpeg, target->image.shape);
    bool is_decoded = large && large_jpeg_read(large, exec, 0, &target->image);
    free(large);
    return is_decoded;
#else
    (void)exec, (void)file, (void)jpeg, (void)target;
    return false;
#endif
}

static bool decode_with_libjpeg(LibjpegReader *reader, const JpegFile *jpeg,
                                const JpegTarget *target, Report *report) {
    Shape whole = resized(target->image.shape, jpeg->width, jpeg->height);
    return same_shape(whole, target->image.shape)
               ? libjpeg_read(reader, whole, 0, &target->image, report)
               : libjpeg_read_window(reader, whole, target, report);
}

void jpeg_decode_window(Executor *exec, const Source *source, const JpegTarget *target) {
    const JpegFile *jpeg = PARSED(source, const JpegFile);
    LibjpegReader reader = {
        .source = source,
        .host = exec,
        .inks = jpeg->components == JPEG_CMYK ? exec_alloc(exec, jpeg_ink_bytes(jpeg)) : NULL};
    if (!exec_is_live(exec) ||
        !jpeg_find_end(source->file, jpeg, &reader.file, &reader.has_end, exec->report))
        return;
    // This runs even if stb is preferred, because stb silently makes up pixels for damaged codes.
    bool is_decoded = (reader.has_end && decode_with_vectors(exec, reader.file, jpeg, target)) ||
                      decode_with_libjpeg(&reader, jpeg, target, exec->report);
    libjpeg_close(&reader);
    if (is_decoded && jpeg_judge_ending(source, &reader, exec->report) &&
        source->options.prefer_stb && !jpeg->is_arithmetic && !(reader.inks && source->colour))
        stb_decode(exec, reader.file, (Bytes){(const uint8_t *)"\xff\xd9", reader.has_end ? 0 : 2},
                   "jpg", &target->image);
}

void jpeg_decode(Executor *exec, const Source *source, const Image *image) {
    jpeg_decode_window(exec, source, &(JpegTarget){.image = *image});
}
