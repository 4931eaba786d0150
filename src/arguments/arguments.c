#include "arguments/arguments.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "arguments/commands.h"
#include "arguments/foreign_words.h"
#include "arguments/option_value.h"
#include "arguments/scanner.h"
#include "arguments/spelling.h"
#include "commands/box_options.h"

enum {
    MAX_CARRIED_OPTIONS = 8,
};

static bool is_bound(const Parser *parser, const char *name) {
    for (size_t i = 0; i < parser->count; i++)
        if (strcmp(parser->bindings[i].option->name, name) == 0)
            return true;
    return false;
}

// A step's own option comes before a common one of its name. With a `taker`, only the options that
// this command takes are added.
static void add_options(Parser *parser, const Option *options, void *settings,
                        const Command *taker) {
    for (const Option *option = options; option && option->name; option++)
        if (!is_bound(parser, option->name) && (!taker || command_takes(taker, option)))
            parser->bindings[parser->count++] = (Binding){option, settings};
}

static void start_parser(Parser *parser, Arguments *arguments) {
    parser->count = 0;
    const GivenCommand *step =
        arguments->command_count ? &arguments->commands[arguments->command_count - 1] : NULL;
    if (step)
        add_options(parser, step->command->options, step->settings, NULL);
    const Command *command = step ? step->command : NULL;
    add_options(parser, image_options, &arguments->common, command);
    add_options(parser, carried_options, &arguments->common.carried, command);
    add_options(parser, general_options, &arguments->common, NULL);
}

// Returns the word that names the command, which may follow options, or NULL. A word after an
// unknown option is taken for that option's value, unless it names a command.
static char *find_command_word(int argc, char **argv, const Parser *parser) {
    Scanner scanner = {.words = argv, .count = argc, .next = 1};
    bool follows_unknown = false;
    for (Token token; (token = scan_token(&scanner, parser)).kind != TOKEN_END;
         follows_unknown = token.kind == TOKEN_UNKNOWN || token.kind == TOKEN_HAS_UNWANTED_VALUE)
        if (token.kind == TOKEN_OPERAND && (!follows_unknown || scanner.are_options_over ||
                                            find_command(token.value, &(Report){0})))
            return token.value;
    return NULL;
}

static bool refuse_unknown(const Parser *parser, const Arguments *arguments, const char *word,
                           Report *report) {
    const Command *command =
        arguments->command_count ? arguments->commands[arguments->command_count - 1].command : NULL;
    char name[64];
    int length = (int)strcspn(word, "=");
    int dashes = (int)strspn(word, "-");
    snprintf(name, sizeof name, "%.*s", length - dashes, word + dashes);
    for (size_t i = 0; i + 1 < arguments->command_count; i++)
        if (find_option(arguments->commands[i].command->options, name))
            return fail_as(report, FAILURE_USAGE,
                           "--%s is an option of %s; put it before the --then that follows %s",
                           name, arguments->commands[i].command->name,
                           arguments->commands[i].command->name);
    if (dashes == 1 && word[1] == 'q' && is_bound(parser, "quality") && is_quality(word + 2))
        return refuse_quiet_for_quality(word + 2, report);
    const Hint *hint = hint_for_option(name, command);
    if (hint)
        return fail_as(report, FAILURE_USAGE, "unknown option '%.*s'; %s, use '%s'", length, word,
                       hint->goal, hint->advice);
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

// -output would be read as -o with the value "utput", and -rotate as -r and -o with "tate".
static bool is_long_name_with_one_dash(const Parser *parser, const char *word) {
    return strlen(word) > 2 && (is_bound(parser, word + 1) || hint_for_option(word + 1, NULL));
}

// Options about reading boxes that were given to a step's own RECTS.
typedef struct {
    const char *values[MAX_CARRIED_OPTIONS];
    bool has_rects; // The step also has --rects, so the options apply to that too.
    bool has_each;
} StepBoxOptions;

// A crop without --each reads no boxes of its own, so its options are for a data.yaml's labels.
static bool only_crops_data_set(const Arguments *arguments, const StepBoxOptions *given) {
    return arguments->command_count == 1 && arguments->operand_count == 1 && !given->has_each &&
           find_option(arguments->commands->command->options, "each") &&
           is_data_set_file(arguments->operands[0]);
}

static void end_step(Arguments *arguments, StepBoxOptions *given, Report *report) {
    bool are_carried = given->has_rects || only_crops_data_set(arguments, given);
    for (size_t i = 0; are_carried && i < MAX_CARRIED_OPTIONS; i++)
        if (given->values[i])
            set_option(&carried_options[i], given->values[i], &arguments->common.carried, report);
    *given = (StepBoxOptions){0};
    arguments->first_operands[arguments->command_count] = arguments->operand_count;
}

// Adds a command's name, or an option and its value, to the checksum of what decides the results.
static void add_to_checksum(Arguments *arguments, const char *name, const char *value) {
    static const char without_effect[] =
        "output force skip-existing shard files-from null device jobs allocator max-memory dry-run verify json timing verbose quiet";
    uint32_t *checksum = &arguments->common.request.checksum;
    if (index_among(span_of(name), without_effect) < 0)
        *checksum = (uint32_t)(31 * (31 * (uint64_t)*checksum + path_hash(name)) +
                               path_hash(value ? value : ""));
}

// Returns NULL on failure.
static const Option *take_option(const Parser *parser, Arguments *arguments, StepBoxOptions *given,
                                 const char *word, Token token, Report *report) {
    const Binding *binding = token.binding;
    if (!binding || is_long_name_with_one_dash(parser, word)) {
        refuse_unknown(parser, arguments, word, report);
        return NULL;
    }
    const Option *option = binding->option, *carried = find_option(carried_options, option->name);
    if (token.kind != TOKEN_OPTION) {
        fail_as(report, FAILURE_USAGE, "--%s %s", option->name,
                token.kind == TOKEN_LACKS_VALUE ? "needs a value" : "takes no value");
        return NULL;
    }
    if (carried == option && !arguments->carried_option)
        arguments->carried_option = option->name;
    if (carried)
        given->values[carried - carried_options] = token.value;
    add_to_checksum(arguments, option->name, token.value);
    given->has_rects |= strcmp(option->name, "rects") == 0;
    given->has_each |= strcmp(option->name, "each") == 0;
    return set_option(option, token.value, binding->settings, report) ? option : NULL;
}

static bool add_step(Arguments *arguments, const char *name, Report *report) {
    const Command *command = find_command(name, report);
    if (!command)
        return false;
    const Command *last =
        arguments->command_count ? arguments->commands[arguments->command_count - 1].command : NULL;
    if (last && last->ends_chain)
        return fail_as(report, FAILURE_USAGE,
                       "%s can only be the last step; move --then %s before it", last->name, name);
    if (last && !command->operation)
        return fail_as(report, FAILURE_USAGE,
                       "%s gives text, not images, so it cannot be a step; run it by itself", name);
    if (arguments->command_count == MAX_COMMANDS)
        return fail_as(report, FAILURE_USAGE, "a chain has at most %d steps", MAX_COMMANDS);
    void *settings = calloc(1, command->settings_size + 1);
    if (!settings)
        return fail_out_of_memory(report);
    if (command->defaults)
        memcpy(settings, command->defaults, command->settings_size);
    add_to_checksum(arguments, name, NULL);
    arguments->commands[arguments->command_count++] = (GivenCommand){command, settings};
    return true;
}

void blame_command(const Arguments *arguments, size_t step, Report *report) {
    if (arguments->command_count < 2 || report->failure != FAILURE_USAGE)
        return;
    Report own = *report;
    report->failure = FAILURE_NONE;
    fail_as(report, FAILURE_USAGE, "step %zu, %s: %s", step + 1,
            arguments->commands[step].command->name, own.cause);
}

static bool asks_for_help(const Option *option) {
    return index_among(span_of(option->name), "help help-all") >= 0;
}

// Other tools take the quality after -q, which here means --quiet and would leave it as an input.
static void refuse_quality_after_quiet(const Parser *parser, const char *previous,
                                       const char *operand, Report *report) {
    if (strcmp(previous, "-q") == 0 && is_bound(parser, "quality") && is_quality(operand) &&
        access(operand, F_OK) != 0)
        refuse_quiet_for_quality(operand, report);
}

// This goes on parsing after a failure, since a later --help overrides any error.
static void take_words(int argc, char **argv, const char *command_word, Arguments *arguments,
                       Report *report) {
    Parser parser;
    StepBoxOptions given = {0};
    size_t failed_step = SIZE_MAX;
    start_parser(&parser, arguments);
    Scanner scanner = {.words = argv, .count = argc, .next = 1};
    for (Token token; (token = scan_token(&scanner, &parser)).kind != TOKEN_END;) {
        if (token.kind == TOKEN_OPERAND) {
            if (!scanner.are_options_over)
                refuse_quality_after_quiet(&parser, argv[token.at - 1], token.value, report);
            if (token.value != command_word)
                arguments->operands[arguments->operand_count++] = token.value;
            continue;
        }
        bool was_well = !failed(report);
        const Option *option =
            take_option(&parser, arguments, &given, argv[token.at], token, report);
        if (was_well && !option)
            failed_step = arguments->command_count - 1;
        if (option && asks_for_help(option) && arguments->command_count)
            arguments->asked_about = arguments->commands[arguments->command_count - 1].command;
        if (option && strcmp(option->name, "then") == 0 && arguments->command_count) {
            end_step(arguments, &given, report);
            add_step(arguments, token.value, report);
            start_parser(&parser, arguments);
        }
    }
    end_step(arguments, &given, report);
    if (failed_step != SIZE_MAX)
        blame_command(arguments, failed_step, report);
}

bool parse_arguments(int argc, char **argv, Arguments *arguments, Report *report) {
    *arguments = (Arguments){.common = common_defaults};
    if (argc > 1 && strcmp(argv[1], "help") == 0)
        argv[1] = "--help";
    Parser parser;
    start_parser(&parser, arguments);
    const char *command_word = find_command_word(argc, argv, &parser);
    if (command_word && !add_step(arguments, command_word, report))
        return false;
    arguments->operands = calloc((size_t)argc, sizeof(char *));
    if (!arguments->operands)
        return fail_out_of_memory(report);
    take_words(argc, argv, command_word, arguments, report);
    return !failed(report);
}

void release_arguments(Arguments *arguments) {
    for (const GivenCommand *step = arguments->commands;
         step < arguments->commands + arguments->command_count; step++) {
        if (step->command->release)
            step->command->release(step->settings);
        free(step->settings);
    }
    box_source_close(&arguments->common.carried);
    free(arguments->operands);
}
