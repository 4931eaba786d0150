// A block owns a tile. Each mark that touches the tile writes its number, called a bid, to its
// pixels in shared memory, where the highest number wins. Each pixel that has a bid is then written
// to the image once. So overlaps come out the same in whatever order threads run, and an image with
// few marks takes one launch and no scratch memory.
//
// With many marks, a first kernel notes in bit sets which of them reach into each band of rows and
// each band of columns. A tile then looks only at the marks in both of its sets.
#include "gpu/launch.cuh"

extern "C" {
#include "kernels/channel_limit.h"
#include "kernels/drawrects.h"
}

namespace {

constexpr unsigned THREADS = 256, WARPS = THREADS / WARP_LANES;
constexpr unsigned TILE_WIDTH = 64, TILE_HEIGHT = 64, TILE_PIXELS = TILE_WIDTH * TILE_HEIGHT;
// The extra word spreads the pixels of a vertical line over the shared memory banks.
constexpr unsigned BID_PITCH = TILE_WIDTH + 1;
constexpr size_t MAX_MARKS_WITHOUT_INDEX = 1024;
// Each axis has at most this many bands, which limits the index to 32 bytes per mark.
constexpr size_t MAX_BANDS = 128;

struct Axis {
    size_t tiles, tiles_per_band, bands;
};

struct MarkIndex {
    Axis x, y;
    // This holds a bit set for each band of x, and then one for each band of y. It may be null.
    uint32_t *index;
    size_t words; // the length of one bit set
};

Axis axis_of(size_t pixels, size_t tile_side) {
    size_t tiles = divide_up(pixels, tile_side), tiles_per_band = divide_up(tiles, MAX_BANDS);
    return {tiles, tiles_per_band, divide_up(tiles, tiles_per_band)};
}

// A warp takes 32 marks, and so one word of every set.
__device__ __forceinline__ void index_marks(unsigned block_index, const Drawing &drawing,
                                            const MarkIndex &tiling) {
    size_t number = size_t{block_index} * THREADS + threadIdx.x, word = number / WARP_LANES;
    if (word >= tiling.words)
        return;
    Area area = number < drawing.mark_count ? drawing.marks[number].area : Area{};
    for (size_t set = 0; set < tiling.x.bands + tiling.y.bands; set++) {
        bool is_x = set < tiling.x.bands;
        auto side = int64_t(is_x ? tiling.x.tiles_per_band * TILE_WIDTH
                                 : tiling.y.tiles_per_band * TILE_HEIGHT);
        int64_t start = side * int64_t(is_x ? set : set - tiling.x.bands);
        bool reaches = (is_x ? area.left : area.top) < start + side &&
                       (is_x ? area.right : area.bottom) > start;
        uint32_t bits = __ballot_sync(ALL_LANES, reaches);
        if (threadIdx.x % WARP_LANES == 0)
            tiling.index[set * tiling.words + word] = bits;
    }
}

// A bid is a mark's number plus one.
struct Bids {
    uint32_t pixels[TILE_HEIGHT * BID_PITCH];
    // This is the highest bid of a mark that fills the tile. That mark and all earlier ones need
    // not bid for single pixels.
    uint32_t whole_tile;
};

// Packs an area within a tile into one byte per edge, so that one shuffle can pass it on.
__device__ uint32_t packed(Area area, Area tile) {
    return uint32_t((area.left - tile.left) | (area.top - tile.top) << 8 |
                    (area.right - tile.left) << 16 | (area.bottom - tile.top) << 24);
}

__device__ unsigned edge(uint32_t packed_area, unsigned which) {
    return packed_area >> 8 * which & 0xff;
}

// The lanes of a warp run along the longer side.
__device__ void bid_for_strip(Bids &bids, uint32_t bid, unsigned left, unsigned top, unsigned right,
                              unsigned bottom) {
    unsigned width = right - left, height = bottom - top;
    bool is_wide = width >= height;
    uint32_t *corner = bids.pixels + top * BID_PITCH + left;
    for (unsigned across = 0; across < (is_wide ? height : width); across++)
        for (unsigned along = threadIdx.x % WARP_LANES; along < (is_wide ? width : height);
             along += WARP_LANES)
            atomicMax(corner + (is_wide ? across * BID_PITCH + along : along * BID_PITCH + across),
                      bid);
}

// Each lane brings a mark's bid, or 0, and the whole warp places them in turn.
__device__ void place_bids(Bids &bids, const Drawing &drawing, Area tile, uint32_t bid) {
    uint32_t outer = 0, hole = 0;
    if (bid) {
        Mark mark = drawing.marks[bid - 1];
        Area visible = area_within(mark.area, tile);
        if (!area_is_empty(visible)) {
            outer = packed(visible, tile);
            hole = packed(hole_within(&mark, drawing.thickness, visible), tile);
        }
    }
    bool has_work = outer != hole;
    if (has_work) {
        bool fills_tile = outer == packed(tile, tile) && edge(hole, 1) == edge(hole, 3);
        has_work = atomicMax(&bids.whole_tile, fills_tile ? bid : 0) < bid && !fills_tile;
    }
    for (uint32_t lanes = __ballot_sync(ALL_LANES, has_work); lanes; lanes &= lanes - 1) {
        int lane = __ffs(int(lanes)) - 1;
        uint32_t its_bid = __shfl_sync(ALL_LANES, bid, lane);
        uint32_t o = __shfl_sync(ALL_LANES, outer, lane), h = __shfl_sync(ALL_LANES, hole, lane);
        bid_for_strip(bids, its_bid, edge(o, 0), edge(o, 1), edge(o, 2), edge(h, 1));
        bid_for_strip(bids, its_bid, edge(o, 0), edge(h, 1), edge(h, 0), edge(h, 3));
        bid_for_strip(bids, its_bid, edge(h, 2), edge(h, 1), edge(o, 2), edge(h, 3));
        bid_for_strip(bids, its_bid, edge(o, 0), edge(h, 3), edge(o, 2), edge(o, 3));
    }
}

// Bids for the latest marks first, so that a mark that fills the tile rules out as many others as
// it can.
__device__ void place_indexed_bids(Bids &bids, const Drawing &drawing, Area tile,
                                   const uint32_t *in_columns, const uint32_t *in_rows,
                                   size_t words) {
    for (size_t done = 0; done < words; done += THREADS) {
        // Past the first word this wraps round to a huge index, which the next line rejects.
        size_t word = words - 1 - done - threadIdx.x;
        uint32_t bits = word < words ? in_columns[word] & in_rows[word] : 0;
        while (__any_sync(ALL_LANES, bits != 0)) {
            // This is the position of the highest set bit, counted from 1, or 0 if no bit is set.
            unsigned position = 32 - unsigned(__clz(int(bits)));
            place_bids(bids, drawing, tile, position ? uint32_t(word * 32 + position) : 0);
            bits &= position ? ~(1u << (position - 1)) : 0;
        }
    }
}

template <typename Sample>
__device__ __forceinline__ void draw_tiles(unsigned block_index, const Image &image,
                                           const Drawing &drawing, const MarkIndex &tiling) {
    __shared__ Bids bids;
    for (unsigned i = threadIdx.x; i < TILE_HEIGHT * BID_PITCH; i += THREADS)
        bids.pixels[i] = 0;
    if (threadIdx.x == 0)
        bids.whole_tile = 0;
    __syncthreads();

    size_t column = block_index % tiling.x.tiles, row = block_index / tiling.x.tiles;
    auto left = int64_t(column * TILE_WIDTH), top = int64_t(row * TILE_HEIGHT);
    Area tile =
        area_within({left, top, left + TILE_WIDTH, top + TILE_HEIGHT}, area_of_image(image.shape));
    if (tiling.index) {
        size_t x_set = column / tiling.x.tiles_per_band;
        size_t y_set = tiling.x.bands + row / tiling.y.tiles_per_band;
        place_indexed_bids(bids, drawing, tile, tiling.index + x_set * tiling.words,
                           tiling.index + y_set * tiling.words, tiling.words);
    } else {
        // Neighbouring marks go to different warps, so that even a few marks keep all warps busy.
        unsigned position = threadIdx.x % WARP_LANES * WARPS + threadIdx.x / WARP_LANES;
        for (uint32_t first = 0; first < drawing.mark_count; first += THREADS)
            place_bids(bids, drawing, tile,
                       first + position < drawing.mark_count ? first + position + 1 : 0);
    }
    __syncthreads();

    size_t channels = image.shape.channels;
    for (unsigned i = threadIdx.x; i < TILE_PIXELS; i += THREADS) {
        unsigned dx = i % TILE_WIDTH, dy = i / TILE_WIDTH;
        uint32_t bid = max(bids.pixels[dy * BID_PITCH + dx], bids.whole_tile);
        int64_t x = left + dx, y = top + dy;
        if (!bid || x >= tile.right || y >= tile.bottom)
            continue;
        const Mark *mark = &drawing.marks[bid - 1];
        size_t ink = mark->ink;
        if (mark->coverage_offset != NO_COVERAGE)
            ink += *coverage_at(&drawing, mark, x, y);
        const Sample *from = reinterpret_cast<const Sample *>(drawing.inks) + ink * channels;
        Sample *to =
            reinterpret_cast<Sample *>(image_row(&image, size_t(y))) + size_t(x) * channels;
        for (size_t c = 0; c < channels; c++)
            to[c] = from[c];
    }
}

void draw(Executor *exec, const Image *image, const Drawing *drawing) {
    if (!has_few_channels(exec, image->shape))
        return;
    if (!drawing->mark_count)
        return;
    size_t mark = exec_mark(exec);
    MarkIndex tiling = {axis_of(image->shape.width, TILE_WIDTH),
                        axis_of(image->shape.height, TILE_HEIGHT), nullptr,
                        divide_up(drawing->mark_count, WARP_LANES)};
    if (drawing->mark_count > MAX_MARKS_WITHOUT_INDEX) {
        size_t bytes = (tiling.x.bands + tiling.y.bands) * tiling.words * sizeof(uint32_t);
        tiling.index = static_cast<uint32_t *>(exec_alloc(exec, bytes));
        launch(exec, kernel_of<index_marks>, {divide_up(tiling.words, WARPS), THREADS}, *drawing,
               tiling);
    }
    size_t width = sample_bytes(image->shape.type);
    auto kernel = width == 1   ? kernel_of<draw_tiles<uint8_t>>
                  : width == 2 ? kernel_of<draw_tiles<uint16_t>>
                  : width == 4 ? kernel_of<draw_tiles<uint32_t>>
                               : kernel_of<draw_tiles<uint64_t>>;
    launch(exec, kernel, {tiling.x.tiles * tiling.y.tiles, THREADS}, *image, *drawing, tiling);
    exec_release(exec, mark);
}

} // namespace

const DrawrectsKernels drawrects_gpu = {draw};
