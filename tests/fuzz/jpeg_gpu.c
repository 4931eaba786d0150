// JPEG files on their way to the GPU's decoder. With the emulator, also through its kernels.
#include "codec/decode.h"
#include "codec/jpeg/stage.h"
#include "cpu/runtime.h"
#include "gpu/runtime.h"
#include "pixels.h"
#include "target.h"

static const ReadOptions options = {.max_pixels = 1 << 16};

static void check_pieces(const JpegScan *scan) {
    require(scan->piece_count < scan->piece_capacity, "the pieces fit their room");
    for (size_t i = 0; i < scan->piece_count; i++) {
        const JpegPiece *piece = &scan->pieces[i];
        bool goes_on = i + 1 < scan->piece_count && piece[1].interval == piece->interval;
        require(piece->bits_left && goes_on == (piece->bits_left > 8 * JPEG_PIECE_BYTES),
                "an interval ends in its last piece");
    }
}

#ifdef CUDA_EMULATED
static void compare_with_libjpeg(Executor *host, const JpegScan *scan, Bytes file,
                                 const ImageHeader *header) {
    static GpuStream *stream;
    if (!stream && gpu_select(0, host->report))
        stream = gpu_stream_open(false, host->report);
    Allocator device;
    allocator_open(&device, ALLOCATOR_NATIVE, &device_memory, 0, MAX_ALIGNMENT, host->report);
    Executor gpu = gpu_executor(&device, stream, host);
    Image on_gpu = exec_alloc_image(&gpu, header->shape);
    gpu_jpeg_decode(&gpu, scan, &on_gpu);
    Image pixels = exec_download_image(&gpu, &on_gpu);
    if (exec_wait(&gpu))
        require_pixels_of_libjpeg(host, file, header, &options, &pixels);
    exec_release(&gpu, 0);
}
#endif

static void read_on_gpu(Bytes file, Report *report) {
    ImageHeader header;
    if (!read_header(file, &options, &header, report) ||
        !suits_gpu_decoder(file, &header, &options))
        return;
    Allocator allocator;
    allocator_open(&allocator, ALLOCATOR_NATIVE, &exact_memory, 0, MAX_ALIGNMENT, report);
    Executor host = cpu_executor(BACKEND_PLAIN, &allocator, NULL, report);
    JpegScan scan = jpeg_stage(&host, file);
    if (!failed(report))
        check_pieces(&scan);
#ifdef CUDA_EMULATED
    compare_with_libjpeg(&host, &scan, file, &header);
#endif
    exec_release(&host, 0);
}

FUZZ_TARGET(jpeg_gpu, read_on_gpu);
