#include "rects/sibling_classes.h"

#include <ctype.h>
#include <stdio.h>
#include <sys/stat.h>

#include "rects/folder_scan.h"
#include "rects/formats/number.h"
#include "rects/formats/read.h"
#include "rects/formats/read_names.h"

static const char split_words[] = "train val test valid validation training testing dev eval";

// Returns where the last name of a path starts. The path does not end in a slash.
static const char *last_name(Span path) {
    const char *slash = memrchr(path.start, '/', path.length);
    return slash ? slash + 1 : path.start;
}

// Returns the last word for a split in the last two names of the path, or an empty span.
static Span find_split_word(Span path) {
    const char *first = last_name(path);
    if (first > path.start)
        first = last_name(span_between(path.start, first - 1));
    for (const char *end = span_end(path), *start; end > first; end = start - (start == end)) {
        for (start = end; start > first && isalpha((unsigned char)start[-1]);)
            start--;
        if (start < end && index_among(span_between(start, end), split_words) >= 0)
            return span_between(start, end);
    }
    return span_of("");
}

// Fails unless every category has a name, and an id that is a small whole number.
static bool read_categories(ClassNames *names, const char *path, Report *report) {
    BoxList list;
    box_list_read(&list, path, &(BoxOptions){.format = BOXES_COCO, .skips_coco_annotations = true},
                  report);
    for (uint32_t i = 0; i < list.classes.count && !failed(report); i++) {
        double id;
        if (list.classes.items[i].title != NO_NAME &&
            parse_id(names_text(&list.class_keys, i), &id) && id <= MAX_CLASS_ID)
            class_names_set(names, (uint32_t)id, class_name(&list, i), report);
        else
            fail_at(report, path, 0, "its categories cannot number those of another file");
    }
    box_list_release(&list);
    snprintf(names->path, sizeof names->path, "%s", path);
    return !failed(report) && class_names_make_categories(names, report);
}

// Each split adds its new classes to the list that it follows, so the longest list has them all.
static void take_if_longer(const char *path, BoxFormat format, ClassNames *names, Report *report) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    ClassNames found = {0};
    Report own = {0};
    bool is_read = format == BOXES_COCO ? read_categories(&found, path, &own)
                                        : class_names_read(&found, path, &own);
    pass_on_failure_of_system(&own, report);
    bool is_longer = is_read && found.name_of_class.count > names->name_of_class.count;
    class_names_release(is_longer ? names : &found);
    if (is_longer)
        *names = found;
}

bool read_sibling_classes(const char *output, BoxFormat format, ClassNames *names, Report *report) {
    Span whole = span_of(output);
    while (whole.length && span_end(whole)[-1] == '/')
        whole.length--;
    Span own = find_split_word(whole);
    if (!own.length)
        return true;
    char path[PATH_MAX];
    const char *name = last_name(whole);
    if (format == BOXES_YOLO && own.start >= name &&
        snprintf(path, sizeof path, "%.*s" CLASS_NAMES_FILE, (int)(name - output), output) <
            PATH_MAX)
        take_if_longer(path, format, names, report);
    for (Span rest = span_of(split_words); rest.length && !failed(report);) {
        Span word = take_until(&rest, ' ');
        int length =
            snprintf(path, sizeof path, "%.*s%.*s%.*s%s", (int)(own.start - output), output,
                     (int)word.length, word.start, (int)(span_end(whole) - span_end(own)),
                     span_end(own), format == BOXES_YOLO ? "/" CLASS_NAMES_FILE : "");
        if (length >= PATH_MAX ||
            (word.length == own.length && !strncasecmp(word.start, own.start, own.length)))
            continue;
        // Train goes with Val, and TRAIN with VAL.
        char *letters = path + (own.start - output);
        for (size_t i = 0; i < word.length; i++)
            if (isupper((unsigned char)own.start[i > 0]))
                letters[i] = (char)toupper(letters[i]);
        take_if_longer(path, format, names, report);
    }
    return !failed(report);
}
