// This reads XML with expat, and passes its elements and text to callbacks in UTF-8.
#pragma once

#include "base/report.h"

enum {
    MAX_XML_DEPTH = 64,
};

typedef enum {
    XML_FAULT_NONE,
    XML_FAULT_SYNTAX,
    XML_FAULT_DOCTYPE,  // It is refused because a few entities can expand to gigabytes.
    XML_FAULT_DEPTH,    // Elements are nested more than MAX_XML_DEPTH deep.
    XML_FAULT_ENCODING, // The document declares an encoding that expat does not know.
    XML_FAULT_STOPPED,  // A callback has called xml_stop, or the report has failed.
} XmlFault;

// The caller sets the members down to `report`. No callback is called after a fault.
typedef struct {
    // The attributes are names and values in turn, and end with NULL.
    void (*start)(void *context, const char *name, const char **attributes);
    void (*end)(void *context, const char *name);
    // An element's text may come in several pieces.
    void (*text)(void *context, const char *text, size_t length);
    void (*instruction)(void *context, const char *target, const char *data); // It may be NULL.
    void *context;
    bool allows_empty_doctype; // A DOCTYPE that declares nothing is passed over.
    Report *report;            // The reader itself puts only a lack of memory here.

    size_t depth; // It counts the open elements, including the one that starts or ends.
    XmlFault fault;
    char encoding[32]; // With XML_FAULT_ENCODING, this is the name as iconv spells it.
    struct XML_ParserStruct *parser;
} XmlReader;

// Parses a whole document, and returns false on any fault. Close the reader either way.
bool xml_parse(XmlReader *reader, Bytes document);
// Parses the next piece of a document. A piece must be smaller than 2 GiB.
bool xml_parse_piece(XmlReader *reader, Bytes piece, bool is_last);
// Begins again, with a document that is in UTF-8 whatever it declares.
void xml_restart_in_utf8(XmlReader *reader);
void xml_stop(XmlReader *reader);
void xml_close(XmlReader *reader);

size_t xml_line(const XmlReader *reader);
// Returns a few words that describe the fault, for a message.
const char *xml_fault_text(const XmlReader *reader);
// Returns the value of the attribute, or NULL if there is none.
const char *xml_attribute(const char **attributes, const char *name);
// Returns the name without its namespace prefix.
const char *xml_local_name(const char *name);
