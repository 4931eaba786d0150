#include "codec/tiff/entries.h"

#include <string.h>
#include <tiffio.h>

enum {
    MAX_ENTRIES = 32,
};

void tiff_put_bytes(const TiffWriter *writer, size_t offset, const void *bytes, size_t size) {
    if (writer->bytes)
        memcpy(writer->bytes + offset, bytes, size);
}

void tiff_put_number(const TiffWriter *writer, size_t offset, uint64_t number, size_t bytes) {
    tiff_put_bytes(writer, offset, &number, bytes);
}

static size_t word_bytes(const TiffWriter *writer) {
    return writer->is_big ? 8 : 4;
}

static size_t entry_at(const TiffWriter *writer, size_t index) {
    return writer->directory + (writer->is_big ? 8 : 2) + index * (4 + 2 * word_bytes(writer));
}

void tiff_put_header(TiffWriter *writer, const char *preamble) {
    writer->link = word_bytes(writer);
    tiff_put_number(writer, 0,
                    writer->is_big ? TIFF_LITTLEENDIAN | TIFF_VERSION_BIG << 16 | 8ul << 32
                                   : TIFF_LITTLEENDIAN | TIFF_VERSION_CLASSIC << 16,
                    8);
    tiff_put_bytes(writer, 2 * writer->link, preamble, strlen(preamble));
    writer->size = round_up(2 * writer->link + strlen(preamble), 2);
}

void tiff_begin_directory(TiffWriter *writer) {
    writer->directory = writer->size;
    tiff_put_number(writer, writer->link, writer->directory, word_bytes(writer));
    writer->entries = 0;
    writer->size = round_up(entry_at(writer, MAX_ENTRIES), 8);
}

void tiff_end_directory(TiffWriter *writer) {
    tiff_put_number(writer, writer->directory, writer->entries, writer->is_big ? 8 : 2);
    writer->link = entry_at(writer, writer->entries);
}

size_t tiff_add_entry(TiffWriter *writer, unsigned tag, unsigned type, size_t count) {
    size_t entry = entry_at(writer, writer->entries++), word = word_bytes(writer);
    size_t bytes = count * (size_t)TIFFDataWidth((TIFFDataType)type),
           values_offset = entry + 4 + word;
    tiff_put_number(writer, entry, tag | type << 16, 4);
    tiff_put_number(writer, entry + 4, count, word);
    if (bytes <= word)
        return values_offset;
    tiff_put_number(writer, values_offset, writer->size, word);
    values_offset = writer->size;
    writer->size += round_up(bytes, 8);
    return values_offset;
}

void tiff_add_values(TiffWriter *writer, unsigned tag, unsigned type, const void *values,
                     size_t count) {
    if (count)
        tiff_put_bytes(writer, tiff_add_entry(writer, tag, type, count), values,
                       count * (size_t)TIFFDataWidth((TIFFDataType)type));
}

void tiff_add_repeated(TiffWriter *writer, unsigned tag, unsigned type, size_t count,
                       size_t value) {
    size_t offset = tiff_add_entry(writer, tag, type, count), bytes = type == TIFF_SHORT ? 2 : 4;
    for (size_t i = 0; i < count; i++)
        tiff_put_number(writer, offset + i * bytes, value, bytes);
}
