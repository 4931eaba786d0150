#include "outputs/files/text_output.h"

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
