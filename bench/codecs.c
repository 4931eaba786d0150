// The readers and JPEG writers on the flower photo, beside stb and libjpeg-turbo.
#include <stb/stb_image.h>
#include <stdlib.h>

#include "base/file.h"
#include "codec/encode.h"
#include "codec/jpeg/errors.h"
#include "codec/source.h"
#include "harness/bench.h"

typedef struct {
    FileBuffer file;
    Source source;
} Photo;

static const ReadOptions read_options = {.max_pixels = SIZE_MAX};

static Photo open_photo(const char *name) {
    Photo photo = {0};
    Report report = {0};
    if (file_read(&photo.file, bench_photo(name), &report))
        source_open(&photo.source, photo.file.bytes, &read_options, &report);
    bench_require(&report);
    return photo;
}

static void ask_for_image(BenchJob *job) {
    job_output(job, job->shape);
}

static void decode(BenchJob *job) {
    const Photo *photo = job->context;
    source_decode(job->exec, &photo->source, &job->images[0]);
}

static void decode_by_libjpeg(BenchJob *job) {
    Bytes file = ((const Photo *)job->context)->file.bytes;
    if (!exec_is_live(job->exec))
        return;
    struct jpeg_error_mgr errors;
    struct jpeg_decompress_struct decoder = {.err = jpeg_std_error(&errors)};
    jpeg_create_decompress(&decoder);
    jpeg_mem_src(&decoder, file.data, file.size);
    jpeg_read_header(&decoder, TRUE);
    jpeg_start_decompress(&decoder);
    while (decoder.output_scanline < decoder.output_height)
        jpeg_read_scanlines(&decoder, &(JSAMPROW){image_row(job->images, decoder.output_scanline)},
                            1);
    jpeg_finish_decompress(&decoder);
    jpeg_destroy_decompress(&decoder);
}

static void decode_by_stb(BenchJob *job) {
    Bytes file = ((const Photo *)job->context)->file.bytes;
    int width = 0, height = 0, channels = 0;
    if (!exec_is_live(job->exec))
        return;
    void *pixels = stbi_load_from_memory(file.data, (int)file.size, &width, &height, &channels, 0);
    if (!pixels)
        fail(job->exec->report, "stb cannot read the photo");
    stbi_image_free(pixels);
}

static void load_photo(BenchJob *job) {
    ask_for_image(job);
    decode(job);
}

static void encode_jpeg(BenchJob *job) {
    WriteOptions options = {.jpeg_quality = 90, .jpeg_full_chroma = job->variant};
    EncodedFile file = {0};
    encode_images(job->exec, codec_for_extension("jpg"), &options, &(Metadata){0}, job->images, 1,
                  &file);
    free(file.heap);
}

static double one_thread_ms(Photo *photo, JobStep prepare, JobStep run, size_t variant) {
    Kernel kernel = {.context = photo, .prepare = prepare, .run = run, .variant = variant};
    return bench_time(&kernel, ON_ONE_THREAD, photo->source.shape);
}

static void report_decoding(Photo *photo, const char *format, JobStep rival, Figure gain) {
    double ms = one_thread_ms(photo, ask_for_image, decode, 0);
    gain.value = one_thread_ms(photo, ask_for_image, rival, 0) / ms;
    bench_figure((Figure){.value = ms, .unit = "ms"}, "%s decode, one thread", format);
    bench_figure(gain, "%s decode, one thread", format);
}

BENCHMARK(codecs) {
    Photo png = open_photo("flower.png"), jpeg = open_photo("flower.png.im_q85_420.jpg");
    report_decoding(&png, "PNG", decode_by_stb, (Figure){.unit = "x stb", .at_least = 3});
    report_decoding(&jpeg, "JPEG", decode_by_libjpeg, (Figure){.unit = "x turbo"});
    Kernel on_gpu = {.context = &jpeg, .prepare = ask_for_image, .run = decode};
    bench_figure((Figure){.value = bench_time(&on_gpu, ON_GPU, jpeg.source.shape), .unit = "ms"},
                 "JPEG decode, GPU, one stream, upload included");
    for (size_t full_chroma = 0; full_chroma < 2; full_chroma++)
        bench_figure((Figure){.value = one_thread_ms(&jpeg, load_photo, encode_jpeg, full_chroma),
                              .unit = "ms"},
                     "JPEG encode, %s, one thread", full_chroma ? "4:4:4" : "4:2:0");
    file_release(&png.file);
    file_release(&jpeg.file);
}
