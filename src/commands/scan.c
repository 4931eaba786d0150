#include "ops/scan.h"
#include "commands/command.h"

static const char *const axis_names[] = {"xy", "x", "y", "flat", NULL};
static const char *const operation_names[] = {"sum", "min", "max", NULL};

static bool prepare(void *untyped_settings, Invocation *invocation, Report *report) {
    (void)invocation;
    const ScanSettings *settings = untyped_settings;
    const char *for_sums = settings->squared                      ? "--squared"
                           : settings->pad                        ? "--pad"
                           : settings->type != TYPE_BY_WORST_CASE ? "--type"
                                                                  : NULL;
    if (for_sums && settings->operation != SCAN_SUM)
        return fail_as(report, FAILURE_USAGE, "%s is for sums, not --op %s; leave one out",
                       for_sums, operation_names[settings->operation]);
    if (settings->pad && settings->axis != AXIS_XY)
        return fail_as(report, FAILURE_USAGE,
                       "--pad is for the integral image, not --axis %s; use --exclusive instead",
                       axis_names[settings->axis]);
    if (settings->pad && settings->exclusive)
        return fail_as(report, FAILURE_USAGE,
                       "the table of --pad already starts with zeros; leave out --exclusive");
    return true;
}

typedef ScanSettings Settings;

static const Option options[] = {
    OPTION("axis", CHOICE, axis, .choices = axis_names,
           .help = "scan along both axes, along rows, down columns, or in reading order (xy)"),
    OPTION("op", CHOICE, operation, .choices = operation_names,
           .help = "the operation to accumulate (sum)"),
    OPTION("squared", FLAG, squared, .help = "sum the squares of the samples"),
    OPTION("exclusive", FLAG, exclusive,
           .help = "make an exclusive scan, in which a sample does not count towards its own"
                   " result"),
    OPTION("pad", FLAG, pad,
           .help = "give the integral image a zero first row and column, as OpenCV does"),
    OPTION("type", CHOICE, type, .choices = sample_type_names,
           .help = "the type of the sums; one that could overflow is refused"),
    {0},
};

static const Command scan_command = {
    .name = "scan",
    .summary = "compute integral images, and running sums, minima and maxima",
    .usage = "[OPTION]... INPUT...",
    .examples = "ncvtool scan in.png\n"
                "ncvtool scan depth.png --pad --squared -o squares.npy\n"
                "ncvtool scan in.png --axis x --op max -o streaks.png",
    .options = options,
    .defaults = &(const ScanSettings){.type = TYPE_BY_WORST_CASE},
    .settings_size = sizeof(ScanSettings),
    .prepare = prepare,
    .operation = &scan_operation,
};
REGISTER_COMMAND(scan_command);
