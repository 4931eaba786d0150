#include "commands/operands.h"

#include "base/paths.h"

bool check_last_operand_is_no_output(char *const *operands, size_t count, Report *report) {
    if (count != 2 || is_missing(operands[0]) || !is_missing(operands[1]))
        return true;
    const char *last = operands[1];
    bool lacks_slash = *path_name(last) && !*path_extension(last);
    return fail_as(report, FAILURE_USAGE,
                   "the input %s does not exist; if it is meant as the output, use '-o %s%s'", last,
                   last, lacks_slash ? "/" : "");
}
