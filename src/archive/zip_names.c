#include "archive/zip_names.h"

#include "base/array.h"
#include "base/file.h"
#include "codec/cursor.h"

// These are the sizes of the records, and the offsets of their fields.
enum {
    END_BYTES = 22,
    END_INDEX_SIZE = 12,
    LOCATOR_BYTES = 20,
    END64_BYTES = 56,
    END64_INDEX_SIZE = 40,
    ENTRY_BYTES = 46,
    ENTRY_LENGTHS = 28,
    MAX_ENTRY_BYTES = ENTRY_BYTES + 3 * UINT16_MAX,
    WINDOW_BYTES = 2 * MAX_ENTRY_BYTES,
};

// Old writers for Windows spell the two names in different code pages, or with different slashes.
uint64_t zip_name_hash(Bytes name) {
    uint64_t hash = 0;
    for (size_t i = 0; i < name.size; i++)
        if (name.data[i] < 0x80)
            hash = (hash ^ hash >> 32 ^ (name.data[i] == '\\' ? '/' : name.data[i])) *
                   0x9e3779b97f4a7c15;
    return hash ^ hash >> 32;
}

static Bytes read_window(const ArchiveStream *zip, uint64_t offset, uint8_t *window,
                         Report *report) {
    ssize_t size = read_fully(zip->descriptor, window, WINDOW_BYTES, (off_t)offset);
    if (size < 0)
        fail(blame_system(report), "cannot read: %m");
    return (Bytes){window, size < 0 ? 0 : (size_t)size};
}

// The index ends where the records at the zip's end start. Returns false if it is not found.
static bool find_index(const ArchiveStream *zip, uint8_t *window, uint64_t *start, uint64_t *end,
                       Report *report) {
    uint64_t offset = zip->size - min_size(zip->size, WINDOW_BYTES);
    Bytes tail = read_window(zip, offset, window, report);
    size_t at = tail.size - min_size(tail.size, END_BYTES);
    while (at && !HAS_AT(tail, at, "PK\x05\x06"))
        at--;
    uint64_t size = little_endian_at(tail, at + END_INDEX_SIZE, 4);
    if (at >= LOCATOR_BYTES + END64_BYTES &&
        HAS_AT(tail, at - LOCATOR_BYTES - END64_BYTES, "PK\x06\x06")) {
        at -= LOCATOR_BYTES + END64_BYTES;
        size = (uint64_t)little_endian_at(tail, at + END64_INDEX_SIZE + 4, 4) << 32 |
               little_endian_at(tail, at + END64_INDEX_SIZE, 4);
    }
    *end = offset + at;
    *start = *end - size;
    return at && size <= *end;
}

bool check_zip_names(const ArchiveStream *zip, uint64_t sum, Report *report) {
    uint8_t *window = array_of_zeros(WINDOW_BYTES, 1, report);
    uint64_t at = 0, end = 0;
    bool is_understood = window && find_index(zip, window, &at, &end, report);
    for (Bytes rest = {0}; is_understood && at < end;) {
        if (rest.size < MAX_ENTRY_BYTES && at + rest.size < end)
            rest = read_window(zip, at, window, report);
        size_t name = little_endian_at(rest, ENTRY_LENGTHS, 2);
        size_t size = ENTRY_BYTES + name + little_endian_at(rest, ENTRY_LENGTHS + 2, 2) +
                      little_endian_at(rest, ENTRY_LENGTHS + 4, 2);
        if (!(is_understood = HAS_AT(rest, 0, "PK\x01\x02") && size <= rest.size))
            break;
        sum -= zip_name_hash((Bytes){rest.data + ENTRY_BYTES, name});
        rest = bytes_from(rest, size);
        at += size;
    }
    free(window);
    // libarchive finds no member at all if the index is not where the zip says.
    if (is_understood ? sum != 0 : !sum && at != end)
        fail(
            report,
            "the zip is damaged: its members' names are not those in its index; copy or download it again");
    return !failed(report);
}
