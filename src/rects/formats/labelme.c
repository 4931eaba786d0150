#include "rects/formats/labelme.h"

#include <math.h>
#include <resolv.h>

#include "codec/source.h"
#include "cpu/runtime.h"
#include "rects/formats/number.h"

enum {
    SHAPES,
    IMAGE_PATH,
    IMAGE_WIDTH,
    IMAGE_HEIGHT
};
enum {
    LABEL,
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
    CIRCLE_VERTICES = 64,
    MAX_BITMAP_PIXELS = 1 << 26,
};

// The path is relative to the annotator's JSON file, and may be a Windows path, so only the file
// name is of use.
static Span file_name_of(Span path) {
    const char *name = span_end(path);
    while (name > path.start && name[-1] != '/' && name[-1] != '\\')
        name--;
    return span_between(name, span_end(path));
}

static size_t present_line(const LabelMe *file) {
    return json_file_line(file->source, file->source->json.at);
}

static void take_points(LabelMe *file) {
    JsonCursor *json = &file->source->json;
    Reader *reader = file->source->reader;
    double value = NAN;
    if (json_peek(json) == '[') {
        FOR_JSON_ITEMS (json)
            take_points(file);
    } else if (file->values.count == 2 * (size_t)MAX_VERTICES) {
        refuse_large_shape(reader, present_line(file), MAX_VERTICES, "vertices");
    } else {
        json_take_number(json, &value);
        (void)ARRAY_APPEND(file->values, value, reader->report);
    }
    if (failed(reader->report))
        json_stop(json, "");
}

static void take_shape_member(LabelMe *file) {
    JsonCursor *json = &file->source->json;
    Reader *reader = file->source->reader;
    int key = index_among(json_take_key(json), "label points shape_type mask score");
    if (key == POINTS) {
        take_points(file);
        return;
    }
    Span value = json_take_value(json), text = json_file_text(file->source, value);
    if (!json_is_text(value))
        return;
    if (key == LABEL) {
        file->class_number = 1 + box_list_class(reader->list, text, reader->report);
    } else if (key == SHAPE_TYPE) {
        file->kind = index_among(
            text, "polygon oriented_rectangle rectangle circle mask line linestrip point points");
    } else if (key == SCORE) {
        file->has_score = parse_number(text, &file->score);
    } else if (key == MASK && reader->options->reads_shapes &&
               ARRAY_RESERVE(file->mask, text.length + 1, reader->report)) {
        *(char *)mempcpy(file->mask.items, text.start, text.length) = '\0';
        file->mask.count = text.length;
    }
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
    Reader *reader = file->source->reader;
    uint8_t *bytes = array_of_zeros(file->mask.count + 1, 1, reader->report);
    int size = bytes && file->mask.count ? b64_pton(file->mask.items, bytes, file->mask.count) : -1;
    Report own = {0};
    Allocator allocator;
    allocator_open(&allocator, ALLOCATOR_NATIVE, &pageable_memory, 0, MAX_ALIGNMENT, &own);
    Executor exec = cpu_executor(BACKEND_PLAIN, &allocator, NULL, &own);
    Source source;
    bool ok = size > 0 && source_open(&source, (Bytes){bytes, (size_t)size},
                                      &(ReadOptions){.max_pixels = UINT64_MAX}, &own);
    if (ok && saturating_product(source.shape.width, source.shape.height) > MAX_BITMAP_PIXELS)
        ok = refuse_large_shape(reader, present_line(file), MAX_BITMAP_PIXELS, "pixels");
    if (ok) {
        Image image = source_read(&exec, &source);
        ok = !failed(&own) &&
             add_set_pixels(&reader->list->figures, &image, left, top, reader->report);
    }
    if (size > 0)
        source_close(&source);
    allocator_unwind(&allocator, 0);
    free(bytes);
    return ok;
}

static bool add_figure(LabelMe *file, const Box *box) {
    Figures *figures = &file->source->reader->list->figures;
    Report *report = file->source->reader->report;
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

static bool add_shape(LabelMe *file) {
    Reader *reader = file->source->reader;
    size_t line = present_line(file);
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
    file->kind = POLYGON, file->has_score = false;
    file->box_count++;
    return box_list_add(reader->list, box, 0, line, reader->report);
}

static void take_shape(LabelMe *file) {
    JsonCursor *json = &file->source->json;
    if (json_peek(json) != '{') {
        json_take_value(json);
        return;
    }
    FOR_JSON_MEMBERS (json)
        take_shape_member(file);
    if (!json->fault && !add_shape(file))
        json_stop(json, "");
}

void labelme_take_member(LabelMe *file, Span key) {
    JsonCursor *json = &file->source->json;
    Reader *reader = file->source->reader;
    int known = index_among(key, "shapes imagePath imageWidth imageHeight");
    file->has_shapes |= known == SHAPES;
    if (known == SHAPES && json_peek(json) == '[') {
        FOR_JSON_ITEMS (json)
            take_shape(file);
        return;
    }
    Span value = json_take_value(json);
    if (known == IMAGE_PATH && json_is_text(value))
        file->image_name =
            1 + names_add(&reader->list->titles, file_name_of(json_file_text(file->source, value)),
                          reader->report);
    else if (known > IMAGE_PATH)
        json_number_of(value, known == IMAGE_WIDTH ? &file->width : &file->height);
}

bool labelme_finish(LabelMe *file) {
    BoxList *list = file->source->reader->list;
    Span name = file->image_name ? names_text(&list->titles, file->image_name - 1) : span_of("");
    if (box_list_entry(list, name, file->source->reader->report) == NO_NAME)
        return false;
    list->entries.items->width = file->width;
    list->entries.items->height = file->height;
    return true;
}

void labelme_release(LabelMe *file) {
    free(file->values.items);
    free(file->mask.items);
}
