// What a command line holds, a word a line. Nothing is run, so no file is read or written.
#include <string.h>

#include "arguments/steps.h"
#include "ops/value.h"
#include "outputs/names/naming.h"
#include "rects/formats/columns.h"
#include "target.h"

static void read_value(const char *text) {
    Report report = {0};
    Value value;
    if (!value_parse(&value, text, "--value", &report))
        return;
    for (size_t channels = 1; channels <= MAX_CHANNELS; channels++)
        for (SampleType type = 0; type <= SAMPLE_F64; type++)
            value_to_pixel(&value, (Shape){1, 1, channels, type}, 0, &(PixelValue){0}, &report);
}

static void read_rect(char *text) {
    char *words[] = {"ncvtool", "fill", "--value", "0", "--rect", text, NULL};
    Report report = {0};
    Arguments arguments;
    if (parse_arguments(COUNT_OF(words) - 1, words, &arguments, &report))
        prepare_job(&arguments, &(Job){0}, &report);
    release_arguments(&arguments);
}

// Each line is a value, a rectangle and a choice of columns. Together they are a command line.
static void read_values(Bytes input, Report *report) {
    Lines lines = lines_of(input);
    char *words[MAX_LINES + 2] = {"ncvtool"};
    for (size_t i = 0; i < lines.count; i++) {
        read_value(lines.at[i]);
        read_rect(lines.at[i]);
        column_choice_parse(&(ColumnChoice){0}, lines.at[i], &(Report){0});
        words[i + 1] = lines.at[i];
    }
    Arguments arguments;
    if (parse_arguments((int)lines.count + 1, words, &arguments, report) && arguments.command_count)
        make_request(&arguments.common, &(Request){0}, report);
    release_arguments(&arguments);
    lines_release(&lines);
}

// The lines are -o, an input's path, and one that is empty unless the results are levels.
static void read_template(Bytes input, Report *report) {
    Lines lines = lines_of(input);
    Command pyramid = {.name = "pyramid"};
    Job job = {.commands = {{.command = &pyramid}},
               .command_count = 1,
               .request = {.output = lines.at[0], .dry_run = true},
               .declared.names.by_level = lines.at[2][0]};
    Naming naming;
    char path[PATH_MAX];
    // The option parser lets no empty path through.
    if (*job.request.output && naming_open(&naming, &job, report) &&
        naming_expand(&naming, &(Input){.path = lines.at[1]}, &(Result){.level = 12}, "png", path))
        require(memchr(path, '\0', sizeof path), "a path ends");
    lines_release(&lines);
}

FUZZ_TARGET(values, read_values);
FUZZ_TARGET(templates, read_template);
