// These functions read the XML and the numbers that writers put in the ImageDescription tag.
#pragma once

#include "base/xml.h"

// Returns whether the text is XML with this root element, judging by its start.
bool description_has_root(Bytes text, const char *root);

// Parses the text as UTF-8 and closes the reader, whose `text` may be NULL. `kind` names the
// metadata in a failure.
bool parse_description(XmlReader *reader, Bytes text, const char *kind);

// Returns whether the element has this name, with or without a namespace prefix.
bool is_element(const char *name, const char *wanted);

// Returns `fallback` if there is no such attribute, and SIZE_MAX if it is not a whole number.
size_t whole_attribute(const char **attributes, const char *name, size_t fallback);

// Returns the number at the start of the text, or 0 if there is none.
double number_at_start(Bytes text);
