// A band is a row of MCUs. It goes from codes to samples in batches that fit the first cache, and
// then to pixels.
#pragma once

#include "codec/jpeg/checkpoints.h"
#include "codec/jpeg/steps_avx2.h"

enum {
    JPEG_BATCH_MCUS = 8,
    JPEG_BATCH_BLOCKS = JPEG_BATCH_MCUS * 6, // at most
    JPEG_BATCH_BYTES = JPEG_BATCH_BLOCKS * JPEG_MAX_BLOCK_BYTES,
    JPEG_FEED_BYTES = 4 * JPEG_BATCH_BYTES,
};

// The samples of the latest bands, in a ring. The pixels at a band's edge take chroma from its
// neighbour, so there are at least two.
typedef struct {
    JpegLayout layout;
    Shape shape;
    size_t kept; // a power of two
    size_t pitch;
    uint8_t *planes[JPEG_COMPONENTS];
} JpegBands;

// One for each thread. It starts zeroed.
typedef struct {
    const JpegBands *bands;
    JpegCodeReader reader;
    JpegBlockPair quantizers[JPEG_COMPONENTS], block_pairs[JPEG_COMPONENTS][2][JPEG_BATCH_MCUS];
    JpegBlock blocks[JPEG_BATCH_BLOCKS]; // in the order of their codes

    Bytes rest;
    size_t mcu;
    size_t interval, mcus_left; // in that interval
    size_t fed;                 // its unstuffed bytes in `feed`
    bool is_all_fed;
    uint8_t
        feed[JPEG_FEED_BYTES + JPEG_BATCH_BYTES + JPEG_PEEK_BYTES]; // damage may lead beyond `fed`
} JpegBandDecoder;

// Without planes yet.
JpegBands jpeg_bands_of(JpegLayout layout, Shape shape, size_t kept);
size_t jpeg_planes_bytes(const JpegBands *bands);
void jpeg_place_planes(JpegBands *bands, uint8_t *memory);
// For jpeg_write_row; a multiple of the cache line.
size_t jpeg_scratch_bytes(const JpegBands *bands);

void jpeg_open_decoder(JpegBandDecoder *decoder, const JpegBands *bands, const JpegTables *tables);
// The point's MCU starts a batch of its band.
void jpeg_seek(JpegBandDecoder *decoder, JpegCheckpoint point);
// Decodes up to `end_mcu`, which starts a batch or a band. False at any sign of damage.
bool jpeg_decode_mcus(JpegBandDecoder *decoder, size_t end_mcu);

// The rows of pixels that the first `band_count` bands give.
size_t jpeg_rows_given_by(const JpegBands *bands, size_t band_count);
void jpeg_write_row(const JpegBands *bands, size_t y, void *scratch, uint8_t *target);
