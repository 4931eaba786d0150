// A library that is loaded on first use, so that a command that does not need it does not pay for
// it.
#pragma once

#include "base/report.h"

typedef struct {
    const char *name;
    void *pointer; // This is the address of the function pointer that is to be set.
} LibraryFunction;

// A static one starts with its last member zero. Its functions are set once, and are constant from
// then on.
typedef struct {
    const char *title, *soname, *package;
    const LibraryFunction *functions; // They end with one that has no name.
    _Atomic bool is_loaded;
} SharedLibrary;

// `list` is a macro that takes X and L, and calls X(L, name) for each function. This defines
// `variable`, which has a pointer of each name, and the library `variable_library`.
#define DEFINE_SHARED_LIBRARY(variable, list, ...)                                                 \
    static struct { list(DECLARE_LIBRARY_FUNCTION, variable) } variable;                           \
    static SharedLibrary variable##_library = {                                                    \
        .functions = (const LibraryFunction[]){list(NAME_LIBRARY_FUNCTION, variable){0}},          \
        __VA_ARGS__}
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is the name of a member
#define DECLARE_LIBRARY_FUNCTION(variable, name) __typeof__(name) *name;
#define NAME_LIBRARY_FUNCTION(variable, name) {#name, &(variable).name},

// Any thread may call this. A message starts with `user`, such as "its colour profile".
bool shared_library_load(SharedLibrary *library, const char *user, Report *report);
