#include "outputs/packs/parcel.h"

#include <errno.h>

#include "base/file.h"

enum {
    MAX_MEMORY_BYTES = 8 << 20,
    READ_BYTES = 64 << 10,
};

Parcel *parcel_create(Temporaries *temporaries, const char *neighbour, Report *report) {
    Parcel *parcel = array_of_zeros(1, sizeof *parcel, report);
    if (parcel)
        *parcel = (Parcel){
            .lock = PTHREAD_MUTEX_INITIALIZER, .spool.owner = temporaries, .neighbour = neighbour};
    return parcel;
}

void parcel_destroy(Parcel *parcel) {
    if (!parcel)
        return;
    temporary_discard(&parcel->spool);
    free(parcel->entries.items);
    free(parcel->names.items);
    free(parcel->memory.items);
    free(parcel);
}

// A temporary file counts too, so that only a few are open at once.
size_t parcel_weight(const Parcel *parcel) {
    return sizeof *parcel + parcel->memory.capacity + parcel->names.capacity +
           parcel->entries.capacity * sizeof(ParcelEntry) +
           (parcel->spool.is_open ? MAX_MEMORY_BYTES : 0);
}

Extent parcel_store(Parcel *parcel, const EncodedFile *file, Report *report) {
    size_t size = encoded_size(file);
    pthread_mutex_lock(&parcel->lock);
    Extent extent = {.start = parcel->size, .size = size};
    parcel->size += size;
    bool is_spooled = parcel->size > MAX_MEMORY_BYTES;
    if (is_spooled && !parcel->spool.is_open && make_folders_for(parcel->neighbour, report) &&
        !temporary_create(&parcel->spool, parcel->neighbour))
        fail_to_write(parcel->neighbour, report);
    // The spare room is for a sample's small members, which come last.
    if (!is_spooled && ARRAY_RESERVE(parcel->memory, size + (extent.start ? 0 : 2048), report))
        for (const Bytes *part = file->parts; part < file->parts + file->part_count;
             parcel->memory.count += part++->size)
            if (part->size)
                memcpy(parcel->memory.items + parcel->memory.count, part->data, part->size);
    pthread_mutex_unlock(&parcel->lock);
    if (is_spooled && !failed(report) &&
        !write_parts(parcel->spool.descriptor, file, (off_t)extent.start))
        fail_to_write(parcel->neighbour, report);
    return extent;
}

void parcel_add_entry(Parcel *parcel, Span key, const char *ending, ParcelEntry entry,
                      Report *report) {
    entry.name = parcel->names.count;
    append_bytes(&parcel->names, (Bytes){(const uint8_t *)key.start, key.length}, report);
    append_bytes(&parcel->names, (Bytes){(const uint8_t *)ending, strlen(ending) + 1}, report);
    (void)ARRAY_APPEND(parcel->entries, entry, report);
}

bool parcel_read(const Parcel *parcel, Extent extent, bool (*take)(void *context, Bytes bytes),
                 void *context) {
    if (extent.start + extent.size <= parcel->memory.count)
        return take(context, (Bytes){bytes_in(&parcel->memory).data + extent.start, extent.size});
    for (size_t done = 0; done < extent.size; done += READ_BYTES) {
        uint8_t buffer[READ_BYTES];
        size_t size = min_size(extent.size - done, READ_BYTES);
        errno = EIO;
        if (read_fully(parcel->spool.descriptor, buffer, size, (off_t)(extent.start + done)) !=
                (ssize_t)size ||
            !take(context, (Bytes){buffer, size}))
            return false;
    }
    return true;
}
