// The boxes, headers and packets of JPEG 2000. It also drives the AVX2 decoder and, with the
// emulator, the GPU's kernels.
#include "codec/jpeg2000/container.h"
#include "codec/jpeg2000/decode_avx2.h"
#include "codec/jpeg2000/packets.h"
#include "codec/jpeg2000/stage.h"
#include "codec/source.h"
#include "cpu/runtime.h"
#include "gpu/runtime.h"
#include "target.h"

enum {
    MAX_PARSED_PIXELS = 1 << 18,
    MAX_DECODED_PIXELS = 1 << 11,
};

// The kernels check no bounds, and rely on these.
static void check_blocks(const PacketParser *parser, const Codestream *stream, Bytes input) {
    size_t bytes = 0;
    for (size_t i = 0; i < parser->blocks.count; i++) {
        CodeBlock it = parser->blocks.items[i];
        require(it.width && it.width <= J2K_MAX_BLOCK_SIDE && it.height &&
                    it.height <= J2K_MAX_BLOCK_SIDE && it.component < stream->shape.channels &&
                    it.left + it.width <= stream->shape.width &&
                    it.top + it.height <= stream->shape.height,
                "a code-block lies in its tile");
        require(!it.passes || (coded_planes(&it) <= it.planes && it.planes <= J2K_MAX_PLANES),
                "a code-block's passes fit its bit-planes");
        bytes += it.byte_count;
    }
    for (size_t i = 0; i < parser->contributions.count; i++) {
        Bytes codes = parser->contributions.items[i].codes;
        require(codes.data >= input.data && codes.data + codes.size <= input.data + input.size,
                "codes lie in the input");
        bytes -= codes.size;
    }
    require(!bytes, "the code-blocks have the bytes of their layers");
}

#ifdef CUDA_EMULATED
static void compare_with_openjpeg(Bytes input, Shape shape, Report *report) {
    static GpuStream *stream;
    if (!stream && gpu_select(0, report))
        stream = gpu_stream_open(false, report);
    Allocator own, device;
    allocator_open(&own, ALLOCATOR_NATIVE, &exact_memory, 0, MAX_ALIGNMENT, report);
    allocator_open(&device, ALLOCATOR_NATIVE, &device_memory, 0, MAX_ALIGNMENT, report);
    Executor host = cpu_executor(BACKEND_PLAIN, &own, NULL, report),
             gpu = gpu_executor(&device, stream, &host);
    Jpeg2000Cell cell = {input, input.size % 4 == 0, shape, shape.width, shape.height};
    Jpeg2000Stage stage;
    jpeg2000_stage_open(&stage, &gpu, shape, jpeg2000_usual_room(shape, 1));
    jpeg2000_stage_begin(&stage, 1);
    if (jpeg2000_stage_cell(&stage, 0, 0, &cell, 0, 0) == CELL_STAGED) {
        Image on_gpu = exec_alloc_image(&gpu, shape), expected = exec_alloc_image(&host, shape);
        jpeg2000_stage_end(&stage);
        gpu_jpeg2000_decode_blocks(&gpu, &stage.tiles);
        gpu_jpeg2000_paint(&gpu, &stage.tiles, 0, 1, 0, 0, &on_gpu);
        Image pixels = exec_download_image(&gpu, &on_gpu);
        require(exec_wait(&gpu) &&
                    jpeg2000_decode_cell(&cell, expected.data, expected.pitch, report),
                "the CPU reads what the GPU takes");
        for (size_t y = 0; y < shape.height; y++)
            require(!memcmp(image_row(&pixels, y), image_row(&expected, y), row_bytes(shape)),
                    "the GPU gives the pixels of OpenJPEG");
    }
    jpeg2000_stage_close(&stage);
    exec_release(&gpu, 0);
    exec_release(&host, 0);
}
#endif

#ifdef HAVE_AVX2
static void compare_on_cpu(Bytes input, Shape shape) {
    static struct Jpeg2000Scratch *scratch;
    Jpeg2000Cell cell = {input, input.size % 4 == 0, shape, shape.width, shape.height};
    size_t bytes = packed_bytes(shape), pitch = row_bytes(shape);
    uint8_t *ours = malloc(bytes), *theirs = malloc(bytes);
    if (cpu_best_backend() == BACKEND_AVX2 &&
        jpeg2000_decode_cell_avx2(&cell, ours, pitch, &scratch))
        require(jpeg2000_decode_cell(&cell, theirs, pitch, &(Report){0}) &&
                    !memcmp(ours, theirs, bytes),
                "the AVX2 decoder gives the pixels of OpenJPEG");
    free(ours);
    free(theirs);
}
#endif

static void read_packets(Bytes input, Report *report) {
    Jp2Container container;
    Codestream stream;
    TileParts parts = {0};
    PacketParser parser = {0};
    if (jp2_unwrap(input, &container, report) &&
        codestream_open(&stream, container.codestream, &parts, report) &&
        stream.shape.width * stream.shape.height <= MAX_PARSED_PIXELS &&
        parse_packets(&parser, &stream, report) == PACKETS_SOUND) {
        check_blocks(&parser, &stream, input);
#ifdef HAVE_AVX2
        if (stream.shape.width * stream.shape.height <= MAX_DECODED_PIXELS)
            compare_on_cpu(input, stream.shape);
#endif
#ifdef CUDA_EMULATED
        if (stream.shape.width * stream.shape.height <= MAX_DECODED_PIXELS)
            compare_with_openjpeg(input, stream.shape, report);
#endif
    }
    packet_parser_release(&parser);
    free(parts.items);
}

static void read_jpeg2000(Bytes input, Report *report) {
    if (!starts_jp2_file(input) && !starts_codestream(input))
        return;
    read_packets(input, &(Report){0});
    Source source;
    ReadOptions options = {.max_pixels = MAX_PARSED_PIXELS,
                           .max_streamed_pixels = DEFAULT_MAX_STREAMED_PIXELS,
                           .palette_index = input.size % 2};
    require(source_open(&source, input, &options, report) != failed(report),
            "a refusal is reported");
    source_close(&source);
}

FUZZ_TARGET(jpeg2000, read_jpeg2000);
