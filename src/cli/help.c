#include "cli/help.h"

#include <string.h>

#include "arguments/commands.h"
#include "arguments/common_options.h"
#include "arguments/option_value.h"

enum {
    HELP_COLUMN = 28,
    LINE_WIDTH = 80,
};

// Prints the text from `column` on, and starts each further line at `indent`. Returns the column at
// which it ends.
static int print_wrapped(const char *text, int column, int indent, FILE *out) {
    for (int length; *text; text += length, text += strspn(text, " ")) {
        length = (int)strcspn(text, " ");
        if (column + 1 + length > LINE_WIDTH) {
            fputc('\n', out);
            column = 0;
        }
        column += fprintf(out, "%*s%.*s", column < indent ? indent - column : 1, "", length, text);
    }
    return column;
}

static void print_option(const Option *option, const char *help, FILE *out) {
    int column = option->letter ? fprintf(out, "  -%c, --%s", option->letter, option->name)
                                : fprintf(out, "      --%s", option->name);
    char choices[CHOICES_TEXT_BYTES];
    const char *value = option->choices ? join_choices(option, "|", choices) : option->value_name;
    if (value)
        column += fprintf(out, " %s", value);
    if (column > HELP_COLUMN - 2) {
        fputc('\n', out);
        column = 0;
    }
    print_wrapped(help, column, HELP_COLUMN, out);
    fputc('\n', out);
}

// With a `taker`, this prints only the options that this command takes.
static void print_options(const Option *options, const Command *taker, FILE *out) {
    for (const Option *option = options; option && option->name; option++)
        if (!taker || command_takes(taker, option))
            print_option(option, option->help, out);
}

static void print_own_options_briefly(const Option *options, FILE *out) {
    for (const Option *option = options; option && option->name; option++)
        if (!option->is_rare)
            print_option(option, option->help, out);
    int column = 0;
    for (const Option *option = options; option && option->name; option++) {
        if (!option->is_rare)
            continue;
        char word[LINE_WIDTH];
        snprintf(word, sizeof word, "--%s", option->name);
        column = column ? column : fprintf(out, "  Also:");
        column = print_wrapped(word, column, (int)strlen("  Also: "), out);
    }
    if (column)
        fputc('\n', out);
}

// `command` is NULL for the overview.
static void print_common_options(const Command *command, HelpLength length, FILE *out) {
    fputs("\nOptions of every image command:\n", out);
    if (length == HELP_BRIEF) {
        for (const Option *option = image_options; option->name; option++)
            if (option->brief_help)
                print_option(option, option->brief_help, out);
        return;
    }
    print_options(image_options, NULL, out);
    if (!command || !find_option(command->options, carried_options->name))
        print_options(carried_options, NULL, out);
    print_options(general_options, NULL, out);
}

void print_overview(HelpLength length, FILE *out) {
    fputs("Usage: ncvtool COMMAND [OPTION]... INPUT... [--then COMMAND [OPTION]...]...\n"
          "Image jobs in bulk, on the CPU or an NVIDIA GPU.\n\nCommands:\n",
          out);
    for (const Command *command = NULL; (command = command_after(command));)
        fprintf(out, "  %-14s%s\n", command->name, command->summary);
    print_common_options(NULL, length, out);
    if (length == HELP_BRIEF)
        print_options(general_options, NULL, out);
    fputs("\nExit status: 0 done, 1 an input or output failed, 2 wrong usage, 3 no such device.\n"
          "'ncvtool COMMAND --help' gives a command's own options, with examples.\n",
          out);
}

static int line_length(const char *text) {
    return (int)strcspn(text, "\n");
}

static const char *next_line(const char *text) {
    text += line_length(text);
    return text + (*text == '\n');
}

void print_command_help(const Command *command, HelpLength length, FILE *out) {
    for (const char *line = command->usage; *line; line = next_line(line))
        fprintf(out, "%s ncvtool %s %.*s\n",
                line == command->usage ? "Usage:" : "   or:", command->name, line_length(line),
                line);
    fprintf(out, "%s\n\nExamples:\n", command->summary);
    for (const char *line = command->examples; *line; line = next_line(line))
        fprintf(out, "  %.*s\n", line_length(line), line);
    fputs("\nOptions:\n", out);
    if (!command->operation) {
        print_options(command->options, NULL, out);
        print_options(image_options, command, out);
        print_options(general_options, NULL, out);
    } else if (length == HELP_FULL) {
        print_options(command->options, NULL, out);
        print_common_options(command, length, out);
    } else {
        print_own_options_briefly(command->options, out);
        print_common_options(command, length, out);
        fprintf(out, "\n'ncvtool %s --help-all' describes every option.\n", command->name);
    }
}
