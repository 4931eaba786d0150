#include "rects/keypoint_pairs.h"

enum {
    MAX_NAME_BYTES = 128, // Longer names are not searched for a side.
};

typedef struct {
    char letters[2 * MAX_NAME_BYTES];
    size_t length;
} Spelling;

static bool is_capital(char c) {
    return c >= 'A' && c <= 'Z';
}

static bool is_letter(char c) {
    return is_capital(c) || (c >= 'a' && c <= 'z');
}

static Spelling lower_case_spelling(Span name) {
    Spelling lower = {.length = min_size(name.length, MAX_NAME_BYTES)};
    for (size_t i = 0; i < lower.length; i++)
        lower.letters[i] =
            (char)(is_capital(name.start[i]) ? name.start[i] - 'A' + 'a' : name.start[i]);
    return lower;
}

static Span text_of(const Spelling *spelling) {
    return (Span){spelling->letters, spelling->length};
}

// Returns whether a word ends or starts before the letter at `i`, as in left_eye and leftEye.
static bool is_between_words(Span name, size_t i) {
    return i == 0 || i == name.length || !is_letter(name.start[i - 1]) ||
           !is_letter(name.start[i]) ||
           (is_capital(name.start[i]) && !is_capital(name.start[i - 1]));
}

static bool has_at(const Spelling *name, size_t i, const char *word) {
    return name->length - i >= strlen(word) && memcmp(name->letters + i, word, strlen(word)) == 0;
}

// Returns the number of the name that is `name` with `word` at `i` replaced, or NO_NAME.
static uint32_t find_replaced(const Names *all, const Spelling *name, size_t i, const char *word,
                              const char *replacement) {
    size_t end = i + strlen(word), added = strlen(replacement);
    Spelling other = *name;
    memcpy(other.letters + i, replacement, added);
    memcpy(other.letters + i + added, name->letters + end, name->length - end);
    other.length = i + added + name->length - end;
    return names_find(all, text_of(&other));
}

// Returns NO_NAME if the name has a side but no name has the other. A side that is not a word of
// its own, as in lwrist and topleft, counts only if the other side is there too.
static uint32_t find_partner(const Names *all, Span name, uint32_t own) {
    static const char *const sides[] = {"left", "right", "l", "r"};
    Spelling lower = lower_case_spelling(name);
    bool has_side = false;
    for (size_t side = 0; side < COUNT_OF(sides); side++)
        for (size_t i = 0; i < lower.length; i++) {
            if (!has_at(&lower, i, sides[side]))
                continue;
            bool starts_word = is_between_words(name, i),
                 ends_word = is_between_words(name, i + strlen(sides[side]));
            uint32_t partner = starts_word || ends_word
                                   ? find_replaced(all, &lower, i, sides[side], sides[side ^ 1])
                                   : NO_NAME;
            if (partner != NO_NAME)
                return partner;
            has_side |= starts_word && ends_word;
        }
    return has_side ? NO_NAME : own;
}

bool pair_keypoint_names(Span names, size_t count, uint32_t *partners, Report *report) {
    Names all = {0};
    size_t listed = 0;
    for (Span rest = names; rest.length && !failed(report); listed++) {
        Spelling lower = lower_case_spelling(take_until(&rest, '\n'));
        names_add(&all, text_of(&lower), report);
    }
    bool is_sound = !failed(report) && listed == count && names_count(&all) == count,
         has_pairs = false;
    for (uint32_t i = 0; i < count && is_sound; i++) {
        partners[i] = find_partner(&all, take_until(&names, '\n'), i);
        is_sound = partners[i] != NO_NAME;
        has_pairs |= partners[i] != i;
    }
    for (size_t i = 0; i < count && is_sound; i++)
        is_sound = partners[partners[i]] == i;
    names_release(&all);
    return is_sound && has_pairs;
}

static uint32_t keypoint_names_of(PairSource source) {
    return source.class_number == NO_NAME
               ? NO_NAME
               : source.list->classes.items[source.class_number].keypoint_names;
}

static bool find_partners(PairSource source, size_t count, uint32_t *partners, Report *report) {
    uint32_t names = keypoint_names_of(source);
    if (source.given && source.given->flip_idx.count == count) {
        memcpy(partners, source.given->flip_idx.items, count * sizeof *partners);
        return true;
    }
    if (names != NO_NAME && count > 1)
        return pair_keypoint_names(names_text(&source.list->titles, names), count, partners,
                                   report);
    // COCO's person has the nose first, and then each left keypoint before its right one.
    for (uint32_t i = 0; i < count; i++)
        partners[i] = i ? ((i - 1) ^ 1) + 1 : 0;
    return count == 1 ||
           (count == PERSON_KEYPOINTS && !(source.given && source.given->has_unpaired_keypoints));
}

bool check_keypoint_pairs(PairSource source, size_t count, Report *report) {
    uint32_t *partners = array_of_zeros(count, sizeof *partners, report);
    if (partners && !find_partners(source, count, partners, report))
        fail(
            report,
            "a flip swaps left and right keypoints, but the pairs among the %zu of %s are unknown; "
            "%s to a data.yaml that is given as the boxes or with --names, as in flip_idx: [0, 2, 1], "
            "where a keypoint without a partner has its own number",
            count, source.list->path,
            keypoint_names_of(source) == NO_NAME
                ? "add flip_idx"
                : "name them in pairs such as left_eye and right_eye, or add flip_idx");
    free(partners);
    return !failed(report);
}

void swap_keypoints(PairSource source, Figures *figures, uint32_t figure, Report *report) {
    const FigurePart *part = find_part(figures, figure, PART_KEYPOINTS);
    if (!part)
        return;
    size_t count = part->count / 2;
    uint32_t *partners = array_of_zeros(count, sizeof *partners, report);
    Point *old = array_of_zeros(part->count, sizeof *old, report),
          *points = figures->points.items + part->first;
    if (partners && old && find_partners(source, count, partners, report)) {
        memcpy(old, points, part->count * sizeof *old);
        for (size_t i = 0; i < count; i++)
            memcpy(points + 2 * i, old + 2 * (size_t)partners[i], 2 * sizeof *old);
    }
    free(partners);
    free(old);
}
