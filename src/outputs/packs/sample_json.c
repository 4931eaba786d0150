#include "outputs/packs/sample_json.h"

#include <stdio.h>

#include "codec/cursor.h"

// This only finds where values end, so it also takes the NaN that Python writes. A parser would
// not, nor say where a value starts.

static size_t after_spaces(Bytes text, size_t at) {
    while (at < text.size && is_space(text.data[at]))
        at++;
    return at;
}

// Returns the place of the comma, colon or bracket that ends the key or value at `at`, or the size.
static size_t end_of_value(Bytes text, size_t at) {
    for (size_t depth = 0; at < text.size; at++) {
        uint8_t c = text.data[at];
        bool closes = c == '}' || c == ']';
        if (!depth && (closes || c == ',' || c == ':'))
            return at;
        depth = depth + (c == '{' || c == '[') - closes;
        if (c == '"')
            for (at++; at < text.size && text.data[at] != '"'; at++)
                at += text.data[at] == '\\';
    }
    return text.size;
}

static bool has_at(Bytes text, size_t at, char c) {
    return at < text.size && text.data[at] == (uint8_t)c;
}

typedef struct {
    const char *quoted_key;
    size_t value;
    bool is_missing; // It is to be added unless the object has it.
} Fact;

static void append_fact(ByteArray *text, const char *before, const char *key, const char *between,
                        size_t value, Report *report) {
    char words[64];
    snprintf(words, sizeof words, "%s%s%s%zu", before, key, between, value);
    append_text(text, words, report);
}

bool update_sample_json(ByteArray *text, Bytes old, const Frame *result, bool has_corner,
                        Report *report) {
    Fact facts[] = {{.quoted_key = "\"width\"", .value = result->whole.width},
                    {.quoted_key = "\"height\"", .value = result->whole.height},
                    {.quoted_key = "\"x\"", .value = result->name.x, .is_missing = true},
                    {.quoted_key = "\"y\"", .value = result->name.y, .is_missing = true}};
    Fact *end_of_facts = facts + (has_corner ? 4 : 2);
    size_t had = text->count, copied = 0, members = 0,
           at = after_spaces(old, HAS_AT(old, 0, "\xef\xbb\xbf") ? 3 : 0);
    bool is_object = has_at(old, at, '{');
    for (size_t key; is_object && !has_at(old, at, '}'); members++) {
        key = after_spaces(old, at + 1);
        if (!members && has_at(old, key, '}')) {
            at = key;
            break;
        }
        size_t colon = end_of_value(old, key), value = after_spaces(old, colon + 1);
        at = end_of_value(old, value);
        is_object = has_at(old, key, '"') && has_at(old, colon, ':') &&
                    (has_at(old, at, ',') || has_at(old, at, '}'));
        for (Fact *fact = facts; fact < end_of_facts && is_object; fact++) {
            if (!bytes_match(old, key, fact->quoted_key, strlen(fact->quoted_key)))
                continue;
            append_bytes(text, (Bytes){old.data + copied, value - copied}, report);
            append_fact(text, "", "", "", fact->value, report);
            fact->is_missing = false;
            for (copied = at; copied > value && is_space(old.data[copied - 1]);)
                copied--;
        }
    }
    if (!is_object) {
        text->count = had;
        return false;
    }
    append_bytes(text, (Bytes){old.data + copied, at - copied}, report);
    for (const Fact *fact = facts; fact < end_of_facts; fact++)
        if (fact->is_missing)
            append_fact(text, members++ ? ", " : "", fact->quoted_key, ": ", fact->value, report);
    append_bytes(text, bytes_from(old, at), report);
    return true;
}
