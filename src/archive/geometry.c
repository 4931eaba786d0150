#include "archive/geometry.h"

#include <ctype.h>

#include "archive/names.h"
#include "codec/cursor.h"

enum {
    MIN_YOLO_NUMBERS = 5,
    CORNER_NUMBERS = 8,
    MAX_LINES_BEFORE_CORNERS = 2,
    MAX_NPY_HEADER_BYTES = 256,
    MAX_KEY_BYTES = 64,
};

// A box may reach a little over the edge, and a keypoint's visibility is up to 2.
static bool may_be_fraction(double number) {
    return number >= -1 && number <= 2;
}

static bool starts_number(const char *at) {
    return isdigit((unsigned char)at[*at == '-' || *at == '.']);
}

typedef struct {
    size_t count;
    bool are_fractions; // This is about all but the first, which is a class.
    const char *rest;
} LeadingNumbers;

static LeadingNumbers leading_numbers(const char *line) {
    LeadingNumbers numbers = {.are_fractions = true, .rest = line + strspn(line, " \t\r")};
    for (char *end; starts_number(numbers.rest); numbers.rest = end + strspn(end, " \t\r,")) {
        bool is_fraction = may_be_fraction(strtod(numbers.rest, &end));
        if (!strchr(" \t\r\n,", *end))
            break;
        numbers.are_fractions &= is_fraction || !numbers.count;
        numbers.count++;
    }
    return numbers;
}

// YOLO has a class and fractions on each line. DOTA and ICDAR have four corners and a word, which
// may come after a heading.
static MemberGeometry geometry_in_text(const char *text) {
    const char *line = text + strspn(text, " \t\r\n");
    for (size_t i = 0; i <= MAX_LINES_BEFORE_CORNERS && *line; i++) {
        LeadingNumbers numbers = leading_numbers(line);
        bool ends_line = !*numbers.rest || *numbers.rest == '\n';
        if (!ends_line && numbers.count == CORNER_NUMBERS)
            return HOLDS_COORDINATES;
        if (!i && ends_line && numbers.count >= MIN_YOLO_NUMBERS && numbers.are_fractions &&
            line[strspn(line, "0123456789")] != '.' && strchr(line, '.'))
            return HOLDS_FRACTIONS;
        line = strchrnul(line, '\n');
        line += *line == '\n';
    }
    return HOLDS_NO_GEOMETRY;
}

static MemberGeometry geometry_in_xml(const char *text) {
    static const char *const tags[] = {"<bndbox", "<robndbox", "<polygon", "<box ",
                                       "<Coord",  "<Vertex ",  "<V "};
    for (size_t i = 0; i < COUNT_OF(tags); i++)
        if (strstr(text, tags[i]))
            return HOLDS_COORDINATES;
    return strstr(text, "<annotation") && strstr(text, "<size>") ? HOLDS_COORDINATES
                                                                 : HOLDS_NO_GEOMETRY;
}

// Returns the quote that ends the JSON string which starts at `at`, or else the text's end.
static const char *end_of_string(const char *at) {
    for (at++; *(at += strcspn(at, "\"\\")) == '\\';)
        at += at[1] ? 2 : 1;
    return at;
}

static bool names_geometry(const char *key, size_t length, bool is_number) {
    char name[MAX_KEY_BYTES];
    if (length < 3 || length >= sizeof name - 1 || (is_number && length > strlen("x_min")))
        return false;
    // With dots for its underscores, a key can be searched for its last word as a name is for a
    // field.
    name[0] = '.';
    for (size_t i = 0; i < length; i++)
        name[i + 1] = (char)(key[i] == '_' ? '.' : key[i]);
    name[length + 1] = '\0';
    if (is_number)
        return has_field_among(name, "xmin,x.min");
    return strcasestr(name, "bbox") || strcasecmp(name, ".points") == 0 ||
           has_field_among(
               name,
               "box,boxes,boundingbox,bndbox,keypoints,landmarks,polygon,polygons,segmentation,segmentations,xmin,xyxy,xywh");
}

// Looks at the numbers of the JSON value that starts at `at`, and moves to its end.
static MemberGeometry geometry_in_value(const char **at) {
    MemberGeometry kind = HOLDS_NO_GEOMETRY;
    size_t depth = 0;
    do {
        char *end = (char *)*at + 1;
        depth = depth + (**at == '[' || **at == '{') - (**at == ']' || **at == '}');
        if (**at == '"') {
            end = (char *)end_of_string(*at);
            end += *end == '"';
        } else if (starts_number(*at)) {
            double number = strtod(*at, &end);
            kind = !may_be_fraction(number) || kind == HOLDS_COORDINATES ? HOLDS_COORDINATES
                                                                         : HOLDS_FRACTIONS;
        }
        *at = end;
    } while (depth && **at);
    return kind;
}

// Keys count at any depth, but only if their values have numbers.
static MemberGeometry geometry_in_json(const char *at) {
    // Other GeoJSON than QuPath's may hold places on a map, which no step makes untrue.
    if (strstr(at, "\"objectType\"") && strstr(at, "\"coordinates\""))
        return HOLDS_COORDINATES;
    MemberGeometry kind = HOLDS_NO_GEOMETRY;
    while (kind != HOLDS_COORDINATES && (at = strchr(at, '"'))) {
        const char *key = at + 1, *end = end_of_string(at);
        if (!*end)
            break;
        for (at = end + 1; is_space((uint8_t)*at);)
            at++;
        if (*at != ':')
            continue;
        for (at++; is_space((uint8_t)*at);)
            at++;
        bool is_number = starts_number(at);
        if ((is_number || *at == '[' || *at == '{') &&
            names_geometry(key, (size_t)(end - key), is_number)) {
            MemberGeometry own = geometry_in_value(&at);
            kind = own > kind ? own : kind;
        }
    }
    return kind;
}

// The height and the width may come before or after the channels.
static MemberGeometry geometry_in_array(Bytes file, size_t width, size_t height) {
    static const char key[] = "'shape': (";
    const char *shape =
        memmem(file.data, min_size(file.size, MAX_NPY_HEADER_BYTES), key, strlen(key));
    if (!shape)
        return HOLDS_NO_GEOMETRY;
    char *at = (char *)shape + strlen(key);
    for (size_t before = 0; isdigit((unsigned char)*at); at += strspn(at, ", ")) {
        size_t side = strtoul(at, &at, 10);
        if (before == height && side == width)
            return HOLDS_PIXELS;
        before = side;
    }
    return HOLDS_NO_GEOMETRY;
}

MemberGeometry geometry_in(const Member *member, size_t width, size_t height) {
    Bytes bytes = {member->bytes, member->header.size};
    const char *name = path_name(member->header.name);
    const char *text = (const char *)bytes.data + (HAS_AT(bytes, 0, "\xef\xbb\xbf") ? 3 : 0);
    return has_field_among(name, "txt")                  ? geometry_in_text(text)
           : has_field_among(name, "json,jsonl,geojson") ? geometry_in_json(text)
           : has_field_among(name, "xml")                ? geometry_in_xml(text)
           : has_field_among(name, "npy")                ? geometry_in_array(bytes, width, height)
                                                         : HOLDS_NO_GEOMETRY;
}
