#include "codec/jpeg/read_libjpeg.h"

#include "codec/colour.h"
#include "codec/flaws.h"
#include "codec/jpeg/scan_end.h"
#include "codec/jpeg/segments.h"

enum {
    MAX_INK_BYTES = 4 << 20,
    // Converting a pixel's inks takes about as long as copying this many bytes.
    COST_OF_INKS = 128,
};

// Returns whether the bytes that libjpeg skipped are one byte repeated, which is how some cameras
// pad.
static bool skipped_only_padding(j_decompress_ptr decoder) {
    const uint8_t *last = decoder->src->next_input_byte - 2;
    while (*last == 0xff)
        last--;
    // libjpeg's count may include a word that its entropy decoder had fetched ahead.
    ptrdiff_t count = decoder->err->msg_parm.i[0] - (ptrdiff_t)sizeof(size_t);
    for (ptrdiff_t back = 1; back < count; back++)
        if (last[-back] != *last)
            return false;
    return true;
}

// Returns whether decoding may go on after libjpeg has found extraneous bytes. Unless they are
// padding, such bytes after a scan are codes left over because the decoder went astray. Only just
// before the end marker may they be appended data instead.
static bool allows_surplus(j_decompress_ptr decoder) {
    JpegFindings *findings = (JpegFindings *)decoder->err;
    if (decoder->input_scan_number == 0)
        return true;
    // After the data have run out, libjpeg reads from a fake end marker of its own, so the skipped
    // bytes cannot be examined.
    if (findings->errors.manager.num_warnings == 0 && skipped_only_padding(decoder))
        return findings->has_padding = true;
    return findings->has_other_surplus = decoder->err->msg_parm.i[1] == MARKER_END;
}

// Turns warnings of damage into errors. libjpeg itself would go on and make up the pixels.
static void judge_message(j_common_ptr codec, int level) {
    int code = codec->err->msg_code;
    codec->err->num_warnings += code == JWRN_JPEG_EOF;
    bool is_harmless = level >= 0 || code == JWRN_JFIF_MAJOR || code == JWRN_ADOBE_XFORM ||
                       code == JWRN_NOT_SEQUENTIAL || code == JWRN_JPEG_EOF ||
                       (code == JWRN_EXTRANEOUS_DATA && allows_surplus((j_decompress_ptr)codec));
    if (!is_harmless)
        jpeg_escape(codec);
}

// Returns whether scans are missing, as they are when a file is cut between two scans. libjpeg
// gives a component its quantization table only when it reads the component's first scan.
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

// By Adobe's convention the inks are stored inverted, so each colour is the product of its ink's
// value and black's.
static void cmyk_to_rgb(uint8_t *rgb, const uint8_t *cmyk, size_t width) {
    for (size_t x = 0; x < width; x++, cmyk += JPEG_CMYK)
        for (size_t c = 0; c < 3; c++)
            *rgb++ = (uint8_t)((cmyk[c] * cmyk[3] + UINT8_MAX / 2) / UINT8_MAX);
}

static void start_reading(LibjpegReader *reader, Shape shape) {
    j_decompress_ptr decoder = &reader->decoder;
    decoder->err = jpeg_errors_open(&reader->findings.errors);
    decoder->err->emit_message = judge_message;
    jpeg_create_decompress(decoder);
    jpeg_mem_src(decoder, reader->file.data, reader->file.size);
    jpeg_read_header(decoder, TRUE);
    jpeg_start_decompress(decoder);
    reader->findings.lacks_scans = lacks_scans(decoder);
    if (decoder->output_width != shape.width || decoder->output_height != shape.height ||
        (size_t)decoder->output_components != (reader->inks ? JPEG_CMYK : shape.channels))
        ERREXIT(decoder, JERR_SOF_DUPLICATE);
}

static size_t ink_rows(size_t width, size_t height) {
    return min_size(MAX_INK_BYTES / JPEG_CMYK / max_size(width, 1), height);
}

size_t jpeg_ink_bytes(const JpegFile *jpeg) {
    return jpeg->components == JPEG_CMYK
               ? JPEG_CMYK * jpeg->width * ink_rows(jpeg->width, jpeg->height)
               : 0;
}

// Rows above `top` are decoded into the strip's first row, and then overwritten.
static void read_rows(j_decompress_ptr decoder, size_t top, const Image *strip) {
    for (size_t y, end = top + strip->shape.height; (y = decoder->output_scanline) < end;) {
        JSAMPROW rows[JPEG_ROWS_AT_ONCE];
        size_t count = min_size(COUNT_OF(rows), end - y);
        for (size_t i = 0; i < count; i++)
            rows[i] = image_row(strip, max_size(y + i, top) - top);
        jpeg_read_scanlines(decoder, rows, (JDIMENSION)(y < top ? 1 : count));
    }
}

typedef struct {
    const ColourConversion *conversion;
    Image inks, rgb;
} InkRows;

static void convert_inks(void *context, size_t first_row, size_t end_row) {
    const InkRows *job = context;
    for (size_t y = first_row; y < end_row; y++) {
        uint8_t *rgb = image_row(&job->rgb, y), *inks = image_row(&job->inks, y);
        if (!cmyk_to_srgb(job->conversion, inks, rgb, job->rgb.shape.width))
            cmyk_to_rgb(rgb, inks, job->rgb.shape.width);
    }
}

static void read_cmyk_rows(LibjpegReader *reader, size_t top, const Image *strip) {
    size_t width = strip->shape.width, height = strip->shape.height;
    for (size_t y = 0, rows; y < height; y += rows) {
        rows = ink_rows(width, height - y);
        InkRows job = {.conversion = reader->source->colour,
                       .inks = {.shape = {.width = width,
                                          .height = rows,
                                          .channels = JPEG_CMYK,
                                          .type = SAMPLE_U8},
                                .data = reader->inks,
                                .pitch = JPEG_CMYK * width},
                       .rgb = image_window(strip, 0, y, width, rows)};
        read_rows(&reader->decoder, top + y, &job.inks);
        exec_for_bands(reader->host, rows, COST_OF_INKS * width, convert_inks, &job);
    }
}

static bool fail_as_libjpeg_did(const JpegErrors *errors, bool has_end, Report *report) {
    if (errors->manager.msg_code == JERR_OUT_OF_MEMORY)
        return fail_out_of_memory(report);
    return has_end ? fail_corrupt(report, "jpg", "libjpeg says \"%s\"", errors->message)
                   : fail_truncated(report, "jpg");
}

bool libjpeg_read(LibjpegReader *reader, Shape shape, size_t top, const Image *strip,
                  Report *report) {
    if (reader->inks && !colour_prepare(reader->source, report))
        return false;
    if (setjmp(reader->findings.errors.escape) != 0)
        return fail_as_libjpeg_did(&reader->findings.errors, reader->has_end, report);
    if (!reader->decoder.err)
        start_reading(reader, shape);
    if (reader->inks)
        read_cmyk_rows(reader, top, strip);
    else
        read_rows(&reader->decoder, top, strip);
    if (reader->decoder.output_scanline == reader->decoder.output_height)
        jpeg_finish_decompress(&reader->decoder);
    return true;
}

// libjpeg smooths the blocks of a file that lacks scans, for which it needs their neighbours. It
// would not follow the codes of rows that are skipped to the very end, so the last row is read.
static void read_window(j_decompress_ptr decoder, bool needs_all_blocks, const JpegTarget *target) {
    const Image *image = &target->image;
    JDIMENSION left = 0, width = (JDIMENSION)image->shape.width, last = decoder->output_height - 1;
    if (!needs_all_blocks) {
        left = (JDIMENSION)target->left;
        jpeg_crop_scanline(decoder, &left, &width);
    }
    size_t channels = image->shape.channels, end = target->top + image->shape.height;
    JSAMPARRAY row = decoder->mem->alloc_sarray((j_common_ptr)decoder, JPOOL_IMAGE,
                                                (JDIMENSION)(decoder->output_width * channels), 1);
    if (!needs_all_blocks)
        jpeg_skip_scanlines(decoder, (JDIMENSION)target->top);
    for (JDIMENSION y; (y = decoder->output_scanline) <= last;) {
        if (y >= end && y < last && !needs_all_blocks)
            jpeg_skip_scanlines(decoder, last - y);
        jpeg_read_scanlines(decoder, row, 1);
        if (y >= target->top && y < end)
            memcpy(image_row(image, y - target->top), *row + (target->left - left) * channels,
                   row_bytes(image->shape));
    }
}

bool libjpeg_read_window(LibjpegReader *reader, Shape shape, const JpegTarget *target,
                         Report *report) {
    if (setjmp(reader->findings.errors.escape) != 0)
        return fail_as_libjpeg_did(&reader->findings.errors, reader->has_end, report);
    start_reading(reader, shape);
    read_window(&reader->decoder, reader->findings.lacks_scans, target);
    jpeg_finish_decompress(&reader->decoder);
    return true;
}

void libjpeg_close(LibjpegReader *reader) {
    jpeg_destroy_decompress(&reader->decoder);
}

static bool judge_ending(const Source *source, const LibjpegReader *reader, ScanEnd end,
                         Report *report) {
    const ReadOptions *options = &source->options;
    const JpegFindings *findings = &reader->findings;
    // A single byte after the image may be the first half of the end marker.
    bool has_trailer = source->file.size - reader->file.size > 1;
    bool has_surplus = findings->has_padding || findings->has_other_surplus ||
                       end == SCAN_END_STRAY_BYTES || end == SCAN_END_ASTRAY;
    // An interrupted download may leave zeros, which decode as valid codes.
    if (!reader->has_end)
        return has_surplus || findings->lacks_scans
                   ? fail_truncated(report, "jpg")
                   : note_damage(options, report, "jpg", "its end marker is missing%s",
                                 has_trailer ? ", and other data follow its pixels" : "");
    if (findings->has_other_surplus && end == SCAN_END_ASTRAY)
        return fail_corrupt(report, "jpg", "its codes give more blocks than the picture has");
    return !has_surplus ||
           note_damage(
               options, report, "jpg",
               "bytes are left over after its pixels, so the pixels may be wrong unless those bytes are padding");
}

// Returns whether zeros may pad the scan. They are the only surplus that our own decoder accepts.
static bool may_be_padded(Bytes file) {
    size_t end = file.size - 2;
    while (file.data[end - 1] == 0xff)
        end--;
    return file.data[end - 1] == 0 && file.data[end - 2] != 0xff;
}

bool jpeg_judge_ending(const Source *source, const LibjpegReader *reader, Report *report) {
    bool is_exact = !reader->decoder.err && !may_be_padded(reader->file);
    ScanEnd end =
        is_exact ? SCAN_END_EXACT : jpeg_scan_end(reader->file, PARSED(source, const JpegFile));
    return judge_ending(source, reader, end, report);
}
