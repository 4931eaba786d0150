#include "rects/names.h"

enum {
    MIN_SLOTS = 32,
};

Span names_text(const Names *names, uint32_t number) {
    size_t start = number ? names->ends.items[number - 1] : 0;
    return (Span){names->letters.items + start, names->ends.items[number] - start - 1};
}

// Returns the slot that holds `text`, or the empty one where it belongs.
static uint32_t *slot_for(const Names *names, Span text) {
    for (size_t at = span_hash(text);; at++) {
        uint32_t *slot = &names->slots[at & (names->slot_count - 1)];
        if (!*slot)
            return slot;
        Span held = names_text(names, *slot - 1);
        if (held.length == text.length && memcmp(held.start, text.start, text.length) == 0)
            return slot;
    }
}

static bool grow_slots(Names *names, Report *report) {
    size_t slot_count = max_size(2 * names->slot_count, MIN_SLOTS);
    if (slot_count > NO_NAME)
        return fail_out_of_memory(report);
    uint32_t *slots = array_of_zeros(slot_count, sizeof *slots, report);
    if (!slots)
        return false;
    free(names->slots);
    names->slots = slots;
    names->slot_count = slot_count;
    for (uint32_t number = 0; number < names_count(names); number++)
        *slot_for(names, names_text(names, number)) = number + 1;
    return true;
}

uint32_t names_find(const Names *names, Span text) {
    return names->slot_count ? *slot_for(names, text) - 1 : NO_NAME;
}

uint32_t names_add(Names *names, Span text, Report *report) {
    if (2 * names_count(names) >= names->slot_count && !grow_slots(names, report))
        return NO_NAME;
    uint32_t *slot = slot_for(names, text);
    if (*slot)
        return *slot - 1;
    size_t start = names->letters.count, end = start + text.length + 1;
    if (!ARRAY_RESERVE(names->letters, text.length + 1, report) ||
        !ARRAY_APPEND(names->ends, end, report))
        return NO_NAME;
    memcpy(names->letters.items + start, text.start, text.length);
    names->letters.items[end - 1] = '\0';
    names->letters.count = end;
    *slot = (uint32_t)names_count(names);
    return *slot - 1;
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
