// JPEG files through the CPU's own decoder, which the tool keeps for larger ones than these.
#include "codec/jpeg/read_avx2.h"
#include "codec/source.h"
#include "cpu/runtime.h"
#include "pixels.h"
#include "target.h"

static void read_with_vectors(Bytes file, Report *report) {
    const ReadOptions options = {.max_pixels = 1 << 16};
    Source source;
    JpegFile jpeg;
    if (!source_open(&source, file, &options, report) ||
        source.codec != codec_for_extension("jpg") || !jpeg_parse(file, &jpeg, report) ||
        source.metadata.roles.has_mask || cpu_best_backend() != BACKEND_AVX2)
        return;
    Allocator allocator;
    allocator_open(&allocator, ALLOCATOR_NATIVE, &exact_memory, 0, MAX_ALIGNMENT, report);
    Executor plain = cpu_executor(BACKEND_PLAIN, &allocator, NULL, report);
#ifdef HAVE_AVX2
    Image ours = exec_alloc_image(&plain, source.shape);
    if (jpeg_read_avx2(file, &jpeg, &ours))
        require_pixels_of_libjpeg(&plain, &source, &ours);
#endif
    exec_release(&plain, 0);
}

FUZZ_TARGET(jpeg_cpu, read_with_vectors);
