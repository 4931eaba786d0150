#include "ops/convert.h"
#include "commands/command.h"
#include "ops/band_choice.h"

enum {
    PROFILE_SRGB,
    PROFILE_NONE
};

static const char *const profile_names[] = {"srgb", "none", NULL};

typedef ConvertSettings Settings;

static const Option options[] = {
    OPTION("type", CHOICE, type, .help = "the result's type (default: the input's)",
           .choices = sample_type_names),
    OPTION("scale", NUMBER, scale, .value_name = "A",
           .help = "multiply each sample by A (default: 1)"),
    OPTION("offset", NUMBER, offset, .value_name = "B", .help = "then add B (default: 0)"),
    OPTION("rescale", FLAG, rescale, .help = "map the input type's full range to that of --type"),
    OPTION("normalize", FLAG, normalize,
           .help = "map the least and greatest colour samples to the full range"),
    OPTION("clip", NUMBER, clip, .value_name = "P",
           .help = "let --normalize leave out P percent of the samples at each end"),
    OPTION("bands", TEXT, bands, .value_name = "LIST",
           .help = "keep these bands, by number from 0 or by name, such as 3,2,1"),
    OPTION("profile", CHOICE, profile, .choices = profile_names,
           .help = "convert the colours to sRGB, or drop the input's profile and keep the "
                   "samples"),
    OPTION("channels", INTEGER, channels, .value_name = "N",
           .help = "1 grey, 2 grey and alpha, 3 RGB, 4 RGBA", .min = 1, .max = MAX_CHANNELS),
    {0},
};

static bool prepare(void *opaque, Invocation *invocation, Report *report) {
    ConvertSettings *settings = opaque;
    settings->background = invocation->request->background;
    invocation->declared->inputs.wants_srgb |= settings->profile == PROFILE_SRGB;
    invocation->declared->inputs.wants_no_profile |= settings->profile == PROFILE_NONE;
    if (!isnan(settings->clip) &&
        (!settings->normalize || settings->clip < 0 || settings->clip >= 50))
        return fail_as(report, FAILURE_USAGE,
                       "--clip goes with --normalize, and takes a percentage from 0 to below 50");
    if (settings->bands &&
        !parse_band_list(settings->bands, NULL, (uint16_t[MAX_BANDS]){0}, report))
        return false;
    if (settings->normalize)
        invocation->steps[0].operation = &normalize_operation;
    if (is_affine(settings) + settings->rescale + settings->normalize > 1)
        return fail_as(report, FAILURE_USAGE,
                       "--rescale, --normalize and --scale or --offset each decide the values; "
                       "give one of them");
    return true;
}

static const Command convert_command = {
    .name = "convert",
    .summary = "change the sample type, range, channels or file format",
    .usage = "INPUT... [--type T] [--scale A] [--offset B] [--channels N]\n"
             "INPUT... [--type T] --rescale|--normalize [--channels N]",
    .examples = "ncvtool convert photo.png -o photo.jpg\n"
                "ncvtool convert photo.png --channels 1 -o grey.png\n"
                "ncvtool convert depth.png --type f32 --scale 0.001 -o metres.pfm\n"
                "ncvtool convert depth.png --type u8 --normalize -o preview.png",
    .options = options,
    .defaults = &(
        const ConvertSettings){.type = -1, .scale = NAN, .offset = NAN, .clip = NAN, .profile = -1},
    .settings_size = sizeof(ConvertSettings),
    .prepare = prepare,
    .operation = &convert_operation,
};
REGISTER_COMMAND(convert_command);
