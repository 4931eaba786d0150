#include "rects/match.h"

#include <unistd.h>

enum {
    COCO_ID_DIGITS = 12,
};

typedef enum {
    BY_PATH,
    BY_STEM,
    BY_NUMBER,
} Rule;

// A Candidate is an image or an entry that is to be matched.
typedef struct {
    uint32_t path; // an index in `tidy_paths`
    uint32_t group;
    bool is_settled;
} Candidate;

// The candidates whose names have the same ending. Only the first two of each kind are recorded.
typedef struct {
    uint32_t count, first, second;
} Members;

typedef struct {
    Members images, entries, free_entries, whole_entries;
} Group;

typedef struct {
    const BoxList *list;
    Names tidy_paths;
    ARRAY_OF(char) scratch;
    Candidate *images, *entries;
    size_t image_count;
    Match *matches;
    Report *report;
} Matcher;

Span without_extension(Span path) {
    for (size_t i = path.length; i-- > 1 && path.start[i] != '/';)
        if (path.start[i] == '.' && path.start[i - 1] != '/')
            return (Span){path.start, i};
    return path;
}

// Only an image format's extension is removed, since an entry may be a stem already, and a stem may
// contain dots.
Span without_image_extension(Span name) {
    static const char extensions[] = ".jpg .jpeg .png .bmp .gif .tga .psd .hdr .pfm .npy .pnm .pgm "
                                     ".ppm .tif .tiff .webp .heic .avif .jp2 .jxl .jfif .dcm .exr";
    Span stem = without_extension(name);
    return index_among(span_between(span_end(stem), span_end(name)), extensions) < 0 ? name : stem;
}

// Appends each part of `path` after a slash, resolving `.` and `..`. Windows separates with `\`.
static void append_parts(Matcher *matcher, Span path) {
    if (!ARRAY_RESERVE(matcher->scratch, path.length + 1, matcher->report))
        return;
    char *tidy = matcher->scratch.items;
    size_t *length = &matcher->scratch.count;
    while (path.length) {
        for (Span parts = take_until(&path, '/'); parts.length;) {
            Span part = take_until(&parts, '\\');
            if (span_is(part, "..")) {
                while (*length && tidy[--*length] != '/')
                    continue;
            } else if (part.length && !span_is(part, ".")) {
                tidy[(*length)++] = '/';
                memcpy(tidy + *length, part.start, part.length);
                *length += part.length;
            }
        }
    }
}

static Candidate candidate_at(Matcher *matcher, Span folder, Span path) {
    matcher->scratch.count = 0;
    append_parts(matcher, folder);
    append_parts(matcher, path);
    if (failed(matcher->report))
        return (Candidate){0};
    Span tidy = {matcher->scratch.items, matcher->scratch.count};
    return (Candidate){.path = names_add(&matcher->tidy_paths, tidy, matcher->report)};
}

// Returns the last `depth` parts of a tidy path, or an empty span if it has fewer.
static Span ending(Span path, size_t depth) {
    for (size_t i = path.length; i-- > 0;)
        if (path.start[i] == '/' && --depth == 0)
            return span_between(path.start + i, span_end(path));
    return span_of("");
}

// Returns the digits that `text` ends in, without leading zeros.
static Span last_number(Span text) {
    const char *end = span_end(text), *start = end;
    while (start > text.start && is_digit(start[-1]))
        start--;
    while (end - start > 1 && *start == '0')
        start++;
    return span_between(start, end);
}

// An id is the whole stem, or COCO's twelve digits at its end. Other digits, as in img_1, may well
// count something else.
static bool stem_is_id(Span path) {
    size_t digits = 0;
    while (digits < path.length && is_digit(path.start[path.length - digits - 1]))
        digits++;
    return digits == COCO_ID_DIGITS ||
           (digits < path.length && path.start[path.length - digits - 1] == '/');
}

static Span image_key(const Matcher *matcher, size_t image, Rule rule, size_t depth) {
    Span path = names_text(&matcher->tidy_paths, matcher->images[image].path);
    path = rule == BY_PATH ? path : without_extension(path);
    if (rule != BY_NUMBER)
        return ending(path, depth);
    return matcher->list->has_image_ids && !stem_is_id(path) ? span_of("") : last_number(path);
}

static Span entry_key(const Matcher *matcher, size_t entry, Rule rule, size_t depth) {
    Span path = names_text(&matcher->tidy_paths, matcher->entries[entry].path);
    if (rule != BY_NUMBER)
        return ending(rule == BY_PATH ? path : without_image_extension(path), depth);
    bool is_number = path.length && strspn(path.start + 1, "0123456789") == path.length - 1;
    return is_number && matcher->list->entries.items[entry].is_numbered ? last_number(path)
                                                                        : span_of("");
}

static void add_member(Members *members, size_t number) {
    if (members->count < 2)
        *(members->count ? &members->second : &members->first) = (uint32_t)number;
    members->count++;
}

static void settle(Matcher *matcher, const Group *group, size_t image, Rule rule) {
    // An entry whose whole path is this ending beats entries with longer paths. Among the longer
    // ones, an entry that another image has taken still counts as a rival, since it shows that the
    // ending is too short to trust.
    const Members *entries = group->whole_entries.count ? &group->whole_entries : &group->entries;
    const Members *images = &group->images;
    matcher->matches[image] = (Match){
        .entry = entries->first,
        .is_by_number =
            rule == BY_NUMBER ||
            (rule == BY_STEM && matcher->list->entries.items[entries->first].is_numbered),
        .rival_entry = entries->count > 1 ? entries->second : NO_NAME,
        .rival_image = images->count == 1       ? NO_NAME
                       : images->first == image ? images->second
                                                : images->first,
    };
    matcher->images[image].is_settled = true;
    matcher->entries[entries->first].is_settled = true;
}

static void match_at(Matcher *matcher, Rule rule, size_t depth) {
    Report *report = matcher->report;
    Names keys = {0};
    ARRAY_OF(Group) groups = {0};
    for (size_t i = 0; i < matcher->image_count && !failed(report); i++) {
        Candidate *image = &matcher->images[i];
        Span key = image->is_settled ? span_of("") : image_key(matcher, i, rule, depth);
        image->group = key.length ? names_add(&keys, key, report) : NO_NAME;
        if (image->group != NO_NAME &&
            (image->group < groups.count || ARRAY_APPEND(groups, (Group){0}, report)))
            add_member(&groups.items[image->group].images, i);
    }
    for (size_t i = 0; i < matcher->list->entries.count && groups.count && !failed(report); i++) {
        uint32_t found = names_find(&keys, entry_key(matcher, i, rule, depth));
        if (found == NO_NAME)
            continue;
        add_member(&groups.items[found].entries, i);
        if (matcher->entries[i].is_settled)
            continue;
        add_member(&groups.items[found].free_entries, i);
        if (!entry_key(matcher, i, BY_PATH, depth + 1).length)
            add_member(&groups.items[found].whole_entries, i);
    }
    for (size_t i = 0; i < matcher->image_count && groups.count && !failed(report); i++) {
        uint32_t group = matcher->images[i].group;
        if (group != NO_NAME && groups.items[group].free_entries.count)
            settle(matcher, &groups.items[group], i, rule);
    }
    free(groups.items);
    names_release(&keys);
}

static size_t depth_of(const Matcher *matcher, Candidate candidate) {
    size_t depth = 0;
    for (Span rest = names_text(&matcher->tidy_paths, candidate.path); rest.length; depth++)
        take_until(&rest, '/');
    return depth ? depth - 1 : 0;
}

static size_t greatest_depth(const Matcher *matcher, const Candidate *candidates, size_t count) {
    size_t depth = 0;
    for (size_t i = 0; i < count && !failed(matcher->report); i++)
        depth = max_size(depth, depth_of(matcher, candidates[i]));
    return depth;
}

static void match_all(Matcher *matcher, const Names *paths) {
    // The working folder is part of an image's path: inside val/, 1.jpg is val/1.jpg.
    char *working_folder = getcwd(NULL, 0);
    for (uint32_t i = 0; i < matcher->image_count; i++) {
        Span path = names_text(paths, i);
        bool is_relative = working_folder && path.start[0] != '/';
        matcher->images[i] =
            candidate_at(matcher, span_of(is_relative ? working_folder : ""), path);
        matcher->matches[i] = (Match){.entry = NO_NAME,
                                      .rival_entry = NO_NAME,
                                      .rival_image = NO_NAME,
                                      .is_by_number = false};
    }
    free(working_folder);
    size_t entry_count = matcher->list->entries.count;
    for (uint32_t i = 0; i < entry_count; i++)
        matcher->entries[i] = candidate_at(matcher, span_of(""), entry_name(matcher->list, i));

    size_t deepest = min_size(greatest_depth(matcher, matcher->images, matcher->image_count),
                              greatest_depth(matcher, matcher->entries, entry_count));
    for (Rule rule = BY_PATH; rule <= BY_STEM; rule++)
        for (size_t depth = deepest; depth > 0; depth--)
            match_at(matcher, rule, depth);
    match_at(matcher, BY_NUMBER, 1);
}

bool match_images(const BoxList *list, const Names *paths, Match *matches, Report *report) {
    Matcher matcher = {.list = list,
                       .images = array_of_zeros(names_count(paths), sizeof(Candidate), report),
                       .entries = array_of_zeros(list->entries.count, sizeof(Candidate), report),
                       .image_count = names_count(paths),
                       .matches = matches,
                       .report = report};
    if (matcher.images && matcher.entries)
        match_all(&matcher, paths);
    free(matcher.images);
    free(matcher.entries);
    free(matcher.scratch.items);
    names_release(&matcher.tidy_paths);
    return !failed(report);
}
