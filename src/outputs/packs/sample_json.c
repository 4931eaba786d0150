#include "outputs/packs/sample_json.h"

#include <stdio.h>

#include "base/json.h"
#include "base/memory_stream.h"
#include "codec/cursor.h"

// This file only finds where values start and end, and does not parse them. A JSON library would
// not tell those places, and would refuse the NaN that Python writes.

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

// A fact is a member of the object whose value the result decides.
typedef struct {
    const char *quoted_key;
    Bytes value;
    // A fact that has this is added if the object lacks it. Another value that it had moves to this
    // key, unless the object has that too.
    const char *quoted_original_key;
    Bytes old_value;
    bool is_there, has_original;
} Fact;

static Bytes digits_of(size_t value, char digits[24]) {
    return (Bytes){(const uint8_t *)digits, (size_t)snprintf(digits, 24, "%zu", value)};
}

static bool has_key_at(Bytes text, size_t at, const char *quoted_key) {
    return quoted_key && bytes_match(text, at, quoted_key, strlen(quoted_key));
}

static void append_member(ByteArray *text, size_t *member_count, const char *quoted_key,
                          Bytes value, Report *report) {
    append_text(text, (*member_count)++ ? ", " : "", report);
    append_text(text, quoted_key, report);
    append_text(text, ": ", report);
    append_bytes(text, value, report);
}

static void complete_fact(ByteArray *text, size_t *member_count, const Fact *fact, Report *report) {
    Bytes value = fact->value, old = fact->old_value;
    bool has_changed = old.size != value.size || memcmp(old.data, value.data, old.size) != 0;
    if (!fact->is_there)
        append_member(text, member_count, fact->quoted_key, value, report);
    else if (has_changed && old.size && !fact->has_original)
        append_member(text, member_count, fact->quoted_original_key, old, report);
}

static bool put_facts(ByteArray *text, Bytes old, Fact *facts, const Fact *end_of_facts,
                      Report *report) {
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
            fact->has_original |= has_key_at(old, key, fact->quoted_original_key);
            if (!has_key_at(old, key, fact->quoted_key))
                continue;
            append_bytes(text, (Bytes){old.data + copied, value - copied}, report);
            append_bytes(text, fact->value, report);
            for (copied = at; copied > value && is_space(old.data[copied - 1]);)
                copied--;
            fact->is_there = true;
            fact->old_value = (Bytes){old.data + value, copied - value};
        }
    }
    if (!is_object) {
        text->count = had;
        return false;
    }
    append_bytes(text, (Bytes){old.data + copied, at - copied}, report);
    for (const Fact *fact = facts; fact < end_of_facts; fact++)
        if (fact->quoted_original_key)
            complete_fact(text, &members, fact, report);
    append_bytes(text, bytes_from(old, at), report);
    return true;
}

bool update_sample_json(ByteArray *text, Bytes old, const Frame *result, bool has_corner,
                        Report *report) {
    const char *class_name = has_corner ? result->name.class_name : NULL;
    bool has_class = class_name && *class_name;
    MemoryStream quoted = {0};
    if (has_class) {
        FILE *out = memory_stream_open(&quoted);
        bool is_put = out && json_put_text(class_name, out);
        if (!memory_stream_close(out, &quoted) || !is_put)
            fail_out_of_memory(report);
    }
    char digits[4][24];
    Fact facts[] = {
        {.quoted_key = "\"width\"", .value = digits_of(result->whole.width, digits[0])},
        {.quoted_key = "\"height\"", .value = digits_of(result->whole.height, digits[1])},
        {.quoted_key = "\"x\"",
         .value = digits_of(result->name.x, digits[2]),
         .quoted_original_key = "\"original_x\""},
        {.quoted_key = "\"y\"",
         .value = digits_of(result->name.y, digits[3]),
         .quoted_original_key = "\"original_y\""},
        {.quoted_key = "\"class\"",
         .value = {(const uint8_t *)quoted.bytes, quoted.size},
         .quoted_original_key = "\"original_class\""}};
    bool is_object = failed(report) ||
                     put_facts(text, old, facts, facts + (has_corner ? 4 : 2) + has_class, report);
    free(quoted.bytes);
    return is_object;
}
