#include "rects/formats/write.h"

#include <math.h>
#include <unistd.h>

#include "base/memory_stream.h"
#include "base/text.h"
#include "rects/formats/formula.h"
#include "rects/formats/number_text.h"
#include "rects/formats/read_names.h"
#include "rects/formats/write_figures.h"

// This function and the next write the comma before the cell too.
static void put_text_cell(Span text, bool is_terminal, FILE *out) {
    if (is_terminal) {
        fputc(',', out);
        put_escaped(text.start, false, out);
        return;
    }
    // Semicolons and tabs are quoted too. A spreadsheet may split cells at them, and a formula
    // could then start after one.
    const char *quote = strpbrk(text.start, ",;\t\"\r\n") ? "\"" : "";
    fprintf(out, ",%s%s", quote, needs_apostrophe(text) ? "'" : "");
    for (const char *at = text.start; *at; at++) {
        if (*at == '"')
            fputc('"', out);
        fputc(*at, out);
    }
    fputs(quote, out);
}

static void put_score_cell(double score, FILE *out) {
    char text[NUMBER_BYTES];
    fprintf(out, ",%s", isnan(score) ? "" : exact_text(score, text));
}

static const Box *boxes_of(const BoxSet *set, const SetImage *image) {
    return set->boxes.items + image->first_box;
}

static Span title_of(const BoxSet *set, uint32_t class_number) {
    return names_text(&set->names, set->classes.items[class_number].title);
}

// COCO and YOLO need a class for every box, so a box without one gets "object".
static const char *title_or_object(const BoxSet *set, uint32_t class_number) {
    Span title = title_of(set, class_number);
    return title.length ? title.start : "object";
}

static void json_digits(yajl_gen json, const char *key, const char *digits) {
    json_key(json, key);
    yajl_gen_number(json, digits, strlen(digits));
}

static void add_id(yajl_gen json, const char *key, CocoId id) {
    if (id.is_string)
        json_text(json, key, id.text);
    else
        json_digits(json, key, id.text);
}

CocoId coco_id_of_number(size_t number, char *text) {
    snprintf(text, NUMBER_BYTES, "%zu", number);
    return (CocoId){.text = text};
}

static CocoId id_of_image(const BoxSet *set, const SetImage *image, char text[NUMBER_BYTES]) {
    if (image->id == NO_NAME)
        return coco_id_of_number((size_t)(image - set->images.items) + 1, text);
    const char *id = names_text(&set->names, image->id).start;
    bool is_number = *id && !id[strspn(id, "0123456789")] && (*id != '0' || !id[1]);
    return (CocoId){.text = id, .is_string = !is_number};
}

bool add_coco_annotation(yajl_gen json, const BoxSet *set, const Box *box, const SetImage *image,
                         AnnotationIds ids) {
    char text[NUMBER_BYTES];
    double bbox[] = {box->left, box->top, box->right - box->left, box->bottom - box->top};
    add_id(json, "id", ids.own);
    add_id(json, "image_id", ids.image);
    add_id(json, "category_id", ids.category);
    json_key(json, "bbox");
    yajl_gen_array_open(json);
    for (size_t i = 0; i < COUNT_OF(bbox); i++)
        json_digits(json, NULL, rounded_text(bbox[i], PIXEL_DECIMALS, text));
    yajl_gen_array_close(json);
    double area = figure_area(&set->figures, box->figure);
    json_digits(
        json, "area",
        rounded_text(area > 0 ? area : fmin(bbox[2] * bbox[3], 1e300), PIXEL_DECIMALS, text));
    json_count(json, "iscrowd", box->is_crowd);
    if (!isnan(box->score))
        json_digits(json, "score", exact_text(box->score, text));
    if (box->track != NO_TRACK)
        json_count(json, "track_id", box->track);
    return add_coco_figure(json, set, box, image);
}

void add_coco_image(yajl_gen json, const BoxSet *set, const SetImage *image, CocoId id) {
    add_id(json, "id", id);
    json_text(json, "file_name", names_text(&set->names, image->name).start);
    if (image->width) {
        json_count(json, "width", image->width);
        json_count(json, "height", image->height);
    }
}

void add_coco_category(yajl_gen json, const BoxSet *set, uint32_t class_number) {
    json_count(json, "id", set->classes.items[class_number].coco_id);
    json_text(json, "name", title_or_object(set, class_number));
    add_coco_skeleton(json, set, &set->classes.items[class_number]);
}

static void add_images(yajl_gen json, const BoxSet *set) {
    char text[NUMBER_BYTES];
    json_key(json, "images");
    yajl_gen_array_open(json);
    for (size_t i = 0; i < set->images.count; i++) {
        const SetImage *image = &set->images.items[i];
        yajl_gen_map_open(json);
        add_coco_image(json, set, image, id_of_image(set, image, text));
        yajl_gen_map_close(json);
    }
    yajl_gen_array_close(json);
}

static bool add_annotations(yajl_gen json, const BoxSet *set) {
    char texts[3][NUMBER_BYTES];
    bool is_whole = true;
    json_key(json, "annotations");
    yajl_gen_array_open(json);
    for (size_t i = 0, id = 1; i < set->images.count; i++) {
        const SetImage *image = &set->images.items[i];
        AnnotationIds ids = {.image = id_of_image(set, image, texts[0])};
        for (size_t k = 0; k < image->box_count; k++) {
            const Box *box = boxes_of(set, image) + k;
            ids.own = coco_id_of_number(id++, texts[1]);
            ids.category =
                coco_id_of_number(set->classes.items[box->class_number].coco_id, texts[2]);
            yajl_gen_map_open(json);
            is_whole &= add_coco_annotation(json, set, box, image, ids);
            yajl_gen_map_close(json);
        }
    }
    yajl_gen_array_close(json);
    return is_whole;
}

static void add_categories(yajl_gen json, const BoxSet *set) {
    json_key(json, "categories");
    yajl_gen_array_open(json);
    for (const uint32_t *number = set->class_order; number < set->class_order + set->classes.count;
         number++) {
        yajl_gen_map_open(json);
        add_coco_category(json, set, *number);
        yajl_gen_map_close(json);
    }
    yajl_gen_array_close(json);
}

bool write_coco(const BoxSet *set, FILE *out) {
    yajl_gen json = json_begin_line(out);
    if (!json)
        return false;
    json_key(json, "info"); // pycocotools wants it when it loads results
    yajl_gen_map_open(json);
    yajl_gen_map_close(json);
    add_images(json, set);
    bool is_whole = add_annotations(json, set);
    add_categories(json, set);
    return json_end_line(json, out) && is_whole;
}

void write_csv_header(CsvColumns columns, FILE *out) {
    fprintf(out, "x,y,w,h%s%s%s%s%s\n", columns.members ? ",members" : "",
            columns.file ? ",file" : "", columns.class_name ? ",class" : "",
            columns.score ? ",score" : "", columns.track ? ",track" : "");
}

// Grouped boxes are in whole pixels, and integers are printed several times as fast as fractions.
static void put_box_cells(const Box *box, bool has_members, FILE *out) {
    const double cells[] = {box->left, box->top, box->right - box->left, box->bottom - box->top};
    bool are_whole = has_members;
    for (size_t i = 0; i < COUNT_OF(cells); i++)
        are_whole &= fabs(cells[i]) <= 0x1p53 && cells[i] == floor(cells[i]);
    if (are_whole) {
        fprintf(out, "%lld,%lld,%lld,%lld,%u", (long long)cells[0], (long long)cells[1],
                (long long)cells[2], (long long)cells[3], box->entry);
        return;
    }
    for (size_t i = 0; i < COUNT_OF(cells); i++)
        fprintf(out, "%s%s", i ? "," : "",
                rounded_text(cells[i], PIXEL_DECIMALS, (char[NUMBER_BYTES]){0}));
    if (has_members)
        fprintf(out, ",%u", box->entry);
}

void write_csv_row(CsvColumns columns, const Box *box, Span file, Span class_name, FILE *out) {
    put_box_cells(box, columns.members, out);
    if (columns.file)
        put_text_cell(file, columns.is_for_terminal, out);
    if (columns.class_name)
        put_text_cell(class_name, columns.is_for_terminal, out);
    if (columns.score)
        put_score_cell(box->score, out);
    if (columns.track)
        fputc(',', out);
    if (columns.track && box->track != NO_TRACK)
        fprintf(out, "%u", box->track);
    fputc('\n', out);
}

static void write_csv(const BoxSet *set, FILE *out) {
    CsvColumns columns = {.members = set->has_members,
                          .file = !set->images.count,
                          .is_for_terminal = isatty(fileno(out))};
    for (size_t i = 0; i < set->boxes.count; i++) {
        columns.class_name |= title_of(set, set->boxes.items[i].class_number).length > 0;
        columns.score |= !isnan(set->boxes.items[i].score);
        columns.track |= set->boxes.items[i].track != NO_TRACK;
    }
    for (size_t i = 0; i < set->images.count; i++)
        columns.file |= names_text(&set->names, set->images.items[i].name).length > 0;
    write_csv_header(columns, out);
    for (size_t i = 0; i < set->images.count; i++)
        for (size_t k = 0; k < set->images.items[i].box_count; k++) {
            const Box *box = boxes_of(set, &set->images.items[i]) + k;
            write_csv_row(columns, box, names_text(&set->names, set->images.items[i].name),
                          title_of(set, box->class_number), out);
        }
}

bool write_boxes(const BoxSet *set, BoxFormat format, FILE *out) {
    if (format == BOXES_CSV)
        write_csv(set, out);
    return format == BOXES_CSV || write_coco(set, out);
}

// An edge in the middle of a pixel must still round up after the fraction is cut to
// FRACTION_DECIMALS, so its centre is nudged up.
static double centre_fraction(double start, double end, double side) {
    bool has_tie = start - floor(start) == 0.5 || end - floor(end) == 0.5;
    return (start + end) / 2 / side + (has_tie ? 2e-9 : 0);
}

void write_yolo(const BoxSet *set, const SetImage *image, FILE *out) {
    double width = (double)image->width, height = (double)image->height;
    char text[NUMBER_BYTES];
    for (size_t i = 0; i < image->box_count; i++) {
        const Box *box = boxes_of(set, image) + i;
        const double cells[] = {centre_fraction(box->left, box->right, width),
                                centre_fraction(box->top, box->bottom, height),
                                (box->right - box->left) / width,
                                (box->bottom - box->top) / height};
        fprintf(out, "%zu", set->classes.items[box->class_number].yolo_id);
        for (size_t cell = 0; cell < COUNT_OF(cells) && (set->keypoint_count || !set->has_polygons);
             cell++)
            fprintf(out, " %s", rounded_text(cells[cell], FRACTION_DECIMALS, text));
        put_yolo_figure(set, box, image, out);
        if (!isnan(box->score))
            fprintf(out, " %s", exact_text(box->score, text));
        if (box->track != NO_TRACK && !set->keypoint_count && !set->has_polygons)
            fprintf(out, " %u", box->track);
        fputc('\n', out);
    }
}

// A file of lines has no way to quote a name, and some names make it look like a table or YAML.
static bool check_names_read_back(const char *const *titles, size_t count, Span text,
                                  Report *report) {
    ClassNames read = {0};
    Report own = {0};
    class_names_of_text(&read, text, &own);
    size_t id = 0;
    while (
        id < count && id < read.name_of_class.count && read.name_of_class.items[id] != NO_NAME &&
        (!titles[id] || span_is(names_text(&read.names, read.name_of_class.items[id]), titles[id])))
        id++;
    class_names_release(&read);
    if (id == count && !failed(&own))
        return true;
    // If the reader's error names no file, memory ran out. If it names a line, the class on that
    // line is to blame.
    if (failed(&own) && !own.names_its_file)
        return fail_out_of_memory(report);
    size_t line = failed(&own) ? strtoul(own.cause + strlen(CLASS_NAMES_FILE ":"), NULL, 10) : 0;
    id = min_size(line ? line - 1 : id, count - 1);
    return fail(report,
                "the class name '%.*s' would not be read back from " CLASS_NAMES_FILE
                " as it is; rename that class, or write the boxes to a .json or .csv file",
                QUOTED(span_of(titles[id] ? titles[id] : "")));
}

bool write_yolo_classes(const BoxSet *set, FILE *out, Report *report) {
    const ClassNames *given = set->given_names;
    size_t count = given->name_of_class.count;
    bool has_names = false;
    for (uint32_t i = 0; i < set->classes.count; i++) {
        count = max_size(count, set->classes.items[i].yolo_id + 1);
        has_names |= set->classes.items[i].is_coco_id ||
                     (title_of(set, i).length && !is_number(title_of(set, i)));
    }
    if (!has_names || count > MAX_CLASS_ID)
        return true;
    const char **titles = array_of_zeros(count, sizeof *titles, report);
    if (!titles)
        return false;
    for (size_t id = 0; id < given->name_of_class.count; id++)
        if (given->name_of_class.items[id] != NO_NAME)
            titles[id] = names_text(&given->names, given->name_of_class.items[id]).start;
    for (size_t i = 0; i < set->classes.count; i++)
        titles[set->classes.items[set->class_order[i]].yolo_id] =
            title_or_object(set, set->class_order[i]);
    MemoryStream text;
    FILE *lines = memory_stream_open(&text);
    for (size_t id = 0; lines && id < count; id++) {
        if (titles[id])
            fprintf(lines, "%s\n", titles[id]);
        else
            fprintf(lines, "%zu\n", id);
    }
    if (!memory_stream_close(lines, &text))
        fail_out_of_memory(report);
    else if (check_names_read_back(titles, count, (Span){text.bytes, text.size}, report) && out)
        fwrite(text.bytes, 1, text.size, out);
    free(text.bytes);
    free(titles);
    return !failed(report);
}
