#include "rects/formats/read_names.h"

#include "rects/formats/number.h"
#include "rects/formats/read_keypoints.h"
#include "rects/formats/yaml_file.h"

#define PLAIN_FORM "write one class name a line in a .txt file, or give a data.yaml"

typedef struct {
    TextFile file;
    ClassNames *names;
    Report *report;
} NamesReader;

static bool parse_plain_id(Span text, double *id) {
    return text.length && is_digit(text.start[0]) && !span_has(text, ',') &&
           parse_number(text, id) && is_whole(*id);
}

static bool is_id(Span text) {
    return parse_plain_id(text, &(double){0});
}

// If `id_text` is empty, the name gets the next id.
static bool add_name(NamesReader *reader, Span id_text, Span name, size_t line) {
    ClassNames *names = reader->names;
    double id = (double)names->name_of_class.count;
    names->states_ids |= id_text.length > 0;
    if (!name.length || (id_text.length && !parse_plain_id(id_text, &id)))
        return fail_at(reader->report, reader->file.name, line,
                       "this is not a class's name, or its id and name; " PLAIN_FORM);
    if (id > MAX_CLASS_ID)
        return fail_at(reader->report, reader->file.name, line,
                       "class ids end at %d; renumber them", MAX_CLASS_ID);
    if (id < (double)names->name_of_class.count &&
        names->name_of_class.items[(size_t)id] != NO_NAME)
        return fail_at(reader->report, reader->file.name, line,
                       "class %.0f is named twice; remove one", id);
    return class_names_set(names, (uint32_t)id, name, reader->report);
}

static bool add_pair(NamesReader *reader, Span first, Span second, size_t line) {
    bool is_reversed = !is_id(first) && is_id(second);
    return add_name(reader, is_reversed ? second : first, is_reversed ? first : second, line);
}

static void read_collection(NamesReader *reader, yaml_document_t *document,
                            const yaml_node_t *node) {
    if (node->type == YAML_SEQUENCE_NODE) {
        for (const yaml_node_item_t *at = node->data.sequence.items.start;
             at < node->data.sequence.items.top && !failed(reader->report); at++) {
            const yaml_node_t *item = yaml_document_get_node(document, *at);
            const yaml_node_t *name = yaml_member(document, item, "name");
            add_name(reader, yaml_text(yaml_member(document, item, "id")),
                     yaml_text(name ? name : item), item->start_mark.line + 1);
        }
    } else if (node->type == YAML_MAPPING_NODE) {
        for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
             pair < node->data.mapping.pairs.top && !failed(reader->report); pair++) {
            const yaml_node_t *key = yaml_document_get_node(document, pair->key);
            add_pair(reader, yaml_text(key),
                     yaml_text(yaml_document_get_node(document, pair->value)),
                     key->start_mark.line + 1);
        }
    }
}

static bool check_has_names(const NamesReader *reader) {
    if (!reader->names->name_of_class.count && !reader->names->flip_idx.count)
        fail_at(
            reader->report, reader->file.name, 0,
            "this file has no class names; list them under \"names\" in YAML or JSON, or write one a line in a .txt file");
    return !failed(reader->report);
}

bool class_names_of_document(ClassNames *names, yaml_document_t *document, const char *path,
                             Report *report) {
    NamesReader reader = {.file.name = path, .names = names, .report = report};
    snprintf(names->path, sizeof names->path, "%s", path);
    const yaml_node_t *root = yaml_document_get_root_node(document);
    const yaml_node_t *listed = yaml_member(document, root, "names id2label categories");
    if (!listed)
        listed = yaml_member(document, root, "classes labels class_names");
    if (!read_keypoint_layout(names, document, path, report))
        return false;
    if (listed || (root && !yaml_member(document, root, "nc train val flip_idx")))
        read_collection(&reader, document, listed ? listed : root);
    if (listed && listed->type == YAML_SEQUENCE_NODE &&
        listed == yaml_member(document, root, "categories") && !failed(report))
        class_names_make_categories(names, report);
    return check_has_names(&reader);
}

static void read_tree(NamesReader *reader) {
    yaml_document_t document;
    if (!yaml_file_load(&reader->file, &document, reader->report))
        return;
    class_names_of_document(reader->names, &document, reader->file.name, reader->report);
    yaml_document_delete(&document);
}

// Takes the next line that is neither blank nor a comment. If `is_name` is set, # before a digit is
// a number sign, as in `#1 seed`, and does not start a comment.
static bool next_line(Span *rest, Span *line, size_t *number, bool is_name) {
    while (take_line(rest, line)) {
        ++*number;
        *line = trimmed(*line);
        if (line->length &&
            (line->start[0] != '#' || (is_name && line->length > 1 && is_digit(line->start[1]))))
            return true;
    }
    return false;
}

static bool starts_with(Span text, const char *start) {
    return text.length >= strlen(start) && memcmp(text.start, start, strlen(start)) == 0;
}

static bool holds(Span text, const char *part) {
    return memmem(text.start, text.length, part, strlen(part));
}

static Span unquoted(Span text) {
    text = trimmed(text);
    bool is_quoted =
        text.length >= 2 && strchr("\"'", text.start[0]) && span_end(text)[-1] == text.start[0];
    return is_quoted ? (Span){text.start + 1, text.length - 2} : text;
}

// Splits a line into two parts, and returns true if exactly one is an id, or if they are a header
// such as id,name.
static bool split_pair(Span line, char separator, Span *first, Span *second, bool *is_header) {
    if (!span_has(line, separator))
        return false;
    *first = unquoted(take_until(&line, separator));
    *second = unquoted(line);
    static const char headers[] = "id index class_id name class class_name label";
    *is_header = index_among(*first, headers) >= 0 && index_among(*second, headers) >= 0;
    // A line such as `Class 1` is one name, so after a space the id cannot come second.
    return *is_header || (is_id(*first) ? !is_id(*second) : separator != ' ' && is_id(*second));
}

// What all the lines of a file, taken together, show about its form.
typedef struct {
    size_t count, foreign_line;
    bool is_tree;
    // This character stands between an id and a name on every line, or is 0.
    char separator;
} LineForms;

static bool pairs_by(Span rest, char separator) {
    Span line, first, second;
    size_t number = 0, pairs = 0;
    double id = 0, first_id = 0;
    for (bool is_header; next_line(&rest, &line, &number, false); pairs += !is_header) {
        if (!split_pair(line, separator, &first, &second, &is_header))
            return false;
        if (separator != ' ' || is_header)
            continue;
        // Lines such as `5 euro` and `10 euro` are names. So with a space as separator, the ids
        // must count up from 0 or 1.
        parse_plain_id(first, &id);
        first_id = pairs ? first_id : id;
        if (first_id > 1 || id != first_id + (double)pairs)
            return false;
    }
    return pairs > (separator == ' ' && first_id == 1 ? 2 : 0);
}

static LineForms look_at_lines(const TextFile *file) {
    const char *dot = strrchr(file->name, '.');
    LineForms forms = {.is_tree = dot && index_among(span_of(dot), ".yaml .yml .json") >= 0};
    Span rest = file->text, line, first = span_of("");
    for (size_t number = 0; next_line(&rest, &line, &number, false); forms.count++) {
        first = forms.count ? first : line;
        forms.is_tree |= starts_with(line, "names:") || starts_with(line, "nc:");
        bool is_foreign = holds(line, " = ") || holds(line, "=[") ||
                          starts_with(line, "classes=") || starts_with(line, "item {") ||
                          starts_with(line, "item{") || starts_with(line, "<?xml") ||
                          holds(line, "</") || (holds(line, "::") && span_has(line, ',')) ||
                          starts_with(line, "(\"") || starts_with(line, "('");
        if (is_foreign && !forms.foreign_line)
            forms.foreign_line = number;
    }
    // A first line such as `[background]` is a name, not a list.
    bool is_list = starts_with(first, "[") &&
                   (!span_has(first, ']') || span_has(first, ',') || forms.count == 1);
    forms.is_tree |=
        is_list || starts_with(first, "{") || starts_with(first, "- ") || span_is(first, "---");
    for (const char *separator = ",;\t:= "; *separator && !forms.separator; separator++)
        if (pairs_by(file->text, *separator))
            forms.separator = *separator;
    if (forms.count == 1 && !forms.separator && (span_has(first, ',') || span_has(first, ';')))
        forms.foreign_line = 1;
    return forms;
}

static void read_lines(NamesReader *reader, char separator) {
    Span rest = reader->file.text, line, first, second;
    for (size_t number = 0;
         !failed(reader->report) && next_line(&rest, &line, &number, !separator);) {
        bool is_header = false;
        if (!separator)
            add_name(reader, span_of(""), line, number);
        else if (split_pair(line, separator, &first, &second, &is_header) && !is_header)
            add_pair(reader, first, second, number);
    }
}

static void read_any_form(NamesReader *reader) {
    TextFile *file = &reader->file;
    snprintf(reader->names->path, sizeof reader->names->path, "%s", file->name);
    if ((look_at_lines(file).is_tree && !yaml_file_check_size(file, reader->report)) ||
        !text_file_read_rest(file, reader->report))
        return;
    LineForms forms = look_at_lines(file);
    if (forms.is_tree)
        read_tree(reader);
    else if (forms.foreign_line && !forms.separator)
        fail_at(reader->report, file->name, forms.foreign_line,
                "this form of class names is not read; " PLAIN_FORM);
    else
        read_lines(reader, forms.separator);
    check_has_names(reader);
}

bool class_names_read(ClassNames *names, const char *path, Report *report) {
    NamesReader reader = {.names = names, .report = report};
    if (text_file_open(&reader.file, path, report))
        read_any_form(&reader);
    text_file_close(&reader.file);
    return !failed(report);
}

bool class_names_of_text(ClassNames *names, Span text, Report *report) {
    NamesReader reader = {.names = names, .report = report};
    FILE *stream = fmemopen((void *)text.start, text.length, "r");
    if (!stream)
        return fail_out_of_memory(report);
    if (text_file_open_stream(&reader.file, stream, CLASS_NAMES_FILE, report))
        read_any_form(&reader);
    text_file_close(&reader.file);
    return !failed(report);
}
