#include "loader/mixer.h"

enum {
    // The order must not depend on the memory that a machine has, so this is fixed.
    MAX_MIXED_BYTES = 512 << 20,
};

bool mixer_add(Mixer *mixer, QueueEntry *entry, Report *report) {
    if (!ARRAY_APPEND(mixer->entries, *entry, report)) {
        entry_release(entry);
        return false;
    }
    mixer->bytes += entry->weight;
    return true;
}

bool mixer_is_full(const Mixer *mixer) {
    return mixer->entries.count >= max_size(mixer->capacity, 1) || mixer->bytes > MAX_MIXED_BYTES;
}

static bool take_at(Mixer *mixer, size_t index, QueueEntry *entry) {
    *entry = mixer->entries.items[index];
    mixer->entries.items[index] = mixer->entries.items[--mixer->entries.count];
    mixer->bytes -= entry->weight;
    return true;
}

bool mixer_take(Mixer *mixer, QueueEntry *entry) {
    return mixer->entries.count &&
           take_at(mixer, draw_up_to(&mixer->chance, mixer->entries.count - 1), entry);
}

bool mixer_take_older(Mixer *mixer, size_t archive_number, QueueEntry *entry) {
    for (size_t i = 0; i < mixer->entries.count; i++)
        if (mixer->entries.items[i].archive_number < archive_number)
            return take_at(mixer, i, entry);
    return false;
}

void mixer_release(Mixer *mixer) {
    while (mixer->entries.count)
        entry_release(&mixer->entries.items[--mixer->entries.count]);
    free(mixer->entries.items);
    *mixer = (Mixer){0};
}
