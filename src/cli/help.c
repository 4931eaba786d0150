#include "cli/help.h"

#include <string.h>

#include "cli/commands.h"
#include "cli/common_options.h"
#include "cli/option_value.h"

enum {
    HELP_COLUMN = 28,
    LINE_WIDTH = 80,
};

static void print_wrapped(const char *text, int column, FILE *out) {
    if (column > HELP_COLUMN - 2) {
        fputc('\n', out);
        column = 0;
    }
    for (int length; *text; text += length, text += strspn(text, " ")) {
        length = (int)strcspn(text, " ");
        if (column + 1 + length > LINE_WIDTH) {
            fputc('\n', out);
            column = 0;
        }
        column += fprintf(out, "%*s%.*s", column < HELP_COLUMN ? HELP_COLUMN - column : 1, "",
                          length, text);
    }
    fputc('\n', out);
}

// With a `taker`, this prints only the options that this command takes.
static void print_options(const Option *options, const Command *taker, FILE *out) {
    for (const Option *option = options; option && option->name; option++) {
        if (taker && !command_takes(taker, option))
            continue;
        int column = option->letter ? fprintf(out, "  -%c, --%s", option->letter, option->name)
                                    : fprintf(out, "      --%s", option->name);
        char choices[CHOICES_TEXT_BYTES];
        const char *value =
            option->choices ? join_choices(option, "|", choices) : option->value_name;
        if (value)
            column += fprintf(out, " %s", value);
        print_wrapped(option->help, column, out);
    }
}

static void print_common_options(const Command *command, FILE *out) {
    fputs("\nOptions of every image command:\n", out);
    print_options(image_options, NULL, out);
    if (!command || !find_option(command->options, carried_options->name))
        print_options(carried_options, NULL, out);
}

void print_overview(FILE *out) {
    fputs("Usage: ncvtool COMMAND [OPTION]... INPUT... [--then COMMAND [OPTION]...]...\n"
          "Image jobs in bulk, on the CPU or an NVIDIA GPU.\n\nCommands:\n",
          out);
    for (const Command *command = NULL; (command = command_after(command));)
        fprintf(out, "  %-14s%s\n", command->name, command->summary);
    print_common_options(NULL, out);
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

void print_command_help(const Command *command, FILE *out) {
    for (const char *line = command->usage; *line; line = next_line(line))
        fprintf(out, "%s ncvtool %s %.*s\n",
                line == command->usage ? "Usage:" : "   or:", command->name, line_length(line),
                line);
    fprintf(out, "%s\n\nOptions:\n", command->summary);
    print_options(command->options, NULL, out);
    if (command->operation)
        print_common_options(command, out);
    else
        print_options(image_options, command, out);
    print_options(general_options, NULL, out);
    fputs("\nExamples:\n", out);
    for (const char *line = command->examples; *line; line = next_line(line))
        fprintf(out, "  %.*s\n", line_length(line), line);
}
