#include "arguments/commands.h"

#include <string.h>

#include "arguments/foreign_words.h"
#include "arguments/spelling.h"

DECLARE_REGISTRY(ncv_commands, Command);

const Command *command_after(const Command *previous) {
    const Command *next = NULL;
    for (size_t i = 0; i < REGISTRY_COUNT(ncv_commands); i++) {
        const Command *command = REGISTRY_ITEMS(ncv_commands)[i];
        if ((!previous || strcmp(command->name, previous->name) > 0) &&
            (!next || strcmp(command->name, next->name) < 0))
            next = command;
    }
    return next;
}

const Command *find_command(const char *name, Report *report) {
    Suggestion suggestion = {.typed = name};
    for (const Command *command = NULL; (command = command_after(command));) {
        if (strcmp(command->name, name) == 0)
            return command;
        consider(&suggestion, command->name);
    }
    const Hint *hint = hint_for_command(name);
    if (hint)
        fail_as(report, FAILURE_USAGE, "unknown command '%s'; %s, use '%s'", name, hint->goal,
                hint->advice);
    if (suggestion.nearest)
        fail_as(report, FAILURE_USAGE, "unknown command '%s'; did you mean '%s'?", name,
                suggestion.nearest);
    fail_as(report, FAILURE_USAGE, "unknown command '%s'; see 'ncvtool --help'", name);
    return NULL;
}
