// Encoded files to their places, whole or not at all.
#pragma once

#include "run/guard.h"

// What stands at an output's path before it is written.
typedef struct {
    bool exists, is_link;
    struct stat status; // of what a link points to
} Occupant;

Occupant occupant_of(const char *path);

// Fails where writing is bound to fail or is not allowed.
bool check_occupant(Guard *guard, const char *path, const Occupant *occupant, Report *report);

// No file is renamed into place until all are written.
bool store_files(const Output *outputs, const Occupant *occupants, const EncodedFile *files,
                 size_t count, Report *report);
