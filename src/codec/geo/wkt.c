#include "codec/geo/wkt.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_EPSG_CODE = 9999999,
};

static const char *after_spaces(const char *text) {
    return text + strspn(text, " \t\r\n");
}

// Returns where the contents of the element at `text` start, or NULL if it has no such keyword.
static const char *contents_of(const char *text, const char *keyword) {
    if (strncasecmp(text, keyword, strlen(keyword)) != 0)
        return NULL;
    text = after_spaces(text + strlen(keyword));
    return *text == '[' || *text == '(' ? after_spaces(text + 1) : NULL;
}

// Returns the comma or bracket that ends the value at `text`, or the end of the text. It returns
// NULL if the value has a bracket or a quote that is never closed.
static const char *end_of_value(const char *text) {
    size_t depth = 0;
    for (; *text; text++) {
        if (*text == '"' && !(text = strchr(text + 1, '"')))
            return NULL;
        bool closes = *text == ']' || *text == ')';
        if (!depth && (closes || *text == ','))
            break;
        depth = depth + (*text == '[' || *text == '(') - closes;
    }
    return depth ? NULL : text;
}

// Returns the value after the one at `text`, in the same element, or NULL if there is none.
static const char *next_value(const char *text) {
    const char *end = text ? end_of_value(text) : NULL;
    return end && *end == ',' ? after_spaces(end + 1) : NULL;
}

static const char *first_value(const char *element) {
    const char *bracket = element ? element + strcspn(element, "[(\",") : "";
    return *bracket == '[' || *bracket == '(' ? after_spaces(bracket + 1) : NULL;
}

// ArcGIS writes a vertical CRS after the horizontal one, with no element around the two. Returns
// that vertical CRS, or NULL.
static const char *appended_vertical_crs(const char *text) {
    const char *next = next_value(text);
    return next && contents_of(next, "VERTCS") ? next : NULL;
}

static bool has_compound_keyword(const char *text) {
    return contents_of(text, "COMPD_CS") || contents_of(text, "COMPOUNDCRS");
}

bool is_compound_wkt(const char *text) {
    return has_compound_keyword(text) || appended_vertical_crs(text);
}

bool is_wkt(const char *text) {
    const char *vertical = appended_vertical_crs(text),
               *end = end_of_value(vertical ? vertical : text);
    return end && !*end && first_value(text) && !memchr(text, '=', strcspn(text, "[("));
}

static unsigned code_at(const char *text, char **end) {
    unsigned long code = strtoul(text, end, 10);
    return code <= MAX_EPSG_CODE ? (unsigned)code : 0;
}

static unsigned code_of_element(const char *element) {
    for (const char *value = first_value(element); value; value = next_value(value)) {
        const char *authority = contents_of(value, "AUTHORITY");
        authority = authority ? authority : contents_of(value, "ID");
        const char *code = next_value(authority);
        if (code && strncasecmp(authority, "\"EPSG\"", strlen("\"EPSG\"")) == 0)
            return code_at(code + (*code == '"'), NULL);
    }
    return 0;
}

static CrsKind kind_of_element(const char *element) {
    if (contents_of(element, "PROJCS") || contents_of(element, "PROJCRS"))
        return CRS_PROJECTED;
    return contents_of(element, "GEOGCS") || contents_of(element, "GEOGCRS") ? CRS_GEOGRAPHIC
                                                                             : CRS_OTHER;
}

// Outside these ranges, only EPSG's database can tell what a code stands for.
static CrsKind kind_of_code(unsigned code) {
    if ((code >= 2000 && code < 3800) || code == 3857 || (code >= 21000 && code < 32767))
        return CRS_PROJECTED;
    return code == 4326 ? CRS_GEOGRAPHIC : CRS_OTHER;
}

CrsCodes crs_codes_in_text(const char *text) {
    if (strncasecmp(text, "EPSG:", strlen("EPSG:")) == 0) {
        char *end;
        CrsCodes codes = {.horizontal = code_at(text + strlen("EPSG:"), &end)};
        codes.kind = kind_of_code(codes.horizontal);
        codes.vertical = *end == '+' ? code_at(end + 1, &end) : 0;
        return *end ? (CrsCodes){0} : codes;
    }
    if (!is_compound_wkt(text))
        return (CrsCodes){.kind = kind_of_element(text), .horizontal = code_of_element(text)};
    const char *horizontal = has_compound_keyword(text) ? next_value(first_value(text)) : text;
    unsigned vertical = code_of_element(next_value(horizontal));
    if (!vertical)
        return (CrsCodes){0};
    return (CrsCodes){.kind = kind_of_element(horizontal),
                      .horizontal = code_of_element(horizontal),
                      .vertical = vertical};
}

const char *crs_codes_as_text(CrsCodes codes, char text[CRS_NAME_BYTES]) {
    if (codes.vertical)
        snprintf(text, CRS_NAME_BYTES, "EPSG:%u+%u", codes.horizontal, codes.vertical);
    else
        snprintf(text, CRS_NAME_BYTES, "EPSG:%u", codes.horizontal);
    return text;
}
