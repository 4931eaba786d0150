#include "ops/picture.h"

#include "ops/alpha.h"
#include "ops/convert.h"

static bool open_input(const void *settings, InputName name, const Slide *slide, void **state,
                       Report *report) {
    (void)settings;
    return convert_operation.open_input(NULL, name, slide, state, report);
}

static void close_input(void *state) {
    convert_operation.close_input(state);
}

static void apply(const void *opaque, Task *task) {
    const PictureSettings *settings = opaque;
    const Frame *input = &task->input;
    const Metadata *metadata = &input->metadata;
    if (input->whole.type == SAMPLE_U8 && input->whole.channels == settings->channels &&
        settings->channels <= 3 && metadata->roles.colours == COLOURS_RGB &&
        !metadata->roles.has_mask && !metadata->maxval) {
        add_result(task, input->pixels, NO_LEVEL);
        return;
    }
    // Classes keep their numbers, as far as u8 holds them.
    bool has_classes = metadata->stays_categorical || palette_size(input);
    bool is_deep = settings->keeps_depth && !has_classes &&
                   (input->whole.type != SAMPLE_U8 || metadata->maxval);
    convert_operation.apply(&(ConvertSettings){.type = is_deep ? SAMPLE_F32 : SAMPLE_U8,
                                               .channels = (int64_t)settings->channels,
                                               .rescale = !has_classes,
                                               .scale = NAN,
                                               .offset = NAN,
                                               .clip = NAN,
                                               .background = settings->background},
                            task);
    if (failed(task->exec->report))
        return;
    Frame *result = &task->results.items[task->results.count - 1].frame;
    if (result->metadata.roles.has_mask)
        drop_mask(task->exec, result);
}

const Operation picture_operation = {.open_input = open_input,
                                     .close_input = close_input,
                                     .effect = maps_values,
                                     .apply = apply,
                                     .leaves_input_unchanged = true};
