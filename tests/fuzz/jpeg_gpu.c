// JPEG files on their way to the GPU's decoder. With the emulator, also through its kernels.
#include "codec/jpeg/file.h"
#include "codec/jpeg/stage.h"
#include "codec/jpeg/stage_progressive.h"
#include "codec/source.h"
#include "cpu/runtime.h"
#include "gpu/runtime.h"
#include "pixels.h"
#include "target.h"

static const ReadOptions options = {.max_pixels = 1 << 16};

static void check_subsequences(const JpegScan *scan) {
    require(scan->subsequence_count < scan->subsequence_capacity,
            "the subsequences fit their room");
    for (size_t i = 0; i < scan->subsequence_count; i++) {
        const JpegSubsequence *subsequence = &scan->subsequences[i];
        bool goes_on =
            i + 1 < scan->subsequence_count && subsequence[1].interval == subsequence->interval;
        require(subsequence->bits_left &&
                    goes_on == (subsequence->bits_left > 8 * JPEG_SUBSEQUENCE_BYTES),
                "an interval ends in its last subsequence");
    }
}

#ifdef CUDA_EMULATED
static void compare_with_libjpeg(Executor *host, const Source *source) {
    static GpuStream *stream;
    if (!stream && gpu_select(0, host->report))
        stream = gpu_stream_open(false, host->report);
    Allocator device;
    allocator_open(&device, ALLOCATOR_NATIVE, &device_memory, 0, MAX_ALIGNMENT, host->report);
    Executor gpu = gpu_executor(&device, stream, host);
    Image on_gpu = exec_alloc_image(&gpu, source->shape);
    jpeg_decode_on_gpu(&gpu, source, &on_gpu);
    Image pixels = exec_download_image(&gpu, &on_gpu);
    if (exec_wait(&gpu))
        require_pixels_of_libjpeg(host, source, &pixels);
    exec_release(&gpu, 0);
}
#endif

static void read_on_gpu(Bytes file, Report *report) {
    Source source;
    if (!source_open(&source, file, &options, report) || !source_decodes_on_gpu(&source))
        return;
    Allocator allocator;
    allocator_open(&allocator, ALLOCATOR_NATIVE, &exact_memory, 0, MAX_ALIGNMENT, report);
    Executor host = cpu_executor(BACKEND_PLAIN, &allocator, NULL, report);
    if (PARSED(&source, const JpegFile)->is_progressive) {
        jpeg_stage_progressive(&host, &source, &(ProgressiveJpeg){0});
    } else {
        JpegScan scan = jpeg_stage(&host, &source);
        if (!failed(report))
            check_subsequences(&scan);
    }
#ifdef CUDA_EMULATED
    compare_with_libjpeg(&host, &source);
#endif
    exec_release(&host, 0);
}

FUZZ_TARGET(jpeg_gpu, read_on_gpu);
