#include "outputs/files/text_output.h"

#include "base/paths.h"

enum {
    BUFFER_BYTES = 64 << 10,
};

void write_text(Destination *destination, FILE *out, MemoryStream *memory, bool is_whole,
                Report *report) {
    if (!memory_stream_close(out, memory) || !is_whole)
        fail_out_of_memory(report);
    EncodedFile file = {.parts = &(Bytes){(uint8_t *)memory->bytes, memory->size},
                        .part_count = memory->size > 0};
    if (!failed(report) && destination_check(destination, NULL, report))
        destination_write(destination, &file, report);
    free(memory->bytes);
}

void store_text(Destination destination, FILE *out, MemoryStream *memory, bool is_whole,
                Report *report) {
    write_text(&destination, out, memory, is_whole, report);
    if (!failed(report))
        destinations_commit(&destination, 1, report);
    destination_discard(&destination);
}

typedef struct {
    const Destination *destination;
    Report *report;
} TextFileWriter;

static ssize_t write_piece(void *cookie, const char *bytes, size_t size) {
    TextFileWriter *writer = cookie;
    EncodedFile piece = {.parts = &(Bytes){(const uint8_t *)bytes, size}, .part_count = 1};
    if (!failed(writer->report) &&
        !write_parts(writer->destination->temporary.descriptor, &piece, AT_POSITION))
        fail_to_write(writer->destination->path, writer->report);
    return (ssize_t)size;
}

void store_long_text(Destination destination, bool (*put)(void *context, FILE *out, Report *report),
                     void *context, Report *report) {
    if (is_standard_stream(destination.path) ||
        (destination.exists && !S_ISREG(destination.status.st_mode))) {
        MemoryStream memory;
        FILE *out = memory_stream_open(&memory);
        store_text(destination, out, &memory, out && put(context, out, report), report);
        return;
    }
    char buffer[BUFFER_BYTES];
    TextFileWriter writer = {.destination = &destination, .report = report};
    FILE *out = fopencookie(&writer, "w", (cookie_io_functions_t){.write = write_piece});
    if (!out) {
        fail_out_of_memory(report);
        return;
    }
    setvbuf(out, buffer, _IOFBF, sizeof buffer);
    if (destination_check(&destination, NULL, report) && destination_begin(&destination, report))
        put(context, out, report);
    fclose(out);
    if (!failed(report) && destination_end(&destination, report))
        destinations_commit(&destination, 1, report);
    destination_discard(&destination);
}
