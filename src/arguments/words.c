#include "arguments/words.h"

#include <string.h>

static const char spaces[] = " \t\r\n";

bool words_add(Words *words, const char *word, Report *report) {
    char *own = ARRAY_RESERVE(*words, 1, report) ? strdup(word) : NULL;
    if (own)
        words->items[words->count++] = own;
    return own || fail_out_of_memory(report);
}

// Copies the word that starts at `next`, and returns its end, or NULL if a quote is not closed.
static const char *take_word(const char *next, char *word) {
    char quote = 0;
    for (; *next && (quote || !strchr(spaces, *next)); next++) {
        bool escapes =
            *next == '\\' && next[1] && quote != '\'' && (!quote || strchr("\"\\$`\n", next[1]));
        if (quote ? *next == quote : *next == '\'' || *next == '"')
            quote = (char)(quote ? 0 : *next);
        else if (!escapes || *++next != '\n')
            *word++ = *next;
    }
    *word = '\0';
    return quote ? NULL : next;
}

static const char *after_spaces(const char *next) {
    while (*(next += strspn(next, spaces)) == '\\' && next[1] == '\n')
        next += 2;
    return next;
}

bool words_split(Words *words, const char *line, Report *report) {
    char *word = array_of_zeros(strlen(line) + 1, 1, report);
    for (const char *next = line; word && next && !failed(report) && *(next = after_spaces(next));)
        if ((next = take_word(next, word)))
            words_add(words, word, report);
        else
            fail_as(report, FAILURE_USAGE, "a quote in the steps is not closed: %.200s", line);
    free(word);
    return !failed(report);
}

void words_release(Words *words) {
    while (words->count)
        free(words->items[--words->count]);
    free(words->items);
    *words = (Words){0};
}
