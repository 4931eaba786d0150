// An option is declared once, in a table that drives parsing, help and the manual's check.
#pragma once

#include <string.h>

#include "base/base.h"

// Each kind stores the C type named here. A default that no argument can give, such as -1, NAN or
// NULL, tells that the option was left out.
typedef enum {
    OPTION_FLAG,    // bool
    OPTION_INTEGER, // int64_t, from `min` to `max`
    OPTION_NUMBER,  // double, finite
    OPTION_CHOICE,  // int or an enum: the index in `choices`
    OPTION_SIZE,    // Size, from WxH; it is zero until given
    OPTION_SIDES,   // Size, from WxH, or from N for a square
    OPTION_BYTES,   // size_t, from 512M or 8G
    OPTION_TEXT,    // const char *
    OPTION_PATH,    // const char *
} OptionKind;

// A table ends with an entry that has no name.
typedef struct {
    const char *name; // It has no dashes.
    OptionKind kind;
    size_t offset;          // The value lies here in the settings.
    const char *value_name; // Help shows this, unless there are choices to list.
    const char *help;
    // An image command's --help shows a common option only if it has this shorter text.
    const char *brief_help;
    bool is_rare; // An image command's --help only names this option of its own.
    char letter;
    const char *const *choices; // They end with NULL.
    int64_t min, max;
} Option;

// An entry of a table, for a member of `Type`. `kind_name` is an OptionKind without its prefix, and
// the entry's other members follow by name.
#define OPTION_OF(Type, word, kind_name, member, ...)                                              \
    { .name = word, .kind = OPTION_##kind_name, .offset = offsetof(Type, member), __VA_ARGS__ }
// The same, in a file that calls the type of its settings `Settings`.
#define OPTION(...) OPTION_OF(Settings, __VA_ARGS__)

// Returns NULL if the table has no option of this name. The table may be NULL.
static inline const Option *find_option(const Option *options, const char *name) {
    for (; options && options->name; options++)
        if (strcmp(options->name, name) == 0)
            return options;
    return NULL;
}
