#include "codec/geo/rpc_file.h"

#include <math.h>

#include "codec/cursor.h"
#include "codec/geo/xml_text.h"

#define SPACES " \t\r\n"

static const char *const rpb_names[RPC_FIELDS] = {
    "errBias",      "errRand",     "lineOffset",  "sampOffset", "latOffset", "longOffset",
    "heightOffset", "lineScale",   "sampScale",   "latScale",   "longScale", "heightScale",
    "lineNumCoef",  "lineDenCoef", "sampNumCoef", "sampDenCoef"};

static bool is_name(const char *word, size_t length, const char *name) {
    return strlen(name) == length && strncasecmp(word, name, length) == 0;
}

// Returns how many numbers follow this word, and sets `*first` to the index of the first.
static size_t numbers_named(const char *word, size_t length, size_t *first) {
    for (size_t field = 0; field < RPC_FIELDS; field++) {
        const char *name = rpc_field_names[field];
        size_t count = rpc_field_start(field + 1) - (*first = rpc_field_start(field));
        if (is_name(word, length, name) || is_name(word, length, rpb_names[field]))
            return count;
        size_t stem = strlen(name);
        if (length <= stem + 1 || !is_name(word, stem, name) || word[stem] != '_')
            continue;
        size_t term = strtoul(word + stem + 1, NULL, 10) - 1;
        *first += term;
        return term < count;
    }
    return 0;
}

// A number that is missing or misspelt stays NaN.
static void read_numbers(const char *text, double rpc[RPC_NUMBERS]) {
    while (*(text += strspn(text, SPACES ";"))) {
        size_t length = strcspn(text, SPACES ":=;"), first = 0,
               count = numbers_named(text, length, &first);
        text += length;
        text += strspn(text, " \t:=");
        for (size_t i = 0; i < count; i++) {
            char *end;
            text += strspn(text, SPACES "(,");
            double number = strtod(text, &end);
            if (end == text || !strchr(count > 1 ? SPACES ",)" : SPACES ";", *end))
                break;
            rpc[first + i] = number;
            text = end;
        }
        text += strcspn(text, ";\r\n");
    }
}

void read_rpc_file(Bytes bytes, const char *path, Georeference *draft, Report *report) {
    for (size_t i = 0; i < RPC_NUMBERS; i++)
        draft->rpc[i] = i <= RPC_ERROR_RANDOM ? -1 : NAN;
    ByteArray copy = {0};
    append_bytes(&copy, bytes_from(bytes, HAS_AT(bytes, 0, "\xef\xbb\xbf") ? 3 : 0), report);
    const char *text = as_string(&copy, report);
    if (text)
        read_numbers(text, draft->rpc);
    free(copy.items);
    for (size_t field = 0; field < RPC_FIELDS; field++)
        if (!are_finite(draft->rpc + rpc_field_start(field),
                        rpc_field_start(field + 1) - rpc_field_start(field)))
            fail_at(report, path, 0,
                    "a number for %s (%s) is missing or misspelt; repair this sidecar or remove it",
                    rpc_field_names[field], rpb_names[field]);
    draft->has_rpc = true;
}
