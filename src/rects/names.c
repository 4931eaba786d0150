#include "rects/names.h"

enum {
    MIN_SLOTS = 32,
};

Span names_text(const Names *names, uint32_t number) {
    size_t start = number ? names->ends.items[number - 1] : 0;
    return (Span){names->letters.items + start, names->ends.items[number] - start - 1};
}

// Returns the slot that holds `text`, or the empty one where it belongs.
static NameSlot *slot_for(const Names *names, Span text, uint32_t hash) {
    for (size_t at = hash;; at++) {
        NameSlot *slot = &names->slots[at & (names->slot_count - 1)];
        if (!slot->number ||
            (slot->hash == hash && same_span(names_text(names, slot->number - 1), text)))
            return slot;
    }
}

static bool grow_slots(Names *names, Report *report) {
    size_t slot_count = max_size(2 * names->slot_count, MIN_SLOTS);
    if (slot_count > NO_NAME)
        return fail_out_of_memory(report);
    NameSlot *slots = array_of_zeros(slot_count, sizeof *slots, report);
    if (!slots)
        return false;
    for (size_t i = 0; i < names->slot_count; i++) {
        size_t at = names->slots[i].hash;
        if (!names->slots[i].number)
            continue;
        while (slots[at & (slot_count - 1)].number)
            at++;
        slots[at & (slot_count - 1)] = names->slots[i];
    }
    free(names->slots);
    names->slots = slots;
    names->slot_count = slot_count;
    return true;
}

uint32_t names_find(const Names *names, Span text) {
    return names->slot_count ? slot_for(names, text, (uint32_t)span_hash(text))->number - 1
                             : NO_NAME;
}

uint32_t names_add(Names *names, Span text, Report *report) {
    if (2 * names_count(names) >= names->slot_count && !grow_slots(names, report))
        return NO_NAME;
    uint32_t hash = (uint32_t)span_hash(text);
    NameSlot *slot = slot_for(names, text, hash);
    if (slot->number)
        return slot->number - 1;
    size_t start = names->letters.count, end = start + text.length + 1;
    if (!ARRAY_RESERVE(names->letters, text.length + 1, report) ||
        !ARRAY_APPEND(names->ends, end, report))
        return NO_NAME;
    memcpy(names->letters.items + start, text.start, text.length);
    names->letters.items[end - 1] = '\0';
    names->letters.count = end;
    *slot = (NameSlot){.hash = hash, .number = (uint32_t)names_count(names)};
    return slot->number - 1;
}

void names_release(Names *names) {
    free(names->letters.items);
    free(names->ends.items);
    free(names->slots);
    *names = (Names){0};
}

uint32_t *names_map_at(NamesMap *map, Span text, Report *report) {
    uint32_t key =
        ARRAY_RESERVE(map->values, 1, report) ? names_add(&map->keys, text, report) : NO_NAME;
    if (key == map->values.count)
        map->values.items[map->values.count++] = NO_NAME;
    return key == NO_NAME ? NULL : &map->values.items[key];
}

void names_map_release(NamesMap *map) {
    names_release(&map->keys);
    free(map->values.items);
    *map = (NamesMap){0};
}
