// A warp owns a tile, and a lane one column of it, so overlaps need no lock. The lanes try 32
// stencils at a time against the tile, and then all apply those that reach it, in order.
#include "gpu/launch.cuh"

extern "C" {
#include "kernels/channel_limit.h"
#include "kernels/tint.h"
}

namespace {

constexpr unsigned THREADS = 256, WARPS = THREADS / WARP_LANES, TILE_HEIGHT = 8;

__device__ __forceinline__ void tint_tiles(unsigned block_index, const Image &image,
                                           const Tinting &tinting) {
    unsigned lane = threadIdx.x % WARP_LANES;
    size_t across = divide_up(image.shape.width, WARP_LANES), step = pixel_bytes(image.shape);
    auto left = int64_t(block_index % across * WARP_LANES);
    auto top = int64_t((block_index / across * WARPS + threadIdx.x / WARP_LANES) * TILE_HEIGHT);
    Area tile = {left, top, left + WARP_LANES, top + TILE_HEIGHT};
    for (size_t first = 0; first < tinting.stencil_count; first += WARP_LANES) {
        bool reaches = first + lane < tinting.stencil_count &&
                       !area_is_empty(area_within(tinting.stencils[first + lane].area, tile));
        for (uint32_t lanes = __ballot_sync(ALL_LANES, reaches); lanes; lanes &= lanes - 1) {
            Stencil stencil = tinting.stencils[first + unsigned(__ffs(int(lanes)) - 1)];
            Area shared = area_within(stencil.area, tile);
            int64_t x = left + lane;
            auto bit = size_t(x - stencil.area.left);
            for (int64_t y = shared.top; y < shared.bottom && x >= shared.left && x < shared.right;
                 y++)
                if (stencil_row(&tinting, &stencil, y)[bit / STENCIL_WORD_BITS] >>
                        bit % STENCIL_WORD_BITS &
                    1)
                    tint_pixel(image_row(&image, size_t(y)) + size_t(x) * step, image.shape,
                               tinting.inks + stencil.ink * step, stencil.opacity);
        }
    }
}

void tint(Executor *exec, const Image *image, const Tinting *tinting) {
    if (!has_few_channels(exec, image->shape))
        return;
    size_t blocks = divide_up(image->shape.width, WARP_LANES) *
                    divide_up(image->shape.height, size_t{WARPS} * TILE_HEIGHT);
    launch(exec, kernel_of<tint_tiles>, {blocks, THREADS}, *image, *tinting);
}

} // namespace

const TintKernels tint_gpu = {tint};
