// Image files: read with plain and with vector code, which must agree, and their metadata written.
#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

#include "codec/buried.h"
#include "codec/colour.h"
#include "codec/cursor.h"
#include "codec/encode.h"
#include "codec/png/frame.h"
#include "codec/recognise.h"
#include "codec/source.h"
#include "cpu/runtime.h"
#include "pixels.h"
#include "target.h"

static void write_metadata(Executor *exec, const Source *source, const Image *image) {
    Image corner = image_window(image, 0, 0, 1, 1);
    bool to_jpeg = strcmp(source->codec->name, "png") == 0 && image->shape.type == SAMPLE_U8;
    const Codec *format = codec_for_extension(to_jpeg ? "jpg" : "png");
    EncodedFile file = {0};
    encode_images(exec, format, &(WriteOptions){.jpeg_quality = 90}, &source->metadata, &corner, 1,
                  &file);
    free(file.heap);
}

// What an edit in place asks of the old file.
static void read_for_replacing(const Source *source) {
    require(source_count_pages(source) > 0, "a file holds a picture");
    FileEdit edit = {0};
    if (source->codec->carry_over)
        source->codec->carry_over(source, source->shape, &source->metadata, &(WriteOptions){0},
                                  &edit, &(Report){0});
    free((void *)edit.added.data);
}

static void read_in_strips(Executor *exec, const Source *source, const Image *expected) {
    Shape shape = source->shape;
    Image image = exec_alloc_image(exec, shape);
    size_t rows = source->codec->plan_strips(source, 1).rows;
    StripReader *reader = source->codec->open_strips(source, exec);
    for (size_t top = 0; top < shape.height && exec_is_live(exec); top += rows) {
        Image strip = image_window(&image, 0, top, shape.width, min_size(rows, shape.height - top));
        reader->read(reader, exec, top, &strip);
        colour_convert(exec, source, &strip);
    }
    if (reader)
        reader->close(reader);
    if (expected && exec_is_live(exec))
        require_same_pixels(&image, expected, "strips hold the whole image's pixels");
}

static void read_twice(Bytes file, ReadOptions options, Report *report) {
    Source source;
    if (!source_open(&source, file, &options, report)) {
        require(failed(report), "a refusal is reported");
        source_close(&source);
        return;
    }
    read_for_replacing(&source);
    check_for_buried_files(&source, &(Report){0});
    Allocator allocator;
    allocator_open(&allocator, ALLOCATOR_NATIVE, &exact_memory, 0, MAX_ALIGNMENT, report);
    Report reports[2] = {0};
    Image images[2];
    Executor exec;
    for (size_t i = 0; i < 2; i++) {
        poison = i ? 0x5b : 0xa5;
        exec = cpu_executor(i ? cpu_best_backend() : BACKEND_PLAIN, &allocator, NULL, &reports[i]);
        images[i] = exec_alloc_image(&exec, source.shape);
        source_decode(&exec, &source, &images[i]);
    }
    require(reports[0].failure == reports[1].failure, "both readings have one outcome");
    if (!failed(reports))
        require_same_pixels(&images[0], &images[1],
                            "every pixel is written, and alike by both readings");
    if (!failed(reports) &&
        (source.metadata.profile.png_iccp.size || source.metadata.profile.icc_bytes))
        write_metadata(&exec, &source, &images[1]);
    report_merge(report, &reports[1], NULL);
    reports[1] = (Report){0};
    if (source_can_stream(&source))
        read_in_strips(&exec, &source, failed(reports) ? NULL : &images[0]);
    allocator_unwind(&allocator, 0);
    source_close(&source);
}

// A mutation that leaves a target's formats is not followed.
static void read_if_among(const char *formats, Bytes file, Report *report) {
    const Codec *codec = recognise_format(file, report);
    if (!codec || !strstr(formats, codec->name))
        return;
    // The file's size picks the options, so that mutations reach them all.
    ReadOptions options = {
        .max_pixels = 1 << 14, .page_choice = PAGE_FIRST, .palette_index = file.size % 2};
    options.converts_to_srgb = file.size % 11 < 4;
    if (codec->has_pages) {
        options.max_streamed_pixels = options.max_pixels;
        options.is_categorical = file.size % 3 == 0;
        if (file.size % 5 == 0) {
            options.page_choice = file.size % 4 < 2 ? PAGE_AS_GIVEN : PAGE_NUMBERED;
            options.page = 1;
        }
        if (file.size % 7 == 0)
            options.mask_file = file;
    }
    read_twice(file, options, report);
}

static void put_big_endian(uint8_t *target, size_t value) {
    memcpy(target, &(uint32_t){__builtin_bswap32((uint32_t)value)}, 4);
}

// A stream of one stored block, which is how the seeds hold their rows.
static void mend_zlib(uint8_t *stream, size_t size) {
    const size_t lead = 7, trail = 4;
    if (size < lead + trail || memcmp(stream, "\x78\x01\x01", 3) != 0)
        return;
    size_t length = size - lead - trail;
    memcpy(stream + 3, (uint16_t[]){(uint16_t)length, (uint16_t)~length}, 4);
    put_big_endian(stream + lead + length, libdeflate_adler32(1, stream + lead, length));
}

// No mutation would get past the checksums, so they are put right first.
static void read_png(Bytes input, Report *report) {
    uint8_t *mended = memcpy(malloc(input.size), input.data, input.size);
    for (size_t at = 8; at + PNG_CHUNK_FRAME <= input.size;) {
        size_t size = big_endian_at(input, at, 4);
        if (size > input.size - at - PNG_CHUNK_FRAME)
            break;
        uint8_t *payload = mended + at + PNG_CHUNK_LEAD;
        mend_zlib(payload, size);
        put_big_endian(payload + size, libdeflate_crc32(0, payload - 4, size + 4));
        at += PNG_CHUNK_FRAME + size;
    }
    read_if_among("png", (Bytes){mended, input.size}, report);
    free(mended);
}

static void read_jpeg(Bytes input, Report *report) {
    read_if_among("jpg", input, report);
}

static void read_netpbm(Bytes input, Report *report) {
    read_if_among("pfm pnm", input, report);
}

static void read_npy(Bytes input, Report *report) {
    read_if_among("npy", input, report);
}

static void read_tiff(Bytes input, Report *report) {
    read_if_among("tif", input, report);
}

static void read_through_stb(Bytes input, Report *report) {
    read_if_among("bmp tga gif psd hdr", input, report);
}

// Only the headers are parsed, since the decoding is libheif's.
static void open_heif(Bytes input, Report *report) {
    const Codec *codec = recognise_format(input, report);
    if (!codec || !strstr("heic avif", codec->name))
        return;
    Source source;
    ReadOptions options = {.max_pixels = 1 << 14,
                           .page_choice = PAGE_NUMBERED,
                           .page = input.size % 5 == 0,
                           .ignore_orientation = input.size % 2};
    require(source_open(&source, input, &options, report) != failed(report),
            "a refusal is reported");
    source_close(&source);
}

FUZZ_TARGET(heif, open_heif);
FUZZ_TARGET(png, read_png);
FUZZ_TARGET(jpeg, read_jpeg);
FUZZ_TARGET(netpbm, read_netpbm);
FUZZ_TARGET(npy, read_npy);
FUZZ_TARGET(tiff, read_tiff);
FUZZ_TARGET(stb, read_through_stb);
