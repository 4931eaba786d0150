#include "core/memory_stream.h"

#include <stdlib.h>
#include <string.h>

static ssize_t append(void *cookie, const char *bytes, size_t count) {
    MemoryStream *memory = cookie;
    if (count > memory->capacity - memory->size) {
        size_t capacity = max_size(2 * memory->capacity, memory->size + count);
        char *grown = realloc(memory->bytes, capacity);
        if (!grown) {
            memory->is_short = true;
            return 0;
        }
        memory->bytes = grown;
        memory->capacity = capacity;
    }
    if (count)
        memcpy(memory->bytes + memory->size, bytes, count);
    memory->size += count;
    return (ssize_t)count;
}

FILE *memory_stream_open(MemoryStream *memory) {
    *memory = (MemoryStream){0};
    return fopencookie(memory, "w", (cookie_io_functions_t){.write = append});
}

bool memory_stream_close(FILE *stream, const MemoryStream *memory) {
    return stream && fclose(stream) == 0 && !memory->is_short;
}
