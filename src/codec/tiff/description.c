#include "codec/tiff/description.h"

#include <stdlib.h>

#include "codec/flaws.h"

enum {
    MAX_XML_BYTES = 64 << 20,
    MAX_PROLOGUE_BYTES = 4096,
};

bool description_has_root(Bytes text, const char *root) {
    if (!HAS_AT(text, 0, "<") && !HAS_AT(text, 0, "\xef\xbb\xbf<"))
        return false;
    size_t length = strlen(root);
    for (size_t i = 1; i + length < min_size(text.size, MAX_PROLOGUE_BYTES); i++)
        if ((text.data[i - 1] == '<' || text.data[i - 1] == ':') &&
            bytes_match(text, i, root, length) &&
            (is_space(text.data[i + length]) || text.data[i + length] == '>'))
            return true;
    return false;
}

static void skip_text(void *context, const char *text, size_t length) {
    (void)context, (void)text, (void)length;
}

bool parse_description(XmlReader *reader, Bytes text, const char *kind) {
    text.size = strnlen((const char *)text.data, min_size(text.size, MAX_XML_BYTES + 1));
    if (text.size > MAX_XML_BYTES)
        return fail(reader->report, "its %s metadata is larger than the limit of %d MiB", kind,
                    MAX_XML_BYTES >> 20);
    if (!reader->text)
        reader->text = skip_text;
    xml_restart_in_utf8(reader);
    if (!xml_parse(reader, text))
        fail_corrupt(reader->report, "tif", "its %s metadata cannot be read (%s)", kind,
                     xml_fault_text(reader));
    xml_close(reader);
    return !failed(reader->report);
}

bool is_element(const char *name, const char *wanted) {
    return strcmp(xml_local_name(name), wanted) == 0;
}

size_t whole_attribute(const char **attributes, const char *name, size_t fallback) {
    const char *value = xml_attribute(attributes, name);
    if (!value)
        return fallback;
    Bytes text = {.data = (const uint8_t *)value, .size = strlen(value)};
    size_t number;
    return take_number(&text, &number) && !text.size ? number : SIZE_MAX;
}

double number_at_start(Bytes text) {
    char copy[64] = "";
    if (text.size)
        memcpy(copy, text.data, min_size(text.size, sizeof copy - 1));
    // Scanners write numbers as their computer's language does, so some have a decimal comma.
    char *comma = strchr(copy, ',');
    if (comma)
        *comma = '.';
    return strtod(copy, NULL);
}
