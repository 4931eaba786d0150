#include "arguments/spelling.h"

#include <ctype.h>
#include <string.h>

enum {
    MAX_NAME_LENGTH = 32,
};

static bool same_letter(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

// Insertions, deletions, changes and swaps of neighbours each count once.
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length) {
    size_t table[MAX_NAME_LENGTH + 1][MAX_NAME_LENGTH + 1];
    for (size_t i = 0; i <= a_length; i++)
        for (size_t j = 0; j <= b_length; j++) {
            size_t best = i + j;
            if (i && j)
                best = min_size(min_size(table[i - 1][j], table[i][j - 1]) + 1,
                                table[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                best = min_size(best, table[i - 2][j - 2] + 1);
            table[i][j] = best;
        }
    return table[a_length][b_length];
}

// Whether `brief` is `full` with some letters left out, as f32 is for float32.
static bool abbreviates(const char *brief, const char *full) {
    if (!same_letter(*brief, *full))
        return false;
    for (; *brief && *full; full++)
        brief += same_letter(*brief, *full);
    return !*brief;
}

void consider(Suggestion *suggestion, const char *candidate) {
    const char *typed = suggestion->typed;
    size_t typed_length = strnlen(typed, MAX_NAME_LENGTH),
           length = strnlen(candidate, MAX_NAME_LENGTH);
    size_t distance = edit_distance(typed, typed_length, candidate, length);
    if ((typed_length >= 3 && strstr(candidate, typed)) || abbreviates(candidate, typed))
        distance = min_size(distance, 2);
    bool is_near = distance <= max_size(typed_length, length) / 2;
    if (is_near && (!suggestion->nearest || distance < suggestion->distance))
        *suggestion = (Suggestion){.typed = typed, .nearest = candidate, .distance = distance};
}
