#include "arguments/scanner.h"

#include <string.h>

// `attached` is the value if that is in the option's own word, and otherwise NULL.
static Token with_value(Scanner *scanner, Token token, char *attached) {
    token.value = attached;
    if (!token.binding)
        token.kind = TOKEN_UNKNOWN;
    else if (token.binding->option->kind == OPTION_FLAG)
        token.kind = attached ? TOKEN_HAS_UNWANTED_VALUE : TOKEN_OPTION;
    else if (attached ||
             (scanner->next < scanner->count && (token.value = scanner->words[scanner->next++])))
        token.kind = TOKEN_OPTION;
    else
        token.kind = TOKEN_LACKS_VALUE;
    return token;
}

static Token scan_letter(Scanner *scanner, const Parser *parser) {
    Token token = {.at = scanner->next - 1};
    char letter = *scanner->letters++, *rest = *scanner->letters ? scanner->letters : NULL;
    for (size_t i = 0; i < parser->count && !token.binding; i++)
        if (parser->bindings[i].option->letter == letter)
            token.binding = &parser->bindings[i];
    bool takes_value = token.binding && token.binding->option->kind != OPTION_FLAG;
    scanner->letters = takes_value ? NULL : rest;
    return with_value(scanner, token, takes_value ? rest : NULL);
}

static Token scan_name(Scanner *scanner, const Parser *parser, char *name) {
    Token token = {.at = scanner->next - 1};
    size_t length = strcspn(name, "=");
    for (size_t i = 0; i < parser->count && !token.binding; i++) {
        const char *known = parser->bindings[i].option->name;
        if (strncmp(known, name, length) == 0 && !known[length])
            token.binding = &parser->bindings[i];
    }
    return with_value(scanner, token, name[length] ? name + length + 1 : NULL);
}

Token scan_token(Scanner *scanner, const Parser *parser) {
    while (!scanner->letters) {
        if (scanner->next >= scanner->count)
            return (Token){.kind = TOKEN_END};
        char *word = scanner->words[scanner->next++];
        if (scanner->are_options_over || word[0] != '-' || !word[1])
            return (Token){.kind = TOKEN_OPERAND, .at = scanner->next - 1, .value = word};
        if (word[1] != '-')
            scanner->letters = word + 1;
        else if (word[2])
            return scan_name(scanner, parser, word + 2);
        else
            scanner->are_options_over = true;
    }
    return scan_letter(scanner, parser);
}
