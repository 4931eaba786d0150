// Reads the file of --names, which may have one name per line, a table of ids and names, YAML or
// JSON.
#pragma once

#include <yaml.h>

#include "rects/classes.h"

// Where a folder of YOLO files keeps its names.
#define CLASS_NAMES_FILE "classes.txt"

bool class_names_read(ClassNames *names, const char *path, Report *report);
// Reads `text`, which is not empty, as if it were the content of a CLASS_NAMES_FILE.
bool class_names_of_text(ClassNames *names, Span text, Report *report);
// Takes the names from a YAML file that is already loaded. `path` is used only in messages.
bool class_names_of_document(ClassNames *names, yaml_document_t *document, const char *path,
                             Report *report);
