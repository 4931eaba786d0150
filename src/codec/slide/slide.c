#include "codec/slide/slide.h"

#include <stdio.h>
#include <tiff.h>

#include "codec/flaws.h"
#include "codec/icc.h"
#include "codec/levels.h"
#include "codec/slide/openslide.h"
#include "codec/slide/read.h"
#include "codec/tiff/description.h"
#include "codec/tiff/parts.h"
#include "codec/tiff/resolution.h"
#include "codec/tiff/tags.h"

enum {
    UNSTATED_TILE_SIDE = 512, // Where tiles overlap, they lie on no grid.
    MAX_TILE_SIDE = 1 << 16,
};

// Returns 0 if the slide has no such property.
static double number_property(const SlideHandle *slide, const char *name) {
    const char *text = slide->library->openslide_get_property_value(slide->handle, name);
    return text ? number_at_start((Bytes){(const uint8_t *)text, strlen(text)}) : 0;
}

static size_t tile_side(const SlideHandle *slide, size_t level, const char *side) {
    char name[64];
    snprintf(name, sizeof name, "openslide.level[%zu].tile-%s", level, side);
    double pixels = number_property(slide, name);
    return pixels >= 1 && pixels <= MAX_TILE_SIDE ? (size_t)pixels : UNSTATED_TILE_SIDE;
}

static bool list_levels(Source *source, const SlideHandle *slide, Report *report) {
    int32_t count = slide->library->openslide_get_level_count(slide->handle);
    if (count < 1)
        return fail_corrupt(report, "slide", "it has no level");
    Size *sizes = source_alloc(source, (size_t)count, sizeof *sizes, report);
    if (!sizes)
        return false;
    for (int32_t i = 0; i < count; i++) {
        int64_t width, height;
        slide->library->openslide_get_level_dimensions(slide->handle, i, &width, &height);
        if (width < 1 || height < 1 || width > INT32_MAX || height > INT32_MAX)
            return fail_corrupt(report, "slide", "its level %d has an invalid size", i);
        sizes[i] = (Size){(size_t)width, (size_t)height};
    }
    source->full_size = sizes[0];
    source->overviews = sizes + 1;
    source->overview_count = (size_t)count - 1;
    return true;
}

static bool prepare_level(Source *source, const SlideHandle *slide, Report *report) {
    size_t number = source->options.level;
    Size size = level_size(source, number);
    source->shape = (Shape){size.width, size.height, 3, SAMPLE_U8};
    SlideLevel *level = PARSED(source, SlideLevel);
    level->downsample =
        slide->library->openslide_get_level_downsample(slide->handle, (int32_t)number);
    const char *const *others = slide->library->openslide_get_associated_image_names(slide->handle);
    while (others[level->other_picture_count])
        level->other_picture_count++;
    slide_plan_cells(source,
                     (Size){tile_side(slide, number, "width"), tile_side(slide, number, "height")});
    return check_stated_size(source, 0, 0, report);
}

// OpenSlide 3.4 gives no colour profile, so that of a TIFF is taken from its tags.
static bool find_profile(Source *source, Report *report) {
    if (!tiff_has_signature(source->file))
        return true;
    Survey survey;
    if (tiff_survey_parts(source->file, &survey, report))
        for (size_t i = 0; i < survey.count && !source->metadata.profile.icc_bytes; i++)
            if (survey.outlines[i].part == PART_PAGE)
                source->metadata.profile = profile_from_icc(
                    tiff_find_tag(source->file, survey.outlines[i].offset, TIFFTAG_ICCPROFILE)
                        .values,
                    source->shape);
    tiff_survey_close(&survey);
    return !failed(report);
}

static bool open_slide(Source *source, Report *report) {
    SlideHandle slide;
    if (slide_handle_open(&slide, source, report) && list_levels(source, &slide, report) &&
        check_level_exists(source, report) && prepare_level(source, &slide, report)) {
        source->shape = resized(source->shape, source->full_size.width, source->full_size.height);
        source->metadata.resolution = resolution_of(
            MICRONS_IN_METRE / number_property(&slide, OPENSLIDE_PROPERTY_NAME_MPP_X),
            MICRONS_IN_METRE / number_property(&slide, OPENSLIDE_PROPERTY_NAME_MPP_Y));
        source->metadata.is_on_glass = true;
        source->scan_corner =
            (ScanCorner){number_property(&slide, OPENSLIDE_PROPERTY_NAME_BOUNDS_X),
                         number_property(&slide, OPENSLIDE_PROPERTY_NAME_BOUNDS_Y)};
        find_profile(source, report);
    }
    slide_handle_close(&slide);
    return !failed(report);
}

static bool has_no_signature(Bytes file) {
    (void)file;
    return false;
}

static size_t count_pictures(const Source *source) {
    return 1 + PARSED(source, const SlideLevel)->other_picture_count + (source->options.level > 0);
}

const Codec slide_codec = {
    .name = "slide",
    .title = "OpenSlide's slides",
    .other_extensions =
        (const char *const[]){"ndpi", "mrxs", "scn", "bif", "vms", "vmu", "svslide", "czi", NULL},
    .rank = 90,
    .has_signature = has_no_signature,
    .open = open_slide,
    .opens_file_itself = true,
    .decode = slide_decode,
    .plan_strips = slide_plan_strips,
    .open_strips = slide_open_strips,
    .count_pages = count_pictures,
    .stand_in = "tif",
};
REGISTER_CODEC(slide_codec);
