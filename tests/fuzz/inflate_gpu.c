// Bare deflate streams through the GPU's inflater and unfilter, which takes the emulator.
#include <libdeflate.h>
#include <string.h>

#include "codec/deflate/zlib_gpu.h"
#include "codec/png/decode_gpu.h"
#include "cpu/runtime.h"
#include "gpu/runtime.h"
#include "pixels.h"
#include "target.h"

enum {
    MAX_BYTES = 8 << 10,
};

// The stream's size picks the rows' shape.
static void compare_unfiltering(Executor *gpu, const uint8_t *on_gpu, Bytes stream) {
    static const size_t pixel_sizes[] = {1, 2, 3, 4, 6, 8};
    size_t pixel = pixel_sizes[stream.size % COUNT_OF(pixel_sizes)],
           bytes = pixel * (1 + stream.size % 11);
    FilteredRows rows = {on_gpu, bytes, stream.size / (bytes + 1), pixel};
    if (!rows.rows)
        return;
    bool are_known = true;
    for (size_t y = 0; y < rows.rows; y++)
        are_known &= stream.data[y * (bytes + 1)] <= 4;
    unsigned *is_declined =
        memset(exec_alloc(gpu->host, sizeof *is_declined), 0, sizeof *is_declined);
    Image padded = exec_alloc_image(gpu, (Shape){round_up(bytes, 4), rows.rows, 1, SAMPLE_U8});
    gpu_png_unfilter(gpu, rows, NULL, &padded, is_declined);
    Image got = exec_download_image(gpu, &padded),
          expected = exec_alloc_image(gpu->host, padded.shape);
    require(exec_wait(gpu) && *is_declined != are_known, "just the unknown filters are declined");
    if (!are_known)
        return;
    rows.stream = stream.data;
    png_unfilter_plain.unfilter(rows, expected.data, expected.pitch);
    got.shape.width = expected.shape.width = bytes;
    require_same_pixels(&got, &expected, "the GPU unfilters as plain C does");
}

static void compare_with_libdeflate(Executor *gpu, Bytes input) {
    Executor *host = gpu->host;
    // A checksum would follow.
    uint8_t *staged = memset(exec_alloc(host, staged_stream_bytes(input.size + 4)), 0,
                             staged_stream_bytes(input.size + 4));
    exec_copy(host, staged, input.data, input.size);
    Inflation job = {{staged, input.size + 4},
                     0,
                     exec_alloc(gpu, MAX_BYTES + 8),
                     MAX_BYTES,
                     .cells = exec_alloc(gpu, MAX_BYTES * sizeof(uint32_t))};
    InflateVerdict *verdict = exec_alloc(host, sizeof *verdict);
    uint8_t *got = exec_alloc(host, MAX_BYTES), *expected = exec_alloc(host, MAX_BYTES);
    gpu_inflate(gpu, &job, verdict);
    exec_copy(gpu, got, job.target, MAX_BYTES);
    if (!exec_wait(gpu) || !verdict->has_ended || verdict->is_unsound)
        return;
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    size_t taken = 0, given = 0;
    require(libdeflate_deflate_decompress_ex(inflater, staged, job.staged.size, expected, MAX_BYTES,
                                             &taken, &given) == LIBDEFLATE_SUCCESS &&
                taken == divide_up(verdict->end_bit, 8) && given == verdict->size &&
                memcmp(got, expected, given) == 0,
            "libdeflate gives what the GPU gives");
    libdeflate_free_decompressor(inflater);
    require(adler_after(1, verdict) == libdeflate_adler32(1, got, given), "the checksum is right");
    compare_unfiltering(gpu, job.target, (Bytes){got, given});
}

static void inflate_on_gpu(Bytes input, Report *report) {
    static GpuStream *stream;
    require(stream || (gpu_select(0, report) && (stream = gpu_stream_open(false, report))),
            "there is a GPU or its emulator");
    Allocator pinned, device;
    allocator_open(&pinned, ALLOCATOR_NATIVE, &pinned_memory, 0, MAX_ALIGNMENT, report);
    allocator_open(&device, ALLOCATOR_NATIVE, &device_memory, 0, MAX_ALIGNMENT, report);
    Executor host = cpu_executor(BACKEND_PLAIN, &pinned, NULL, report),
             gpu = gpu_executor(&device, stream, &host);
    compare_with_libdeflate(&gpu, input);
    exec_release(&gpu, 0);
    exec_release(&host, 0);
}

FUZZ_TARGET(inflate_gpu, inflate_on_gpu);
