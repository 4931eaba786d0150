#include "ops/convert.h"

#include "ops/band_choice.h"
#include "ops/sample_map.h"
#include "ops/sample_range.h"
#include "ops/validity.h"

typedef struct {
    Band items[MAX_CHANNELS + 1];
    bool is_filled;
} PictureBands;

// Counting or the survey fills this, and later passes and other threads only read it.
typedef struct {
    Band *bands; // These are the input's, once they are picked and mapped.
    // --channels picks some of those for a picture, and may then repeat its grey.
    PictureBands picture, repeated;
    RangeFinder finder;
    bool is_surveyed;
} InputState;

static bool open_input(const void *settings, InputName name, const Slide *slide, void **state,
                       Report *report) {
    (void)settings, (void)name, (void)slide;
    return (*state = array_of_zeros(1, sizeof(InputState), report)) != NULL;
}

static void close_input(void *opaque) {
    InputState *state = opaque;
    range_release(&state->finder);
    free(state->bands);
    free(state);
}

// Users scale by 1/255 to get floats from 0 to 1, but the type changes only with --type.
static void warn_if_collapsed(const ConvertSettings *settings, SampleType type, Report *report) {
    if (!sample_is_float(type) && settings->scale != 0 &&
        fabs(settings->scale) * sample_full_range(type) < 2.5)
        add_warning(report,
                    "the result stays %s, so this scale leaves hardly any distinct values; "
                    "add --type f32 to keep fractions",
                    sample_type_names[type]);
}

static SampleMap choose_map(const ConvertSettings *settings, const Task *task) {
    const InputState *state = task->input_state;
    SampleMap map = {.kind = settings->normalize   ? MAP_NORMALIZE
                             : settings->rescale   ? MAP_RESCALE
                             : is_affine(settings) ? MAP_AFFINE
                                                   : MAP_CAST,
                     .type =
                         settings->type < 0 ? task->input.whole.type : (SampleType)settings->type,
                     .scale = isnan(settings->scale) ? 1 : settings->scale,
                     .offset = isnan(settings->offset) ? 0 : settings->offset,
                     .clip = isnan(settings->clip) ? 0 : settings->clip,
                     .range = state->is_surveyed ? &state->finder.range : NULL};
    if (settings->rescale && settings->type < 0 && !task->input.metadata.maxval)
        add_warning(task->exec->report, "--rescale changes nothing without --type; to stretch the "
                                        "contrast, use --normalize");
    if (is_affine(settings) && settings->type < 0)
        warn_if_collapsed(settings, map.type, task->exec->report);
    return map;
}

// Changes the band's scale and offset so that its new samples stand for what the old ones did.
static Band mapped_band(Band band, SampleMap map, const Frame *input) {
    if (map.kind == MAP_RESCALE)
        map.scale = sample_full_range(map.type) / (input->metadata.maxval
                                                       ? input->metadata.maxval
                                                       : sample_full_range(input->whole.type));
    if (map.kind == MAP_NORMALIZE || map.scale == 0)
        return (Band){.name = band.name, .role = band.role, .scale = 1, .origin = band.origin};
    if (band.unit || band.scale != 1 || band.offset != 0) {
        band.scale /= map.scale;
        band.offset -= band.scale * map.offset;
    }
    return band;
}

static const Band *bands_of_result(const Task *task, const SampleMap *map, const uint16_t *picks,
                                   size_t count) {
    InputState *state = task->input_state;
    const Metadata *input = &task->input.metadata;
    if (!input->bands && !input->items)
        return NULL;
    if (state->bands)
        return state->bands;
    state->bands = array_of_zeros(count + 1, sizeof(Band), task->exec->report);
    for (size_t i = 0; state->bands && i < count; i++) {
        size_t from = picks ? picks[i] : i;
        state->bands[i] =
            mapped_band(input->bands ? input->bands[from] : (Band){.scale = 1, .origin = from},
                        *map, &task->input);
    }
    // Three bands are picked to be red, green and blue, whatever they were.
    for (size_t i = 0; state->bands && picks && count == 3 && i < count; i++)
        state->bands[i].role = NULL;
    if (state->bands)
        state->bands[count] = (Band){.scale = 1, .origin = NEW_BAND};
    return state->bands;
}

// A picture's roles follow from its channels, so its bands need no word for them.
static const Band *list_picture_bands(PictureBands *list, const Band *bands, const uint16_t *picks,
                                      size_t count) {
    if (!bands)
        return NULL;
    if (list->is_filled)
        return list->items;
    for (size_t i = 0; i < count; i++) {
        list->items[i] = bands[picks[i]];
        list->items[i].role = NULL;
    }
    list->items[count] = (Band){.scale = 1, .origin = NEW_BAND};
    list->is_filled = true;
    return list->items;
}

static void narrow_to_picture(const ConvertSettings *settings, const Task *task, Frame *frame) {
    InputState *state = task->input_state;
    uint16_t picks[MAX_CHANNELS];
    size_t channels = (size_t)settings->channels,
           count = find_picture_bands(frame, channels, picks, task->exec->report);
    if (!count)
        return;
    bool are_all_in_order = count == band_count(frame->whole, frame->metadata.roles);
    for (size_t i = 0; i < count; i++)
        are_all_in_order &= picks[i] == i;
    if (!are_all_in_order) {
        frame->metadata.bands =
            list_picture_bands(&state->picture, frame->metadata.bands, picks, count);
        pick_bands(task->exec, frame, picks, count);
    }
    drop_channels(task->exec, frame, channels, settings->background);
}

static void widen_picture(const ConvertSettings *settings, const Task *task, Frame *frame) {
    InputState *state = task->input_state;
    Metadata *metadata = &frame->metadata;
    if (settings->channels >= 3 && colour_bands(frame->whole, metadata->roles) == 1)
        metadata->bands =
            list_picture_bands(&state->repeated, metadata->bands, (const uint16_t[]){0, 0, 0, 1},
                               metadata->roles.alpha ? 4 : 3);
    add_channels(task->exec, frame, (size_t)settings->channels);
}

// Returns the input with only the bands and channels that are to stay.
static Frame narrow(const ConvertSettings *settings, const Task *task, const SampleMap *map) {
    Frame frame = task->input;
    uint16_t picks[MAX_BANDS];
    size_t count = settings->bands
                       ? parse_band_list(settings->bands, &frame, picks, task->exec->report)
                       : band_count(frame.whole, frame.metadata.roles);
    if (!count)
        return frame;
    frame.metadata.bands = bands_of_result(task, map, settings->bands ? picks : NULL, count);
    if (settings->bands)
        pick_bands(task->exec, &frame, picks, count);
    if (settings->channels)
        narrow_to_picture(settings, task, &frame);
    return frame;
}

// Channels are dropped before the samples are mapped, and added afterwards, so that --normalize
// fills the range with the luma itself, and new alpha is opaque whatever the scale.
static void apply(const void *opaque, Task *task) {
    const ConvertSettings *settings = opaque;
    SampleMap map = choose_map(settings, task);
    Frame frame = narrow(settings, task, &map);
    if (failed(task->exec->report))
        return;
    map_frame(task->exec, &frame, &map);
    if (settings->channels)
        widen_picture(settings, task, &frame);
    if (task->effect == VALUES_MAPPED && !palette_size(&frame))
        frame.metadata.is_categorical = frame.metadata.stays_categorical;
    task->heap_bytes = map.clip > 0 ? RANGE_HEAP_BYTES : 0;
    Result *result = add_result(task, frame.pixels, NO_LEVEL);
    if (result)
        result->frame = frame;
}

static bool survey(const void *opaque, Task *task) {
    const ConvertSettings *settings = opaque;
    InputState *state = task->input_state;
    SampleMap map = choose_map(settings, task);
    RangeRule rule = {.clip = map.clip};
    if (state->is_surveyed)
        return false;
    if (!task->input.pixels.shape.height) {
        state->is_surveyed = !range_end_pass(&state->finder, &rule, task->input.whole.type);
        return !state->is_surveyed;
    }
    Frame frame = narrow(settings, task, &map);
    rule.skipped = skipped_in(&frame.metadata, frame.whole);
    rule.alpha = frame.metadata.roles.alpha;
    if (exec_is_live(task->exec))
        range_take(&state->finder, &rule, &frame.pixels, task->exec->report);
    return true;
}

static Effect effect(const void *opaque, const Metadata *input) {
    const ConvertSettings *settings = opaque;
    (void)input;
    return settings->type >= 0 || settings->channels || settings->bands || is_affine(settings) ||
                   settings->rescale || settings->normalize
               ? VALUES_MAPPED
               : VALUES_PICKED;
}

const Operation convert_operation = {.open_input = open_input,
                                     .close_input = close_input,
                                     .effect = effect,
                                     .apply = apply,
                                     .leaves_input_unchanged = true,
                                     .takes_strips = true};
const Operation normalize_operation = {.open_input = open_input,
                                       .close_input = close_input,
                                       .effect = effect,
                                       .apply = apply,
                                       .leaves_input_unchanged = true,
                                       .takes_strips = true,
                                       .survey = survey};
