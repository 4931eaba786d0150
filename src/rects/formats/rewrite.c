#include "rects/formats/rewrite.h"

#include "rects/formats/write.h"

static bool can_keep_entries(const BoxList *old, BoxFormat format) {
    return format == BOXES_COCO && old->coco;
}

bool check_no_entry_is_lost(const BoxList *old, const bool *is_replaced, BoxFormat format,
                            Report *report) {
    for (uint32_t i = 0; i < old->entries.count && !can_keep_entries(old, format); i++)
        if (!is_replaced[i] && i != unnamed_entry(old))
            return fail_at(
                report, old->path, 0,
                "it was left as it is, since rewriting it would lose the entry of "
                "%.*s, for which this run has no result; write the boxes to another file",
                QUOTED(entry_name(old, i)));
    return true;
}

// Boxes that name no image have gone to every result.
static bool *replaced_entries(const BoxSet *set, const BoxList *old, Report *report) {
    bool *is_replaced = array_of_zeros(old->entries.count, sizeof *is_replaced, report);
    for (size_t i = 0; is_replaced && i < set->images.count; i++)
        if (set->images.items[i].entry != NO_NAME)
            is_replaced[set->images.items[i].entry] = true;
    if (is_replaced && unnamed_entry(old) != NO_NAME)
        is_replaced[unnamed_entry(old)] = true;
    return is_replaced;
}

// A reader could not tell which of two entries with one name is meant.
static bool check_names_stay_apart(const BoxSet *set, const BoxList *old, const bool *is_replaced,
                                   Report *report) {
    Names kept = {0};
    for (uint32_t i = 0; i < old->entries.count && !failed(report); i++)
        if (!is_replaced[i] && old->entries.items[i].file_name != NO_NAME)
            names_add(&kept, entry_name(old, i), report);
    for (size_t i = 0; i < set->images.count && !failed(report); i++) {
        Span name = names_text(&set->names, set->images.items[i].name);
        if (names_find(&kept, name) != NO_NAME)
            fail_at(report, old->path, 0,
                    "it was left as it is, since the result %.*s has the name of another image in "
                    "it; write the boxes to another file",
                    QUOTED(name));
    }
    names_release(&kept);
    return !failed(report);
}

bool rewrite_boxes(const BoxSet *set, const BoxList *old, const char *path, FILE *out,
                   Report *report) {
    if (old->coco && coco_text_is_outdated(old->coco, path))
        return fail_at(report, path, 0,
                       "it has changed since it was read, so it was left as it is");
    bool *is_replaced = replaced_entries(set, old, report);
    bool is_written =
        is_replaced && (can_keep_entries(old, set->format)
                            ? check_names_stay_apart(set, old, is_replaced, report) &&
                                  write_coco(set, old, is_replaced, out, report)
                            : check_no_entry_is_lost(old, is_replaced, set->format, report) &&
                                  write_boxes(set, out, report));
    free(is_replaced);
    return is_written;
}
