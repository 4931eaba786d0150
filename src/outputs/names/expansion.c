// Expanding a template into the paths of results, and matching paths against it.
#include <string.h>

#include "archive/names.h"
#include "codec/tiff/write_ome.h"
#include "outputs/names/fields.h"
#include "outputs/names/naming.h"
#include "rects/formats/data_set.h"

enum {
    MAX_CLASS_BYTES = 100,
};

typedef struct {
    const char *start, *end;
} TextRun;

static TextRun whole(const char *text) {
    return (TextRun){text, strchr(text, '\0')};
}

// Returns the class as one file name that is not hidden, whatever characters the class has.
static const char *class_as_name(const char *class_name, char text[MAX_CLASS_BYTES + 1]) {
    size_t length = class_name ? strnlen(class_name, MAX_CLASS_BYTES) : 0;
    while (length && (class_name[length] & 0xc0) == 0x80) // This avoids cutting a UTF-8 character.
        length--;
    for (size_t i = 0; i < length; i++) {
        unsigned char c = (unsigned char)class_name[i];
        bool is_special = c < ' ' || c == '/' || c == '\\' || (c == '.' && i == 0);
        text[i] = (char)(is_special ? '_' : c);
    }
    text[length] = '\0';
    return length ? text : "unlabelled";
}

static bool is_result_field(Field field) {
    return field && strchr("lnxywhc", (char)field);
}

static const char *result_text(Field field, const Result *result, char text[MAX_CLASS_BYTES + 1]) {
    if (!result)
        return field == FIELD_LEVEL ? ANY_LEVEL : ANY_VALUE;
    const Frame *frame = &result->frame;
    if (field == FIELD_CLASS)
        return class_as_name(frame->name.class_name, text);
    snprintf(text, MAX_CLASS_BYTES, "%zu",
             field == FIELD_LEVEL    ? (size_t)result->level
             : field == FIELD_NUMBER ? frame->name.number
             : field == FIELD_X      ? frame->name.x
             : field == FIELD_Y      ? frame->name.y
             : field == FIELD_WIDTH  ? frame->whole.width
                                     : frame->whole.height);
    return text;
}

static TextRun archive_text(const Input *input, char text[PATH_MAX]) {
    snprintf(text, PATH_MAX, "%.*s", input->is_member ? (int)input->relative_offset - 1 : PATH_MAX,
             input->path);
    const char *ending = archive_ending(text);
    return ending ? (TextRun){path_name(text), ending} : whole("stdin");
}

static TextRun key_text(const Input *input, const char *name, char text[PATH_MAX]) {
    const char *end = input->owns_key ? end_of_key(name) : path_suffix(name);
    snprintf(text, PATH_MAX, "%.*s", (int)(end - name), name);
    for (char *dot = text; (dot = strchr(dot, '.'));)
        *dot = '_';
    return whole(text);
}

static TextRun field_text(Field field, const Input *input, const Result *result,
                          const char *extension, char text[PATH_MAX]) {
    if (field == FIELD_EXT)
        return whole(extension);
    if (field == FIELD_SPLIT)
        return whole(split_names[input->split]);
    if (field == FIELD_ARCHIVE)
        return archive_text(input, text);
    if (is_result_field(field))
        return whole(result_text(field, result, text));
    const char *path = is_standard_stream(input->path) ? "stdin" : input->path;
    const char *name = path_name(path);
    if (field == FIELD_KEY)
        return key_text(input, name, text);
    if (field == FIELD_INFIX)
        return input->owns_key ? (TextRun){end_of_key(name), path_suffix(name)} : whole("");
    if (field == FIELD_STEM)
        return (TextRun){name, path_suffix(path)};
    if (field == FIELD_SUBFOLDER)
        return (TextRun){path + input->relative_offset, name};
    return name == path ? whole(".") : (TextRun){path, name - 1};
}

// A trainer finds an image's labels by the last folder called images in its path, so no such folder
// may lie below a set's own. Nor may a result lie outside the set.
static TextRun folders_within_set(TextRun folders, char kept[PATH_MAX]) {
    char *end = kept;
    for (const char *at = folders.start, *next; at < folders.end; at = next) {
        next = strchr(at, '/') + 1;
        Span name = span_between(at, next);
        if (!span_is(name, "images/") && !span_is(name, "../") && !span_is(name, "./") &&
            name.length > 1 && end + name.length < kept + PATH_MAX)
            end = mempcpy(end, at, name.length);
    }
    return (TextRun){kept, end};
}

static bool expand(const Naming *naming, size_t template_length, const Input *input,
                   const Result *result, const char *extension, char path[PATH_MAX]) {
    const char *next = naming->template, *end = next + template_length;
    size_t used = 0;
    path[0] = '\0';
    while (next < end) {
        char value[PATH_MAX];
        TextRun text = *next ? (TextRun){next, next + strnlen(next, (size_t)(end - next))}
                             : field_text((Field)next[1], input, result, extension, value);
        if (naming->is_data_set && !*next && next[1] == FIELD_SUBFOLDER)
            text = folders_within_set(text, value);
        next = *next ? text.end : next + 2;
        size_t length = (size_t)(text.end - text.start);
        if (used + length >= PATH_MAX)
            return false;
        memcpy(path + used, text.start, length);
        path[used += length] = '\0';
    }
    return true;
}

bool naming_expand_pack(const Naming *naming, const Input *archive, char path[PATH_MAX]) {
    return expand(naming, naming->pack_length, archive, NULL, "", path);
}

bool naming_expand(const Naming *naming, const Input *input, const Result *result,
                   const char *extension, char path[PATH_MAX]) {
    if (input->is_archive)
        return naming->pack_length && naming->has_archive &&
               naming_expand_pack(naming, input, path);
    if (!expand(naming, naming->length, input, result, extension, path))
        return false;
    // An edit in place goes to a.jpeg or a.JPG, and does not leave an a.jpg beside it. From tar to
    // tar the extension stays too, since a loader asks for it by name.
    bool keeps_spelling = input->is_in_place || (input->is_member && naming->pack_length);
    const char *own = keeps_spelling ? path_extension(input->path) : "";
    if (!*own || !naming->chooses_extension || !codec_for_extension(own) ||
        codec_for_extension(own) != codec_for_extension(path_extension(path)))
        return true;
    size_t used = (size_t)(path_extension(path) - path);
    return (size_t)snprintf(path + used, PATH_MAX - used, "%s", own) < PATH_MAX - used;
}

void mark_inputs_in_place(const Naming *naming, InputList *inputs) {
    FolderResolver input_folders = {0}, output_folders = {0};
    for (Input *input = inputs->items; input < inputs->items + inputs->count; input++) {
        char path[PATH_MAX], own[PATH_MAX], output[PATH_MAX];
        if (!input->path || is_standard_stream(input->path) || input->folder_error ||
            naming->pack_length || !naming_expand(naming, input, NULL, ANY_EXTENSION, path))
            continue;
        resolve_folder_of(&input_folders, input->path, own);
        resolve_folder_of(&output_folders, path, output);
        *(char *)path_suffix(own) = *(char *)path_suffix(output) = '\0';
        input->is_in_place = strcmp(own, output) == 0;
    }
}

bool gives_ome_name(const Naming *naming, const Input *input) {
    char path[PATH_MAX];
    return (naming->spells_ome || (input->path && strcasestr(input->path, ".ome"))) &&
           naming_expand(naming, input, NULL, "tif", path) && has_ome_name(path);
}

bool naming_has_result_fields(const Naming *naming) {
    for (size_t i = 0; i < naming->length; i++)
        if (!naming->template[i] && is_result_field((Field)naming->template[i + 1]))
            return true;
    return false;
}

typedef struct {
    const char *template_end;
    PatternTest accepts;
    void *context;
    char pattern[PATH_MAX];
} Matcher;

// Matches the rest of the template against the rest of the path. The pattern has `used` bytes.
static bool match_from(Matcher *matcher, const char *template, const char *path, size_t used) {
    for (; template <matcher->template_end &&*template; template ++, path++)
        if ((matcher->pattern[used++] = *template) != *path)
            return false;
    matcher->pattern[used] = '\0';
    if (template == matcher->template_end)
        return !*path && matcher->accepts(matcher->context, matcher->pattern);
    Field field = (Field) template[1];
    const char *wildcard = field == FIELD_EXT       ? ANY_EXTENSION
                           : is_result_field(field) ? result_text(field, NULL, NULL)
                                                    : NULL;
    size_t longest = field == FIELD_DIR || field == FIELD_SUBFOLDER ? strlen(path)
                     : field == FIELD_EXT                           ? strcspn(path, "./")
                     : wildcard && field != FIELD_CLASS             ? strspn(path, "0123456789")
                                                                    : strcspn(path, "/");
    for (size_t length = field != FIELD_SUBFOLDER; length <= longest; length++) {
        memcpy(matcher->pattern + used, wildcard ? wildcard : path, wildcard ? 1 : length);
        if (match_from(matcher, template + 2, path + length, used + (wildcard ? 1 : length)))
            return true;
    }
    return false;
}

bool naming_matches(const Naming *naming, const char *path, PatternTest accepts, void *context) {
    Matcher matcher = {
        .template_end = naming->template + naming->length, .accepts = accepts, .context = context};
    return strlen(path) < PATH_MAX - 1 && match_from(&matcher, naming->template, path, 0);
}
