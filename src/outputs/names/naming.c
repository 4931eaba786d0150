#include "outputs/names/naming.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "archive/names.h"
#include "codec/recognise.h"
#include "codec/tiff/write_ome.h"
#include "outputs/names/tile_names.h"
#include "rects/formats/data_set.h"

enum {
    MAX_CLASS_BYTES = 100,
};

typedef enum {
    FIELD_DIR = 'd',
    FIELD_STEM = 's',
    FIELD_EXT = 'e',
    FIELD_LEVEL = 'l',
    FIELD_NUMBER = 'n',
    FIELD_X = 'x',
    FIELD_Y = 'y',
    FIELD_WIDTH = 'w',
    FIELD_HEIGHT = 'h',
    FIELD_CLASS = 'c',
    FIELD_ARCHIVE = 'a',
    // The name of a tar's member starts with a key that has no dot. An image that was alone in its
    // sample keeps its key, and what stood between that and its extension.
    FIELD_KEY = 'k',
    FIELD_INFIX = 'i',
    FIELD_SPLIT = 'p',     // This is the split of a data set, such as train.
    FIELD_SUBFOLDER = 'r', // This is the input's folder below the folder operand, with its slash.
} Field;

static const struct {
    const char *spelling;
    Field field;
} placeholders[] = {
    {"{dir}", FIELD_DIR},     {"{stem}", FIELD_STEM},   {"{ext}", FIELD_EXT},
    {"{level}", FIELD_LEVEL}, {"{n}", FIELD_NUMBER},    {"{x}", FIELD_X},
    {"{y}", FIELD_Y},         {"{width}", FIELD_WIDTH}, {"{height}", FIELD_HEIGHT},
    {"{class}", FIELD_CLASS}, {"{split}", FIELD_SPLIT}, {"{archive}", FIELD_ARCHIVE},
};

static void add_span(Naming *naming, const char *text, size_t length) {
    memcpy(naming->template + naming->length, text, length);
    naming->length += length;
}

static void add_text(Naming *naming, const char *text) {
    add_span(naming, text, strlen(text));
}

static void add_field(Naming *naming, Field field) {
    add_span(naming, (char[]){'\0', (char)field}, 2);
}

static bool has_field(const Naming *naming, Field field) {
    return memmem(naming->template, naming->length, (char[]){'\0', (char)field}, 2) != NULL;
}

static bool add_template(Naming *naming, const char *text, const char *end, Report *report) {
    while (text < end) {
        if (*text != '{' || text[1] == '{') {
            add_span(naming, text, 1);
            text += (*text == '{' || *text == '}') && text[1] == *text ? 2 : 1;
            continue;
        }
        size_t i = 0, length = strcspn(text, "}") + 1;
        if (strncmp(text, "{shard}", length) == 0) {
            char number[24];
            add_span(naming, number, (size_t)snprintf(number, sizeof number, "%zu", naming->shard));
            text += length;
            continue;
        }
        if (strncmp(text, "{part}", length) == 0)
            return fail_as(
                report, FAILURE_USAGE,
                "{part} numbers a series of tars, and stands once in -o, without {archive}, as in 'out/{part}.tar'");
        while (i < COUNT_OF(placeholders) && strncmp(text, placeholders[i].spelling, length) != 0)
            i++;
        if (i == COUNT_OF(placeholders))
            return fail_as(
                report, FAILURE_USAGE,
                "-o has no placeholder '%.*s'; use {dir}, {stem}, {ext}, {level}, {n}, {x}, {y}, {width}, {height}, {class}, {split}, {archive} or {shard}, or "
                "{{ for a brace",
                (int)length, text);
        add_field(naming, placeholders[i].field);
        text += length;
    }
    return true;
}

static bool names(const Naming *naming, const char *rest, Field field) {
    for (size_t i = 0; i < COUNT_OF(placeholders); i++)
        if (placeholders[i].field == field && strstr(rest, placeholders[i].spelling))
            return true;
    return has_field(naming, field);
}

static void add_suffix(Naming *naming, const char *text, Field field) {
    add_text(naming, text);
    add_field(naming, field);
}

// Adds what tells an input's results apart, unless the template has it, here or in `rest`.
static void add_suffixes(Naming *naming, const Job *job, const char *rest) {
    bool has_number = names(naming, rest, FIELD_NUMBER);
    if (job->declared.names.by_corner && !(has_number && !job->declared.names.by_number) &&
        !names(naming, rest, FIELD_X) && !names(naming, rest, FIELD_Y)) {
        add_suffix(naming, "_", FIELD_X);
        add_suffix(naming, "_", FIELD_Y);
    }
    bool has_size = names(naming, rest, FIELD_WIDTH) || names(naming, rest, FIELD_HEIGHT);
    if (job->declared.names.by_number && !has_number &&
        !(has_size && job->declared.names.sizes_differ))
        add_suffix(naming, "_", FIELD_NUMBER);
    if (job->declared.names.by_level && !names(naming, rest, FIELD_LEVEL)) {
        add_suffix(naming, "_L", FIELD_LEVEL);
        naming->is_named = true;
    }
}

static void add_folders(Naming *naming, const Job *job) {
    if (naming->is_data_set)
        add_text(naming, "images/");
    if (job->declared.inputs.data_set && !has_field(naming, FIELD_SPLIT)) {
        add_field(naming, FIELD_SPLIT);
        add_text(naming, "/");
    }
    add_field(naming, FIELD_SUBFOLDER);
}

static void add_default_name(Naming *naming, const Job *job) {
    add_field(naming, FIELD_STEM);
    size_t bare = naming->length;
    add_suffixes(naming, job, "");
    if (naming->length == bare && !job->request.output) {
        add_text(naming, "_");
        add_text(naming, job_last_command(job)->name);
        naming->is_named = true;
    }
    TileLayout layout = job_layout(job);
    naming->chooses_extension = layout == LAYOUT_COG;
    add_text(naming, layout == LAYOUT_FILES || *layout_extension(layout) ? "." : "");
    if (layout == LAYOUT_FILES)
        add_field(naming, FIELD_EXT);
    else
        add_text(naming, layout_extension(layout));
}

static bool adopt_extension(Naming *naming, const char *extension, Report *report) {
    if (!*extension || strchr(extension, '{'))
        return true;
    const Codec *named = codec_for_extension(extension);
    if (codec_is_writable(named)) {
        if (naming->format && naming->format != named)
            return fail_as(report, FAILURE_USAGE,
                           "--format %s contradicts the output's extension .%s; drop one of them",
                           naming->format->name, extension);
        naming->format = named;
        return true;
    }
    if (naming->format && !named && !is_foreign_extension(extension))
        return true;
    return fail_as(report, FAILURE_USAGE,
                   "cannot write .%s files; use %s, or end a folder's name with /", extension,
                   list_of_writable_formats());
}

static bool is_pipe_or_device(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

// The extension in -o is that of the pyramid, and says nothing of its tiles' format.
static bool add_pyramid_name(Naming *naming, const char *output, TileLayout layout,
                             Report *report) {
    const char *given = path_extension(output), *due = layout_extension(layout);
    if (!add_template(naming, output, strchr(output, '\0'), report))
        return false;
    if (!*due || strcasecmp(given, due) == 0 ||
        (layout == LAYOUT_COG && strcasecmp(given, "tiff") == 0) || strcmp(given, "{ext}") == 0)
        return true;
    if (codec_for_extension(given) || strcasecmp(given, "dzi") == 0)
        return fail_as(
            report, FAILURE_USAGE,
            "--layout %s writes a .%s file, not .%s; --format chooses the format of tiles",
            layout_names[layout], due, given);
    add_text(naming, ".");
    add_text(naming, due);
    return true;
}

// {part} stays in the path, since only the pack knows which part a sample goes to.
static bool add_pack_path(Naming *naming, const Job *job, Report *report) {
    const char *output = job->request.output, *end = strchr(output, '\0');
    const char *part = job->request.packing == PACKING_PARTS ? strstr(output, "{part}") : NULL;
    if (!add_template(naming, output, part ? part : end, report))
        return false;
    add_text(naming, part ? "{part}" : "");
    if (part && !add_template(naming, part + strlen("{part}"), end, report))
        return false;
    for (size_t i = 0; i < naming->length; i++)
        if (!naming->template[i] &&
            (naming->template[++i] != FIELD_ARCHIVE || job->request.packing == PACKING_STACK))
            return fail_as(report, FAILURE_USAGE,
                           "%s holds many results, so -o may have no other placeholder than %s",
                           job->request.packing == PACKING_STACK ? "a stack" : "a tar",
                           job->request.packing == PACKING_STACK ? "{shard}"
                                                                 : "{archive}, {part} or {shard}");
    naming->pack_length = naming->length;
    add_text(naming, "/");
    add_folders(naming, job);
    add_field(naming, FIELD_KEY);
    add_suffixes(naming, job, "");
    add_field(naming, FIELD_INFIX);
    add_suffix(naming, ".", FIELD_EXT);
    return job->request.packing != PACKING_STACK || adopt_extension(naming, "npy", report);
}

static bool add_output(Naming *naming, const Job *job, Report *report) {
    const char *output = job->request.output, *end = strchr(output, '\0');
    TileLayout layout = job_layout(job);
    if (job->request.packing)
        return add_pack_path(naming, job, report);
    if (is_standard_stream(output) || is_pipe_or_device(output)) {
        if (layout != LAYOUT_FILES)
            return fail_as(report, FAILURE_USAGE,
                           "tiles cannot go to a stream; give -o a file or a folder");
        if (is_standard_stream(output) && !job->request.dry_run && isatty(STDOUT_FILENO))
            return fail_as(report, FAILURE_USAGE,
                           "standard output is a terminal; redirect it, or give -o a file");
        naming->is_stream = true;
        add_text(naming, output);
        return adopt_extension(naming, path_extension(output), report);
    }
    bool exists = is_folder(output), ends_in_slash = end[-1] == '/';
    // A second run finds the folder that the first one wrote.
    if (exists && !ends_in_slash && (layout == LAYOUT_IIIF || layout == LAYOUT_XYZ))
        exists = !holds_any_entry(output) || !is_pyramid_folder(output, layout, true) ||
                 strspn(path_name(output), ".") == strlen(path_name(output));
    if (exists || ends_in_slash || naming->is_data_set) {
        if (exists)
            add_text(naming, output);
        else if (!add_template(naming, output, end, report))
            return false;
        add_text(naming, ends_in_slash ? "" : "/");
        if (!has_field(naming, FIELD_DIR))
            add_folders(naming, job);
        add_default_name(naming, job);
        return true;
    }
    if (archive_ending(output))
        return fail_as(report, FAILURE_USAGE,
                       "the only archive that is written is a plain tar; end -o with .tar");
    if (layout != LAYOUT_FILES)
        return add_pyramid_name(naming, output, layout, report);
    const char *suffix = path_suffix(output);
    if (!add_template(naming, output, suffix, report))
        return false;
    add_suffixes(naming, job, suffix);
    return add_template(naming, suffix, end, report) &&
           adopt_extension(naming, path_extension(output), report);
}

// Whether two fields in one name could be split in several ways, so that outputs may clash. A
// number ends at the first byte that is no digit, but stems and classes can be any text.
static bool fields_run_together(const Naming *naming) {
    bool has_text = false, has_class = false, ends_in_digits = false, ends_in_number = false;
    for (const char *at = naming->template; at < naming->template + naming->length;
         at += *at ? 1 : 2) {
        Field field = *at ? 0 : (Field)at[1];
        bool is_text = field == FIELD_STEM || field == FIELD_CLASS || field == FIELD_DIR;
        bool is_number = field && strchr("nxywh", (char)field);
        bool may_be_digits =
            is_text || is_number || field == FIELD_LEVEL || isdigit((unsigned char)*at);
        has_class = *at != '/' && (has_class || field == FIELD_CLASS);
        if ((is_text && has_text && has_class) || (is_number && ends_in_digits) ||
            (ends_in_number && may_be_digits))
            return true;
        has_text = *at != '/' && (has_text || is_text);
        ends_in_digits = may_be_digits;
        ends_in_number = is_number;
    }
    return false;
}

static bool check_fields(const Naming *naming, const Job *job, Report *report) {
    if (has_field(naming, FIELD_LEVEL) && !job->declared.names.by_level)
        return fail_as(report, FAILURE_USAGE, "-o has {level}, but this result has no levels");
    if (has_field(naming, FIELD_CLASS) && !job->declared.names.has_classes)
        return fail_as(report, FAILURE_USAGE,
                       "-o has {class}, which only the results of crop --each have");
    if (has_field(naming, FIELD_SPLIT) && !job->declared.inputs.data_set)
        return fail_as(report, FAILURE_USAGE,
                       "-o has {split}, which only the images of a data.yaml have");
    return job->declared.names.has_corners ||
           !(has_field(naming, FIELD_X) || has_field(naming, FIELD_Y)) ||
           fail_as(report, FAILURE_USAGE, "-o has {x} or {y}, which only the results of crop have");
}

bool naming_open(Naming *naming, const Job *job, Report *report) {
    *naming = (Naming){.format = job->request.format,
                       .shard = job->request.shard_index,
                       .is_data_set = job->exported_set != NULL};
    if (job->request.output && strlen(job->request.output) >= PATH_MAX)
        return fail_as(report, FAILURE_USAGE, "the path given to -o is too long");
    if (job_layout(job) == LAYOUT_COG && job->request.format &&
        job->request.format != codec_for_extension("tif"))
        return fail_as(report, FAILURE_USAGE,
                       "a cog is a TIFF; choose with --tiff-compression, not --format");
    if (!job->request.output && job->declared.inputs.data_set)
        add_folders(naming, job);
    if (!job->request.output)
        add_default_name(naming, job);
    else if (!add_output(naming, job, report))
        return false;

    if (!check_fields(naming, job, report))
        return false;
    naming->may_clash = fields_run_together(naming);
    naming->has_stem = has_field(naming, FIELD_STEM) || has_field(naming, FIELD_KEY);
    naming->has_archive = has_field(naming, FIELD_ARCHIVE);
    naming->is_named |= !naming->has_stem && !has_field(naming, FIELD_CLASS);
    naming->chooses_extension |=
        naming->length >= 2 &&
        memcmp(naming->template + naming->length - 2, (char[]){'\0', FIELD_EXT}, 2) == 0;
    if (job->declared.inputs.made_size.width && (naming->has_stem || has_field(naming, FIELD_DIR)))
        return fail_as(report, FAILURE_USAGE, "a new image has no name; give -o a file");
    snprintf(naming->folder, sizeof naming->folder, "%.*s",
             (int)(path_name(naming->template) - naming->template), naming->template);
    return true;
}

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
    return naming_expand(naming, input, NULL, "tif", path) && has_ome_name(path);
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
