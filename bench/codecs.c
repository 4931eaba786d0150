// The readers and JPEG writers on the flower photo, beside stb.
#include <math.h>
#include <pthread.h>
#include <stb/stb_image.h>
#include <stdlib.h>

#include "codec/decode.h"
#include "codec/encode.h"
#include "codec/jpeg_scan.h"
#include "core/file.h"
#include "core/timer.h"
#include "cpu/runtime.h"
#include "gpu/jpeg.h"
#include "gpu/runtime.h"
#include "harness/bench.h"

enum {
    NVJPEG_CALLERS = 48,
    NVJPEG_WARM_ROUNDS = 8,
    NVJPEG_ROUNDS = 24,
};

typedef struct {
    FileBuffer file;
    ImageHeader header;
} Photo;

static const ReadOptions read_options = {.max_pixels = SIZE_MAX};

static Photo open_photo(const char *name) {
    Photo photo = {0};
    Report report = {0};
    if (file_read(&photo.file, bench_photo(name), &report))
        read_header(photo.file.bytes, &read_options, &photo.header, &report);
    bench_require(&report);
    return photo;
}

static void ask_for_image(Job *job) {
    job_output(job, job->shape);
}

static void decode(Job *job) {
    const Photo *photo = job->context;
    decode_image(job->exec, photo->file.bytes, &photo->header, &read_options, &job->images[0]);
}

static void decode_by_stb(Job *job) {
    Bytes file = ((const Photo *)job->context)->file.bytes;
    int width = 0, height = 0, channels = 0;
    if (!exec_is_live(job->exec))
        return;
    void *pixels = stbi_load_from_memory(file.data, (int)file.size, &width, &height, &channels, 0);
    if (!pixels)
        fail(job->exec->report, "stb cannot read the photo");
    stbi_image_free(pixels);
}

static void check_scan(Job *job) {
    Bytes file = ((const Photo *)job->context)->file.bytes;
    JpegFile jpeg;
    if (jpeg_parse(file, &jpeg, job->exec->report) && !jpeg_scan_is_sound(job->exec, file, &jpeg))
        fail(job->exec->report, "nvJPEG would not get the photo");
}

static void load_photo(Job *job) {
    ask_for_image(job);
    decode(job);
}

static void encode_jpeg(Job *job) {
    WriteOptions options = {.jpeg_quality = 90, .jpeg_full_chroma = job->variant};
    EncodedFile file = {0};
    encode_images(job->exec, FORMAT_JPG, &options, &(Metadata){0}, job->images, 1, &file);
    free(file.heap);
}

static double one_thread_ms(Photo *photo, JobStep prepare, JobStep run, size_t variant) {
    Kernel kernel = {.context = photo, .prepare = prepare, .run = run, .variant = variant};
    return bench_time(&kernel, ON_ONE_THREAD, photo->header.shape);
}

static void report_decoding(Photo *photo, const char *format, double least_gain) {
    double ms = one_thread_ms(photo, ask_for_image, decode, 0);
    double stb_ms = one_thread_ms(photo, ask_for_image, decode_by_stb, 0);
    bench_figure((Figure){.value = ms, .unit = "ms"}, "%s decode, one thread", format);
    bench_figure((Figure){.value = stb_ms / ms, .unit = "x stb", .at_least = least_gain},
                 "%s decode, one thread", format);
}

typedef struct {
    const Photo *photo;
    pthread_barrier_t gate; // passed when all are warm, and when all are done
} Crowd;

static void *decode_repeatedly(void *context) {
    Crowd *crowd = context;
    Report report = {0};
    Allocator device;
    GpuStream *stream = gpu_select(0, &report) ? gpu_stream_open(true, &report) : NULL;
    allocator_open(&device, ALLOCATOR_NATIVE, &device_memory, 0, MAX_ALIGNMENT, &report);
    bench_require(&report);
    Executor host = cpu_executor(BACKEND_PLAIN, NULL, NULL, &report);
    Executor exec = gpu_executor(&device, stream, &host);
    Image image = exec_alloc_image(&exec, crowd->photo->header.shape);
    for (int round = 0; round < NVJPEG_WARM_ROUNDS + NVJPEG_ROUNDS; round++) {
        if (round == NVJPEG_WARM_ROUNDS)
            pthread_barrier_wait(&crowd->gate);
        gpu_jpeg_decode(&exec, crowd->photo->file.bytes, &image);
    }
    pthread_barrier_wait(&crowd->gate);
    bench_require(&report);
    exec_release(&exec, 0);
    gpu_stream_close(stream);
    return NULL;
}

static double nvjpeg_images_per_second(const Photo *photo) {
    if (!bench_uses(ON_GPU) || !gpu_jpeg_start_decoder())
        return NAN;
    Crowd crowd = {.photo = photo};
    pthread_t threads[NVJPEG_CALLERS];
    Report report = {0};
    pthread_barrier_init(&crowd.gate, NULL, NVJPEG_CALLERS + 1);
    for (size_t i = 0; i < NVJPEG_CALLERS; i++)
        if (pthread_create(&threads[i], NULL, decode_repeatedly, &crowd) != 0)
            fail(&report, "cannot start a thread");
    bench_require(&report);
    pthread_barrier_wait(&crowd.gate);
    double began = monotonic_ms();
    pthread_barrier_wait(&crowd.gate);
    double ms = monotonic_ms() - began;
    for (size_t i = 0; i < NVJPEG_CALLERS; i++)
        pthread_join(threads[i], NULL);
    pthread_barrier_destroy(&crowd.gate);
    return 1e3 * NVJPEG_CALLERS * NVJPEG_ROUNDS / ms;
}

BENCHMARK(codecs) {
    Photo png = open_photo("flower.png"), jpeg = open_photo("flower.png.im_q85_420.jpg");
    report_decoding(&png, "PNG", 3);
    report_decoding(&jpeg, "JPEG", 0);
    bench_figure(
        (Figure){.value = one_thread_ms(&jpeg, ask_for_image, check_scan, 0), .unit = "ms"},
        "JPEG check for damage before nvJPEG, one thread");
    for (size_t full_chroma = 0; full_chroma < 2; full_chroma++)
        bench_figure((Figure){.value = one_thread_ms(&jpeg, load_photo, encode_jpeg, full_chroma),
                              .unit = "ms"},
                     "JPEG encode, %s, one thread", full_chroma ? "4:4:4" : "4:2:0");
    bench_figure((Figure){.value = nvjpeg_images_per_second(&jpeg), .unit = "images/s"},
                 "nvJPEG decode alone, %d callers", NVJPEG_CALLERS);
    file_release(&png.file);
    file_release(&jpeg.file);
}
