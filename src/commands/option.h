// An option is declared once, in a table that drives parsing, help and the manual's check.
#pragma once

#include <string.h>

#include "base/base.h"

typedef struct {
    size_t width, height; // both 0 until given
} Size;

// Each kind stores the C type named here. A default that no argument can give, such as -1, NAN or
// NULL, tells that the option was left out.
typedef enum {
    OPTION_FLAG,    // bool
    OPTION_INTEGER, // int64_t, from `min` to `max`
    OPTION_NUMBER,  // double, finite
    OPTION_CHOICE,  // int or an enum: the index in `choices`
    OPTION_SIZE,    // Size, from WxH
    OPTION_BYTES,   // size_t, from 512M or 8G
    OPTION_TEXT,    // const char *
    OPTION_PATH,    // const char *
} OptionKind;

// A table ends with an entry that has no name.
typedef struct {
    const char *name; // without the dashes
    OptionKind kind;
    size_t offset;          // of the value in the settings
    const char *value_name; // for help; choices list themselves
    const char *help;
    char letter;
    const char *const *choices; // ended by NULL
    int64_t min, max;
} Option;

// An entry of a table, for a member of `Type`. `kind_name` is an OptionKind without its prefix, and
// the entry's other members follow by name.
#define OPTION_OF(Type, word, kind_name, member, ...)                                              \
    { .name = word, .kind = OPTION_##kind_name, .offset = offsetof(Type, member), __VA_ARGS__ }
// The same, in a file that calls the type of its settings `Settings`.
#define OPTION(...) OPTION_OF(Settings, __VA_ARGS__)

// NULL if the table, which may be NULL too, has none of this name.
static inline const Option *find_option(const Option *options, const char *name) {
    for (; options && options->name; options++)
        if (strcmp(options->name, name) == 0)
            return options;
    return NULL;
}
