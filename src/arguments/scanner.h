// Reads words as options and operands, as getopt_long does, but with no global state. Abbreviations
// are unknown options, since an option of a later release could make them ambiguous.
#pragma once

#include "commands/option.h"

enum {
    MAX_OPTIONS = 96,
};

typedef struct {
    const Option *option;
    void *settings;
} Binding;

// These are the options that are known at one point of a command line.
typedef struct {
    Binding bindings[MAX_OPTIONS];
    size_t count;
} Parser;

typedef enum {
    TOKEN_END,
    TOKEN_OPERAND,
    TOKEN_OPTION,
    TOKEN_UNKNOWN,
    TOKEN_LACKS_VALUE,
    TOKEN_HAS_UNWANTED_VALUE,
} TokenKind;

typedef struct {
    TokenKind kind;
    int at;                 // The token starts in the word with this index.
    const Binding *binding; // It is NULL unless the token is a known option.
    char *value;            // This is the operand, or the option's value, or NULL.
} Token;

// The caller sets the first three members.
typedef struct {
    char **words;
    int count, next;
    char *letters;         // These letters of a word such as -rq are still to be read.
    bool are_options_over; // The word -- has been read.
} Scanner;

Token scan_token(Scanner *scanner, const Parser *parser);
