#include "ops/copy.h"
#include "commands/side_image.h"

typedef CopySettings Settings;

static const Option options[] = {
    MASK_OPTIONS,
    OPTION("onto", PATH, onto_path, .value_name = "IMAGE",
           .help = "take the pixels that are not selected from this image (default: 0)"),
    {0},
};

static size_t greatest_byte(const Image *image) {
    size_t greatest = 0;
    for (size_t y = 0; y < image->shape.height; y++)
        for (size_t x = 0; x < row_bytes(image->shape); x++)
            greatest = max_size(greatest, image_row(image, y)[x]);
    return greatest;
}

static bool prepare(void *opaque, Invocation *invocation, Report *report) {
    CopySettings *settings = opaque;
    if (!settings->mask.path)
        return fail_as(report, FAILURE_USAGE,
                       "copy needs --mask IMAGE; to copy whole images, use convert");
    if (!load_mask(&settings->mask, &settings->mask_memory, invocation, report) ||
        !settings->onto_path)
        return !failed(report);
    Frame onto = load_side_image(settings->onto_path, &settings->onto_memory, invocation, report);
    settings->onto = onto.pixels;
    settings->onto_has_mask = onto.metadata.roles.has_mask;
    settings->greatest_onto_index =
        invocation->request->read.palette_index ? greatest_byte(&settings->onto) : SIZE_MAX;
    return !failed(report);
}

static void release(void *opaque) {
    CopySettings *settings = opaque;
    allocator_unwind(&settings->onto_memory, 0);
    allocator_unwind(&settings->mask_memory, 0);
}

static const Command copy_command = {
    .name = "copy",
    .summary = "copy the pixels that a mask selects, onto black or another image",
    .usage = "INPUT... --mask IMAGE [--onto IMAGE]",
    .examples = "ncvtool copy photo.png --mask mask.png\n"
                "ncvtool copy photo.png --mask mask.png --onto backdrop.png -o composite.png",
    .options = options,
    .defaults = &(const CopySettings){.onto_path = NULL},
    .settings_size = sizeof(CopySettings),
    .prepare = prepare,
    .operation = &copy_operation,
    .release = release,
};
REGISTER_COMMAND(copy_command);
