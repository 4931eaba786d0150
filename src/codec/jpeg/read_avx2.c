// A band is a row of MCUs. It goes from codes to samples in batches that fit the first cache, and
// then to pixels.
#include "codec/jpeg/read_avx2.h"

#include <stdlib.h>

#include "codec/jpeg/intervals.h"
#include "codec/jpeg/steps_avx2.h"
#include "codec/jpeg/tables.h"

enum {
    BATCH_MCUS = 8,
    BATCH_BLOCKS = BATCH_MCUS * 6, // at most
    BATCH_BYTES = BATCH_BLOCKS * JPEG_MOST_BLOCK_BYTES,
    FEED_BYTES = 4 * BATCH_BYTES,
    KEPT_BANDS = 2, // the pixels at a band's edge take chroma from its neighbour
    SPARE_ROWS = 5, // four hold the scratch, and one lets the planes start on a cache line
};

typedef struct {
    unsigned across, down; // blocks in an MCU
    uint8_t *samples;      // of the kept bands, in a ring
    size_t pitch;
    JpegBlockPair quantizers, block_pairs[2][BATCH_MCUS];
} Plane;

typedef struct {
    JpegLayout layout;
    const Image *image;
    JpegTables tables;
    JpegCodeReader reader;
    Plane planes[JPEG_COMPONENTS];
    JpegBlock blocks[BATCH_BLOCKS]; // in the order of their codes
    int16_t *scratch;

    Bytes rest;
    size_t interval, mcus_left; // in that interval
    size_t fed;                 // its unstuffed bytes in `feed`
    bool is_all_fed;
    uint8_t feed[FEED_BYTES + BATCH_BYTES + JPEG_PEEK_BYTES]; // damage may lead beyond `fed`
} Decoder;

static void begin_interval(Decoder *decoder, size_t interval) {
    size_t length = decoder->layout.mcus_per_interval;
    decoder->interval = interval;
    decoder->mcus_left = min_size(length, jpeg_mcu_count(decoder->layout) - interval * length);
    decoder->fed = decoder->reader.bit = 0;
    decoder->is_all_fed = false;
    memset(decoder->reader.last_dc, 0, sizeof decoder->reader.last_dc);
}

static void feed_a_batch(Decoder *decoder) {
    size_t used = decoder->reader.bit / 8, left = decoder->fed - used;
    if (decoder->is_all_fed || left > BATCH_BYTES)
        return;
    memmove(decoder->feed, decoder->feed + used, left);
    decoder->reader.bit %= 8;
    decoder->fed = left + jpeg_unstuff(&decoder->rest, decoder->feed + left, FEED_BYTES - left);
    decoder->is_all_fed = decoder->fed < FEED_BYTES;
}

// Its codes must end in its last byte, but for the zeros that some cameras add to a scan.
static bool end_interval(Decoder *decoder) {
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

static bool read_batch(Decoder *decoder, size_t mcus) {
    size_t blocks_per_mcu = decoder->layout.blocks_per_mcu;
    for (size_t done = 0, count; done < mcus; done += count) {
        count = min_size(mcus - done, decoder->mcus_left);
        decoder->mcus_left -= count;
        feed_a_batch(decoder);
        if (!jpeg_read_blocks(&decoder->reader, decoder->feed,
                              decoder->blocks + done * blocks_per_mcu, count * blocks_per_mcu) ||
            decoder->reader.bit > 8 * decoder->fed ||
            (decoder->mcus_left == 0 && !end_interval(decoder)))
            return false;
    }
    return true;
}

static size_t kept_rows(const Plane *plane) {
    return (size_t)KEPT_BANDS * JPEG_BLOCK_SIDE * plane->down;
}

static uint8_t *plane_row(const Plane *plane, size_t y) {
    return plane->samples + (y & (kept_rows(plane) - 1)) * plane->pitch;
}

static bool transform_batch(Plane *plane, size_t band, size_t first_mcu, size_t mcus) {
    for (size_t row = 0; row < plane->down; row++) {
        uint8_t *samples = plane_row(plane, (band * plane->down + row) * JPEG_BLOCK_SIDE);
        if (!jpeg_transform_block_pairs(
                plane->block_pairs[row], divide_up(mcus * plane->across, 2), &plane->quantizers,
                samples + first_mcu * plane->across * JPEG_BLOCK_SIDE, plane->pitch))
            return false;
    }
    return true;
}

static bool decode_band(Decoder *decoder, size_t band) {
    for (size_t first = 0; first < decoder->layout.mcus_across; first += BATCH_MCUS) {
        size_t mcus = min_size(decoder->layout.mcus_across - first, BATCH_MCUS);
        if (!read_batch(decoder, mcus))
            return false;
        for (size_t i = 0; i < decoder->image->shape.channels; i++)
            if (!transform_batch(&decoder->planes[i], band, first, mcus))
                return false;
    }
    return true;
}

static void write_row(const Decoder *decoder, size_t y) {
    Shape shape = decoder->image->shape;
    JpegRows rows = {.luma = plane_row(&decoder->planes[0], y)};
    if (shape.channels == 1) {
        memcpy(image_row(decoder->image, y), rows.luma, shape.width);
        return;
    }
    size_t nearer = y, farther = y;
    if (decoder->layout.luma_down == 2) {
        nearer = y / 2;
        farther = y % 2 ? min_size(nearer + 1, (shape.height - 1) / 2) : nearer - (y > 0);
    }
    for (size_t i = 0; i < 2; i++) {
        rows.nearer[i] = plane_row(&decoder->planes[1 + i], nearer);
        rows.farther[i] = plane_row(&decoder->planes[1 + i], farther);
    }
    jpeg_mix_row(rows, decoder->layout, shape.width, decoder->scratch,
                 image_row(decoder->image, y));
}

static bool decode_bands(Decoder *decoder) {
    JpegLayout layout = decoder->layout;
    begin_interval(decoder, 0);
    for (size_t band = 0, y = 0; band < layout.mcus_down; band++) {
        if (!decode_band(decoder, band))
            return false;
        // Its last row waits for the next band.
        size_t end = band + 1 < layout.mcus_down
                         ? (band + 1) * layout.luma_down * JPEG_BLOCK_SIDE - 1
                         : decoder->image->shape.height;
        for (; y < end; y++)
            write_row(decoder, y);
    }
    return true;
}

static void list_blocks(Decoder *decoder) {
    JpegBlock *block = decoder->blocks;
    for (size_t mcu = 0; mcu < BATCH_MCUS; mcu++)
        for (size_t component = 0; component < decoder->image->shape.channels; component++) {
            Plane *plane = &decoder->planes[component];
            for (size_t row = 0; row < plane->down; row++)
                for (size_t x = mcu * plane->across; x < (mcu + 1) * plane->across; x++)
                    *block++ = (JpegBlock){
                        plane->block_pairs[row][x / 2].values + x % 2 * JPEG_BLOCK_SIDE, component};
        }
}

static void arrange_quantizers(const uint16_t *quantizers, JpegBlockPair *block_pair) {
    for (unsigned i = 0; i < JPEG_BLOCK; i++) {
        unsigned place = jpeg_place_in_block_pair(i / JPEG_BLOCK_SIDE, i % JPEG_BLOCK_SIDE);
        block_pair->values[place] = block_pair->values[place + JPEG_BLOCK_SIDE] =
            (int16_t)quantizers[i];
    }
}

// An odd number of cache lines, so that the rows of a block fall into different sets.
static size_t pitch_for(JpegLayout layout) {
    size_t width = (size_t)layout.mcus_across * layout.luma_across * JPEG_BLOCK_SIDE;
    return (divide_up(width + JPEG_ROW_MARGIN, CACHE_LINE) | 1) * CACHE_LINE;
}

static void lay_out(Decoder *decoder, uint8_t *memory, size_t pitch) {
    for (size_t i = 0; i < decoder->image->shape.channels; i++) {
        Plane *plane = &decoder->planes[i];
        plane->across = i ? 1 : decoder->layout.luma_across;
        plane->down = i ? 1 : decoder->layout.luma_down;
        plane->samples = memory;
        plane->pitch = pitch;
        memory += kept_rows(plane) * pitch;
        arrange_quantizers(decoder->tables.quantizers[i], &plane->quantizers);
    }
    decoder->scratch = (int16_t *)memory;
    list_blocks(decoder);
}

bool jpeg_read_avx2(Bytes file, const JpegFile *jpeg, const Image *image) {
    if (!jpeg_is_usual(jpeg))
        return false;
    Decoder decoder = {.layout = jpeg_layout_of(jpeg), .image = image};
    decoder.rest = jpeg_read_tables(file, jpeg, &decoder.tables);
    // From the heap like libjpeg-turbo's rows, so that --max-memory admits the same files with
    // both.
    size_t pitch = pitch_for(decoder.layout);
    size_t rows = (decoder.layout.luma_down + jpeg->components - 1) * KEPT_BANDS * JPEG_BLOCK_SIDE;
    uint8_t *memory = decoder.rest.size ? calloc(rows + SPARE_ROWS, pitch) : NULL;
    if (!memory)
        return false;
    lay_out(&decoder, memory + -(uintptr_t)memory % CACHE_LINE, pitch);
    jpeg_open_codes(&decoder.reader, &decoder.tables, jpeg->components);
    bool is_decoded = decode_bands(&decoder);
    free(memory);
    return is_decoded;
}
