#include "base/memory_stream.h"
#include "rects/formats/number.h"
#include "rects/formats/read_names.h"
#include "rects/formats/write.h"

// A file of lines has no way to quote a name, and some names make it look like a table or YAML.
static bool check_names_read_back(const char *const *titles, size_t count, Span text,
                                  Report *report) {
    ClassNames read = {0};
    Report own = {0};
    class_names_of_text(&read, text, &own);
    size_t id = 0;
    while (
        id < count && id < read.name_of_class.count && read.name_of_class.items[id] != NO_NAME &&
        (!titles[id] || span_is(names_text(&read.names, read.name_of_class.items[id]), titles[id])))
        id++;
    class_names_release(&read);
    if (id == count && !failed(&own))
        return true;
    // If the reader's error names no file, memory ran out. If it names a line, the class on that
    // line is to blame.
    if (failed(&own) && !own.names_its_file)
        return fail_out_of_memory(report);
    size_t line = failed(&own) ? strtoul(own.cause + strlen(CLASS_NAMES_FILE ":"), NULL, 10) : 0;
    id = min_size(line ? line - 1 : id, count - 1);
    return fail(report,
                "the class name '%.*s' would not be read back from " CLASS_NAMES_FILE
                " as it is; rename that class, or write the boxes to a .json or .csv file",
                QUOTED(span_of(titles[id] ? titles[id] : "")));
}

bool write_yolo_classes(const BoxSet *set, FILE *out, Report *report) {
    const ClassNames *given =
        set->sibling_names.name_of_class.count ? &set->sibling_names : set->given_names;
    size_t count = given->name_of_class.count;
    bool has_names = false;
    for (uint32_t i = 0; i < set->classes.count; i++) {
        if (!set->classes.items[i].is_unlisted)
            count = max_size(count, set->classes.items[i].yolo_id + 1);
        has_names |= set->classes.items[i].is_coco_id ||
                     (title_of(set, i).length && !is_number(title_of(set, i)));
    }
    if (!has_names || count > MAX_CLASS_ID)
        return true;
    const char **titles = array_of_zeros(count, sizeof *titles, report);
    if (!titles)
        return false;
    for (size_t id = 0; id < given->name_of_class.count; id++)
        if (given->name_of_class.items[id] != NO_NAME)
            titles[id] = names_text(&given->names, given->name_of_class.items[id]).start;
    for (size_t i = 0; i < set->classes.count; i++)
        if (!set->classes.items[set->class_order[i]].is_unlisted)
            titles[set->classes.items[set->class_order[i]].yolo_id] =
                title_or_object(set, set->class_order[i]);
    MemoryStream text;
    FILE *lines = memory_stream_open(&text);
    for (size_t id = 0; lines && id < count; id++) {
        if (titles[id])
            fprintf(lines, "%s\n", titles[id]);
        else
            fprintf(lines, "%zu\n", id);
    }
    if (!memory_stream_close(lines, &text))
        fail_out_of_memory(report);
    else if (check_names_read_back(titles, count, (Span){text.bytes, text.size}, report) && out)
        fwrite(text.bytes, 1, text.size, out);
    free(text.bytes);
    free(titles);
    return !failed(report);
}
