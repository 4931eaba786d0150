#include "codec/jpeg/huffman.cuh"
#include "codec/jpeg/pixels.cuh"
#include "codec/jpeg/progressive.cuh"

namespace {

JpegScan upload(Executor *exec, const JpegScan &staged) {
    JpegScan scan = jpeg_reserve_scan(exec, staged.layout, staged.subsequence_capacity);
    scan.subsequence_count = staged.subsequence_count;
    scan.flat_period = staged.flat_period;
    scan.shares_codes = staged.shares_codes;
    scan.opening = staged.opening;
    const uint8_t *end =
        staged.bytes + staged.subsequence_count * JPEG_SUBSEQUENCE_BYTES + sizeof(uint32_t);
    exec_copy(exec, scan.tables, staged.tables,
              size_t(end - reinterpret_cast<const uint8_t *>(staged.tables)));
    return scan;
}

// Borrows what it can of the target's memory, which is free until the planes are made.
CoefficientStore open_store(Executor *exec, JpegLayout file, JpegWindow window,
                            const JpegTarget &target) {
    CoefficientStore store(file, window);
    if (!target.is_own_buffer)
        return store;
    size_t room = target.image.pitch * target.image.shape.height / JPEG_BLOCK_BYTES;
    store.borrowed = reinterpret_cast<int16_t *>(target.image.data);
    store.borrowed_blocks = unsigned(min_size(room, jpeg_block_count(window.layout)));
    exec_set_bytes(exec, store.borrowed, 0, store.borrowed_blocks * JPEG_BLOCK_BYTES);
    return store;
}

// Gives the store the rest of its memory, and returns `state_bytes` more. They share one buffer, so
// that one call clears both.
void *complete_store(Executor *exec, CoefficientStore &store, size_t state_bytes) {
    size_t own_bytes = (store.rows * store.row_length - store.borrowed_blocks) * JPEG_BLOCK_BYTES;
    uint8_t *memory = static_cast<uint8_t *>(exec_alloc(exec, own_bytes + state_bytes));
    exec_set_bytes(exec, memory, 0, own_bytes + state_bytes);
    store.own = reinterpret_cast<int16_t *>(memory);
    return memory + own_bytes;
}

void decode_coefficients(Executor *exec, const JpegScan &scan, CoefficientStore &store,
                         unsigned *is_declined) {
    size_t handovers = divide_up(scan.subsequence_capacity, SUBSEQUENCES_PER_BLOCK);
    void *state = complete_store(exec, store, handovers * sizeof(Handover));
    launch(exec, kernel_of<decode_subsequences, SUBSEQUENCES_PER_BLOCK>,
           {divide_up(scan.subsequence_count, SUBSEQUENCES_PER_BLOCK), SUBSEQUENCES_PER_BLOCK,
            sizeof(HuffmanShared)},
           scan, static_cast<Handover *>(state), store, is_declined);
}

JpegPlanes reserve_planes(Executor *exec, JpegLayout layout, size_t components) {
    JpegPlanes planes = {};
    for (size_t i = 0; i < components; i++)
        planes.components[i] = exec_alloc_image(
            exec,
            {round_up(size_t{JPEG_BLOCK_SIDE} * layout.mcus_across * (i ? 1 : layout.luma_across),
                      16),
             size_t{JPEG_BLOCK_SIDE} * layout.mcus_down * (i ? 1 : layout.luma_down), 1,
             SAMPLE_U8});
    return planes;
}

void join_planes(Executor *exec, JpegLayout layout, const JpegPlanes &planes, const Image &image) {
    Shape shape = image.shape;
    if (shape.channels == 1) {
        Image grey = image_window(planes.components, 0, 0, shape.width, shape.height);
        exec_copy_image(exec, &image, &grey);
        return;
    }
    size_t threads_per_row = divide_up(shape.width, PIXELS_PER_THREAD);
    launch(exec,
           layout.is_rgb             ? kernel_of<mix_colours<1, 1, true>, PIXEL_THREADS>
           : layout.luma_down == 2   ? kernel_of<mix_colours<2, 2>, PIXEL_THREADS>
           : layout.luma_across == 2 ? kernel_of<mix_colours<2, 1>, PIXEL_THREADS>
                                     : kernel_of<mix_colours<1, 1>, PIXEL_THREADS>,
           {divide_up(threads_per_row * shape.height, PIXEL_THREADS), PIXEL_THREADS}, planes, image,
           unsigned(threads_per_row));
}

void check_verdict(Executor *exec, const void *context) {
    if (**static_cast<const unsigned *const *>(context))
        fail_as(exec->report, FAILURE_DECLINED, "the GPU cannot decode this JPEG's codes");
}

ProgressiveJpeg upload(Executor *exec, const ProgressiveJpeg &staged) {
    ProgressiveJpeg jpeg = jpeg_reserve_progressive(exec, staged.layout, staged.room);
    jpeg.used = staged.used;
    const uint8_t *end = staged.bytes + round_up(staged.used.bytes, sizeof(uint32_t));
    exec_copy(exec, jpeg.quantizers, staged.quantizers,
              size_t(end - reinterpret_cast<const uint8_t *>(staged.quantizers)));
    return jpeg;
}

// The codes of a refinement depend on the masks, so those are kept for all of the file's blocks.
void decode_coefficients(Executor *exec, const ProgressiveJpeg &jpeg, CoefficientStore &store,
                         unsigned *is_declined) {
    size_t blocks = jpeg_block_count(jpeg.layout);
    auto *masks = static_cast<unsigned long long *>(complete_store(
        exec, store, blocks * sizeof(unsigned long long) + jpeg.room.scans * sizeof(unsigned)));
    ProgressiveState state = {store, masks, reinterpret_cast<unsigned *>(masks + blocks)};
    launch(exec, kernel_of<decode_scan, WARP_LANES>,
           {jpeg.used.scans, WARP_LANES, sizeof(ProgressiveShared)}, jpeg, state, is_declined);
}

const JpegQuantizers *quantizers_of(const JpegScan &scan) {
    return &scan.tables->quantizers;
}

const JpegQuantizers *quantizers_of(const ProgressiveJpeg &jpeg) {
    return jpeg.quantizers;
}

template <typename Coded>
void decode(Executor *exec, const Coded &staged, const JpegTarget &target) {
    size_t mark = exec_mark(exec);
    unsigned *is_declined = static_cast<unsigned *>(exec_alloc(exec->host, sizeof *is_declined));
    if (exec_is_live(exec))
        *is_declined = false;
    Coded coded = upload(exec, staged);
    JpegWindow window = jpeg_window_of(coded.layout, &target);
    CoefficientStore coefficients = open_store(exec, coded.layout, window, target);
    decode_coefficients(exec, coded, coefficients, is_declined);
    JpegPlanes planes = reserve_planes(exec, window.layout, target.image.shape.channels);
    launch(exec, kernel_of<transform_blocks<std::is_same_v<Coded, ProgressiveJpeg>>, PIXEL_THREADS>,
           {divide_up(jpeg_block_count(window.layout), PIXEL_THREADS), PIXEL_THREADS},
           window.layout, quantizers_of(coded), coefficients, planes, is_declined);
    join_planes(exec, window.layout, planes, target.image);
    exec_finally(exec, check_verdict, &is_declined, sizeof is_declined);
    exec_release(exec, mark);
}

} // namespace

void gpu_jpeg_decode(Executor *exec, const JpegScan *staged, const JpegTarget *target) {
    decode(exec, *staged, *target);
}

void gpu_jpeg_decode_progressive(Executor *exec, const ProgressiveJpeg *staged,
                                 const JpegTarget *target) {
    decode(exec, *staged, *target);
}
