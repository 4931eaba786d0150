// A YAML or JSON file as a tree. Nothing in it is run, and an alias is never expanded. A
// mapping has the pairs that its merge keys (<<) bring.
#pragma once

#include <yaml.h>

#include "rects/formats/text_file.h"

// Refuses a file that is too large, even before the rest of it is read.
bool yaml_file_check_size(const TextFile *file, Report *report);
// `file` holds its whole text. After success, call yaml_document_delete.
bool yaml_file_load(const TextFile *file, yaml_document_t *document, Report *report);

// Returns a scalar's text. The text is empty for any other node, and for NULL.
Span yaml_text(const yaml_node_t *node);
// Returns whether a node is NULL, null or an empty list.
bool yaml_is_empty(const yaml_node_t *node);
// These return the length and an item of a list. Anything else has no items, and gives NULL.
size_t yaml_length(const yaml_node_t *node);
yaml_node_t *yaml_item(yaml_document_t *document, const yaml_node_t *node, size_t index);
// Returns the value of one of the `keys`, which are separated by spaces. Returns NULL unless the
// node is a mapping that has one.
yaml_node_t *yaml_member(yaml_document_t *document, const yaml_node_t *node, const char *keys);
