#include "ops/drawing.h"

#include "kernels/planes.h"
#include "ops/conversion.h"
#include "ops/inks.h"

int64_t auto_thickness(Shape shape) {
    return (text_size_for(shape) + 3) / 7;
}

static int64_t thickness_for(const Style *style, Shape shape) {
    return style->thickness ? style->thickness : auto_thickness(shape);
}

static size_t ramp_bytes(Shape shape) {
    return COVERAGE_LEVELS * pixel_bytes(shape);
}

static void mix_all_inks(const Style *style, DrawingPlan *plan, unsigned maxval, Report *report) {
    const Layout *layout = &plan->layout;
    plan->inks = array_of_zeros(layout->colours.count, ramp_bytes(plan->shape), report);
    for (size_t i = 0; plan->inks && i < layout->colours.count; i++) {
        Value value = style->colour;
        uint32_t colour = layout->colours.items[i];
        if (colour != NO_COLOUR) {
            Rgb rgb = style->palette ? style->palette[colour % style->palette_size]
                                     : class_colour(colour);
            value = value_of_colour(rgb.red, rgb.green, rgb.blue);
        }
        mix_inks(&value, plan->shape, maxval, plan->inks + i * ramp_bytes(plan->shape), report);
    }
}

// Tints come first, so that none dims a keypoint.
static void plan_figures(const Style *style, const ImageBoxes *image, const Boxes *boxes,
                         const Frame *frame, DrawingPlan *plan, Report *report) {
    Cutouts *cutouts = &plan->cutouts;
    int64_t thickness = style->thickness < FILLED ? style->thickness : 0,
            suited = auto_thickness(frame->whole);
    cutouts->stroke_width = (double)clamp_edge(thickness > 1 ? thickness : suited, 1, 1000);
    Cutout *all = array_of_zeros(boxes->count, sizeof *all, report);
    for (size_t i = 0; all && i < boxes->count; i++) {
        const Box *box = &boxes->items[i];
        if (box->figure == NO_FIGURE)
            continue;
        const BoxList *list = image->list;
        all[i] = (Cutout){
            .figure = follow_figure_of(image, box, &frame->placement, &cutouts->figures, report),
            .ink = first_ink(&plan->layout, list, box->class_number, report),
            .bones = class_bones_text(list, box->class_number)};
        if (style->opacity > 0)
            add_cutout(cutouts, all[i], frame->whole, report);
    }
    for (size_t i = 0; all && i < boxes->count; i++) {
        all[i].is_stroked = true;
        add_cutout(cutouts, all[i], frame->whole, report);
    }
    free(all);
}

// Marks go into the colour channels and an alpha that follows them, and leave other bands alone.
static Shape canvas_of(const Frame *frame) {
    Roles roles = frame->metadata.roles;
    size_t colours = painted_bands(frame->whole, roles);
    return with_channels(frame->whole, colours + (roles.alpha == colours));
}

bool plan_drawing(const Style *style, const BoxSource *source, const ImageBoxes *boxes,
                  const Frame *frame, DrawingPlan *plan, Report *report) {
    Shape shape = canvas_of(frame);
    *plan = (DrawingPlan){.shape = shape,
                          .layout = {.labels = {.font = style->font,
                                                .shape = shape,
                                                .size = (int)style->font_size,
                                                .stay_apart = style->keeps_labels_apart},
                                     .colours_by_class = style->colours_by_class,
                                     .colour_order = &style->palette_order}};
    bool is_moved = frame->placement.is_moved;
    Boxes followed = {0};
    const Boxes *shown = is_moved ? &followed : &boxes->boxes;
    RectList rects = {0};
    if ((!is_moved ||
         follow_boxes(boxes, &frame->placement, style->min_visible, &followed, report)) &&
        box_source_rects(source, shown, &rects, report) &&
        lay_out(&plan->layout, &rects, boxes->list, report)) {
        if (style->draws_figures)
            plan_figures(style, boxes, shown, frame, plan, report);
        // Grey becomes RGB only where that moves no other band.
        if (rects.count && colour_channels(shape) == 1 && style->colour.channels > 2 &&
            shape.channels == band_count(frame->whole, frame->metadata.roles))
            plan->shape.channels += 2;
        mix_all_inks(style, plan, frame->metadata.maxval, report);
    }
    free(followed.items);
    free(rects.items);
    return !failed(report);
}

void drawing_plan_release(DrawingPlan *plan) {
    layout_release(&plan->layout);
    cutouts_release(&plan->cutouts);
    free(plan->inks);
}

static bool reaches_into(Mark mark, const Frame *strip) {
    return mark.area.bottom > (int64_t)strip->top &&
           mark.area.top < (int64_t)(strip->top + strip->pixels.shape.height);
}

static size_t coverage_bytes_of(Mark mark) {
    return mark.coverage_offset == NO_COVERAGE
               ? 0
               : (size_t)((mark.area.right - mark.area.left) * (mark.area.bottom - mark.area.top));
}

// Marks, inks and coverage lie in one block, so that a GPU gets them in one copy.
static Drawing stage_drawing(Executor *exec, const DrawingPlan *plan, const Frame *strip,
                             int64_t thickness) {
    const Layout *layout = &plan->layout;
    size_t count = 0, own_bytes = 0;
    for (size_t i = 0; i < layout->marks.count; i++)
        if (reaches_into(layout->marks.items[i], strip))
            count++, own_bytes += coverage_bytes_of(layout->marks.items[i]);
    if (!count)
        return (Drawing){0};
    // Labels with the same text share a coverage map, unless the strip's own copies take less room.
    bool shares = own_bytes >= layout->labels.coverage_bytes;
    size_t inks_at = count * sizeof(Mark);
    size_t coverage_at = inks_at + layout->colours.count * ramp_bytes(plan->shape);
    size_t bytes = coverage_at + min_size(own_bytes, layout->labels.coverage_bytes);
    uint8_t *staged = exec_alloc(exec_host(exec), bytes);
    if (exec_is_live(exec)) {
        Mark *next = (Mark *)staged;
        for (size_t i = 0, offset = 0; i < layout->marks.count; i++) {
            Mark mark = layout->marks.items[i];
            if (!reaches_into(mark, strip))
                continue;
            if (!shares && mark.coverage_offset != NO_COVERAGE) {
                label_render(&layout->labels, mark, staged + coverage_at + offset, exec->report);
                mark.coverage_offset = (uint32_t)offset;
                offset += coverage_bytes_of(mark);
            }
            mark.area.top -= (int64_t)strip->top;
            mark.area.bottom -= (int64_t)strip->top;
            *next++ = mark;
        }
        memcpy(staged + inks_at, plan->inks, coverage_at - inks_at);
        if (shares)
            labels_render(&layout->labels, staged + coverage_at, exec->report);
    }
    const uint8_t *block = exec_upload(exec, staged, bytes);
    return (Drawing){.marks = (const Mark *)block,
                     .mark_count = count,
                     .thickness = thickness,
                     .inks = block + inks_at,
                     .coverage = block + coverage_at};
}

// Stencils, inks and bits lie in one block too. Only the first ink of each colour is needed.
static Tinting stage_tinting(Executor *exec, const DrawingPlan *plan, const Frame *strip,
                             double opacity) {
    const Cutouts *cutouts = &plan->cutouts;
    int64_t top = (int64_t)strip->top;
    Area rows = {0, top, (int64_t)plan->shape.width, top + (int64_t)strip->pixels.shape.height};
    size_t count = 0, words = 0, max_words = 0, ink_bytes = pixel_bytes(plan->shape);
    for (size_t i = 0; i < cutouts->cutouts.count; i++) {
        size_t own = stencil_words(area_within(cutouts->cutouts.items[i].area, rows));
        count += own > 0, words += own, max_words = max_size(max_words, own);
    }
    if (!count)
        return (Tinting){0};
    size_t inks_at = count * sizeof(Stencil);
    size_t words_at = inks_at + round_up(plan->layout.colours.count * ink_bytes, sizeof(uint32_t));
    size_t bytes = words_at + words * sizeof(uint32_t);
    uint8_t *staged = exec_alloc(exec_host(exec), bytes);
    uint32_t *scratch = exec_alloc(exec_host(exec), max_words * sizeof *scratch);
    if (exec_is_live(exec)) {
        memset(scratch, 0, max_words * sizeof *scratch);
        for (size_t i = 0; i < plan->layout.colours.count; i++)
            memcpy(staged + inks_at + i * ink_bytes, plan->inks + i * ramp_bytes(plan->shape),
                   ink_bytes);
        Stencil *next = (Stencil *)staged;
        for (size_t i = 0, word = 0; i < cutouts->cutouts.count; i++) {
            const Cutout *cutout = &cutouts->cutouts.items[i];
            Area area = area_within(cutout->area, rows);
            if (area_is_empty(area))
                continue;
            cut_stencil(cutouts, cutout, area, (uint32_t *)(staged + words_at) + word, scratch);
            *next++ = (Stencil){.area = {area.left, area.top - top, area.right, area.bottom - top},
                                .first_word = word,
                                .ink = cutout->ink / COVERAGE_LEVELS,
                                .opacity = cutout->is_stroked ? OPAQUE
                                                              : (uint32_t)lround(opacity * OPAQUE)};
            word += stencil_words(area);
        }
    }
    const uint8_t *block = exec_upload(exec, staged, bytes);
    return (Tinting){.stencils = (const Stencil *)block,
                     .stencil_count = count,
                     .words = (const uint32_t *)(block + words_at),
                     .inks = block + inks_at};
}

void draw_plan(const Style *style, const DrawingPlan *plan, Task *task) {
    const Layout *layout = &plan->layout;
    const Cutouts *cutouts = &plan->cutouts;
    Executor *exec = task->exec;
    Image input = task->input.pixels;
    size_t drawn = canvas_of(&task->input).channels, others = input.shape.channels - drawn;
    Image canvas = take_channels(exec, &input, 0, drawn);
    Image image = rechannel_image(exec, &canvas, plan->shape.channels);
    Tinting tinting = stage_tinting(exec, plan, &task->input, style->opacity);
    Drawing drawing =
        stage_drawing(exec, plan, &task->input, thickness_for(style, task->input.whole));
    if (tinting.stencil_count)
        KERNELS(exec, tint)->tint(exec, &image, &tinting);
    if (drawing.mark_count)
        KERNELS(exec, drawrects)->draw(exec, &image, &drawing);
    size_t added = plan->shape.channels - drawn;
    if (others) {
        Image all =
            added ? exec_alloc_image(exec, with_channels(input.shape, input.shape.channels + added))
                  : input;
        copy_channels(exec, &image, 0, &all, 0, image.shape.channels);
        copy_channels(exec, &input, drawn, &all, image.shape.channels, added ? others : 0);
        image = all;
    }
    // A palette survives only if all that is drawn is an index, which tints and labels are not.
    if (!added && !layout->labels.coverage_bytes && !cutouts->cutouts.count &&
        (layout->marks.count ? plan->inks[0] : 0) < palette_size(&task->input))
        task->effect = VALUES_PAINTED;
    Result *result = add_result(task, image, NO_LEVEL);
    if (result && added) {
        Metadata *metadata = &result->frame.metadata;
        metadata->roles.colours = COLOURS_RGB;
        metadata->roles.alpha += metadata->roles.alpha ? added : 0;
        forget_bands(metadata);
    }
    task->heap_bytes = layout_bytes(layout) + cutouts->figures.points.count * sizeof(Point) +
                       cutouts->cutouts.count * sizeof(Cutout);
}
