#include "codec/jpeg/stage.h"

#include <stdlib.h>

#include "codec/jpeg/intervals.h"
#include "codec/jpeg/joined.h"
#include "codec/jpeg/stage_progressive.h"
#include "codec/jpeg/tables.h"

enum {
    MAX_FILE_BYTES = 255 << 20, // keeps counts of bits below 2^31
    MIN_INTERVAL_BYTES = 3,     // including its marker
};

bool jpeg_decodes_on_gpu(const Source *source) {
    Bytes file = source->file;
    JpegFile jpeg = *PARSED(source, const JpegFile);
    bool is_usual = jpeg.is_progressive ? !jpeg.is_arithmetic && jpeg_has_usual_frame(&jpeg)
                                        : jpeg_is_usual(&jpeg);
    // The pitch must be a multiple of 16, because the kernel writes whole vectors.
    if (file.size > MAX_FILE_BYTES || !is_usual || natural_pitch(source->shape) % 16)
        return false;
    JpegLayout layout = jpeg_layout_of(&jpeg);
    return jpeg_block_count(layout) < 1 << JPEG_BLOCK_COUNT_BITS &&
           jpeg_interval_count(layout) <= file.size / MIN_INTERVAL_BYTES;
}

// Returns the number of subsequences after which a flat area repeats. A flat MCU has two codes for
// each block. A subsequence's size is a power of two, so the period is the odd part of that MCU's
// size in bits.
static unsigned flat_period_of(const JpegScan *scan) {
    unsigned bits = 0;
    for (unsigned block = 0; block < scan->layout.blocks_per_mcu; block++) {
        const JpegCode *codes = scan->tables->codes[jpeg_component_of(scan->layout, block)];
        bits += codes[0].flat_bits + codes[1].flat_bits;
    }
    return bits ? bits >> __builtin_ctz(bits) : 1;
}

static bool shares_codes(const JpegScan *scan) {
    const JpegTables *tables = scan->tables;
    return scan->layout.blocks_per_mcu > 1 &&
           memcmp(tables->codes[0], tables->codes[1], sizeof *tables->codes) == 0 &&
           memcmp(tables->codes[0], tables->codes[2], sizeof *tables->codes) == 0;
}

// Adds the subsequences of one interval, whose `size` bytes follow those of the earlier
// subsequences.
static void label_subsequences(JpegScan *scan, size_t interval, size_t size) {
    const uint8_t *bytes = scan->bytes + scan->subsequence_count * JPEG_SUBSEQUENCE_BYTES;
    size_t period = scan->flat_period, back = period * JPEG_SUBSEQUENCE_BYTES, repeats = 0;
    for (size_t done = 0; done < size; done += JPEG_SUBSEQUENCE_BYTES) {
        bool is_repeat =
            done >= back && memcmp(bytes + done, bytes + done - back, JPEG_SUBSEQUENCE_BYTES) == 0;
        // The flat area's very first subsequence is never a twin, since it may start inside a code
        // that is not flat.
        size_t twin_distance = is_repeat ? repeats / period * period : 0;
        repeats = is_repeat ? repeats + 1 : 0;
        scan->subsequences[scan->subsequence_count++] =
            (JpegSubsequence){.interval = (uint32_t)interval,
                              .bits_left = (uint32_t)(8 * (size - done)),
                              .twin_distance = (uint32_t)twin_distance};
    }
}

// Unstuffs `count` intervals into subsequences. `rest` starts within the file's interval number
// `first`, and its codes end at its own end or at a marker.
static bool cut_into_subsequences(Bytes *rest, size_t first, size_t count, JpegScan *scan) {
    scan->flat_period = flat_period_of(scan);
    scan->shares_codes = shares_codes(scan);
    for (size_t interval = 0; interval < count; interval++) {
        uint8_t *bytes = scan->bytes + scan->subsequence_count * JPEG_SUBSEQUENCE_BYTES;
        size_t size = jpeg_unstuff(rest, bytes, rest->size);
        if (size == 0 ||
            (interval + 1 < count && !jpeg_end_interval(rest, first + interval, SIZE_MAX)))
            return false;
        memset(bytes + size, 0, round_up(size, JPEG_SUBSEQUENCE_BYTES) - size + sizeof(uint32_t));
        label_subsequences(scan, interval, size);
    }
    return true;
}

// Returns how many subsequences to reserve. The last one of each interval may be partly empty, and
// an extra word follows the very last.
static size_t capacity_for(size_t bytes, size_t intervals) {
    return bytes / JPEG_SUBSEQUENCE_BYTES + intervals + 1;
}

static bool fill_scan(Bytes file, const JpegFile *jpeg, JpegScan *scan) {
    Bytes coded = jpeg_read_tables(file, jpeg, scan->tables);
    size_t intervals = jpeg_interval_count(scan->layout);
    return coded.size && cut_into_subsequences(&coded, 0, intervals, scan) &&
           jpeg_end_interval(&coded, intervals - 1, intervals) &&
           (!coded.size || jpeg_check_not_joined(file, jpeg, file.size - coded.size, &(Report){0}));
}

JpegScan jpeg_stage(Executor *host, const Source *source) {
    Bytes file = source->file;
    JpegFile jpeg = *PARSED(source, const JpegFile);
    JpegLayout layout = jpeg_layout_of(&jpeg);
    JpegScan scan =
        jpeg_reserve_scan(host, layout, capacity_for(file.size, jpeg_interval_count(layout)));
    if (exec_is_live(host) && !fill_scan(file, &jpeg, &scan))
        fail_as(host->report, FAILURE_DECLINED, "the GPU cannot decode this JPEG's layout");
    return scan;
}

static bool stage_between(Executor *host, const JpegCheckpoints *known, JpegCheckpoint start,
                          JpegCheckpoint end, JpegScan *scan) {
    JpegLayout layout = known->layout;
    size_t first = start.mcu / layout.mcus_per_interval;
    size_t intervals = divide_up(end.mcu, layout.mcus_per_interval) - first;
    // The last code may end inside a byte, and a zero may be stuffed after that.
    Bytes coded = {start.rest.data, (size_t)(end.rest.data - start.rest.data) +
                                        (end.bit ? 1u + (end.rest.data[0] == 0xff) : 0)};
    layout.mcus_down = (unsigned)((end.mcu - start.mcu) / layout.mcus_across);
    if (coded.size > MAX_FILE_BYTES || jpeg_block_count(layout) >= 1 << JPEG_BLOCK_COUNT_BITS)
        return false;
    *scan = jpeg_reserve_scan(host, layout, capacity_for(coded.size, intervals));
    if (!exec_is_live(host))
        return false;
    *scan->tables = *known->tables;
    scan->opening = (JpegOpening){.mcus_passed = (unsigned)(start.mcu % layout.mcus_per_interval),
                                  .bit = start.bit};
    for (size_t i = 0; i < JPEG_COMPONENTS; i++)
        if (abs(scan->opening.last_dc[i] = (int16_t)start.last_dc[i]) >= 1 << JPEG_MAX_DC_BITS)
            return false;
    return cut_into_subsequences(&coded, first, intervals, scan);
}

// A row's chroma is mixed with that of the rows next to it, so those are decoded too.
bool jpeg_decode_rows_on_gpu(Executor *exec, JpegCheckpoints *known, size_t top,
                             const Image *strip) {
    JpegLayout layout = known->layout;
    Shape shape = strip->shape;
    size_t band_rows = (size_t)layout.luma_down * JPEG_BLOCK_SIDE;
    size_t first = (max_size(top, 1) - 1) / band_rows, end = (top + shape.height) / band_rows + 1;
    if (end >= layout.mcus_down)
        return false;
    jpeg_find_checkpoints(known, exec->host, first * layout.mcus_across, end * layout.mcus_across);
    JpegCheckpoint from, to;
    JpegScan scan;
    if (!jpeg_checkpoint_at(known, first * layout.mcus_across, &from) ||
        !jpeg_checkpoint_at(known, end * layout.mcus_across, &to) ||
        !stage_between(exec->host, known, from, to, &scan))
        return false;
    Image bands = exec_alloc_image(exec, resized(shape, shape.width, (end - first) * band_rows));
    gpu_jpeg_decode(exec, &scan, &(JpegTarget){.image = bands, .is_own_buffer = true});
    Image rows = image_window(&bands, 0, top - first * band_rows, shape.width, shape.height);
    exec_copy_image(exec, strip, &rows);
    return true;
}

void jpeg_decode_window_on_gpu(Executor *exec, const Source *source, const JpegTarget *target) {
    if (PARSED(source, const JpegFile)->is_progressive) {
        ProgressiveJpeg staged;
        bool suits_a_batch = jpeg_stage_progressive(exec->host, source, &staged);
        gpu_jpeg_decode_progressive(exec, &staged, target);
        // Work that waits is not put in a batch.
        if (!suits_a_batch)
            exec_wait(exec);
        return;
    }
    JpegScan staged = jpeg_stage(exec->host, source);
    gpu_jpeg_decode(exec, &staged, target);
}

void jpeg_decode_on_gpu(Executor *exec, const Source *source, const Image *image) {
    jpeg_decode_window_on_gpu(exec, source, &(JpegTarget){.image = *image});
}
