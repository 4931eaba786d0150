// What is saved of a file that a result replaces.
#pragma once

#include <sys/stat.h>

#include "codec/codec.h"

// False and errno if the owner or the group could not be kept.
bool old_file_pass_on_owner_and_mode(const struct stat *old, int descriptor);
// Extended attributes, which hold access lists and desktop tags. Warns of those that are lost.
void old_file_pass_on_attributes(const char *path, int descriptor, Report *report);

// False also if it cannot be read.
bool old_file_equals(const char *path, const EncodedFile *file);
// Keeps it under the first free name of the form PATH.~N~, with a warning.
bool old_file_back_up(const char *path, Report *report);
