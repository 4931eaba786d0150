#include "rects/labels/layout.h"

uint32_t first_ink(Layout *layout, const BoxList *list, uint32_t class_number, Report *report) {
    bool by_class = layout->colours_by_class && class_number != NO_NAME;
    uint32_t colour = by_class ? list->classes.items[class_number].colour : NO_COLOUR;
    if (by_class && layout->colour_order && names_count(layout->colour_order)) {
        uint32_t number = names_find(layout->colour_order, class_name(list, class_number));
        colour = number == NO_NAME ? colour : number % CLASS_COLOUR_COUNT;
    }
    uint16_t *slot = &layout->colour_slots[by_class ? colour : CLASS_COLOUR_COUNT];
    if (!*slot && ARRAY_APPEND(layout->colours, colour, report))
        *slot = (uint16_t)layout->colours.count;
    return (*slot - 1u) * COVERAGE_LEVELS;
}

bool lay_out(Layout *layout, const RectList *rects, const BoxList *list, Report *report) {
    Labels *labels = &layout->labels;
    Area image = area_of_image(labels->shape);
    if (!ARRAY_RESERVE(layout->marks, rects->count * (labels->font ? 2 : 1), report))
        return false;
    for (size_t i = 0; i < rects->count; i++) {
        const Rect *rect = &rects->items[i];
        // A box that is very far out loses its size to rounding, so its position is checked before
        // its size.
        bool is_beyond = rect->area.left > image.right || rect->area.top > image.bottom ||
                         rect->area.right < 0 || rect->area.bottom < 0;
        if (area_is_empty(rect->area) && !is_beyond)
            layout->empty_count++;
        else if (area_is_empty(area_within(rect->area, image)))
            layout->outside_count++;
        else
            layout->marks.items[layout->marks.count++] =
                (Mark){.area = rect->area,
                       .ink = first_ink(layout, list, rect->class_number, report),
                       .coverage_offset = NO_COVERAGE};
    }
    for (size_t i = 0; i < rects->count && labels->font && !failed(report); i++) {
        const Rect *rect = &rects->items[i];
        Mark label;
        if (area_is_empty(area_within(rect->area, image)) ||
            !make_label(labels, rect, class_name(list, rect->class_number), &label, report))
            continue;
        label.ink = first_ink(layout, list, rect->class_number, report);
        layout->marks.items[layout->marks.count++] = label;
    }
    if (labels->left_out)
        add_warning(report,
                    "there is no room for %zu of the labels; use a smaller --font-size, or "
                    "--no-labels",
                    labels->left_out);
    return !failed(report);
}

size_t layout_bytes(const Layout *layout) {
    const Labels *labels = &layout->labels;
    // Each text is stored twice: whole, to be found again, and as it is shown.
    return layout->marks.count * sizeof(Mark) +
           2 * (labels->lines.count * sizeof(LabelLine) + labels->shown.count);
}

void layout_release(Layout *layout) {
    labels_release(&layout->labels);
    free(layout->marks.items);
    free(layout->colours.items);
}
