// The PNG writers on the flower photo, from resident pixels to a whole file in host memory.
#include <libdeflate.h>

#include "base/file.h"
#include "codec/png/encode_steps.h"
#include "codec/png/write.h"
#include "codec/source.h"
#include "cpu/runtime.h"
#include "harness/bench.h"

enum {
    PYRAMID_LEVELS = 5,
};

typedef struct {
    Image photo;
    size_t file_bytes; // of the latest run
} Encoding;

static Image load_photo(void) {
    static Report report;
    static Allocator allocator;
    const ReadOptions options = {.max_pixels = UINT64_MAX};
    FileBuffer file = {0};
    Source source = {0};
    allocator_open(&allocator, ALLOCATOR_NATIVE, &pageable_memory, 0, MAX_ALIGNMENT, &report);
    if (file_read(&file, bench_photo("flower.png"), &report))
        source_open(&source, file.bytes, &options, &report);
    bench_require(&report);
    Executor exec = cpu_executor(cpu_best_backend(), &allocator, NULL, &report);
    Image photo = exec_alloc_image(&exec, source.shape);
    source_decode(&exec, &source, &photo);
    bench_require(&report);
    file_release(&file);
    return photo;
}

static void prepare_photo(BenchJob *job) {
    const Encoding *encoding = job->context;
    job_input_from(job, &encoding->photo);
}

// Corners of the photo, with the sizes of its pyramid's levels.
static void prepare_levels(BenchJob *job) {
    const Image *photo = &((const Encoding *)job->context)->photo;
    for (size_t level = 0; level < PYRAMID_LEVELS; level++) {
        Image corner =
            image_window(photo, 0, 0, photo->shape.width >> level, photo->shape.height >> level);
        job_input_from(job, &corner);
    }
}

static void write_with(BenchJob *job, WriteOptions options) {
    Encoding *encoding = job->context;
    EncodedFile files[PYRAMID_LEVELS] = {0};
    png_write_images(job->exec, &options, &(Metadata){0}, job->images, job->image_count, files);
    encoding->file_bytes = 0;
    for (size_t i = 0; i < files[0].part_count && exec_is_live(job->exec); i++)
        encoding->file_bytes += files[0].parts[i].size;
}

static void write_fast(BenchJob *job) {
    write_with(job, (WriteOptions){0});
}

static void write_small(BenchJob *job) {
    write_with(job, (WriteOptions){.compresses_harder = true});
}

// The rival gets our own vector filter, so that only deflate differs.
static void paeth_then_libdeflate(BenchJob *job) {
    const Image *image = &job->images[0];
    size_t width = row_bytes(image->shape), size = png_stream_bytes(image->shape);
    size_t room = libdeflate_zlib_compress_bound(NULL, size);
    uint8_t *stream = exec_alloc(job->exec, size), *packed = exec_alloc(job->exec, room);
    if (!exec_is_live(job->exec))
        return;
    for (size_t y = 0; y < image->shape.height; y++) {
        uint8_t *line = stream + y * (width + 1);
        line[0] = PNG_PAETH;
        CPU_KERNELS(job->exec, png_steps)->filter(png_row(image, y), PNG_PAETH, 0, width, line + 1);
    }
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(1);
    ((Encoding *)job->context)->file_bytes =
        libdeflate_zlib_compress(compressor, stream, size, packed, room);
    libdeflate_free_compressor(compressor);
}

static double time_writer(Encoding *encoding, JobStep prepare, JobStep run, Processor processor) {
    Kernel kernel = {.context = encoding, .prepare = prepare, .run = run};
    return bench_time(&kernel, processor, encoding->photo.shape);
}

static double report_on_one_thread(Encoding *encoding, JobStep run, const char *name) {
    double ms = time_writer(encoding, prepare_photo, run, ON_ONE_THREAD);
    bench_figure((Figure){.value = ms, .unit = "ms"}, "PNG write, one thread: %s", name);
    bench_figure((Figure){.value = (double)encoding->file_bytes / 1e6, .unit = "MB"},
                 "PNG size: %s", name);
    return ms;
}

BENCHMARK(png_write) {
    Encoding encoding = {.photo = load_photo()};
    double megabytes = (double)packed_bytes(encoding.photo.shape) / 1e6;
    if (bench_uses(ON_ONE_THREAD)) {
        double ours = report_on_one_thread(&encoding, write_fast, "fast");
        double rival = report_on_one_thread(&encoding, paeth_then_libdeflate, "libdeflate 1");
        report_on_one_thread(&encoding, write_small, "small");
        bench_figure((Figure){.value = rival / ours, .unit = "x", .at_least = 4},
                     "PNG write, one thread: fast against libdeflate 1");
    }
    double threaded = time_writer(&encoding, prepare_photo, write_fast, ON_ALL_THREADS);
    bench_figure((Figure){.value = megabytes / threaded, .unit = "GB/s"}, "PNG write, all threads");
    double gpu = time_writer(&encoding, prepare_photo, write_fast, ON_GPU);
    bench_figure((Figure){.value = megabytes / gpu, .unit = "GB/s", .at_least = 40},
                 "PNG write, GPU, download included");
    double levels = time_writer(&encoding, prepare_levels, write_fast, ON_GPU);
    bench_figure((Figure){.value = 1e3 / levels, .unit = "a second"},
                 "PNG write, GPU, five levels together, one stream");
}
