#include "base/memory_stream.h"

#include <stdlib.h>
#include <string.h>

enum {
    FIRST_CAPACITY = 256,
};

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
    memcpy(memory->bytes + memory->size, bytes, count);
    memory->size += count;
    return (ssize_t)count;
}

FILE *memory_stream_open(MemoryStream *memory) {
    *memory = (MemoryStream){.bytes = malloc(FIRST_CAPACITY), .capacity = FIRST_CAPACITY};
    cookie_io_functions_t functions = {.write = append};
    FILE *stream = memory->bytes ? fopencookie(memory, "w", functions) : NULL;
    if (!stream) {
        free(memory->bytes);
        *memory = (MemoryStream){0};
    }
    return stream;
}

bool memory_stream_close(FILE *stream, const MemoryStream *memory) {
    return stream && fclose(stream) == 0 && !memory->is_short;
}
