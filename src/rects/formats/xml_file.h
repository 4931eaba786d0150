// An XML box file while it is being read. Its root element says which format reads it.
#pragma once

#include "base/xml.h"
#include "rects/formats/number.h"
#include "rects/formats/reader.h"

typedef struct {
    Reader *reader;
    XmlReader xml;
    DecimalMarks marks;
    const struct XmlFormat *format;
    void *state; // the format's own, which starts as zeros
} XmlFile;

// The names of elements come without their namespace prefix.
typedef struct XmlFormat {
    size_t state_bytes;
    void (*start)(XmlFile *file, Span name, const char **attributes);
    void (*end)(XmlFile *file, Span name);
    void (*text)(XmlFile *file, Span text); // It may be NULL.
    bool (*finish)(XmlFile *file);          // It is called if the whole file was sound.
    void (*release)(void *state);
} XmlFormat;

extern const XmlFormat voc_format, asap_format, aperio_format;

#define FAIL_IN_XML(file, ...) FAIL_AT_LINE((file)->reader, xml_line(&(file)->xml), __VA_ARGS__)

// Returns false for an empty text, and on failure.
bool xml_file_number(XmlFile *file, Span text, double *value);
// Returns an attribute's value, trimmed. It is empty if there is no such attribute.
Span attribute_text(const char **attributes, const char *name);
