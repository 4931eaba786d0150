// A band is a row of MCUs. Its codes are decoded to samples in batches that fit the L1 cache, and
// the samples are then converted to pixels.
#pragma once

#include "codec/jpeg/checkpoints.h"
#include "codec/jpeg/steps_avx2.h"

enum {
    JPEG_BATCH_MCUS = 8,
    JPEG_BATCH_BLOCKS = JPEG_BATCH_MCUS * 6, // an MCU has at most six blocks
    JPEG_BATCH_BYTES = JPEG_BATCH_BLOCKS * JPEG_MAX_BLOCK_BYTES,
    JPEG_FEED_BYTES = 4 * JPEG_BATCH_BYTES,
};

// This is a ring buffer with the samples of the latest bands. It keeps at least two, because the
// pixels at a band's edge take chroma from the neighbouring band.
typedef struct {
    JpegLayout layout;
    Shape shape;
    size_t kept; // the number of bands in the ring, a power of two
    size_t pitch;
    uint8_t *planes[JPEG_COMPONENTS];
} JpegBands;

// Each thread has its own decoder, which starts zeroed.
typedef struct {
    JpegLayout layout; // This is the file's, and the bands may have that of a window.
    const JpegBands *bands;
    JpegCodeReader reader;
    JpegBlockPair quantizers[JPEG_COMPONENTS], block_pairs[JPEG_COMPONENTS][2][JPEG_BATCH_MCUS];
    JpegBlock blocks[JPEG_BATCH_BLOCKS]; // in the order of their codes
    // The coefficients of skipped blocks all go to one pair, which nothing reads.
    JpegBlock skipped_blocks[JPEG_BATCH_BLOCKS];
    JpegBlockPair discarded;

    Bytes rest;
    size_t mcu;                 // This counts the MCUs of the bands.
    size_t interval, mcus_left; // the current restart interval, and the MCUs left in it
    size_t fed;                 // how many of the interval's unstuffed bytes are in `feed`
    bool is_all_fed;
    // The buffer has a margin, because damaged codes may make the reader go beyond `fed`.
    uint8_t feed[JPEG_FEED_BYTES + JPEG_BATCH_BYTES + JPEG_PEEK_BYTES];
} JpegBandDecoder;

// Describes a ring of `kept` bands. jpeg_place_planes gives it its memory.
JpegBands jpeg_bands_of(JpegLayout layout, Shape shape, size_t kept);
size_t jpeg_planes_bytes(const JpegBands *bands);
void jpeg_place_planes(JpegBands *bands, uint8_t *memory);
// Returns the size of the scratch memory for jpeg_write_row, which is a whole number of cache
// lines.
size_t jpeg_scratch_bytes(const JpegBands *bands);

void jpeg_open_decoder(JpegBandDecoder *decoder, JpegLayout layout, const JpegBands *bands,
                       const JpegTables *tables);
// Moves the decoder to `point`, whose MCU must be the first of a batch in its band.
void jpeg_seek(JpegBandDecoder *decoder, JpegCheckpoint point);
// Decodes up to `end_mcu`, which must start a batch or a band. Returns false at any sign of damage.
bool jpeg_decode_mcus(JpegBandDecoder *decoder, size_t end_mcu);
// Follows the codes of so many MCUs that are no part of the bands. It finds the same bad codes.
bool jpeg_skip_mcus(JpegBandDecoder *decoder, size_t count);

// Returns how many rows of pixels can be written once the first `band_count` bands are decoded.
size_t jpeg_rows_given_by(const JpegBands *bands, size_t band_count);
void jpeg_write_row(const JpegBands *bands, size_t y, void *scratch, uint8_t *target);
