#include "rects/formats/labelme.h"

#include <math.h>
#include <resolv.h>

#include "codec/source.h"
#include "cpu/runtime.h"
#include "rects/formats/number.h"

enum {
    SHAPES = 1,
    IMAGE_PATH,
    IMAGE_WIDTH,
    IMAGE_HEIGHT
};
enum {
    LABEL = 1,
    POINTS,
    SHAPE_TYPE,
    MASK,
    SCORE
};
enum {
    UNKNOWN = -1,
    POLYGON,
    ORIENTED,
    RECTANGLE,
    CIRCLE,
    BITMAP,
    LINE,
    LINE_STRIP,
    POINT,
    POINT_SET
};
enum {
    SHAPE_DEPTH = 3,
    CIRCLE_VERTICES = 64,
    MAX_BITMAP_PIXELS = 1 << 26,
};

void labelme_key(LabelMe *file, size_t depth, Span key) {
    if (depth == 1)
        file->top_key = 1 + index_among(key, "shapes imagePath imageWidth imageHeight");
    else if (depth == SHAPE_DEPTH && file->top_key == SHAPES)
        file->shape_key = 1 + index_among(key, "label points shape_type mask score");
    file->has_shapes |= file->top_key == SHAPES;
}

// The path is relative to the annotator's JSON file, and may be a Windows path, so only the file
// name is of use.
static Span file_name_of(Span path) {
    const char *name = span_end(path);
    while (name > path.start && name[-1] != '/' && name[-1] != '\\')
        name--;
    return span_between(name, span_end(path));
}

bool labelme_value(LabelMe *file, size_t depth, Span text) {
    Reader *reader = file->stream->reader;
    Report *report = reader->report;
    int key = file->top_key == SHAPES && depth >= SHAPE_DEPTH ? file->shape_key : 0;
    double value;
    if (depth == 1 && file->top_key == IMAGE_PATH) {
        file->image_name = 1 + names_add(&reader->list->titles, file_name_of(text), report);
    } else if (depth == 1 && file->top_key > IMAGE_PATH && parse_number(text, &value)) {
        *(file->top_key == IMAGE_WIDTH ? &file->width : &file->height) = value;
    } else if (key == LABEL) {
        file->class_number = 1 + box_list_class(reader->list, text, report);
    } else if (key == SHAPE_TYPE) {
        file->kind = index_among(
            text, "polygon oriented_rectangle rectangle circle mask line linestrip point points");
    } else if (key == SCORE) {
        file->has_score = parse_number(text, &file->score);
    } else if (key == POINTS && file->values.count == 2 * (size_t)MAX_VERTICES) {
        refuse_large_shape(reader, json_stream_line(file->stream), MAX_VERTICES, "vertices");
    } else if (key == POINTS) {
        (void)ARRAY_APPEND(file->values, parse_number(text, &value) ? value : (double)NAN, report);
    } else if (key == MASK && reader->options->reads_shapes &&
               ARRAY_RESERVE(file->mask, text.length + 1, report)) {
        *(char *)mempcpy(file->mask.items, text.start, text.length) = '\0';
        file->mask.count = text.length;
    }
    return !failed(report);
}

static bool add_set_pixels(Figures *figures, const Image *image, double left, double top,
                           Report *report) {
    size_t step = pixel_bytes(image->shape), runs = 0;
    for (size_t y = 0; y < image->shape.height; y++) {
        const uint8_t *row = image_row(image, y);
        for (size_t x = 0; x < image->shape.width; x++) {
            size_t start = x;
            while (x < image->shape.width && row[x * step])
                x++;
            if (x > start && (++runs > MAX_MASK_RUNS ||
                              !add_point(figures, left + (double)start, top + (double)y, report) ||
                              !add_point(figures, left + (double)x, top + (double)y + 1, report)))
                return false;
        }
    }
    return true;
}

// The mask is a PNG file in base64, whose top left corner lies at the shape's first point.
static bool add_bitmap(LabelMe *file, double left, double top) {
    Reader *reader = file->stream->reader;
    uint8_t *bytes = array_of_zeros(file->mask.count + 1, 1, reader->report);
    int size = bytes && file->mask.count ? b64_pton(file->mask.items, bytes, file->mask.count) : -1;
    Report own = {0};
    Allocator allocator;
    allocator_open(&allocator, ALLOCATOR_NATIVE, &pageable_memory, 0, MAX_ALIGNMENT, &own);
    Executor exec = cpu_executor(BACKEND_PLAIN, &allocator, NULL, &own);
    Source source;
    bool ok = size > 0 && source_open(&source, (Bytes){bytes, (size_t)size},
                                      &(ReadOptions){.max_pixels = MAX_BITMAP_PIXELS}, &own);
    if (ok) {
        Image image = source_read(&exec, &source);
        ok = !failed(&own) &&
             add_set_pixels(&reader->list->figures, &image, left, top, reader->report);
    }
    allocator_unwind(&allocator, 0);
    free(bytes);
    return ok;
}

static bool add_figure(LabelMe *file, const Box *box) {
    Figures *figures = &file->stream->reader->list->figures;
    Report *report = file->stream->reader->report;
    const double *values = file->values.items;
    bool ok = file->kind != BITMAP || add_bitmap(file, box->left, box->top);
    for (size_t i = 0; file->kind == CIRCLE && i < CIRCLE_VERTICES; i++) {
        double angle = 2 * M_PI * (double)i / CIRCLE_VERTICES, radius = box->right - values[0];
        ok &= add_point(figures, values[0] + radius * cos(angle), values[1] + radius * sin(angle),
                        report);
    }
    for (size_t i = 0; (file->kind < RECTANGLE || file->kind > BITMAP) && i < file->values.count;
         i += 2)
        ok &= add_point(figures, values[i], values[i + 1], report) &&
              (file->kind < POINT || add_point(figures, 2, 0, report));
    end_part(figures,
             file->kind >= POINT    ? PART_KEYPOINTS
             : file->kind >= LINE   ? PART_LINE
             : file->kind == BITMAP ? PART_MASK
                                    : PART_POLYGON,
             report);
    return ok;
}

static Box box_of_shape(const LabelMe *file) {
    const double *values = file->values.items;
    double least[2] = {INFINITY, INFINITY}, most[2] = {-INFINITY, -INFINITY}, sum = 0;
    for (size_t i = 0; i < file->values.count; i++) {
        least[i % 2] = fmin(least[i % 2], values[i]);
        most[i % 2] = fmax(most[i % 2], values[i]);
        sum += values[i];
    }
    Box box = box_from_edges(isnan(sum) ? sum : least[0], least[1], most[0], most[1]);
    if (file->values.count % 2 || file->values.count < (file->kind >= POINT ? 2 : 4)) {
        box.fault = BOX_INCOMPLETE;
    } else if (file->kind == CIRCLE) {
        double radius = hypot(values[2] - values[0], values[3] - values[1]);
        box = box_from_size(values[0] - radius, values[1] - radius, 2 * radius, 2 * radius);
    } else if (file->kind == BITMAP && !box.fault) {
        // A bitmap's two points are its first and last pixels.
        box = box_from_edges(trunc(least[0]), trunc(least[1]), trunc(most[0]) + 1,
                             trunc(most[1]) + 1);
    }
    return box;
}

bool labelme_object_end(LabelMe *file, size_t depth) {
    Reader *reader = file->stream->reader;
    if (depth != SHAPE_DEPTH || file->top_key != SHAPES)
        return true;
    size_t line = json_stream_line(file->stream);
    if (file->kind == UNKNOWN)
        return FAIL_AT_LINE(reader, line,
                            "this \"shape_type\" is none of LabelMe's; remove the shape");
    Box box = box_of_shape(file);
    if (reader->options->reads_shapes && !box.fault && !add_figure(file, &box))
        box.fault = BOX_UNSOUND_SHAPE;
    box.figure = end_figure(&reader->list->figures);
    box.class_number = file->class_number - 1;
    if (file->has_score)
        box_set_score(&box, file->score);
    file->values.count = file->mask.count = file->class_number = 0;
    file->kind = POLYGON, file->shape_key = 0, file->has_score = false;
    file->box_count++;
    return box_list_add(reader->list, box, 0, line, reader->report);
}

bool labelme_finish(LabelMe *file) {
    BoxList *list = file->stream->reader->list;
    Span name = file->image_name ? names_text(&list->titles, file->image_name - 1) : span_of("");
    list->is_coco = false;
    if (box_list_entry(list, name, file->stream->reader->report) == NO_NAME)
        return false;
    list->entries.items->width = file->width;
    list->entries.items->height = file->height;
    return true;
}

void labelme_release(LabelMe *file) {
    free(file->values.items);
    free(file->mask.items);
}
