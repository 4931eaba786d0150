// This chooses the directories that make up the page that the user has asked for.
#pragma once

#include "codec/tiff/stack.h"

// Sets the source's page count, and gives the stack at least one channel. A file that is no stack
// gets just one. The caller frees the channels, also after a failure.
bool tiff_choose_page(Source *source, const Survey *survey, Stack *stack, Report *report);
