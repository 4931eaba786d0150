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
    {0},
};

static const Command transpose_command = {
    .name = "transpose",
    .summary = "swap rows and columns, rotate or flip",
    .usage = "[OPTION]... INPUT...",
    .examples = "ncvtool transpose in.png\n"
                "ncvtool transpose photos/ --mode rot90 -o upright/\n"
                "ncvtool transpose depth.png --mode flip-v --type f32 -o depth.pfm",
    .options = options,
    .defaults = &(const TransposeSettings){.type = TYPE_OF_INPUT},
    .settings_size = sizeof(TransposeSettings),
    .operation = &transpose_operation,
};
REGISTER_COMMAND(transpose_command);
