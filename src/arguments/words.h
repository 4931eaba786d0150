// A command as a list of words that the parser may keep and change.
#pragma once

#include "base/array.h"

// A zeroed list is empty.
typedef ARRAY_OF(char *) Words;

bool words_add(Words *words, const char *word, Report *report);
// Adds the words of a line as a shell would split it, with quotes and backslashes but no expansion.
bool words_split(Words *words, const char *line, Report *report);
void words_release(Words *words);
