#include "outputs/names/naming.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "archive/names.h"
#include "codec/recognise.h"
#include "outputs/names/fields.h"
#include "outputs/names/tile_names.h"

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
                "{part} numbers a series of tars; put it in -o once and without {archive}, as in 'out/{part}.tar'");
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
            "--layout %s writes a .%s file, not .%s; change the extension in -o, and choose the format of tiles with --format",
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
        return fail_as(
            report, FAILURE_USAGE,
            "--layout cog always writes a TIFF; leave out --format, and choose the compression with --tiff-compression");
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
    naming->spells_ome = job->request.output && strcasestr(job->request.output, ".ome");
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
