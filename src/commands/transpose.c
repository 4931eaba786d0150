#include "kernels/transpose.h"

#include "commands/command.h"
#include "ops/conversion.h"

enum {
    TYPE_OF_INPUT = -1,
};

typedef struct {
    int mode;
    int type;
} TransposeSettings;

static const char *const mode_names[] = {
    "transpose", "transverse", "rot90", "rot180", "rot270", "flip-h", "flip-v", NULL,
};
static const Orientation mode_orientations[] = {
    ORIENT_TRANSPOSE, ORIENT_TRANSVERSE, ORIENT_ROT90,  ORIENT_ROT180,
    ORIENT_ROT270,    ORIENT_FLIP_H,     ORIENT_FLIP_V,
};

static void apply(const void *untyped_settings, Task *task) {
    const TransposeSettings *settings = untyped_settings;
    Executor *exec = task->exec;
    SampleType input_type = task->input.pixels.shape.type;
    SampleType type = settings->type == TYPE_OF_INPUT ? input_type : (SampleType)settings->type;
    Orientation orientation = mode_orientations[settings->mode];

    // The narrower of the two types is the one that gets moved.
    bool casts_first = sample_bytes(type) < sample_bytes(input_type);
    Image source = casts_first ? cast_image(exec, &task->input.pixels, type) : task->input.pixels;
    Image target = exec_alloc_image(exec, oriented(source.shape, orientation));
    KERNELS(exec, transpose)->orient(exec, &source, &target, orientation);
    Result *result = add_result(task, cast_image(exec, &target, type), NO_LEVEL);
    if (result)
        placement_orient(&result->frame.placement, source.shape, orientation);
    task->keeps_profile = task->keeps_maxval = task->keeps_palette = type == input_type;
}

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
    .operation = &(const Operation){.apply = apply, .only_reads = true},
};
REGISTER_COMMAND(transpose_command);
