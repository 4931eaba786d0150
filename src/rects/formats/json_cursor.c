#include "rects/formats/json_cursor.h"

#include <limits.h>
#include <wchar.h>

#include "rects/formats/number.h"

enum {
    ESCAPE_BYTES = 6, // as in \u00e9
    FIRST_HIGH_SURROGATE = 0xd800,
    FIRST_LOW_SURROGATE = 0xdc00,
    END_OF_SURROGATES = 0xe000,
};

bool json_stop(JsonCursor *json, const char *fault) {
    if (!json->fault)
        json->fault = json->at == json->end ? "it ends too early" : fault;
    json->end = json->at;
    return false;
}

bool json_enter(JsonCursor *json) {
    if (json->at == json->end || ++json->depth > MAX_NESTING)
        return json_stop(json, "it is nested too deeply");
    char closer = *json->at++ == '[' ? ']' : '}';
    return json_peek(json) != closer || json_leave_or_go_on(json, closer);
}

bool json_leave_or_go_on(JsonCursor *json, char closer) {
    char next = json_peek(json);
    if (next != ',' && next != closer)
        return json_stop(json, "a comma or a closing bracket is missing");
    json->at++;
    json->depth -= next == closer;
    return next == ',';
}

// Returns the code of an escape such as \u00e9, or -1 if there is none at `at`.
static int32_t code_at(const char *at, const char *end) {
    if (end - at < ESCAPE_BYTES || at[0] != '\\' || at[1] != 'u')
        return -1;
    char digits[] = {at[2], at[3], at[4], at[5], '\0'};
    return strspn(digits, "0123456789abcdefABCDEF") == 4 ? (int32_t)strtol(digits, NULL, 16) : -1;
}

static const char escape_letters[] = "\"\\/bfnrt", escaped_characters[] = "\"\\/\b\f\n\r\t";

// Takes an escape, a control character or a character beyond ASCII.
static bool take_unusual_character(JsonCursor *json) {
    Span rest = span_between(json->at, json->end);
    if (rest.start[0] == '\\') {
        if (code_at(json->at, json->end) < 0 &&
            !(rest.length > 1 && span_has(span_of(escape_letters), rest.start[1])))
            return json_stop(json, "a string has a stray backslash");
        json->at += 2;
        return true;
    }
    if (take_character(&rest) < ' ')
        return json_stop(json, "a string has a line break, or bytes that are not UTF-8");
    json->at = rest.start;
    return true;
}

static void take_string(JsonCursor *json) {
    json->at++;
    do {
        const char *at = json->at, *end = json->end;
        while (at < end && (signed char)*at >= ' ' && *at != '"' && *at != '\\')
            at++;
        json->at = at;
        if (at < end && *at == '"') {
            json->at++;
            return;
        }
    } while (json->at < json->end && take_unusual_character(json));
    json_stop(json, "a string is never closed");
}

static bool take_word(JsonCursor *json, const char *word) {
    size_t length = strlen(word);
    bool is_there = (size_t)(json->end - json->at) >= length && !memcmp(json->at, word, length);
    json->at += is_there ? length : 0;
    return is_there;
}

static bool take_digits(JsonCursor *json) {
    const char *start = json->at, *at = start, *end = json->end;
    while (at < end && is_digit(*at))
        at++;
    json->at = at;
    return at > start;
}

static bool take_number(JsonCursor *json) {
    take_word(json, "-");
    if (!take_word(json, "0") && !take_digits(json))
        return take_word(json, "NaN") || take_word(json, "Infinity");
    if (take_word(json, ".") && !take_digits(json))
        return false;
    if (!take_word(json, "e") && !take_word(json, "E"))
        return true;
    (void)(take_word(json, "+") || take_word(json, "-"));
    return take_digits(json);
}

// Passes a list that has only digits, signs, points, commas and white space. Polygons make up most
// of a COCO file, so this looks at 16 bytes at a time.
static bool skim_numbers(JsonCursor *json) {
    typedef uint8_t Block __attribute__((vector_size(16)));
    const char *at = json->at + 1;
    for (; (size_t)(json->end - at) >= sizeof(Block); at += sizeof(Block)) {
        Block block;
        uint64_t halves[2];
        memcpy(&block, at, sizeof block);
        block = (Block)((block > '9') | (block == '"'));
        memcpy(halves, &block, sizeof halves);
        if (halves[0] | halves[1])
            break;
    }
    while (at < json->end && (uint8_t)*at <= '9' && *at != '"')
        at++;
    if (at == json->end || *at != ']')
        return false;
    json->at = at + 1;
    return true;
}

Span json_take_key(JsonCursor *json) {
    bool is_string = json_peek(json) == '"';
    const char *start = json->at;
    if (is_string)
        take_string(json);
    Span key = span_between(start, json->at);
    if (is_string && json_peek(json) == ':')
        json->at++;
    else
        json_stop(json, "a key in double quotes and a colon are missing");
    return json_unquoted(key);
}

Span json_take_value(JsonCursor *json) {
    char first = json_peek(json);
    const char *start = json->at;
    if (first == '"') {
        take_string(json);
    } else if (first == '[') {
        if (!json->skims_numbers || !skim_numbers(json))
            FOR_JSON_ITEMS (json)
                json_take_value(json);
    } else if (first == '{') {
        FOR_JSON_MEMBERS (json) {
            json_take_key(json);
            json_take_value(json);
        }
    } else if (first >= 'a' ? !take_word(json, "null") && !take_word(json, "true") &&
                                  !take_word(json, "false")
                            : !take_number(json)) {
        json_stop(json, "a value is missing or misspelled");
    }
    return json->fault ? span_of("") : span_between(start, json->at);
}

// A plain decimal is checked and read in one pass. JSON has no leading zeros or bare points.
bool json_take_number(JsonCursor *json, double *number) {
    json_peek(json);
    Span rest = span_between(json->at, json->end);
    bool is_plain = rest.length > 1 && is_digit(rest.start[0]) &&
                    !(rest.start[0] == '0' && is_digit(rest.start[1])) &&
                    take_decimal(&rest, number) && rest.start[-1] != '.' && rest.length &&
                    rest.start[0] != 'e' && rest.start[0] != 'E';
    if (is_plain)
        json->at = rest.start;
    return is_plain || json_number_of(json_take_value(json), number);
}

// Takes one escape such as \u00e9, or two that form a surrogate pair. A lone surrogate becomes ?.
static int32_t take_code(const char **at, const char *end) {
    int32_t code = code_at(*at, end), low = code_at(*at += ESCAPE_BYTES, end);
    if (code < FIRST_HIGH_SURROGATE || code >= END_OF_SURROGATES)
        return code;
    if (code >= FIRST_LOW_SURROGATE || low < FIRST_LOW_SURROGATE || low >= END_OF_SURROGATES)
        return '?';
    *at += ESCAPE_BYTES;
    return 0x10000 + ((code - FIRST_HIGH_SURROGATE) << 10) + (low - FIRST_LOW_SURROGATE);
}

Span json_text_of(Span value, JsonScratch *scratch, Report *report) {
    Span text = json_is_text(value) ? json_unquoted(value) : span_of("");
    if (!span_has(text, '\\'))
        return text;
    if (!ARRAY_RESERVE(*scratch, text.length + MB_LEN_MAX, report))
        return span_of("");
    char *out = scratch->items;
    for (const char *at = text.start, *end = span_end(text); at < end;) {
        const char *letter = *at == '\\' && end - at > 1 ? strchr(escape_letters, at[1]) : NULL;
        if (letter) {
            *out++ = escaped_characters[letter - escape_letters];
            at += 2;
        } else if (code_at(at, end) >= 0) {
            size_t length = wcrtomb(out, (wchar_t)take_code(&at, end), &(mbstate_t){0});
            out += length <= MB_LEN_MAX ? length : 0;
        } else {
            *out++ = *at++;
        }
    }
    return span_between(scratch->items, out);
}

bool json_number_of(Span value, double *number) {
    double read;
    bool is_read = json_is_text(value) && !(value.start[0] == '"' && span_has(value, ',')) &&
                   parse_number(trimmed(json_unquoted(value)), &read);
    if (is_read)
        *number = read;
    return is_read;
}

Span json_member_of(Span object, const char *key) {
    JsonCursor json = json_cursor(object);
    Span found = span_of("");
    json.skims_numbers = true;
    if (json_peek(&json) == '{')
        FOR_JSON_MEMBERS (&json) {
            bool is_wanted = span_is(json_take_key(&json), key);
            Span value = json_take_value(&json);
            found = is_wanted ? value : found;
        }
    return found;
}
