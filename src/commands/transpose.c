#include "ops/transpose.h"
#include "commands/command.h"

static const char *const mode_names[] = {
    "transpose", "transverse", "rot90", "rot180", "rot270", "flip-h", "flip-v", NULL,
};

typedef TransposeSettings Settings;

static const Option options[] = {
    OPTION("mode", CHOICE, mode, .choices = mode_names,
           .help = "how to turn or flip; rotations are clockwise (transpose)"),
    OPTION("type", CHOICE, type, .choices = sample_type_names,
           .help = "also cast to this sample type, rounding and clamping"),
    OPTION("chance", NUMBER, probability, .value_name = "P",
           .help = "turn or flip each input only with this probability (1)"),
    {0},
};

static bool prepare(void *opaque, Invocation *invocation, Report *report) {
    TransposeSettings *settings = opaque;
    settings->chance = invocation->chance;
    return (settings->probability >= 0 && settings->probability <= 1) ||
           fail_as(report, FAILURE_USAGE, "--chance takes a probability from 0 to 1, not %g",
                   settings->probability);
}

static const Command transpose_command = {
    .name = "transpose",
    .summary = "swap rows and columns, rotate or flip",
    .usage = "[OPTION]... INPUT...",
    .examples = "ncvtool transpose in.png\n"
                "ncvtool transpose photos/ --mode rot90 -o upright/\n"
                "ncvtool transpose depth.png --mode flip-v --type f32 -o depth.pfm",
    .options = options,
    .defaults = &(const TransposeSettings){.type = TYPE_OF_INPUT, .probability = 1},
    .settings_size = sizeof(TransposeSettings),
    .prepare = prepare,
    .operation = &transpose_operation,
};
REGISTER_COMMAND(transpose_command);
