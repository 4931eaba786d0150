// Each thread block encodes a segment of MCUs into a slot of its own, with one thread for each JPEG
// block. Once all lengths are known, the segments are shifted into one stream. The shift decides
// which bytes are 0xff, so only then can the zeros that are stuffed after those bytes be counted.
#include "codec/jpeg/forward.cuh"
#include "gpu/block_scan.cuh"
#include "gpu/mailbox.cuh"

namespace {

// This is a whole number of MCUs, whether they have 1, 3 or 6 blocks.
constexpr unsigned THREADS = 192;
// A DC coefficient takes at most 22 bits and an AC coefficient at most 26, so 26 bits for each
// leaves room for the padding at the end.
constexpr unsigned SLOT_WORDS = THREADS * JPEG_BLOCK * 26 / 32;
// The array is rounded up, because the compiler reads the sums four at a time.
constexpr unsigned WARP_SUMS = (THREADS / WARP_LANES + 3) / 4 * 4;
constexpr unsigned END_OF_BLOCK = 0, SIXTEEN_ZEROS = 0xf0;
constexpr unsigned SUMMING_THREADS = 256, SENT_BYTES = 16 << 10;

struct Segments {
    unsigned count;
    uint32_t *slots; // the first bit is the highest bit of a word
    Mailbox *last_dcs;
    // Each array has `count` + 1 numbers. They first hold the segments' sizes, and later the start
    // of each segment followed by the total.
    uint64_t *bits, *bytes;
    uint8_t *scan;
};

// Calls `put` with the bits and the length of each code and its value.
template <typename Put>
__device__ __forceinline__ void for_all_codes(const JpegCoding &coding, const int16_t *coefficients,
                                              uint64_t nonzero, int dc_difference, Put put) {
    auto put_value = [&](const uint32_t *codewords, int value) {
        unsigned size = 32 - unsigned(__clz(abs(value))), codeword = codewords[size];
        put(codeword >> 5 << size | (unsigned(value - (value < 0)) & ((1u << size) - 1)),
            codeword % 32 + size);
    };
    put_value(coding.dc, dc_difference);
    unsigned last = 0;
    for (uint64_t rest = nonzero & ~uint64_t{1}; rest; rest &= rest - 1) {
        unsigned index = unsigned(__ffsll(int64_t(rest))) - 1, zeros = index - last - 1;
        for (; zeros >= 16; zeros -= 16)
            put_value(coding.ac + SIXTEEN_ZEROS, 0);
        put_value(coding.ac + 16 * zeros, coefficients[index]);
        last = index;
    }
    if (last != JPEG_BLOCK - 1)
        put_value(coding.ac + END_OF_BLOCK, 0);
}

// The words start as zero. They are written atomically, because a thread shares its first and last
// word with its neighbours.
struct WordWriter {
    uint32_t *next;
    unsigned pending_length;
    uint64_t pending = 0;

    __device__ __forceinline__ void put(uint32_t bits, unsigned length) {
        pending = pending << length | bits;
        pending_length += length;
        if (pending_length >= 32)
            atomicOr(next++, uint32_t(pending >> (pending_length -= 32)));
    }

    __device__ __forceinline__ void finish() {
        if (pending_length)
            atomicOr(next, uint32_t(pending << (32 - pending_length)));
    }
};

template <unsigned BLOCKS_PER_MCU>
__device__ __forceinline__ void code_segment(unsigned block_index, const JpegEncoding &job,
                                             const Segments &segments) {
    constexpr unsigned MCUS = THREADS / BLOCKS_PER_MCU, LUMA_BLOCKS = BLOCKS_PER_MCU == 6 ? 4 : 1;
    constexpr unsigned SIDE = LUMA_BLOCKS == 4 ? 16 : 8;
    __shared__ BlockStore blocks[THREADS];
    __shared__ JpegCodings codings;
    __shared__ uint2 corners[MCUS];
    __shared__ int16_t dcs[THREADS];
    __shared__ unsigned warp_sums[WARP_SUMS];
    unsigned first_mcu = block_index * MCUS,
             mcus = min(jpeg_mcu_count(job.layout) - first_mcu, MCUS);
    for (unsigned i = threadIdx.x; i < sizeof codings / 4; i += THREADS)
        reinterpret_cast<uint32_t *>(&codings)[i] =
            reinterpret_cast<const uint32_t *>(job.codings)[i];
    if (unsigned mcu = first_mcu + threadIdx.x; threadIdx.x < MCUS)
        corners[threadIdx.x] = {mcu % job.layout.mcus_across * SIDE,
                                mcu / job.layout.mcus_across * SIDE};
    __syncthreads();
    PaddedPixels pixels = {job.image};
    for (unsigned i = threadIdx.x; i < mcus * JPEG_BLOCK; i += THREADS)
        take_samples<BLOCKS_PER_MCU>(pixels, corners[i / JPEG_BLOCK], i % JPEG_BLOCK,
                                     blocks + i / JPEG_BLOCK * BLOCKS_PER_MCU);
    if (__syncthreads_or(pixels.common_alpha != UINT8_MAX) && threadIdx.x == 0)
        job.verdict->has_transparency = true;

    unsigned mcu = threadIdx.x / BLOCKS_PER_MCU, block_in_mcu = threadIdx.x % BLOCKS_PER_MCU;
    bool exists = mcu < mcus, is_luma = block_in_mcu < LUMA_BLOCKS;
    auto is_outside = [&](unsigned luma) {
        return corners[mcu].x + luma % 2 * JPEG_BLOCK_SIDE >= job.image.shape.width ||
               corners[mcu].y + luma / 2 * JPEG_BLOCK_SIDE >= job.image.shape.height;
    };
    const JpegCoding &coding = codings.of[!is_luma];
    uint64_t nonzero = exists && !(is_luma && is_outside(block_in_mcu))
                           ? transform_and_quantize(blocks[threadIdx.x], coding)
                           : 0;
    __syncthreads();
    // A dummy block, which lies wholly outside the image, repeats the DC value of the block before
    // it.
    unsigned source = block_in_mcu;
    while (exists && is_luma && is_outside(source))
        source--;
    dcs[threadIdx.x] = exists ? blocks[threadIdx.x - block_in_mcu + source].coefficients[0] : 0;
    __syncthreads();

    constexpr unsigned COMPONENTS = BLOCKS_PER_MCU - LUMA_BLOCKS + 1;
    if (threadIdx.x == 0) {
        uint64_t last_dcs = 0;
        for (unsigned i = 0; i < COMPONENTS; i++)
            last_dcs |= uint64_t{uint16_t(dcs[THREADS - COMPONENTS + i])} << 16 * i;
        post(segments.last_dcs + block_index, last_dcs);
    }
    unsigned back = !is_luma       ? BLOCKS_PER_MCU
                    : block_in_mcu ? 1
                                   : COMPONENTS,
             component = is_luma ? 0 : block_in_mcu + 1 - LUMA_BLOCKS;
    int before = threadIdx.x >= back ? dcs[threadIdx.x - back]
                 : block_index
                     ? int16_t(collect(segments.last_dcs + block_index - 1) >> 16 * component)
                     : 0;
    // Seven 1 bits pad the scan's last byte. Any that spill over are too few to make another byte.
    bool pads = block_index + 1 == segments.count && threadIdx.x + 1 == mcus * BLOCKS_PER_MCU;
    auto for_own_codes = [&](auto put) {
        if (exists)
            for_all_codes(coding, blocks[threadIdx.x].coefficients, nonzero,
                          dcs[threadIdx.x] - before, put);
        if (pads)
            put(0x7f, 7);
    };
    unsigned own_bits = 0;
    for_own_codes([&](uint32_t, unsigned length) { own_bits += length; });
    Prefix<unsigned> bits = block_scan(own_bits, Plus{}, 0u, warp_sums);
    uint32_t *slot = segments.slots + size_t{block_index} * SLOT_WORDS;
    for (unsigned i = threadIdx.x; i <= bits.total / 32 + 1; i += THREADS)
        slot[i] = 0;
    if (threadIdx.x == 0)
        segments.bits[block_index] = bits.total;
    __syncthreads();
    WordWriter writer = {slot + bits.before / 32, bits.before % 32};
    for_own_codes([&](uint32_t code, unsigned length) { writer.put(code, length); });
    if (exists)
        writer.finish();
}

// Turns `count` sizes into start offsets, and stores the total after them. A single thread block
// runs this.
__device__ __forceinline__ void sizes_to_starts(unsigned, uint64_t *numbers, unsigned count) {
    __shared__ uint64_t warp_sums[SUMMING_THREADS / WARP_LANES];
    uint64_t total = 0;
    for (unsigned first = 0; first <= count; first += SUMMING_THREADS) {
        unsigned i = first + threadIdx.x;
        Prefix<uint64_t> sums =
            block_scan(i < count ? numbers[i] : 0, Plus{}, uint64_t{0}, warp_sums);
        if (i <= count)
            numbers[i] = total + sums.before;
        total += sums.total;
        __syncthreads();
    }
}

// This reads the bytes of the stream whose last bit lies in one given segment.
struct SegmentBytes {
    const uint32_t *slot;
    // The first byte takes `borrowed_bits` bits from the previous segment.
    unsigned count, borrowed_bits;
    uint32_t borrowed = 0;

    __device__ __forceinline__ SegmentBytes(const Segments &segments, unsigned index)
        : slot(segments.slots + size_t{index} * SLOT_WORDS) {
        uint64_t start = segments.bits[index];
        count = unsigned(segments.bits[index + 1] / 8 - start / 8);
        borrowed_bits = start % 8;
        if (borrowed_bits) {
            auto length = unsigned(start - segments.bits[index - 1]);
            const uint32_t *end = slot - SLOT_WORDS + length / 32;
            borrowed = __funnelshift_l(end[0], end[-1], length);
        }
    }

    // Calls `take` with each of the four bytes of word number `word`, stopping at the segment's
    // end.
    template <typename Take>
    __device__ __forceinline__ void for_bytes_of(unsigned word, Take take) const {
        if (4 * word >= count)
            return;
        uint32_t bits =
            __funnelshift_r(slot[word], word ? slot[word - 1] : borrowed, borrowed_bits);
#pragma unroll
        for (unsigned i = 0; i < 4; i++)
            if (4 * word + i < count)
                take(uint8_t(bits >> (24 - 8 * i)));
    }

    __device__ __forceinline__ unsigned stuffed_size_of(unsigned word) const {
        unsigned size = 0;
        for_bytes_of(word, [&](uint8_t byte) { size += byte == 0xff ? 2 : 1; });
        return size;
    }
};

__device__ __forceinline__ void count_stuffed_bytes(unsigned block_index,
                                                    const Segments &segments) {
    __shared__ unsigned warp_sums[WARP_SUMS];
    SegmentBytes bytes(segments, block_index);
    unsigned size = 0;
    for (unsigned word = threadIdx.x; 4 * word < bytes.count; word += THREADS)
        size += bytes.stuffed_size_of(word);
    size = block_scan(size, Plus{}, 0u, warp_sums).total;
    if (threadIdx.x == 0)
        segments.bytes[block_index] = size;
}

__device__ __forceinline__ void stuff_segment(unsigned block_index, const Segments &segments,
                                              size_t room) {
    __shared__ unsigned warp_sums[WARP_SUMS];
    if (segments.bytes[segments.count] > room)
        return;
    SegmentBytes bytes(segments, block_index);
    uint8_t *start = segments.scan + segments.bytes[block_index];
    for (unsigned first = 0; 4 * first < bytes.count; first += THREADS) {
        Prefix<unsigned> sizes =
            block_scan(bytes.stuffed_size_of(first + threadIdx.x), Plus{}, 0u, warp_sums);
        uint8_t *next = start + sizes.before;
        bytes.for_bytes_of(first + threadIdx.x, [&](uint8_t byte) {
            *next++ = byte;
            if (byte == 0xff)
                *next++ = 0;
        });
        start += sizes.total;
        __syncthreads();
    }
}

// Copies the scan to pinned host memory. A kernel does this because the host does not know the size
// yet, and it copies 16 bytes at a time because single bytes are slow on the bus.
__device__ __forceinline__ void send_scan(unsigned block_index, const JpegEncoding &job,
                                          const Segments &segments) {
    uint64_t size = segments.bytes[segments.count];
    if (block_index == 0 && threadIdx.x == 0)
        job.verdict->size = size;
    size_t start = size_t{block_index} * SENT_BYTES,
           end = size > job.room ? 0 : min_size(size, start + SENT_BYTES);
    for (size_t at = start + threadIdx.x * sizeof(uint4); at < end;
         at += SUMMING_THREADS * sizeof(uint4))
        *reinterpret_cast<uint4 *>(job.scan + at) =
            *reinterpret_cast<const uint4 *>(segments.scan + at);
}

template <typename T>
T *alloc_array(Executor *exec, size_t count) {
    return static_cast<T *>(exec_alloc(exec, count * sizeof(T)));
}

} // namespace

void gpu_jpeg_encode(Executor *exec, const JpegEncoding *job) {
    size_t mark = exec_mark(exec), count = divide_up(jpeg_block_count(job->layout), THREADS);
    Segments segments = {unsigned(count),
                         alloc_array<uint32_t>(exec, count * SLOT_WORDS),
                         alloc_array<Mailbox>(exec, count),
                         alloc_array<uint64_t>(exec, count + 1),
                         alloc_array<uint64_t>(exec, count + 1),
                         alloc_array<uint8_t>(exec, job->room)};
    exec_set_bytes(exec, segments.last_dcs, 0, count * sizeof(Mailbox));
    unsigned blocks_per_mcu = job->layout.blocks_per_mcu;
    launch(exec,
           blocks_per_mcu == 6   ? kernel_of<code_segment<6>, THREADS>
           : blocks_per_mcu == 3 ? kernel_of<code_segment<3>, THREADS>
                                 : kernel_of<code_segment<1>, THREADS>,
           {count, THREADS}, *job, segments);
    launch(exec, kernel_of<sizes_to_starts>, {1, SUMMING_THREADS}, segments.bits, segments.count);
    launch(exec, kernel_of<count_stuffed_bytes>, {count, THREADS}, segments);
    launch(exec, kernel_of<sizes_to_starts>, {1, SUMMING_THREADS}, segments.bytes, segments.count);
    launch(exec, kernel_of<stuff_segment>, {count, THREADS}, segments, job->room);
    launch(exec, kernel_of<send_scan>, {divide_up(job->room, SENT_BYTES), SUMMING_THREADS}, *job,
           segments);
    exec_release(exec, mark);
}
