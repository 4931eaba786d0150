#include "run/naming.h"

#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "codec/recognise.h"
#include "run/tile_names.h"

typedef enum {
    FIELD_DIR = 'd',
    FIELD_STEM = 's',
    FIELD_EXT = 'e',
    FIELD_LEVEL = 'l',
    FIELD_SUBFOLDER = 'r', // below the input's folder operand, with its slash
} Field;

static const struct {
    const char *spelling;
    Field field;
} placeholders[] = {
    {"{dir}", FIELD_DIR}, {"{stem}", FIELD_STEM}, {"{ext}", FIELD_EXT}, {"{level}", FIELD_LEVEL}};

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
        while (i < COUNT_OF(placeholders) && strncmp(text, placeholders[i].spelling, length) != 0)
            i++;
        if (i == COUNT_OF(placeholders))
            return fail_as(report, FAILURE_USAGE,
                           "-o has no placeholder '%.*s'; use {dir}, {stem}, {ext} or {level}, or "
                           "{{ for a brace",
                           (int)length, text);
        add_field(naming, placeholders[i].field);
        text += length;
    }
    return true;
}

static void add_level(Naming *naming) {
    add_text(naming, "_L");
    add_field(naming, FIELD_LEVEL);
}

static void add_default_name(Naming *naming, const Job *job) {
    add_field(naming, FIELD_STEM);
    if (job->invocation.writes_levels && !has_field(naming, FIELD_LEVEL)) {
        add_level(naming);
    } else if (!job->output) {
        add_text(naming, "_");
        add_text(naming, job->command->name);
    }
    TileLayout layout = job->invocation.tiling.layout;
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

// The name is the pyramid's, and says nothing of its tiles' format.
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

static bool add_output(Naming *naming, const Job *job, Report *report) {
    const char *output = job->output, *end = strchr(output, '\0');
    TileLayout layout = job->invocation.tiling.layout;
    if (is_standard_stream(output) || is_pipe_or_device(output)) {
        if (layout != LAYOUT_FILES)
            return fail_as(report, FAILURE_USAGE,
                           "tiles cannot go to a stream; give -o a file or a folder");
        if (is_standard_stream(output) && !job->dry_run && isatty(STDOUT_FILENO))
            return fail_as(report, FAILURE_USAGE,
                           "standard output is a terminal; redirect it, or give -o a file");
        naming->is_stream = true;
        add_text(naming, output);
        return adopt_extension(naming, path_extension(output), report);
    }
    bool exists = is_folder(output), ends_in_slash = end[-1] == '/';
    // A second run finds the folder that the first one wrote.
    if (exists && !ends_in_slash && (layout == LAYOUT_IIIF || layout == LAYOUT_XYZ))
        exists = !holds_any_entry(output) || !is_pyramid_folder(output, layout) ||
                 strspn(path_name(output), ".") == strlen(path_name(output));
    if (exists || ends_in_slash) {
        if (exists)
            add_text(naming, output);
        else if (!add_template(naming, output, end, report))
            return false;
        add_text(naming, ends_in_slash ? "" : "/");
        if (!has_field(naming, FIELD_DIR))
            add_field(naming, FIELD_SUBFOLDER);
        add_default_name(naming, job);
        return true;
    }
    if (layout != LAYOUT_FILES)
        return add_pyramid_name(naming, output, layout, report);
    const char *suffix = path_suffix(output);
    if (!add_template(naming, output, suffix, report))
        return false;
    if (job->invocation.writes_levels && !has_field(naming, FIELD_LEVEL) &&
        !strstr(suffix, "{level}"))
        add_level(naming);
    return add_template(naming, suffix, end, report) &&
           adopt_extension(naming, path_extension(output), report);
}

bool naming_open(Naming *naming, const Job *job, Report *report) {
    *naming = (Naming){.format = job->format};
    if (job->output && strlen(job->output) >= PATH_MAX)
        return fail_as(report, FAILURE_USAGE, "the path given to -o is too long");
    if (job->invocation.tiling.layout == LAYOUT_COG && job->format &&
        job->format != codec_for_extension("tif"))
        return fail_as(report, FAILURE_USAGE,
                       "a cog is a TIFF; choose with --tiff-compression, not --format");
    if (!job->output)
        add_default_name(naming, job);
    else if (!add_output(naming, job, report))
        return false;

    if (has_field(naming, FIELD_LEVEL) && !job->invocation.writes_levels)
        return fail_as(report, FAILURE_USAGE, "-o has {level}, but this result has no levels");
    naming->has_stem = has_field(naming, FIELD_STEM);
    if (job->invocation.makes_its_input && (naming->has_stem || has_field(naming, FIELD_DIR)))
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

static TextRun field_text(Field field, const Input *input, const char *level,
                          const char *extension) {
    if (field == FIELD_EXT || field == FIELD_LEVEL)
        return whole(field == FIELD_EXT ? extension : level);
    const char *path = is_standard_stream(input->path) ? "stdin" : input->path;
    const char *name = path_name(path);
    if (field == FIELD_STEM)
        return (TextRun){name, path_suffix(path)};
    if (field == FIELD_SUBFOLDER)
        return (TextRun){path + input->relative_offset, name};
    return name == path ? whole(".") : (TextRun){path, name - 1};
}

bool naming_expand(const Naming *naming, const Input *input, const char *level,
                   const char *extension, char path[PATH_MAX]) {
    const char *next = naming->template, *end = next + naming->length;
    size_t used = 0;
    path[0] = '\0';
    while (next < end) {
        TextRun text = *next ? whole(next) : field_text((Field)next[1], input, level, extension);
        next = *next ? text.end : next + 2;
        size_t length = (size_t)(text.end - text.start);
        if (used + length >= PATH_MAX)
            return false;
        memcpy(path + used, text.start, length);
        path[used += length] = '\0';
    }
    return true;
}
