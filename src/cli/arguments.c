#include "cli/arguments.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/option_value.h"
#include "cli/spelling.h"

enum {
    MOST_OPTIONS = 96,
    FIRST_LONG_CODE = 256,
    OPERAND_CODE = 1,
    MISSING_VALUE_CODE = ':',
    UNKNOWN_CODE = '?',
};

typedef struct {
    const Option *option;
    void *settings;
} Binding;

// The option tables in the form that getopt_long takes.
typedef struct {
    Binding bindings[MOST_OPTIONS];
    struct option long_options[MOST_OPTIONS + 1];
    char letters[2 * MOST_OPTIONS + 3];
    size_t count;
} Parser;

static void add_options(Parser *parser, const Option *options, void *settings) {
    for (const Option *option = options; option && option->name; option++) {
        bool takes_value = option->kind != OPTION_FLAG;
        int code = option->letter ? option->letter : FIRST_LONG_CODE + (int)parser->count;
        parser->long_options[parser->count] =
            (struct option){option->name, takes_value, NULL, code};
        parser->bindings[parser->count++] = (Binding){option, settings};
        if (option->letter)
            sprintf(strchr(parser->letters, '\0'), "%c%s", option->letter, takes_value ? ":" : "");
    }
}

static void start_parser(Parser *parser, Arguments *arguments) {
    // Operands come back in their place, and messages are ours.
    *parser = (Parser){.letters = "-:"};
    const Command *command = arguments->command;
    if (command)
        add_options(parser, command->options, arguments->settings);
    if (!command || command->operation)
        add_options(parser, image_options, &arguments->common);
    add_options(parser, general_options, &arguments->common);
    optind = 0;
}

// It may follow options. A word after an unknown option is taken for that option's value, unless it
// names a command.
static char *find_command_word(int argc, char **argv, const Parser *parser) {
    int previous = 0;
    for (int code;
         (code = getopt_long(argc, argv, parser->letters, parser->long_options, NULL)) >= 0;
         previous = code)
        if (code == OPERAND_CODE &&
            (previous != UNKNOWN_CODE || find_command(optarg, &(Report){0})))
            return optarg;
    return optind < argc ? argv[optind] : NULL;
}

static bool refuse_unknown(const Parser *parser, const Command *command, const char *word,
                           Report *report) {
    char name[64];
    int length = (int)strcspn(word, "=");
    int dashes = (int)strspn(word, "-");
    snprintf(name, sizeof name, "%.*s", length - dashes, word + dashes);
    Suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < parser->count; i++)
        consider(&suggestion, parser->bindings[i].option->name);
    if (suggestion.nearest)
        return fail_as(report, FAILURE_USAGE, "unknown option '%.*s'; did you mean '--%s'?", length,
                       word, suggestion.nearest);
    return fail_as(report, FAILURE_USAGE, "unknown option '%.*s'; see 'ncvtool%s%s --help'%s",
                   length, word, command ? " " : "", command ? command->name : "",
                   strchr(name, '.') ? ", or put -- before a file's name" : "");
}

// Abbreviations are refused: a later release's option could make a script's ambiguous.
static const Binding *find_binding(const Parser *parser, const char *word, int code) {
    bool is_long = word[1] == '-';
    size_t length = strcspn(word + 2, "=");
    for (size_t i = 0; i < parser->count; i++) {
        const Option *option = parser->bindings[i].option;
        if (is_long ? strlen(option->name) == length && strncmp(option->name, word + 2, length) == 0
                    : option->letter == code)
            return &parser->bindings[i];
    }
    return NULL;
}

// -output would be read as -o with the value "utput".
static bool is_long_name_with_one_dash(const Parser *parser, const char *word) {
    for (size_t i = 0; i < parser->count; i++)
        if (strlen(word) > 2 && strcmp(parser->bindings[i].option->name, word + 1) == 0)
            return true;
    return false;
}

static bool take_option(const Parser *parser, const Command *command, const char *word, int code,
                        Report *report) {
    const Binding *binding = find_binding(parser, word, code == MISSING_VALUE_CODE ? optopt : code);
    if (!binding || is_long_name_with_one_dash(parser, word))
        return refuse_unknown(parser, command, word, report);
    if (code == MISSING_VALUE_CODE || code == UNKNOWN_CODE)
        return fail_as(report, FAILURE_USAGE, "--%s %s", binding->option->name,
                       code == UNKNOWN_CODE ? "takes no value" : "needs a value");
    return set_option(binding->option, optarg, binding->settings, report);
}

static bool adopt_command(Arguments *arguments, const char *name, Report *report) {
    const Command *command = find_command(name, report);
    if (!command)
        return false;
    arguments->settings = calloc(1, command->settings_size + 1);
    if (!arguments->settings)
        return fail_out_of_memory(report);
    if (command->defaults)
        memcpy(arguments->settings, command->defaults, command->settings_size);
    arguments->command = command;
    return true;
}

bool parse_arguments(int argc, char **argv, Arguments *arguments, Report *report) {
    *arguments = (Arguments){.common = common_defaults};
    if (argc > 1 && strcmp(argv[1], "help") == 0)
        argv[1] = "--help";
    Parser parser;
    start_parser(&parser, arguments);
    const char *command_word = find_command_word(argc, argv, &parser);
    if (command_word && !adopt_command(arguments, command_word, report))
        return false;
    arguments->operands = calloc((size_t)argc, sizeof(char *));
    if (!arguments->operands)
        return fail_out_of_memory(report);

    start_parser(&parser, arguments);
    for (int at = 1, code;
         (code = getopt_long(argc, argv, parser.letters, parser.long_options, NULL)) >= 0;
         at = optind) {
        if (code != OPERAND_CODE)
            take_option(&parser, arguments->command, argv[at], code, report);
        else if (optarg != command_word)
            arguments->operands[arguments->operand_count++] = optarg;
    }
    for (; optind < argc; optind++)
        if (argv[optind] != command_word)
            arguments->operands[arguments->operand_count++] = argv[optind];
    return !failed(report);
}

void release_arguments(Arguments *arguments) {
    if (arguments->command && arguments->command->release)
        arguments->command->release(arguments->settings);
    free(arguments->settings);
    free(arguments->operands);
}
