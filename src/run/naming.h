// What -o means. Every form of it becomes one template, from which each output gets its path.
#pragma once

#include "run/inputs.h"
#include "run/paths.h"

typedef struct {
    char template[2 * PATH_MAX]; // placeholders are a NUL and a letter
    size_t length;
    char folder[PATH_MAX]; // the folder that the template starts with, or ""
    const Codec *format;   // NULL if each result's type decides
    bool has_stem;         // outputs are named after their inputs
    bool may_clash;        // fields run together, so that results of two inputs could get one name
    bool is_stream;        // standard output, a pipe or a device: it takes one result
} Naming;

bool naming_open(Naming *naming, const Job *job, Report *report);

// Stand for any level, and any value of another field of a result.
#define ANY_LEVEL "\1"
#define ANY_VALUE "\3"

// Without a result it gives a pattern with those two. False if the path would be too long.
bool naming_expand(const Naming *naming, const Input *input, const Result *result,
                   const char *extension, char path[PATH_MAX]);
