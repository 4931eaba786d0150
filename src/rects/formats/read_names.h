// --names: a name a line, a table of ids and names, YAML or JSON.
#pragma once

#include "rects/classes.h"

bool class_names_read(ClassNames *names, const char *path, Report *report);
