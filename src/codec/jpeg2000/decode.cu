#include "codec/jpeg2000/passes.cuh"
#include "codec/jpeg2000/pixels.cuh"

namespace {

// Code-blocks are spread over more warps until each multiprocessor has about this many.
constexpr size_t WARPS_PER_MULTIPROCESSOR = 32;
// A block of threads dequantises about this many samples, or makes this many pixels.
constexpr size_t SAMPLES_PER_BLOCK = 8192, PIXELS_PER_BLOCK = 2048;

template <typename Item>
void upload(Executor *exec, Item *target, const Item *source, size_t count) {
    exec_copy(exec, target, source, count * sizeof *source);
}

void paint_group(Executor *exec, const GpuTiles &tiles, size_t first, size_t count, size_t left,
                 size_t top, const Image &target) {
    Shape cell = tiles.cell;
    Group group = {tiles.uploaded.tiles + first,
                   unsigned(cell.width),
                   unsigned(cell.height),
                   unsigned(cell.channels),
                   tiles.subbands,
                   tiles.even_levels,
                   tiles.odd_levels};
    size_t pixels = cell.width * cell.height, samples = pixels * cell.channels;
    exec_set_bytes(exec, tiles.subbands, 0, count * samples * sizeof(float));
    size_t sharers = divide_up(samples, SAMPLES_PER_BLOCK);
    launch(exec, kernel_of<dequantise, PIXEL_THREADS>, {count * sharers, PIXEL_THREADS}, group,
           unsigned(sharers), tiles.uploaded.blocks, tiles.masks);
    for (unsigned halvings = tiles.max_levels; halvings-- > 0;) {
        size_t across = divide_up(halved_side(group.width, halvings), PATCH_WIDTH),
               down = divide_up(halved_side(group.height, halvings), PATCH_HEIGHT);
        launch(exec, kernel_of<undo_wavelet, PIXEL_THREADS>,
               {count * cell.channels * across * down, PIXEL_THREADS, PATCH_BYTES}, group, halvings,
               unsigned(across), unsigned(down));
    }
    sharers = divide_up(pixels, PIXELS_PER_BLOCK);
    launch(exec, kernel_of<make_pixels, PIXEL_THREADS>, {count * sharers, PIXEL_THREADS}, group,
           unsigned(sharers), left, top, target);
}

} // namespace

void gpu_jpeg2000_decode_blocks(Executor *exec, const GpuTiles *tiles) {
    TileTables staged = tiles->staged, uploaded = tiles->uploaded;
    TileCounts used = tiles->used;
    upload(exec, uploaded.tiles, staged.tiles, used.tiles);
    upload(exec, uploaded.blocks, staged.blocks, used.blocks);
    upload(exec, uploaded.order, staged.order, used.blocks);
    upload(exec, uploaded.codes, staged.codes, used.code_bytes);
    exec_set_bytes(exec, tiles->masks, 0, used.mask_words * sizeof *tiles->masks);
    size_t warps = WARPS_PER_MULTIPROCESSOR * multiprocessors(exec);
    size_t lanes = min_size(used.blocks / warps + 1, WARP_LANES);
    launch(exec, kernel_of<decode_code_blocks, BLOCK_THREADS>,
           {divide_up(used.blocks, lanes * (BLOCK_THREADS / WARP_LANES)), BLOCK_THREADS,
            sizeof(CoderTables)},
           uploaded.blocks, uploaded.order, unsigned(used.blocks), unsigned(lanes), uploaded.codes,
           tiles->masks);
}

void gpu_jpeg2000_paint(Executor *exec, const GpuTiles *tiles, size_t first, size_t count,
                        size_t left, size_t top, const Image *target) {
    for (size_t done = 0; done < count; done += tiles->group_size)
        paint_group(exec, *tiles, first + done, min_size(tiles->group_size, count - done), left,
                    top, *target);
}
