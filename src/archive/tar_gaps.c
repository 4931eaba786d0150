#include "archive/tar_gaps.h"

#include <inttypes.h>
#include <string.h>

#include "base/file.h"

enum {
    // tar pads its end with zeros, to a whole number of records.
    DEFAULT_RECORD_BYTES = 20 * TAR_BLOCK_BYTES,
    TELLING_ZEROS = 64,
};

static void measure(TarGaps *gaps) {
    while (gaps->end >= gaps->block_offset && gaps->end - gaps->block_offset < gaps->block.size &&
           !gaps->block.data[gaps->end - gaps->block_offset])
        gaps->end++;
}

void tar_gaps_see(TarGaps *gaps, Bytes block, uint64_t offset) {
    gaps->block = block;
    gaps->block_offset = offset;
    measure(gaps);
}

void tar_gaps_begin(TarGaps *gaps, uint64_t end_of_data) {
    gaps->end_of_data = end_of_data;
    gaps->start = gaps->end = round_up(end_of_data, TAR_BLOCK_BYTES);
    measure(gaps);
}

static bool is_padding(uint64_t zeros, uint64_t tar_bytes, uint64_t record_bytes) {
    return tar_bytes % record_bytes == 0 && zeros < TAR_END_BYTES + record_bytes;
}

// Any gap would fit some size of record, so only those that people choose are tried. `tar -A` and
// `dd` pad a tar that was padded already.
static bool fits_a_usual_record(uint64_t zeros, uint64_t tar_bytes, bool is_at_end) {
    static const uint16_t factors[] = {2,    4,    8,    10,   16,   20,   32,  40,  64,
                                       80,   100,  126,  128,  200,  256,  400, 500, 512,
                                       1000, 1024, 2000, 2048, 4000, 4096, 8192};
    for (size_t i = 0; i < COUNT_OF(factors); i++) {
        size_t record_bytes = (size_t)factors[i] * TAR_BLOCK_BYTES;
        size_t earlier_padding =
            is_at_end && record_bytes >= DEFAULT_RECORD_BYTES ? DEFAULT_RECORD_BYTES : 0;
        if (is_padding(zeros - min_size(earlier_padding, zeros), tar_bytes, record_bytes))
            return true;
    }
    return false;
}

// A download hardly ever stops just where a member ends.
static bool starts_within_member(const TarGaps *gaps, const ArchiveStream *stream) {
    static const uint8_t zeros[TELLING_ZEROS];
    uint8_t last[TELLING_ZEROS];
    return archive_stream_can_seek(stream) &&
           read_fully(stream->descriptor, last, sizeof last,
                      (off_t)(gaps->end_of_data - sizeof last)) == sizeof last &&
           memcmp(last, zeros, sizeof last) == 0;
}

bool tar_gaps_check(TarGaps *gaps, const ArchiveStream *stream, bool is_at_end, Report *report) {
    uint64_t end = gaps->end - gaps->end % TAR_BLOCK_BYTES;
    uint64_t zeros = end - gaps->start, tar_bytes = end - gaps->start_of_tar;
    if (!zeros)
        return !is_at_end ||
               fail(
                   report,
                   "the archive is cut short, since it lacks the mark that ends a tar; copy or download it again");
    gaps->start_of_tar = end;
    bool is_end_of_tar =
        zeros <= TAR_END_BYTES
            ? zeros == TAR_END_BYTES || is_at_end
            : is_padding(zeros, tar_bytes, DEFAULT_RECORD_BYTES) ||
                  (gaps->start && fits_a_usual_record(zeros, tar_bytes, is_at_end) &&
                   !starts_within_member(gaps, stream));
    return is_end_of_tar ||
           fail(report,
                "the archive is damaged: it has only zeros from byte %" PRIu64 " to %" PRIu64
                ", which is not how a tar ends; copy or download it again",
                gaps->start, end);
}
