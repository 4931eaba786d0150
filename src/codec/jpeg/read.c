// JPEG to the pixels of libjpeg-turbo, at the settings that OpenCV and Pillow leave it at.
#include "codec/stb/read.h"
#include "codec/jpeg/read.h"

#include "codec/exif.h"
#include "codec/flaws.h"
#include "codec/jpeg/errors.h"
#include "codec/jpeg/file.h"
#include "codec/jpeg/read_avx2.h"
#include "codec/jpeg/scan_end.h"
#include "codec/jpeg/segments.h"

enum {
    CMYK = 4,
    MAX_PIXELS_PER_BYTE = 8 * DCTSIZE2, // Huffman codes spend at least a bit on each block
    LEAST_VECTOR_PIXELS = 128 * 128,    // fewer would not repay our own decoder's tables
};

// A file of several scans has all its coefficients in libjpeg's memory at once. stb holds the
// samples of each component and then the pixels, and those coefficients too.
static size_t heap_bytes_of(const Source *source, const JpegFile *jpeg) {
    size_t most_across = 1, most_down = 1, blocks_per_mcu = 0;
    for (size_t i = 0; i < jpeg->components; i++) {
        size_t across = jpeg->sampling[i] >> 4, down = jpeg->sampling[i] & 15;
        most_across = max_size(most_across, across);
        most_down = max_size(most_down, down);
        blocks_per_mcu += across * down;
    }
    size_t row_of_mcus = divide_up(jpeg->width, DCTSIZE * most_across) * blocks_per_mcu * DCTSIZE2;
    size_t samples = row_of_mcus * divide_up(jpeg->height, DCTSIZE * most_down);
    size_t coefficients = jpeg->has_one_scan ? 0 : samples * sizeof(JCOEF);
    return coefficients + (source->options.prefer_stb ? samples + packed_bytes(source->shape) : 0);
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
    if (jpeg.components == CMYK)
        add_warning(report, "CMYK is read as RGB without colour management, so colours may shift");
    else if (icc_bytes)
        source->metadata.profile = (ColourProfile){
            .jpeg_with_icc = jpeg.headers, .icc_bytes = icc_bytes, .is_grey = jpeg.components == 1};
    if (jpeg.has_stray_bytes)
        note_damage(&source->options, report, "jpg", "stray bytes lie among its headers");
    source->heap_bytes = heap_bytes_of(source, &jpeg);
    size_t least_bytes = jpeg.is_arithmetic ? 0 : jpeg.width * jpeg.height / MAX_PIXELS_PER_BYTE;
    return check_promise(source, least_bytes, file.size - jpeg.headers.size, report);
}

// What libjpeg met, for jpeg_decode to judge.
typedef struct {
    JpegErrors errors; // first, so that libjpeg's pointer to it leads here
    bool has_padding, has_other_surplus;
    bool lacks_scans;
} Findings;

// Some cameras pad with one byte over and over.
static bool skipped_only_padding(j_decompress_ptr decoder) {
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

// Other bytes to spare are coded pixels left over because the decoder lost its way. Only before the
// end marker may they be something appended instead.
static bool allows_surplus(j_decompress_ptr decoder) {
    Findings *findings = (Findings *)decoder->err;
    if (decoder->input_scan_number == 0)
        return true;
    // At the end of the data, libjpeg reads on in an end marker of its own.
    if (findings->errors.manager.num_warnings == 0 && skipped_only_padding(decoder))
        return findings->has_padding = true;
    return findings->has_other_surplus = decoder->err->msg_parm.i[1] == MARKER_END;
}

// libjpeg only warns of damage, and makes up the pixels.
static void judge_message(j_common_ptr codec, int level) {
    int code = codec->err->msg_code;
    codec->err->num_warnings += code == JWRN_JPEG_EOF;
    bool is_harmless = level >= 0 || code == JWRN_JFIF_MAJOR || code == JWRN_ADOBE_XFORM ||
                       code == JWRN_NOT_SEQUENTIAL || code == JWRN_JPEG_EOF ||
                       (code == JWRN_EXTRANEOUS_DATA && allows_surplus((j_decompress_ptr)codec));
    if (!is_harmless)
        jpeg_escape(codec);
}

// A file may be cut between two scans. A component gets its table with its first scan.
static bool lacks_scans(j_decompress_ptr decoder) {
    for (int c = 0; c < decoder->num_components; c++) {
        if (!decoder->comp_info[c].quant_table)
            return true;
        for (size_t i = 0; decoder->progressive_mode && i < DCTSIZE2; i++)
            if (decoder->coef_bits[c][i] != 0)
                return true;
    }
    return false;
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
    ((Findings *)decoder->err)->lacks_scans = lacks_scans(decoder);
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

static bool decode_with_libjpeg(Bytes file, uint8_t *cmyk_row, const Image *image,
                                Findings *findings) {
    struct jpeg_decompress_struct decoder = {.err = jpeg_errors_open(&findings->errors)};
    findings->errors.manager.emit_message = judge_message;
    if (setjmp(findings->errors.escape) != 0) {
        jpeg_destroy_decompress(&decoder);
        return false;
    }
    read_rows(&decoder, file, cmyk_row, image);
    jpeg_destroy_decompress(&decoder);
    return true;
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

static bool fail_as_libjpeg_did(const JpegErrors *errors, bool has_end, Report *report) {
    if (errors->manager.msg_code == JERR_OUT_OF_MEMORY)
        return fail_out_of_memory(report);
    return has_end ? fail_corrupt(report, "jpg", "libjpeg says \"%s\"", errors->message)
                   : fail_truncated(report, "jpg");
}

static bool judge_ending(const ReadOptions *options, const Findings *findings, ScanEnd end,
                         bool has_end, Report *report) {
    bool has_surplus = findings->has_padding || findings->has_other_surplus ||
                       end == SCAN_END_STRAY_BYTES || end == SCAN_END_ASTRAY;
    // A download that broke off may leave zeros, which pass for codes.
    if (!has_end)
        return has_surplus || findings->lacks_scans
                   ? fail_truncated(report, "jpg")
                   : note_damage(options, report, "jpg", "its end marker is missing");
    if (findings->has_other_surplus && end == SCAN_END_ASTRAY)
        return fail_corrupt(report, "jpg", "its codes give more blocks than the picture has");
    return !has_surplus ||
           note_damage(
               options, report, "jpg",
               "bytes are left over after its pixels, which may be wrong if those are no padding");
}

// Our own decoder takes nothing after the codes but zeros.
static bool may_be_padded(Bytes file) {
    size_t end = file.size - 2;
    while (file.data[end - 1] == 0xff)
        end--;
    return file.data[end - 1] == 0 && file.data[end - 2] != 0xff;
}

void jpeg_decode(Executor *exec, const Source *source, const Image *image) {
    Bytes file = source->file;
    JpegFile jpeg = *PARSED(source, const JpegFile);
    uint8_t *cmyk_row = jpeg.components == CMYK ? exec_alloc(exec, CMYK * jpeg.width) : NULL;
    bool has_end = false;
    if (!exec_is_live(exec) || !jpeg_find_end(file, &jpeg, &file, &has_end, exec->report))
        return;
    // Also ahead of stb, which makes up pixels for damaged codes without a word.
    Findings findings = {0};
    bool by_vectors = has_end && decode_with_vectors(exec, file, &jpeg, image);
    if (!by_vectors && !decode_with_libjpeg(file, cmyk_row, image, &findings)) {
        fail_as_libjpeg_did(&findings.errors, has_end, exec->report);
        return;
    }
    ScanEnd end = by_vectors && !may_be_padded(file) ? SCAN_END_EXACT : jpeg_scan_end(file, &jpeg);
    if (judge_ending(&source->options, &findings, end, has_end, exec->report) &&
        source->options.prefer_stb && !jpeg.is_arithmetic)
        stb_decode(exec, file, (Bytes){(const uint8_t *)"\xff\xd9", has_end ? 0 : 2}, "jpg", image);
}
