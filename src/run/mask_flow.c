#include "run/mask_flow.h"

#include <math.h>

ReadOptions mask_read_options(const Job *job) {
    const Request *request = &job->request;
    const ReadOptions *images = &request->read;
    double fill = fmin(fmax(request->mask_fill.numbers[0], 0), UINT8_MAX);
    return (ReadOptions){.max_pixels = images->max_pixels,
                         .max_streamed_pixels = request->level ? DEFAULT_MAX_STREAMED_PIXELS
                                                               : images->max_streamed_pixels,
                         .page_choice = request->takes_all_pages ? PAGE_NUMBERED : PAGE_ONLY,
                         .is_categorical = true,
                         .palette_index = true,
                         .min_palette_size =
                             job->declared.results.may_be_padded ? (size_t)rint(fill) + 1 : 0,
                         .ignore_orientation = images->ignore_orientation,
                         .is_strict = images->is_strict};
}

// Masks have the full picture's size, so they are first brought to that of the level that is read.
static void begin_at_level(MaskFlow *masks) {
    masks->to_level = (ResizeSettings){.filter = RESIZE_BY_NEAREST,
                                       .mode = MODE_DUE,
                                       .count = 1,
                                       .max_pixels = masks->read.max_pixels};
    memmove(masks->steps + 1, masks->steps, masks->flow.step_count++ * sizeof(Step));
    masks->steps[0] = (Step){.operation = &resize_operation, .settings = &masks->to_level};
}

bool mask_flow_open(MaskFlow *masks, const Job *job, const Flow *images, Report *report) {
    Flow *flow = &masks->flow;
    *flow = *images;
    flow->steps = masks->steps;
    flow->step_count = 0;
    flow->format = job->request.packing == PACKING_STACK ? images->format : NULL;
    flow->keeps_format = flow->write.lossless_webp = true;
    flow->background = NULL;
    flow->advance = NULL;
    flow->slides = (SlideWork){0};
    if (flow->write.tiff_compression == TIFF_JPEG)
        flow->write.tiff_compression = TIFF_DEFLATE;
    masks->read = mask_read_options(job);
    for (size_t i = 0; i < job->step_count; i++) {
        Step step = job->steps[i];
        const Operation *operation = step.operation;
        if (operation->adapt_to_masks) {
            void *own = masks->own_settings[i] =
                array_of_zeros(1, operation->settings_size, report);
            if (!own)
                return false;
            step.settings = memcpy(own, step.settings, operation->settings_size);
            operation->adapt_to_masks(own, &job->request.mask_fill);
        }
        if (operation->moves_pixels)
            masks->steps[flow->step_count++] = step;
    }
    if (job->request.level && !(flow->step_count && masks->steps[0].operation->level_need))
        begin_at_level(masks);
    return true;
}

void mask_flow_close(MaskFlow *masks) {
    for (size_t i = 0; i < MAX_STEPS; i++)
        free(masks->own_settings[i]);
}
