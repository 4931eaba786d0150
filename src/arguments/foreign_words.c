#include "arguments/foreign_words.h"

#include "arguments/common_options.h"
#include "arguments/option_value.h"

// Some tools have these as commands, and others as options.
static const Hint operations[] = {
    {.words = "rotate rot",
     .goal = "to turn images clockwise by a right angle",
     .advice = "ncvtool transpose --mode rot90"},
    {.words = "flip",
     .goal = "to swap top and bottom (flip-v) or left and right (flip-h)",
     .advice = "ncvtool transpose --mode flip-v"},
    {.words = "flop mirror",
     .goal = "to swap left and right",
     .advice = "ncvtool transpose --mode flip-h"},
    {.words = "thumbnail thumb resize geometry",
     .goal = "to shrink images",
     .advice = "ncvtool resize --fit 256"},
    {.words = "crop extract",
     .goal = "to cut out the part at X,Y,W,H",
     .advice = "ncvtool crop --rect 10,20,100,50"},
    {.words = "grayscale greyscale gray grey",
     .goal = "to make images grey",
     .advice = "ncvtool convert --channels 1"},
    {.words = "identify vipsheader", .goal = "to describe images", .advice = "ncvtool info"},
    {.words = "dzsave", .goal = "to cut Deep Zoom tiles", .advice = "ncvtool pyramid --layout dzi"},
};

// The first hint that suits the command is given.
static const Hint options[] = {
    {.words = "width height",
     .goal = "to give the size of a crop",
     .advice = "--center 640x480",
     .only_for = "crop"},
    {.words = "width height",
     .goal = "to give the size of a new image",
     .advice = "--size 640x480",
     .only_for = "fill"},
    {.words = "width",
     .goal = "to set the width of outlines",
     .advice = "--thickness 3",
     .only_for = "drawrects"},
    {.words = "width max-width",
     .goal = "to shrink images to a width, whatever their height",
     .advice = "ncvtool resize --fit 640x99999"},
    {.words = "height max-height",
     .goal = "to shrink images to a height, whatever their width",
     .advice = "ncvtool resize --fit 99999x480"},
    {.words = "threads workers num-workers processes concurrency parallel",
     .goal = "to set the number of threads",
     .advice = "--jobs 4"},
    {.words = "overwrite clobber",
     .goal = "earlier results are replaced anyway, and to replace inputs or other files too",
     .advice = "--force"},
    {.words = "outdir out-dir output-dir",
     .goal = "to write into a folder",
     .advice = "--output out/"},
    {.words = "Q", .goal = "to set the quality of JPEG or WebP", .advice = "--quality 80"},
    {.words = "cpu no-gpu", .goal = "to run on the CPU alone", .advice = "--device cpu"},
    {.words = "gpu cuda", .goal = "to run on the GPU", .advice = "--device gpu"},
};

// Advice that is a common option suits only the commands that take it.
static bool suits(const Hint *hint, const Command *command) {
    if (hint->only_for)
        return command && strcmp(command->name, hint->only_for) == 0;
    if (!command || command->operation)
        return true;
    char name[32];
    return sscanf(hint->advice, "--%31s", name) == 1 &&
           (find_option(command->options, name) ||
            command_takes(command, find_option(image_options, name)));
}

static const Hint *find_hint(const Hint *hints, size_t count, const char *word,
                             const Command *command) {
    for (const Hint *hint = hints; hint < hints + count; hint++)
        if (index_among(span_of(word), hint->words) >= 0 && suits(hint, command))
            return hint;
    return NULL;
}

const Hint *hint_for_command(const char *name) {
    return find_hint(operations, COUNT_OF(operations), name, NULL);
}

const Hint *hint_for_option(const char *name, const Command *command) {
    const Hint *hint = find_hint(options, COUNT_OF(options), name, command);
    return hint ? hint : find_hint(operations, COUNT_OF(operations), name, command);
}

bool is_quality(const char *text) {
    const Option *option = find_option(image_options, "quality");
    size_t number;
    return take_count(&text, &number) && !*text && number >= (size_t)option->min &&
           number <= (size_t)option->max;
}

bool refuse_quiet_for_quality(const char *number, Report *report) {
    return fail_as(
        report, FAILURE_USAGE,
        "-q means --quiet, and takes no number; to set the quality of JPEG or WebP, use '--quality %s'",
        number);
}
