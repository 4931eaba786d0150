#include "rects/labels/labels.h"

#include <math.h>
#include <stdio.h>

enum {
    MIN_SIZE = 9,
    GREATEST_SIZE = 1000,
    MAX_CLASS_BYTES = 200,
    MAX_TEXT_BYTES = MAX_CLASS_BYTES + 64,
    MAX_COVERAGE_BYTES = 256 << 20,
    // A label that must not hide another may move this many lines from its box.
    FARTHEST_LINE = 3,
    // Only this many labels avoid each other, since each is compared with all before it.
    MAX_DODGED_LABELS = 400,
};

static const char ellipsis[] = "\xe2\x80\xa6";

// A picture is viewed scaled to fit a window or a page, so the text size grows with the picture.
int text_size_for(Shape shape) {
    double shorter = (double)min_size(shape.width, shape.height);
    double side = fmin(sqrt((double)shape.width * (double)shape.height), 3 * shorter);
    return (int)fmin(fmax(round(4 + side / 64), MIN_SIZE), GREATEST_SIZE);
}

static size_t padding_of(const Labels *labels) {
    return ((size_t)labels->size + 2) / 4;
}

static Span compose(char text[MAX_TEXT_BYTES], Span class_text, uint32_t track, double score) {
    size_t length = min_size(class_text.length, MAX_CLASS_BYTES);
    memcpy(text, class_text.start, length);
    if (track != NO_TRACK)
        length += (size_t)snprintf(text + length, MAX_TEXT_BYTES - length, " #%u", track);
    if (!isnan(score))
        length += (size_t)snprintf(text + length, MAX_TEXT_BYTES - length,
                                   fabs(score) < 10 ? " %.2f" : " %.4g", score);
    return trimmed((Span){text, length});
}

// Shortens `text` until it fits the image: first to the class alone, then with an ellipsis.
static size_t fit(Labels *labels, Span *text, size_t class_length, char buffer[MAX_TEXT_BYTES],
                  Report *report) {
    size_t room = labels->shape.width - min_size(labels->shape.width, 2 * padding_of(labels));
    for (Span tried = *text;; tried.length = class_length) {
        Span rest = tried;
        size_t width = font_fit(labels->font, labels->size, &rest, room, report);
        if (!rest.length) {
            *text = tried;
            return width;
        }
        if (!class_length || tried.length <= class_length)
            break;
    }
    Span dots = span_of(ellipsis), rest = *text;
    size_t dots_width = font_fit(labels->font, labels->size, &dots, room, report);
    size_t width = font_fit(labels->font, labels->size, &rest, room - dots_width, report);
    size_t kept = text->length - rest.length;
    if (dots.length || !kept)
        return 0;
    memcpy(buffer, text->start, kept);
    memcpy(buffer + kept, ellipsis, sizeof ellipsis);
    *text = (Span){buffer, kept + sizeof ellipsis - 1};
    return width + dots_width;
}

static LabelLine set_line(Labels *labels, Span text, size_t class_length, Report *report) {
    char shortened[MAX_TEXT_BYTES];
    size_t text_width = fit(labels, &text, class_length, shortened, report);
    LabelLine line = {.start = labels->shown.count,
                      .length = text.length,
                      .width = text_width + 2 * padding_of(labels),
                      .coverage_offset = labels->coverage_bytes};
    size_t end = line.coverage_offset + line.width * labels->height;
    if (!text_width || labels->height > labels->shape.height || end > MAX_COVERAGE_BYTES ||
        !ARRAY_RESERVE(labels->shown, text.length, report))
        return (LabelLine){.coverage_offset = line.coverage_offset};
    memcpy(labels->shown.items + line.start, text.start, text.length);
    labels->shown.count += text.length;
    labels->coverage_bytes = end;
    return line;
}

static int64_t overlap_with_others(const Labels *labels, Area area) {
    int64_t pixels = 0;
    for (size_t i = 0; i < labels->placed.count; i++) {
        Area shared = area_within(labels->placed.items[i], area);
        pixels += (shared.right - shared.left) * (shared.bottom - shared.top);
    }
    return pixels;
}

// Chooses a label's area. It goes above the box's left corner if that is free, or else at the
// corner where it hides the least of the earlier labels. Outside the box is better than inside,
// where it would hide the object.
static Area place_label(Labels *labels, Area box, int64_t width, int64_t height, Report *report) {
    Area image = area_of_image(labels->shape), best = {0};
    box = area_within(box, image);
    bool is_roomy = box.bottom - box.top >= 2 * height;
    int64_t above = box.top - height, below = box.bottom;
    int64_t tops[] = {above, is_roomy ? box.top : below, is_roomy ? below : box.top,
                      below - height};
    int64_t lefts[] = {box.left, box.right - width}, min_overlap = INT64_MAX;
    bool dodges = labels->placed.count < MAX_DODGED_LABELS;
    for (size_t i = 0; i < COUNT_OF(tops) * COUNT_OF(lefts) && min_overlap; i++) {
        int64_t left = clamp_edge(lefts[i % 2], 0, image.right - width);
        int64_t top = clamp_edge(tops[i / 2], 0, image.bottom - height);
        if (top != tops[i / 2] && tops[i / 2] != box.top)
            continue;
        Area area = {left, top, left + width, top + height};
        int64_t overlap = dodges ? overlap_with_others(labels, area) : 0;
        if (overlap < min_overlap) {
            min_overlap = overlap;
            best = area;
        }
    }
    for (int64_t i = 0;
         labels->stay_apart && dodges && min_overlap && i < 4 * (int64_t)FARTHEST_LINE; i++) {
        int64_t left = clamp_edge(lefts[i % 2], 0, image.right - width),
                step = (i / 4 + 1) * height;
        int64_t top =
            clamp_edge(i % 4 < 2 ? box.top + step : above - step, 0, image.bottom - height);
        best = (Area){left, top, left + width, top + height};
        min_overlap = overlap_with_others(labels, best);
    }
    if (labels->stay_apart && (min_overlap || !dodges))
        return (Area){0};
    if (dodges)
        (void)ARRAY_APPEND(labels->placed, best, report);
    return best;
}

bool make_label(Labels *labels, const Rect *rect, Span class_text, Mark *label, Report *report) {
    char buffer[MAX_TEXT_BYTES];
    Span text = compose(buffer, class_text, rect->track, rect->score);
    if (!text.length)
        return false;
    if (!labels->height) {
        labels->size = labels->size ? labels->size : text_size_for(labels->shape);
        labels->height = font_line_height(labels->font, labels->size);
    }
    uint32_t number = names_add(&labels->texts, text, report);
    if (number == NO_NAME ||
        (number == labels->lines.count &&
         !ARRAY_APPEND(labels->lines, set_line(labels, text, class_text.length, report), report)))
        return false;
    LabelLine line = labels->lines.items[number];
    if (!line.width) {
        labels->left_out++;
        return false;
    }
    *label = (Mark){.area = place_label(labels, rect->area, (int64_t)line.width,
                                        (int64_t)labels->height, report),
                    .coverage_offset = (uint32_t)line.coverage_offset};
    labels->left_out += area_is_empty(label->area);
    return !area_is_empty(label->area);
}

static void render_line(const Labels *labels, LabelLine line, uint8_t *coverage, Report *report) {
    memset(coverage, 0, line.width * labels->height);
    if (line.width)
        font_write(labels->font, labels->size,
                   (Span){labels->shown.items + line.start, line.length}, coverage, line.width,
                   padding_of(labels), report);
}

void labels_render(const Labels *labels, uint8_t *coverage, Report *report) {
    for (size_t i = 0; i < labels->lines.count; i++)
        render_line(labels, labels->lines.items[i],
                    coverage + labels->lines.items[i].coverage_offset, report);
}

// Offsets never fall, and of the lines that share one, only the last has a width.
void label_render(const Labels *labels, Mark label, uint8_t *coverage, Report *report) {
    size_t found = 0;
    for (size_t end = labels->lines.count; end - found > 1;) {
        size_t middle = (found + end) / 2;
        if (labels->lines.items[middle].coverage_offset <= label.coverage_offset)
            found = middle;
        else
            end = middle;
    }
    render_line(labels, labels->lines.items[found], coverage, report);
}

void labels_release(Labels *labels) {
    names_release(&labels->texts);
    free(labels->lines.items);
    free(labels->shown.items);
    free(labels->placed.items);
}
