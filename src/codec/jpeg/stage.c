#include "codec/jpeg/stage.h"

#include "codec/jpeg/intervals.h"
#include "codec/jpeg/tables.h"

enum {
    MAX_FILE_BYTES = 255 << 20, // keeps counts of bits below 2^31
    LEAST_INTERVAL_BYTES = 3,   // with its marker
};

bool jpeg_decodes_on_gpu(const Source *source) {
    Bytes file = source->file;
    JpegFile jpeg = *PARSED(source, const JpegFile);
    if (file.size > MAX_FILE_BYTES || !jpeg_is_usual(&jpeg) ||
        natural_pitch(source->shape) % 16) // it writes whole vectors
        return false;
    JpegLayout layout = jpeg_layout_of(&jpeg);
    return jpeg_block_count(layout) < 1 << JPEG_BLOCK_COUNT_BITS &&
           jpeg_interval_count(layout) <= file.size / LEAST_INTERVAL_BYTES;
}

// A flat MCU is two codes a block. A subsequence's bits are a power of two, so the odd part is
// left.
static unsigned flat_period_of(const JpegScan *scan) {
    unsigned bits = 0;
    for (unsigned block = 0; block < scan->layout.blocks_per_mcu; block++) {
        const JpegCode *codes = scan->tables->codes[jpeg_component_of(scan->layout, block)];
        bits += codes[0].flat_bits + codes[1].flat_bits;
    }
    return bits ? bits >> __builtin_ctz(bits) : 1;
}

// For the `size` bytes of one interval, which follow the subsequences so far.
static void label_subsequences(JpegScan *scan, size_t interval, size_t size) {
    const uint8_t *bytes = scan->bytes + scan->subsequence_count * JPEG_SUBSEQUENCE_BYTES;
    size_t period = scan->flat_period, back = period * JPEG_SUBSEQUENCE_BYTES, repeats = 0;
    for (size_t done = 0; done < size; done += JPEG_SUBSEQUENCE_BYTES) {
        bool is_repeat =
            done >= back && memcmp(bytes + done, bytes + done - back, JPEG_SUBSEQUENCE_BYTES) == 0;
        // The area's very first subsequence may start inside a code that is not flat.
        size_t twin_distance = is_repeat ? repeats / period * period : 0;
        repeats = is_repeat ? repeats + 1 : 0;
        scan->subsequences[scan->subsequence_count++] = (JpegSubsequence){
            (uint32_t)interval, (uint32_t)(8 * (size - done)), (uint32_t)twin_distance};
    }
}

static bool cut_into_subsequences(Bytes rest, JpegScan *scan) {
    size_t intervals = jpeg_interval_count(scan->layout);
    scan->flat_period = flat_period_of(scan);
    for (size_t interval = 0; interval < intervals; interval++) {
        uint8_t *bytes = scan->bytes + scan->subsequence_count * JPEG_SUBSEQUENCE_BYTES;
        size_t size = jpeg_unstuff(&rest, bytes, rest.size);
        if (size == 0 || !jpeg_end_interval(&rest, interval, intervals))
            return false;
        memset(bytes + size, 0, round_up(size, JPEG_SUBSEQUENCE_BYTES) - size + sizeof(uint32_t));
        label_subsequences(scan, interval, size);
    }
    return true;
}

static bool fill_scan(Bytes file, const JpegFile *jpeg, JpegScan *scan) {
    Bytes coded = jpeg_read_tables(file, jpeg, scan->tables);
    return coded.size && cut_into_subsequences(coded, scan);
}

JpegScan jpeg_stage(Executor *host, const Source *source) {
    Bytes file = source->file;
    JpegFile jpeg = *PARSED(source, const JpegFile);
    JpegLayout layout = jpeg_layout_of(&jpeg);
    // Each interval's last subsequence may be partly empty, and a word follows the last of all.
    size_t capacity = file.size / JPEG_SUBSEQUENCE_BYTES + jpeg_interval_count(layout) + 1;
    JpegScan scan = jpeg_reserve_scan(host, layout, capacity);
    if (exec_is_live(host) && !fill_scan(file, &jpeg, &scan))
        fail_as(host->report, FAILURE_DECLINED, "the GPU cannot decode this JPEG's layout");
    return scan;
}

void jpeg_decode_on_gpu(Executor *exec, const Source *source, const Image *image) {
    JpegScan staged = jpeg_stage(exec->host, source);
    gpu_jpeg_decode(exec, &staged, image);
}
