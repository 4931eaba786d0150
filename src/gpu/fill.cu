#include "gpu/columns.cuh"

extern "C" {
#include "kernels/channel_limit.h"
#include "kernels/fill.h"
}

namespace {

constexpr unsigned FILL_ROWS = 2, BLEND_ROWS = 4;
constexpr unsigned PATTERN_CHUNKS = PATTERN_BYTES / CHUNK_BYTES;

struct Pattern {
    Chunk chunks[PATTERN_CHUNKS];
};

__device__ __forceinline__ void fill_chunks(unsigned block_index,
                                            const ColumnGrid<FILL_ROWS> &columns,
                                            const Image &image, const Pattern &pattern) {
    Column column = columns.mine(block_index);
    Chunk value = pattern.chunks[column.x % PATTERN_CHUNKS];
#pragma unroll
    for (unsigned row = 0; row < FILL_ROWS; row++)
        if (row < column.rows)
            *unit_at<Chunk>(image, column, row) = value;
}

// Returns 0xff in each byte that is not 0. The sum carries any of a byte's low bits into its top
// one.
__device__ __forceinline__ uint32_t saturate_bytes(uint32_t flags) {
    return ((((flags & 0x7f7f7f7fu) + 0x7f7f7f7fu) | flags) >> 7 & 0x01010101u) * 0xffu;
}

// Where a flag covers two bytes or more, the flags of a chunk lie within two aligned words, and a
// byte permutation spreads them over each word of the chunk.
struct SpreadFlags {
    uint32_t low[BLEND_ROWS], high[BLEND_ROWS], selectors[CHUNK_WORDS];

    __device__ __forceinline__ SpreadFlags(const Image &flags, Column column, unsigned flag_bytes) {
        // For any flag size, 96 chunks of the image use a whole number of words of flags. So only
        // the position within 96 chunks needs dividing, and that is small. The reciprocal divides
        // exactly up to 2^20 / flag_bytes.
        unsigned reciprocal = (1u << 20) / flag_bytes + 1;
        auto flag_of = [=](unsigned byte) { return byte * reciprocal >> 20; };
        unsigned start = static_cast<unsigned>(column.x % PATTERN_BYTES) * CHUNK_BYTES;
        size_t earlier_words = column.x / PATTERN_BYTES * flag_of(PATTERN_BYTES * CHUNK_WORDS);
        unsigned first_word = flag_of(start) / 4, last_word = flag_of(start + CHUNK_BYTES - 1) / 4;
        load_column(low, flags, {earlier_words + first_word, column.y, column.rows});
        load_column(high, flags, {earlier_words + last_word, column.y, column.rows});
#pragma unroll
        for (unsigned word = 0; word < CHUNK_WORDS; word++) {
            selectors[word] = 0;
#pragma unroll
            for (unsigned byte = 0; byte < 4; byte++)
                selectors[word] += (flag_of(start + 4 * word + byte) - 4 * first_word) << 4 * byte;
        }
    }

    __device__ __forceinline__ uint32_t word(unsigned row, unsigned index) const {
        return __byte_perm(saturate_bytes(low[row]), saturate_bytes(high[row]), selectors[index]);
    }
};

struct ByteFlags {
    Chunk flags[BLEND_ROWS];

    __device__ __forceinline__ ByteFlags(const Image &image, Column column, unsigned) {
        load_column(flags, image, column);
    }

    __device__ __forceinline__ uint32_t word(unsigned row, unsigned index) const {
        return saturate_bytes(flags[row].at[index]);
    }
};

template <typename Flags, bool HAS_SOURCE>
__device__ __forceinline__ void
blend_chunks(unsigned block_index, const ColumnGrid<BLEND_ROWS> &columns, const Image &image,
             const Mask &mask, unsigned flag_bytes, const Image &source, const Pattern &pattern) {
    Column column = columns.mine(block_index);
    Chunk old[BLEND_ROWS], fresh[HAS_SOURCE ? BLEND_ROWS : 1];
    load_column(old, image, column);
    if (HAS_SOURCE)
        load_column(fresh, source, column);
    else
        fresh[0] = pattern.chunks[column.x % PATTERN_CHUNKS];
    Flags flags(mask.flags, column, flag_bytes);
    uint32_t flip = mask.inverted ? UINT32_MAX : 0;
#pragma unroll
    for (unsigned row = 0; row < BLEND_ROWS; row++) {
        Chunk blended;
#pragma unroll
        for (unsigned i = 0; i < CHUNK_WORDS; i++) {
            uint32_t taken = flags.word(row, i) ^ flip;
            blended.at[i] = (fresh[HAS_SOURCE ? row : 0].at[i] & taken) | (old[row].at[i] & ~taken);
        }
        if (row < column.rows)
            *unit_at<Chunk>(image, column, row) = blended;
    }
}

// Fills one sample at a time, for ragged edges. A mask or a source whose data is null is absent.
__device__ __forceinline__ void fill_samples(unsigned block_index, const ColumnGrid<1> &columns,
                                             const Image &image, const Mask &mask,
                                             const Image &source, const Pattern &pattern) {
    Column column = columns.mine(block_index);
    if (!column.rows)
        return;
    size_t flag = mask.flags.shape.channels == 1 ? column.x / image.shape.channels : column.x;
    if (mask.flags.data && (image_row(&mask.flags, column.y)[flag] != 0) == mask.inverted)
        return;
    size_t bytes = sample_bytes(image.shape.type);
    uint64_t bits = source.data ? load_bits(image_row(&source, column.y), column.x, bytes)
                                : load_bits(reinterpret_cast<const uint8_t *>(&pattern),
                                            column.x % image.shape.channels, bytes);
    store_bits(image_row(&image, column.y), column.x, bytes, bits);
}

void fill_aligned(Executor *exec, const Image &image, const Mask &mask, const Image &source,
                  const Pattern &pattern) {
    size_t chunks = row_bytes(image.shape) / CHUNK_BYTES;
    if (!mask.flags.data) {
        ColumnGrid<FILL_ROWS> columns(chunks, image.shape.height);
        return launch(exec, kernel_of<fill_chunks>, columns.grid(), columns, image, pattern);
    }
    auto flag_bytes = static_cast<unsigned>(bytes_per_flag(&image, &mask));
    auto kernel = flag_bytes == 1 ? (source.data ? kernel_of<blend_chunks<ByteFlags, true>>
                                                 : kernel_of<blend_chunks<ByteFlags, false>>)
                                  : (source.data ? kernel_of<blend_chunks<SpreadFlags, true>>
                                                 : kernel_of<blend_chunks<SpreadFlags, false>>);
    ColumnGrid<BLEND_ROWS> columns(chunks, image.shape.height);
    launch(exec, kernel, columns.grid(), columns, image, mask, flag_bytes, source, pattern);
}

void fill_ragged(Executor *exec, const Image &image, const Mask &mask, const Image &source,
                 const Pattern &pattern) {
    ColumnGrid<1> columns(row_samples(image.shape), image.shape.height);
    launch(exec, kernel_of<fill_samples>, columns.grid(), columns, image, mask, source, pattern);
}

void fill_strips(Executor *exec, const Image *image, const Mask *mask, const Image *source,
                 const PixelValue *value) {
    if (!has_few_channels(exec, image->shape))
        return;
    Pattern pattern = {};
    if (value)
        repeat_pixel(reinterpret_cast<uint8_t *>(&pattern), sizeof pattern, value, image->shape);
    auto by = [&](auto launcher) {
        return [&, launcher](ColumnRange strip) {
            launcher(exec, strip.of(*image),
                     mask ? Mask{strip.of(mask->flags), mask->inverted} : Mask{},
                     source ? strip.of(*source) : Image{}, pattern);
        };
    };
    split_by_alignment({image, mask ? &mask->flags : image, source ? source : image},
                       by(fill_aligned), by(fill_ragged));
}

void fill(Executor *exec, const Image *image, const PixelValue *value) {
    fill_strips(exec, image, nullptr, nullptr, value);
}

void fill_masked(Executor *exec, const Image *image, const Mask *mask, const PixelValue *value) {
    fill_strips(exec, image, mask, nullptr, value);
}

void copy_masked(Executor *exec, const Image *image, const Mask *mask, const Image *source) {
    fill_strips(exec, image, mask, source, nullptr);
}

} // namespace

const FillKernels fill_gpu = {fill, fill_masked, copy_masked};
