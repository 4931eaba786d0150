#include "codec/jpeg/bands_avx2.h"

#include "codec/jpeg/intervals.h"

// Returns how many blocks wide a component is within one MCU.
static size_t blocks_across(JpegLayout layout, size_t component) {
    return component ? 1 : layout.luma_across;
}

static size_t blocks_down(JpegLayout layout, size_t component) {
    return component ? 1 : layout.luma_down;
}

static size_t kept_rows(const JpegBands *bands, size_t component) {
    return bands->kept * JPEG_BLOCK_SIDE * blocks_down(bands->layout, component);
}

static uint8_t *plane_row(const JpegBands *bands, size_t component, size_t y) {
    return bands->planes[component] + (y & (kept_rows(bands, component) - 1)) * bands->pitch;
}

// The pitch is an odd number of cache lines, so that the rows of a block fall into different cache
// sets.
JpegBands jpeg_bands_of(JpegLayout layout, Shape shape, size_t kept) {
    size_t width = (size_t)layout.mcus_across * layout.luma_across * JPEG_BLOCK_SIDE;
    return (JpegBands){.layout = layout,
                       .shape = shape,
                       .kept = kept,
                       .pitch = (divide_up(width + JPEG_ROW_MARGIN, CACHE_LINE) | 1) * CACHE_LINE};
}

size_t jpeg_planes_bytes(const JpegBands *bands) {
    return (kept_rows(bands, 0) + (bands->shape.channels - 1) * kept_rows(bands, 1)) *
               bands->pitch +
           CACHE_LINE;
}

void jpeg_place_planes(JpegBands *bands, uint8_t *memory) {
    memory += -(uintptr_t)memory % CACHE_LINE;
    for (size_t i = 0; i < bands->shape.channels; i++) {
        bands->planes[i] = memory;
        memory += kept_rows(bands, i) * bands->pitch;
    }
}

size_t jpeg_scratch_bytes(const JpegBands *bands) {
    return 4 * bands->pitch;
}

static void begin_interval(JpegBandDecoder *decoder, size_t interval) {
    size_t length = decoder->layout.mcus_per_interval;
    decoder->interval = interval;
    decoder->mcus_left = min_size(length, jpeg_mcu_count(decoder->layout) - interval * length);
    decoder->fed = decoder->reader.bit = 0;
    decoder->is_all_fed = false;
    memset(decoder->reader.last_dc, 0, sizeof decoder->reader.last_dc);
}

static void feed_a_batch(JpegBandDecoder *decoder) {
    size_t used = decoder->reader.bit / 8, left = decoder->fed - used;
    if (decoder->is_all_fed || left > JPEG_BATCH_BYTES)
        return;
    memmove(decoder->feed, decoder->feed + used, left);
    decoder->reader.bit %= 8;
    decoder->fed =
        left + jpeg_unstuff(&decoder->rest, decoder->feed + left, JPEG_FEED_BYTES - left);
    decoder->is_all_fed = decoder->fed < JPEG_FEED_BYTES;
}

// Ends the restart interval and begins the next. Returns false unless the codes end in the
// interval's last byte and the right marker follows. Zeros are allowed at the end of the scan,
// since some cameras add them.
static bool end_interval(JpegBandDecoder *decoder) {
    size_t count = jpeg_interval_count(decoder->layout), next = decoder->interval + 1;
    for (size_t i = divide_up(decoder->reader.bit, 8); i < decoder->fed; i++)
        if (next < count || decoder->feed[i])
            return false;
    if (!jpeg_end_interval(&decoder->rest, decoder->interval, count))
        return false;
    if (next < count)
        begin_interval(decoder, next);
    return true;
}

static bool read_batch(JpegBandDecoder *decoder, const JpegBlock *blocks, size_t mcus) {
    size_t blocks_per_mcu = decoder->bands->layout.blocks_per_mcu;
    for (size_t done = 0, count; done < mcus; done += count) {
        count = min_size(mcus - done, decoder->mcus_left);
        decoder->mcus_left -= count;
        feed_a_batch(decoder);
        if (!jpeg_read_blocks(&decoder->reader, decoder->feed, blocks + done * blocks_per_mcu,
                              count * blocks_per_mcu) ||
            decoder->reader.bit > 8 * decoder->fed ||
            (decoder->mcus_left == 0 && !end_interval(decoder)))
            return false;
    }
    return true;
}

static bool transform_batch(JpegBandDecoder *decoder, size_t component, size_t band,
                            size_t first_mcu, size_t mcus) {
    const JpegBands *bands = decoder->bands;
    size_t across = blocks_across(bands->layout, component),
           down = blocks_down(bands->layout, component);
    for (size_t row = 0; row < down; row++) {
        uint8_t *samples = plane_row(bands, component, (band * down + row) * JPEG_BLOCK_SIDE);
        if (!jpeg_transform_block_pairs(
                decoder->block_pairs[component][row], divide_up(mcus * across, 2),
                &decoder->quantizers[component], samples + first_mcu * across * JPEG_BLOCK_SIDE,
                bands->pitch))
            return false;
    }
    return true;
}

bool jpeg_decode_mcus(JpegBandDecoder *decoder, size_t end_mcu) {
    size_t across = decoder->bands->layout.mcus_across;
    while (decoder->mcu < end_mcu) {
        size_t band = decoder->mcu / across, first = decoder->mcu % across;
        size_t mcus = min_size(across - first, JPEG_BATCH_MCUS);
        if (!read_batch(decoder, decoder->blocks, mcus))
            return false;
        for (size_t i = 0; i < decoder->bands->shape.channels; i++)
            if (!transform_batch(decoder, i, band, first, mcus))
                return false;
        decoder->mcu += mcus;
    }
    return true;
}

bool jpeg_skip_mcus(JpegBandDecoder *decoder, size_t count) {
    for (size_t done = 0; done < count; done += JPEG_BATCH_MCUS)
        if (!read_batch(decoder, decoder->skipped_blocks, min_size(count - done, JPEG_BATCH_MCUS)))
            return false;
    return true;
}

void jpeg_seek(JpegBandDecoder *decoder, JpegCheckpoint point) {
    size_t length = decoder->layout.mcus_per_interval;
    begin_interval(decoder, point.mcu / length);
    decoder->mcus_left -= point.mcu % length;
    decoder->rest = point.rest;
    decoder->mcu = point.mcu;
    decoder->reader.bit = point.bit;
    memcpy(decoder->reader.last_dc, point.last_dc, sizeof point.last_dc);
}

// A band's last row needs chroma from the next band, so it is not counted until that is decoded.
size_t jpeg_rows_given_by(const JpegBands *bands, size_t band_count) {
    return band_count < bands->layout.mcus_down
               ? max_size(band_count * bands->layout.luma_down * JPEG_BLOCK_SIDE, 1) - 1
               : bands->shape.height;
}

void jpeg_write_row(const JpegBands *bands, size_t y, void *scratch, uint8_t *target) {
    Shape shape = bands->shape;
    JpegRows rows = {.luma = plane_row(bands, 0, y)};
    if (shape.channels == 1) {
        memcpy(target, rows.luma, shape.width);
        return;
    }
    size_t nearer = y, farther = y;
    if (bands->layout.luma_down == 2) {
        nearer = y / 2;
        farther = y % 2 ? min_size(nearer + 1, (shape.height - 1) / 2) : nearer - (y > 0);
    }
    for (size_t i = 0; i < 2; i++) {
        rows.nearer[i] = plane_row(bands, 1 + i, nearer);
        rows.farther[i] = plane_row(bands, 1 + i, farther);
    }
    jpeg_mix_row(rows, bands->layout, shape.width, scratch, target);
}

static void list_blocks(JpegBandDecoder *decoder) {
    JpegLayout layout = decoder->bands->layout;
    JpegBlock *block = decoder->blocks;
    for (size_t mcu = 0; mcu < JPEG_BATCH_MCUS; mcu++)
        for (size_t component = 0; component < decoder->bands->shape.channels; component++) {
            size_t across = blocks_across(layout, component);
            for (size_t row = 0; row < blocks_down(layout, component); row++)
                for (size_t x = mcu * across; x < (mcu + 1) * across; x++)
                    *block++ = (JpegBlock){decoder->block_pairs[component][row][x / 2].values +
                                               x % 2 * JPEG_BLOCK_SIDE,
                                           component};
        }
    for (size_t i = 0; i < JPEG_BATCH_BLOCKS; i++)
        decoder->skipped_blocks[i] =
            (JpegBlock){decoder->discarded.values, decoder->blocks[i].component};
}

static void arrange_quantizers(const uint16_t *quantizers, JpegBlockPair *block_pair) {
    for (unsigned i = 0; i < JPEG_BLOCK; i++) {
        unsigned position = jpeg_index_in_block_pair(i / JPEG_BLOCK_SIDE, i % JPEG_BLOCK_SIDE);
        block_pair->values[position] = block_pair->values[position + JPEG_BLOCK_SIDE] =
            (int16_t)quantizers[i];
    }
}

void jpeg_open_decoder(JpegBandDecoder *decoder, JpegLayout layout, const JpegBands *bands,
                       const JpegTables *tables) {
    decoder->layout = layout;
    decoder->bands = bands;
    for (size_t i = 0; i < bands->shape.channels; i++)
        arrange_quantizers(tables->quantizers[i], &decoder->quantizers[i]);
    list_blocks(decoder);
    jpeg_open_codes(&decoder->reader, tables, bands->shape.channels);
}
