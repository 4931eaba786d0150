// JPEG to the pixels of libjpeg-turbo, at the settings that OpenCV and Pillow leave it at.
#include "codec/stb/read.h"
#include "codec/jpeg/read.h"

#include "codec/exif.h"
#include "codec/flaws.h"
#include "codec/jpeg/errors.h"
#include "codec/jpeg/file.h"
#include "codec/jpeg/read_avx2.h"

enum {
    CMYK = 4,
    MAX_PIXELS_PER_BYTE = 8 * DCTSIZE2, // Huffman codes spend at least a bit on each block
    LEAST_VECTOR_PIXELS = 128 * 128,    // fewer would not repay our own decoder's tables
};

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
    if (jpeg.components == CMYK)
        add_warning(report, "CMYK is read as RGB without colour management, so colours may shift");
    else if (icc_bytes)
        source->metadata.profile = (ColourProfile){
            .jpeg_with_icc = jpeg.headers, .icc_bytes = icc_bytes, .is_grey = jpeg.components == 1};
    size_t least_bytes = jpeg.is_arithmetic ? 0 : jpeg.width * jpeg.height / MAX_PIXELS_PER_BYTE;
    return check_promise(source, least_bytes, file.size - jpeg.headers.size, report);
}

// Bytes to spare before a marker are harmless among the headers, and as the padding that some
// cameras add. Any others are coded pixels left over because the decoder lost its way.
static bool skipped_only_padding(j_decompress_ptr decoder) {
    if (decoder->input_scan_number == 0)
        return true;
    const uint8_t *last = decoder->src->next_input_byte - 2;
    while (*last == 0xff)
        last--;
    // The count may take in a word that the entropy decoder had fetched ahead.
    ptrdiff_t count = decoder->err->msg_parm.i[0] - (ptrdiff_t)sizeof(size_t);
    for (ptrdiff_t back = 1; back < count; back++)
        if (last[-back] != *last)
            return false;
    return true;
}

// libjpeg only warns of damage, and makes up the pixels.
static void judge_message(j_common_ptr codec, int level) {
    int code = codec->err->msg_code;
    bool is_harmless =
        level >= 0 || code == JWRN_JFIF_MAJOR || code == JWRN_ADOBE_XFORM ||
        code == JWRN_NOT_SEQUENTIAL ||
        (code == JWRN_EXTRANEOUS_DATA && skipped_only_padding((j_decompress_ptr)codec));
    if (!is_harmless)
        jpeg_escape(codec);
}

// Inks are stored inverted, as Adobe began to, so light is the product of an ink's and black's.
static void cmyk_to_rgb(uint8_t *rgb, const uint8_t *cmyk, size_t width) {
    for (size_t x = 0; x < width; x++, cmyk += CMYK)
        for (size_t c = 0; c < 3; c++)
            *rgb++ = (uint8_t)((cmyk[c] * cmyk[3] + UINT8_MAX / 2) / UINT8_MAX);
}

static void read_rows(j_decompress_ptr decoder, Bytes file, uint8_t *cmyk_row, const Image *image) {
    jpeg_create_decompress(decoder);
    jpeg_mem_src(decoder, file.data, file.size);
    jpeg_read_header(decoder, TRUE);
    jpeg_start_decompress(decoder);
    Shape shape = image->shape;
    if (decoder->output_width != shape.width || decoder->output_height != shape.height ||
        (size_t)decoder->output_components != (cmyk_row ? CMYK : shape.channels))
        ERREXIT(decoder, JERR_SOF_DUPLICATE);
    for (size_t y = 0; y < shape.height; y = decoder->output_scanline) {
        JSAMPROW rows[JPEG_ROWS_AT_ONCE];
        size_t count = cmyk_row ? 1 : min_size(COUNT_OF(rows), shape.height - y);
        for (size_t i = 0; i < count; i++)
            rows[i] = cmyk_row ? cmyk_row : image_row(image, y + i);
        jpeg_read_scanlines(decoder, rows, (JDIMENSION)count);
        if (cmyk_row)
            cmyk_to_rgb(image_row(image, y), cmyk_row, shape.width);
    }
    jpeg_finish_decompress(decoder);
}

static void decode_with_libjpeg(Bytes file, uint8_t *cmyk_row, const Image *image, Report *report) {
    JpegErrors errors;
    struct jpeg_decompress_struct decoder = {.err = jpeg_errors_open(&errors)};
    errors.manager.emit_message = judge_message;
    if (setjmp(errors.escape) == 0)
        read_rows(&decoder, file, cmyk_row, image);
    else if (errors.manager.msg_code == JERR_OUT_OF_MEMORY)
        fail_out_of_memory(report);
    else
        fail_corrupt(report, "jpg", "libjpeg says \"%s\"", errors.message);
    jpeg_destroy_decompress(&decoder);
}

static bool decode_with_vectors(const Executor *exec, Bytes file, const JpegFile *jpeg,
                                const Image *image) {
#ifdef HAVE_AVX2
    return exec->backend == BACKEND_AVX2 && jpeg->width * jpeg->height >= LEAST_VECTOR_PIXELS &&
           jpeg_read_avx2(file, jpeg, image);
#else
    (void)exec, (void)file, (void)jpeg, (void)image;
    return false;
#endif
}

void jpeg_decode(Executor *exec, const Source *source, const Image *image) {
    Bytes file = source->file;
    JpegFile jpeg = *PARSED(source, const JpegFile);
    uint8_t *cmyk_row = jpeg.components == CMYK ? exec_alloc(exec, CMYK * jpeg.width) : NULL;
    if (!exec_is_live(exec) || !jpeg_find_end(file, &jpeg, &file, exec->report))
        return;
    // Also ahead of stb, which makes up pixels for damaged codes without a word.
    if (!decode_with_vectors(exec, file, &jpeg, image))
        decode_with_libjpeg(file, cmyk_row, image, exec->report);
    if (source->options.prefer_stb && !jpeg.is_arithmetic)
        stb_decode(exec, (Bytes){0}, file, "jpg", image);
}
